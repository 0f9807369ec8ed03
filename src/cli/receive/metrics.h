/*
 * What the receiver counts, in Prometheus's text format. Only the event loop's thread touches it.
 */
#ifndef GPUTRACE_CLI_RECEIVE_METRICS_H
#define GPUTRACE_CLI_RECEIVE_METRICS_H

#include "cli/receive/answer.h"

#define DURATION_BUCKET_COUNT 8

typedef struct Metrics
{
	uint64_t requests[RESULT_COUNT];
	uint64_t stored_spans;
	uint64_t repeated_spans;
	uint64_t rejected_spans;
	uint64_t received_bytes;
	uint64_t buffered_bytes;
	uint64_t client_connections;

	uint64_t durations[DURATION_BUCKET_COUNT];
	double duration_sum;
} Metrics;

/* Notes how long a batch took, from its last byte to its commit. */
void metrics_add_duration(Metrics *metrics, double seconds);

/* The caller frees it. */
char *metrics_text(const Metrics *metrics, bool is_database_up);

#endif
