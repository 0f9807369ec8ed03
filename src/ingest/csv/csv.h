/*
 * CSV and its relatives, with a span in each row.
 */
#ifndef GPUTRACE_INGEST_CSV_H
#define GPUTRACE_INGEST_CSV_H

#include "ingest/input/stream.h"
#include "ingest/span/reading.h"

/* The stream holds text that is not compressed. The caller closes it. */
bool read_csv(Reading *reading, Stream *stream);

#endif
