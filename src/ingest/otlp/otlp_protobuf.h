/*
 * OTLP in protobuf. A request is a list of resources with their spans, so requests joined end to end
 * read as one, and only one resource is in memory at a time.
 */
#ifndef GPUTRACE_INGEST_OTLP_PROTOBUF_H
#define GPUTRACE_INGEST_OTLP_PROTOBUF_H

#include "ingest/input/stream.h"
#include "ingest/span/reading.h"

/* The stream holds requests alone, with no compression or lengths around them. The caller closes it. */
bool read_otlp_protobuf(Reading *reading, Stream *stream);

/* Reads an ExportTraceServiceRequest that is in memory. */
bool read_otlp_protobuf_request(Reading *reading, Text request);

#endif
