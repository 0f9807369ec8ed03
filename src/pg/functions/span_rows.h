/* The span sink that returns each span as a row of the call, with the columns of gputrace_unpack. */
#ifndef GPUTRACE_SPAN_ROWS_H
#define GPUTRACE_SPAN_ROWS_H

#include "pg/source/sinks.h"
#include "pg/support/call.h"

SpanSink *span_rows_create(Call *call);

/* The same with the further columns of gputrace_spans, for spans that come from chunks. */
SpanSink *span_rows_create_detailed(Call *call);

#endif
