/*
 * Jaeger's JSON, as its query API returns it and its interface saves it.
 */
#ifndef GPUTRACE_INGEST_JAEGER_H
#define GPUTRACE_INGEST_JAEGER_H

#include "ingest/json/json_reader.h"

extern const JsonShape jaeger_span_shape;

/* Emits the spans that were waiting for the trace's "processes", which name their services. */
bool jaeger_finish_trace(JsonReader *reader, const JsonValue *trace);

#endif
