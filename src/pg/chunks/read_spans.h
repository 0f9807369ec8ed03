/* Reads the spans of any source that has some, whether as rows or packed in chunks. */
#ifndef GPUTRACE_READ_SPANS_H
#define GPUTRACE_READ_SPANS_H

#include "pg/source/sinks.h"
#include "pg/source/source.h"

/* These are like read_rows_in_order() and read_rows(). A packed source is always read in order. */
void read_spans_in_order(const Source *source, ColumnSet columns, SpanSink *sink);
void read_spans(const Source *source, ColumnSet columns, SpanSink *sink, SinkSpec spec, RecordSink *output);

#endif
