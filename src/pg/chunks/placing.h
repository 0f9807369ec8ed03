/*
 * Gives each trace its place in the order of packing, as the key of its spans' records. If one process read
 * the whole source, a trace's place is that of its first span. Parallel workers read in no set order, so then
 * it goes by the trace's first start, which keeps each chunk's spans close in time.
 */
#ifndef GPUTRACE_PLACING_H
#define GPUTRACE_PLACING_H

#include "pg/chunks/dealing.h"

typedef struct Placing Placing;

Placing *placing_create(const Deal *deal);

/* The records are of whole traces, and have the keys that they were dealt by. */
void place_records(const Placing *placing, Record *records, uint32 count);

/* Deals all records again, by their places. */
void place_deal(Placing *placing, Deal *deal);

/* The TaskLoop for that. */
void place_traces_loop(void *plan, Tasks *tasks, RecordSink *output);

/* Limits for a visitor, with which up to 200 million spans need no further dealing. */
PartitionVisitor packing_visitor(void (*visit)(void *context, Record *records, uint32 count), void *context);

#endif
