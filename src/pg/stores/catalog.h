/*
 * The stores' tables, as the triggers use them. These functions check no privileges: whoever may write a span
 * must keep its store complete, and need not be able to read that store.
 */
#ifndef GPUTRACE_STORES_CATALOG_H
#define GPUTRACE_STORES_CATALOG_H

#include "pg/support/pg.h"

#include "utils/jsonb.h"
#include "utils/timestamp.h"

typedef struct StoreState
{
	Oid owner;
	Oid spans;
	int64 trigger_id;   /* on that table, as the last run found it */
	int64 packed_until; /* TIME_NULL until it has packed */
} StoreState;

/* As last committed, whatever the transaction's snapshot. False if there is no such store. */
bool store_read_state(int64 id, StoreState *state);

void store_add_loose_span(int64 id, NullableDatum start_time, Jsonb *fields);

/* Deletes a store's chunks and loose spans. */
void store_delete_spans(int64 id);

Oid store_table(const char *name);

#endif
