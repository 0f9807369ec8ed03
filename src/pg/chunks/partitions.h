/*
 * Brings records with equal hashes together in bounded memory. They are dealt into partitions, which overflow
 * into one temporary file, and a partition that is too large to visit is dealt again.
 */
#ifndef GPUTRACE_PARTITIONS_H
#define GPUTRACE_PARTITIONS_H

#include "pg/support/pg.h"

/* The start of each record. Records lie one after another, aligned to 8 bytes. */
typedef struct Record
{
	uint32 hash;
	uint32 size; /* with this header and the padding */
} Record;

typedef struct Partitions Partitions;

typedef struct PartitionVisitor
{
	/* May refuse a batch of this size by raising an error. Only one of a single hash is ever large. */
	void (*admit)(uint64 count, uint64 size);

	/* Runs in a memory context that is reset afterwards. */
	void (*visit)(void *context, const Record *records, uint32 count);
	void *context;
	size_t bytes_per_record; /* that a visit allocates */
} PartitionVisitor;

/* They belong to the current memory context and resource owner. */
Partitions *partitions_create(void);

/* Returns room for the record, which the caller writes, header and all. */
void *partitions_add(Partitions *partitions, Record header);

/* Visits every record, those of one hash in the same batch, and frees the partitions. */
void partitions_drain(Partitions *partitions, PartitionVisitor visitor);

static inline const Record *
record_next(const Record *record)
{
	return (const Record *) ((const char *) record + record->size);
}

#endif
