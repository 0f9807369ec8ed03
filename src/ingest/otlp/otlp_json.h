/*
 * OTLP in JSON, with the departures from its specification that real files have.
 */
#ifndef GPUTRACE_INGEST_OTLP_JSON_H
#define GPUTRACE_INGEST_OTLP_JSON_H

#include "ingest/json/json_reader.h"

/* An element of "resourceSpans": one resource, and the spans that it sent. */
extern const JsonShape otlp_resource_spans_shape;

/*
 * For such an element that is a whole document, as Java's logging-otlp exporter prints it. The document's
 * shape keeps "resource", and enters "scopeSpans" with this one.
 */
extern const JsonShape otlp_scope_spans_shape;
bool otlp_finish_bare_resource_spans(JsonReader *reader, const JsonValue *object);

/* Reads an ExportTraceServiceRequest, and no other format. */
bool read_otlp_json_request(Reading *reading, Text request);

#endif
