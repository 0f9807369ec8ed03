#include "pg/functions/span_rows.h"

typedef struct SpanRows
{
	SpanSink sink;
	Call *call;
} SpanRows;

static void
put_span(SpanSink *sink, const Span *span)
{
	Call *call = ((SpanRows *) sink)->call;

	for (int i = 0; i < IDS_PER_SPAN; i++)
		put_text(call, span->ids[i]);
	put_text(call, span->service);
	put_text(call, span->operation);
	put_time(call, span->start_time);
	put_duration(call, span->duration);
	put_bool(call, span->is_error);
	put_row(call);
}

SpanSink *
span_rows_create(Call *call)
{
	SpanRows *rows = palloc(sizeof(*rows));

	*rows = (SpanRows){{put_span, sink_finish_nothing}, call};
	return &rows->sink;
}
