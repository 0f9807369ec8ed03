/*
 * Sends spans to the server with binary COPY. Set the connection and the label in a zeroed Copy.
 */
#ifndef GPUTRACE_CLI_COPY_H
#define GPUTRACE_CLI_COPY_H

#include "ingest/span/span.h"
#include "cli/load/table.h"

typedef struct Copy
{
	PGconn *connection;
	const char *label; /* may be NULL */
	bool no_attributes;

	const SpanTable *table;
	bool is_open;
	char refusal[256]; /* the server's message, if copy_was_refused */
	Buffer pending;
} Copy;

/* A time as the server stores it, in microseconds since 1970. */
int64_t copy_start_micros(const Span *span);
double copy_duration_millis(const Span *span);

bool copy_begin(Copy *copy, const SpanTable *table, Failure *failure);

/* Queues the span, and shows its row's bytes, which last until the next call. */
bool copy_add(Copy *copy, const Span *span, Text *row, Failure *failure);

/* Only here does the server's refusal of a row come back. */
bool copy_end(Copy *copy, Failure *failure);

/* Whether copy_end failed for what a row holds, and not for the state of the server. */
static inline bool
copy_was_refused(const Copy *copy)
{
	return copy->refusal[0] != '\0';
}

/* Abandons a COPY that is still open. */
void copy_free(Copy *copy);

#endif
