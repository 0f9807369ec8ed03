/* gputrace_own_time. */
#include "pg/support/keys.h"
#include "pg/functions/span_rows.h"
#include "pg/chunks/traces.h"

typedef struct Listing
{
	SpanSink *rows;
	KeyTable keys;
} Listing;

static void
return_span(void *context, const TraceSpan *span, const OwnTime *time)
{
	Listing *listing = context;
	Span measured = measured_span(&listing->keys, span, time);

	listing->rows->add(listing->rows, &measured);
}

SET_FUNCTION(gputrace_own_time, 1)
{
	Listing listing = {.rows = span_rows_create(call)};

	keys_init(&listing.keys);
	traces_measure(traces_read(source_open(call, 0), &listing.keys), MEASURE_OWN_TIME,
				   (TimeVisitor){return_span, &listing});
}
