/*
 * Brings records with equal keys together, in bounded memory and in several processes at once.
 *
 * Each writer deals its records into partitions by the top bits of their keys, and what does not fit in its
 * memory goes to a temporary file of its own. Afterwards any process can visit a partition, which it gathers
 * from every writer's share. One that is too large for that is dealt again, by the next bits.
 */
#ifndef GPUTRACE_PARTITIONS_H
#define GPUTRACE_PARTITIONS_H

#include "pg/source/temporary_files.h"

#define PARTITION_BITS 8
#define PARTITION_COUNT (1 << PARTITION_BITS)

#define MAX_RECORD_BYTES ((size_t) 512 * 1024 * 1024)

/* The start of each record. Records lie one after another, aligned to 8 bytes. */
typedef struct Record
{
	uint64 key;
	uint32 size;   /* with this header and the padding */
	uint32 origin; /* 0 in a new record; a visit sets that to the number of its share, plus one */
} Record;

/* Where a page of records lies in a file. Its size is 0 if there is none. */
typedef struct Extent
{
	off_t offset;
	size_t size;
} Extent;

/* One writer's records of one partition. Its pages are chained, so no index grows with the data. */
typedef struct Pile
{
	struct RecordPage *in_memory; /* the newest there */
	Extent in_file;
	uint64 count;
	uint64 size;
	uint64 first_key;
	bool has_several_keys;
} Pile;

/* All of one writer's records. Once published, it holds no pointer, and may be copied to any process. */
typedef struct Share
{
	FileName file; /* empty if there is none */
	uint64 count;
	uint64 size;
	Pile piles[PARTITION_COUNT];
} Share;

/* A writer. It belongs to the current memory context and resource owner. */
typedef struct Dealer Dealer;

Dealer *dealer_create(const FileSet *files);

/* Returns room for the record, which the caller writes, header and all. */
void *dealer_add(Dealer *dealer, Record header);

/* What has been added so far. */
const Share *dealer_share(const Dealer *dealer);

/* Ends the writing. The share is for this process alone, and lasts as long as the dealer's context. */
Share dealer_keep(Dealer *dealer);

/* Ends the writing, moves every record to the file, and frees the dealer. */
Share dealer_publish(Dealer *dealer);

typedef struct Partitions
{
	const FileSet *files;
	Share *shares;
	uint32 share_count;
} Partitions;

/* The memory that a batch of records may take by the settings. */
size_t partitions_memory(void);

typedef struct PartitionVisitor
{
	/* Runs in a memory context that is reset afterwards. */
	void (*visit)(void *context, Record *records, uint32 count);
	void *context;

	/* A batch stays within these, unless all of its records have one key. */
	uint64 max_count;
	size_t max_bytes;
	size_t bytes_per_record; /* that a visit allocates */

	/*
	 * May refuse a batch of one key by raising an error. If it is NULL, hundreds of megabytes of one key come
	 * in several batches.
	 */
	void (*admit)(uint64 count, uint64 size);
} PartitionVisitor;

/* The partitions from "first" to before "end". */
typedef struct PartitionRange
{
	uint32 first;
	uint32 end;
} PartitionRange;

#define ALL_PARTITIONS ((PartitionRange){0, PARTITION_COUNT})

/* Cuts the partitions into ranges that each make one batch, or are one partition. Returns their number. */
uint32 partitions_cut(Partitions partitions, const PartitionVisitor *visitor,
					  PartitionRange ranges[PARTITION_COUNT]);

/* Visits each record once, and those of one key together. A later batch has greater keys. */
void partitions_visit(Partitions partitions, PartitionRange range, const PartitionVisitor *visitor);

static inline Record *
record_next(const Record *record)
{
	return (Record *) ((const char *) record + record->size);
}

#endif
