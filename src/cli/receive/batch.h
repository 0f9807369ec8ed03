/*
 * The spans of one request, decoded and waiting to be stored. A batch belongs to one thread at a time.
 */
#ifndef GPUTRACE_CLI_RECEIVE_BATCH_H
#define GPUTRACE_CLI_RECEIVE_BATCH_H

#include "ingest/span/reading.h"

/* A small request can name a large resource once for a great many spans, so its size alone limits nothing. */
#define MAX_BATCH_MIB 256
#define MAX_BATCH_ROWS_MIB 1024

#define DIGEST_DIGITS 32

typedef enum Fate
{
	FATE_NOT_STORED,
	FATE_STORED,
	FATE_REPEATED /* the table had it already */
} Fate;

/* Zeroed, it is empty. */
typedef struct Batch
{
	Buffer records;
	Buffer offsets;   /* a uint32_t for each span's record */
	size_t row_bytes; /* about what COPY will send */
	char digest[DIGEST_DIGITS + 1];

	Rejections unreadable; /* these are not among its spans */
	Rejections refused;    /* these are, but the table did not take them */
	Fate fate;
} Batch;

/* Takes a span as a Reading hands it on. False once the batch is past a limit. */
bool batch_add(Batch *batch, const Span *span);

/* Sets the digest, which is the same for the same spans in the same order under one label (or NULL). */
void batch_finish(Batch *batch, const char *label);

size_t batch_span_count(const Batch *batch);
size_t batch_memory(const Batch *batch);

/* Its texts point into the batch. */
Span batch_span(const Batch *batch, size_t index);

void batch_free(Batch *batch);

#endif
