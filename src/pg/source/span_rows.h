/* The sink that returns spans as a call's rows, with the columns of gputrace_unpack. */
#ifndef GPUTRACE_SPAN_ROWS_H
#define GPUTRACE_SPAN_ROWS_H

#include "pg/source/reader.h"

/* The optional columns that those rows show. */
#define SHOWN_COLUMNS (WITH(TRACE_ID) | WITH(SPAN_ID) | WITH(PARENT_SPAN_ID) | WITH(START_TIME))

SpanSink *span_rows_create(Call *call);

#endif
