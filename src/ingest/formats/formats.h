/*
 * Reads a trace of any format, from a file or from memory. This is the entry to src/ingest, which turns
 * bytes into spans, and knows neither libpq nor the terminal. Bad input never ends the program.
 */
#ifndef GPUTRACE_INGEST_FORMATS_H
#define GPUTRACE_INGEST_FORMATS_H

#include "ingest/input/stream.h"
#include "ingest/span/reading.h"

/* Tells the format from the content, reads every span, and closes the stream. No spans is a failure. */
bool read_trace(Reading *reading, Stream *stream);

#endif
