/*
 * What a program printed while an OpenTelemetry exporter wrote spans to its console: JSON records among the
 * program's own lines, and in Java behind a logger's prefix.
 */
#ifndef GPUTRACE_INGEST_CONSOLE_TEXT_H
#define GPUTRACE_INGEST_CONSOLE_TEXT_H

#include "ingest/input/stream.h"

/* Whether a span of Python's, Go's or Java's exporter is in the start of a text. */
bool is_console_text(Text head);

/* Turns all that is outside the records into spaces, so that lines keep their numbers, and counts such lines.
 */
void stream_keep_records(Stream **stream, uint64_t *other_lines);

#endif
