/* gputrace_own_time. */
#include "pg/support/keys.h"
#include "pg/functions/span_rows.h"
#include "pg/chunks/traces.h"

static void
return_spans(void *context, const TraceSpan *spans, const ProfiledSpans *measured)
{
	SpanSink *rows = context;

	for (uint32 i = 0; i < measured->forest.count; i++)
	{
		const uint8 *key = forest_key(&measured->forest, i);
		Span span = {.ids = {spans[i].ids[ID_TRACE], spans[i].ids[ID_SPAN], spans[i].ids[ID_PARENT]},
					 .service = key_service(key),
					 .operation = key_operation(key),
					 .start_time = spans[i].start,
					 .duration = measured->facts[i].own,
					 .is_error = forest_is_error(&measured->forest, i)};

		rows->add(rows, &span);
	}
}

SET_FUNCTION(gputrace_own_time, 1)
{
	KeyTable keys;

	keys_init(&keys);
	traces_measure(traces_read(source_open(call, 0), &keys, WITH(KIND)), MEASURE_OWN_TIME,
				   (TraceVisitor){return_spans, span_rows_create(call)});
}
