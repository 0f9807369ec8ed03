#include "pg/functions/span_rows.h"

typedef struct SpanRows
{
	SpanSink sink;
	Call *call;
} SpanRows;

static void
put_columns(Call *call, const Span *span)
{
	for (int i = 0; i < IDS_PER_SPAN; i++)
		put_text(call, span->ids[i]);
	put_text(call, span->service);
	put_text(call, span->operation);
	put_time(call, span->start_time);
	put_duration(call, span->duration);
	put_bool(call, span->is_error);
}

static void
put_span(SpanSink *sink, const Span *span)
{
	Call *call = ((SpanRows *) sink)->call;

	put_columns(call, span);
	put_row(call);
}

static void
put_detailed_span(SpanSink *sink, const Span *span)
{
	Call *call = ((SpanRows *) sink)->call;

	put_columns(call, span);
	put_string(call, span_kind_name(span->kind));
	if (span->attributes)
		put_datum(call, PointerGetDatum((const char *) span->attributes - offsetof(Jsonb, root)), false);
	else
		put_nulls(call, 1);
	put_real(call, real_of(span->weight), span->weight == 0);
	put_row(call);
}

SpanSink *
span_rows_create(Call *call)
{
	SpanRows *rows = palloc(sizeof(*rows));

	*rows = (SpanRows){{put_span, sink_finish_nothing}, call};
	return &rows->sink;
}

SpanSink *
span_rows_create_detailed(Call *call)
{
	SpanSink *sink = span_rows_create(call);

	sink->add = put_detailed_span;
	return sink;
}
