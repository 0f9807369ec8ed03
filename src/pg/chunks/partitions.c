#include "pg/chunks/partitions.h"

#include "commands/tablespace.h"
#include "storage/fd.h"
#include "utils/wait_event.h"

#define PARTITION_BITS 8
#define PARTITION_COUNT (1 << PARTITION_BITS)
#define PAGE_ROOM ((size_t) 32 * 1024)

/* With less than this, work_mem's default would have ten million spans dealt twice. */
#define MIN_MEMORY ((size_t) 16 * 1024 * 1024)

/* Where a page lies in the file. Its size is 0 if there is none. */
typedef struct Extent
{
	off_t offset;
	size_t size;
} Extent;

/* A partition's pages are chained, in memory and in the file, so no index grows with the data. */
typedef struct RecordPage
{
	struct RecordPage *older;
	Extent older_in_file;
	size_t used;
	size_t room;
	char records[];
} RecordPage;

typedef struct Partition
{
	RecordPage *page; /* the newest in memory */
	Extent in_file;   /* the newest there */
	uint64 count;
	uint64 size;
	uint32 first_hash;
	bool has_several_hashes;
} Partition;

struct Partitions
{
	MemoryContext context;
	unsigned shift;    /* to the bits of a hash that choose a partition */
	size_t spare_room; /* for keeping full pages in memory */
	File file;
	off_t file_size;
	Partition partitions[PARTITION_COUNT];
};

static size_t
memory_limit(void)
{
	return Max(get_hash_memory_limit(), MIN_MEMORY);
}

static Partitions *
create(unsigned shift, size_t spare_room)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace partitions", ALLOCSET_DEFAULT_SIZES);
	Partitions *partitions = MemoryContextAllocZero(context, sizeof(*partitions));

	partitions->context = context;
	partitions->shift = shift;
	partitions->spare_room = spare_room;
	partitions->file = -1;
	return partitions;
}

Partitions *
partitions_create(void)
{
	PrepareTempTablespaces();
	return create(0, memory_limit() / 2);
}

static void
check_transfer(const Partitions *partitions, const char *action, int64 bytes, Extent extent)
{
	if (bytes != (int64) extent.size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not %s temporary file \"%s\": %m", action, FilePathName(partitions->file)));
}

static void
write_page(Partitions *partitions, Partition *partition)
{
	RecordPage *page = partition->page;
	Extent extent = {partitions->file_size, sizeof(*page) + page->used};

	if (partitions->file < 0)
		partitions->file = OpenTemporaryFile(false);
	page->older_in_file = partition->in_file;
	check_transfer(partitions, "write to",
				   FileWrite(partitions->file, (char *) page, (int) extent.size, extent.offset,
							 WAIT_EVENT_BUFFILE_WRITE),
				   extent);
	partitions->file_size += (off_t) extent.size;
	partition->in_file = extent;
	page->used = 0;
}

static void
make_room(Partitions *partitions, Partition *partition, size_t size)
{
	RecordPage *older = partition->page;
	size_t room = Max(size, PAGE_ROOM);

	if (older && partitions->spare_room >= room)
		partitions->spare_room -= room;
	else if (older)
	{
		write_page(partitions, partition);
		if (older->room == room)
			return;
		older = older->older;
		pfree(partition->page);
	}
	partition->page = MemoryContextAlloc(partitions->context, sizeof(RecordPage) + room);
	*partition->page = (RecordPage){.older = older, .room = room};
}

void *
partitions_add(Partitions *partitions, Record header)
{
	Partition *partition = &partitions->partitions[(header.hash >> partitions->shift) % PARTITION_COUNT];

	if (unlikely(!partition->page || partition->page->room - partition->page->used < header.size))
		make_room(partitions, partition, header.size);
	if (partition->count++ == 0)
		partition->first_hash = header.hash;
	partition->has_several_hashes |= header.hash != partition->first_hash;
	partition->size += header.size;
	partition->page->used += header.size;
	return partition->page->records + partition->page->used - header.size;
}

/* Takes the partition's next page, for the caller to free, or returns NULL. */
static RecordPage *
take_page(const Partitions *partitions, Partition *partition)
{
	RecordPage *page = partition->page;
	Extent extent = partition->in_file;

	CHECK_FOR_INTERRUPTS();
	if (page)
		partition->page = page->older;
	else if (extent.size > 0)
	{
		page = palloc(extent.size);
		errno = EIO;
		check_transfer(partitions, "read from",
					   FileRead(partitions->file, (char *) page, (int) extent.size, extent.offset,
								WAIT_EVENT_BUFFILE_READ),
					   extent);
		partition->in_file = page->older_in_file;
	}
	return page;
}

static void
visit_partition(const Partitions *partitions, Partition *partition, PartitionVisitor visitor)
{
	visitor.admit(partition->count, partition->size);

	char *records = palloc(partition->size);
	char *end = records;

	for (RecordPage *page; (page = take_page(partitions, partition)); pfree(page))
	{
		memcpy(end, page->records, page->used);
		end += page->used;
	}
	visitor.visit(visitor.context, (const Record *) records, (uint32) partition->count);
}

/* By the hash's next bits. Several hashes are left only while some of those are. */
static Partitions *
deal_again(const Partitions *partitions, Partition *partition)
{
	Partitions *smaller = create(partitions->shift + PARTITION_BITS, 0);

	for (RecordPage *page; (page = take_page(partitions, partition)); pfree(page))
	{
		const Record *end = (const Record *) (page->records + page->used);

		for (const Record *record = (const Record *) page->records; record < end;
			 record = record_next(record))
			memcpy(partitions_add(smaller, *record), record, record->size);
	}
	return smaller;
}

void
partitions_drain(Partitions *partitions, PartitionVisitor visitor)
{
	size_t limit = Min(memory_limit(), MaxAllocSize / 4);

	/* This kind keeps a first block of any size, so each batch reuses the last one's pages and faults on
	 * none. */
	MemoryContext context = GenerationContextCreate(partitions->context, "gputrace partition", MIN_MEMORY,
													MIN_MEMORY, 8 * MIN_MEMORY);
	MemoryContext caller = MemoryContextSwitchTo(context);

	for (int i = 0; i < PARTITION_COUNT; i++)
	{
		Partition *partition = &partitions->partitions[i];

		if (partition->has_several_hashes &&
			partition->size + partition->count * visitor.bytes_per_record > limit)
			partitions_drain(deal_again(partitions, partition), visitor);
		else if (partition->count > 0)
			visit_partition(partitions, partition, visitor);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	if (partitions->file >= 0)
		FileClose(partitions->file);
	MemoryContextDelete(partitions->context);
}
