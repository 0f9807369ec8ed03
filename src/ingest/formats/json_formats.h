/*
 * Reads JSON of any trace format. The keys of each document decide which format's reader gets it.
 */
#ifndef GPUTRACE_INGEST_JSON_FORMATS_H
#define GPUTRACE_INGEST_JSON_FORMATS_H

#include "ingest/input/stream.h"
#include "ingest/span/reading.h"

/* The stream holds UTF-8 that is not compressed. The caller closes it. */
bool read_json(Reading *reading, Stream *stream);

#endif
