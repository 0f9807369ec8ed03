#include "cli/receive/metrics.h"

#include <inttypes.h>
#include <math.h>

#define PREFIX "gputrace_receive_"

static const struct
{
	double seconds;
	const char *label;
} buckets[DURATION_BUCKET_COUNT] = {{0.005, "0.005"}, {0.025, "0.025"}, {0.1, "0.1"}, {0.25, "0.25"},
									{1, "1"},         {2.5, "2.5"},     {10, "10"},   {INFINITY, "+Inf"}};

void
metrics_add_duration(Metrics *metrics, double seconds)
{
	for (size_t i = 0; i < DURATION_BUCKET_COUNT; i++)
		metrics->durations[i] += seconds <= buckets[i].seconds;
	metrics->duration_sum += seconds;
}

static void
describe(GString *to, const char *name, const char *type, const char *help)
{
	g_string_append_printf(to, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

static void
write_labelled(GString *to, const char *name, const char *label, const char *label_value, uint64_t value)
{
	g_string_append_printf(to, PREFIX "%s{%s=\"%s\"} %" PRIu64 "\n", name, label, label_value, value);
}

static void
write_single(GString *to, const char *name, const char *type, const char *help, uint64_t value)
{
	describe(to, name, type, help);
	g_string_append_printf(to, PREFIX "%s %" PRIu64 "\n", name, value);
}

char *
metrics_text(const Metrics *metrics, bool is_database_up)
{
	GString *to = g_string_new(NULL);

	describe(to, "requests_total", "counter",
			 "Requests other than for health and these metrics, by their answer.");
	for (int result = 0; result < RESULT_COUNT; result++)
		write_labelled(to, "requests_total", "result", result_name((Result) result),
					   metrics->requests[result]);

	describe(to, "spans_total", "counter",
			 "Spans that were stored, were sent again, or could not be stored.");
	write_labelled(to, "spans_total", "result", "stored", metrics->stored_spans);
	write_labelled(to, "spans_total", "result", "repeated", metrics->repeated_spans);
	write_labelled(to, "spans_total", "result", "rejected", metrics->rejected_spans);

	describe(to, "store_duration_seconds", "histogram", "From the last byte of a batch to its commit.");
	for (size_t i = 0; i < DURATION_BUCKET_COUNT; i++)
		write_labelled(to, "store_duration_seconds_bucket", "le", buckets[i].label, metrics->durations[i]);
	g_string_append_printf(
		to, PREFIX "store_duration_seconds_sum %.6f\n" PREFIX "store_duration_seconds_count %" PRIu64 "\n",
		metrics->duration_sum, metrics->durations[DURATION_BUCKET_COUNT - 1]);

	write_single(to, "body_bytes_total", "counter", "Bytes of request bodies, as they were sent.",
				 metrics->received_bytes);
	write_single(to, "buffered_bytes", "gauge", "Memory held by requests that are not yet stored.",
				 metrics->buffered_bytes);
	write_single(to, "client_connections", "gauge", "Open connections of clients.",
				 metrics->client_connections);
	write_single(to, "database_up", "gauge", "1 if the database answers.", is_database_up);
	return g_string_free(to, false);
}
