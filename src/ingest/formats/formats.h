/*
 * Reads a trace file of any format. Nothing under formats/ knows of PostgreSQL.
 */
#ifndef GPUTRACE_CLI_FORMATS_H
#define GPUTRACE_CLI_FORMATS_H

#include "ingest/span/reading.h"
#include "ingest/input/stream.h"

/* Tells the format from the content, reads every span, and closes the stream. No spans is a failure. */
bool read_trace(Reading *reading, Stream *stream);

/* The readers that it chooses from. They take bare content, and text as UTF-8. */
bool read_json(Reading *reading, Stream *stream);
bool read_otlp_protobuf(Reading *reading, Stream *stream);
bool read_csv(Reading *reading, Stream *stream);

#endif
