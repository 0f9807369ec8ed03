#include "pg/chunks/partitions.h"

#include <fcntl.h>

#include "access/xact.h"
#include "utils/wait_event.h"

#define PAGE_ROOM ((size_t) 32 * 1024)

/* With less than this, work_mem's default would have ten million spans dealt twice. */
#define MIN_MEMORY ((size_t) 16 * 1024 * 1024)

/* The size of the batches into which a great many records of one key are split. */
#define PIECE_BYTES ((size_t) 256 * 1024 * 1024)

typedef struct RecordPage
{
	struct RecordPage *older;
	Extent older_in_file;
	size_t used;
	size_t room;
	char records[];
} RecordPage;

struct Dealer
{
	MemoryContext context;
	FileSet files;
	unsigned shift;    /* how many of a key's top bits earlier dealings have used */
	size_t spare_room; /* for keeping full pages in memory */
	File file;
	off_t file_size;
	Share share;
};

/* One visit of a range of partitions. */
typedef struct Visit
{
	Partitions partitions;
	const PartitionVisitor *visitor;
	unsigned shift;
	File *files; /* by share; 0 until it is opened */
} Visit;

size_t
partitions_memory(void)
{
	return Min(Max(get_hash_memory_limit(), MIN_MEMORY), MaxAllocSize / 4);
}

static Dealer *
create(const FileSet *files, unsigned shift, size_t spare_room)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace partitions", ALLOCSET_DEFAULT_SIZES);
	Dealer *dealer = MemoryContextAllocZero(context, sizeof(*dealer));

	dealer->context = context;
	dealer->files = *files;
	dealer->shift = shift;
	dealer->spare_room = spare_room;
	return dealer;
}

Dealer *
dealer_create(const FileSet *files)
{
	return create(files, 0, partitions_memory() / 2);
}

static void
check_transfer(File file, const char *action, int64 bytes, Extent extent)
{
	if (bytes != (int64) extent.size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not %s temporary file \"%s\": %m", action, FilePathName(file)));
}

static void
write_page(Dealer *dealer, Pile *pile, RecordPage *page)
{
	Extent extent = {dealer->file_size, sizeof(*page) + page->used};

	if (!dealer->file)
	{
		dealer->share.file = file_name_create();
		dealer->file = FileSetCreate(&dealer->files, dealer->share.file.text);
	}
	page->older_in_file = pile->in_file;
	check_transfer(
		dealer->file, "write to",
		FileWrite(dealer->file, (char *) page, (int) extent.size, extent.offset, WAIT_EVENT_BUFFILE_WRITE),
		extent);
	dealer->file_size += (off_t) extent.size;
	pile->in_file = extent;
	page->used = 0;
}

static void
make_room(Dealer *dealer, Pile *pile, size_t size)
{
	RecordPage *older = pile->in_memory;
	size_t room = Max(size, PAGE_ROOM);

	/* What is dealt in parallel ends in the file anyway, and fresh memory costs more than writing it does. */
	if (older && dealer->spare_room >= room && !IsInParallelMode())
		dealer->spare_room -= room;
	else if (older)
	{
		write_page(dealer, pile, older);
		if (older->room == room)
			return;
		older = older->older;
		pfree(pile->in_memory);
	}
	pile->in_memory = MemoryContextAlloc(dealer->context, sizeof(RecordPage) + room);
	*pile->in_memory = (RecordPage){.older = older, .room = room};
}

void *
dealer_add(Dealer *dealer, Record header)
{
	Pile *pile = &dealer->share.piles[header.key << dealer->shift >> (64 - PARTITION_BITS)];

	if (unlikely(!pile->in_memory || pile->in_memory->room - pile->in_memory->used < header.size))
		make_room(dealer, pile, header.size);
	if (pile->count++ == 0)
		pile->first_key = header.key;
	pile->has_several_keys |= header.key != pile->first_key;
	pile->size += header.size;
	dealer->share.count++;
	dealer->share.size += header.size;
	pile->in_memory->used += header.size;
	return pile->in_memory->records + pile->in_memory->used - header.size;
}

const Share *
dealer_share(const Dealer *dealer)
{
	return &dealer->share;
}

Share
dealer_keep(Dealer *dealer)
{
	if (dealer->file)
		FileClose(dealer->file);
	return dealer->share;
}

Share
dealer_publish(Dealer *dealer)
{
	for (Pile *pile = dealer->share.piles; pile < dealer->share.piles + PARTITION_COUNT; pile++)
		for (; pile->in_memory; pile->in_memory = pile->in_memory->older)
		{
			CHECK_FOR_INTERRUPTS();
			write_page(dealer, pile, pile->in_memory);
		}

	Share share = dealer_keep(dealer);

	MemoryContextDelete(dealer->context);
	return share;
}

/* What all shares have of some partitions. Its pages mean nothing. */
static Pile
total_of(Partitions partitions, PartitionRange range)
{
	Pile total = {0};

	for (const Share *share = partitions.shares; share < partitions.shares + partitions.share_count; share++)
		for (const Pile *pile = share->piles + range.first; pile < share->piles + range.end; pile++)
		{
			if (pile->count == 0)
				continue;
			if (total.count == 0)
				total.first_key = pile->first_key;
			total.has_several_keys |= pile->has_several_keys || pile->first_key != total.first_key;
			total.count += pile->count;
			total.size += pile->size;
		}
	return total;
}

static bool
is_one_batch(const PartitionVisitor *visitor, uint64 count, uint64 size)
{
	return count <= visitor->max_count && size + count * visitor->bytes_per_record <= visitor->max_bytes;
}

/* The longest range at the start of "rest" that is one batch, or has all its records in one partition. */
static PartitionRange
first_range(Partitions partitions, PartitionRange rest, const PartitionVisitor *visitor)
{
	PartitionRange range = {rest.first, rest.first};

	for (uint64 count = 0, size = 0; range.end < rest.end; range.end++)
	{
		Pile next = total_of(partitions, (PartitionRange){range.end, range.end + 1});

		if (count > 0 && next.count > 0 && !is_one_batch(visitor, count + next.count, size + next.size))
			break;
		count += next.count;
		size += next.size;
	}
	return range;
}

uint32
partitions_cut(Partitions partitions, const PartitionVisitor *visitor, PartitionRange ranges[PARTITION_COUNT])
{
	uint32 count = 0;

	for (PartitionRange rest = ALL_PARTITIONS; rest.first < rest.end; rest.first = ranges[count++].end)
		ranges[count] = first_range(partitions, rest, visitor);
	return count;
}

static RecordPage *
read_page(const Visit *visit, uint32 share, Extent extent)
{
	const char *name = visit->partitions.shares[share].file.text;
	File *file = &visit->files[share];
	RecordPage *page = palloc(extent.size);

	if (!*file)
		*file = FileSetOpen((FileSet *) visit->partitions.files, name, O_RDONLY);
	if (*file < 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not open temporary file \"%s\": %m", name));
	errno = EIO;
	check_transfer(*file, "read from",
				   FileRead(*file, (char *) page, (int) extent.size, extent.offset, WAIT_EVENT_BUFFILE_READ),
				   extent);
	return page;
}

/* Takes the next page of the range, for the caller to free, or returns NULL. "at" starts as 0. */
static RecordPage *
take_page(const Visit *visit, PartitionRange range, size_t *at)
{
	uint32 width = range.end - range.first;

	CHECK_FOR_INTERRUPTS();
	for (; *at < (size_t) visit->partitions.share_count * width; ++*at)
	{
		uint32 share = (uint32) (*at / width);
		Pile *pile = &visit->partitions.shares[share].piles[range.first + *at % width];
		RecordPage *page = pile->in_memory;

		if (page)
			pile->in_memory = page->older;
		else if (pile->in_file.size > 0)
		{
			page = read_page(visit, share, pile->in_file);
			pile->in_file = page->older_in_file;
		}
		else
			continue;
		return page;
	}
	return NULL;
}

/* Returns how many records the page has. */
static uint32
mark_origins(RecordPage *page, uint32 share)
{
	uint32 count = 0;

	for (Record *record = (Record *) page->records; (char *) record < page->records + page->used;
		 record = record_next(record), count++)
		if (record->origin == 0)
			record->origin = share + 1;
	return count;
}

static void
visit_range(const Visit *visit, PartitionRange range, Pile total)
{
	const PartitionVisitor *visitor = visit->visitor;

	if (visitor->admit)
		visitor->admit(total.count, total.size);

	bool is_split = !visitor->admit && total.size > 2 * PIECE_BYTES;
	char *records = palloc(is_split ? Min(total.size, PIECE_BYTES + MAX_RECORD_BYTES) : total.size);
	size_t used = 0;
	size_t at = 0;
	uint32 count = 0;

	for (RecordPage *page; (page = take_page(visit, range, &at)); pfree(page))
	{
		if (is_split && used >= PIECE_BYTES)
		{
			MemoryContext piece =
				AllocSetContextCreate(CurrentMemoryContext, "gputrace piece", ALLOCSET_DEFAULT_SIZES);
			MemoryContext caller = MemoryContextSwitchTo(piece);

			visitor->visit(visitor->context, (Record *) records, count);
			MemoryContextSwitchTo(caller);
			MemoryContextDelete(piece);
			used = count = 0;
		}
		count += mark_origins(page, (uint32) (at / (range.end - range.first)));
		memcpy(records + used, page->records, page->used);
		used += page->used;
	}
	visitor->visit(visitor->context, (Record *) records, count);
}

static void visit_partitions(Visit visit, PartitionRange rest);

/* Several keys are left in a partition only while some of their bits are unused. */
static void
deal_again(const Visit *visit, PartitionRange range)
{
	Dealer *dealer = create(visit->partitions.files, visit->shift + PARTITION_BITS, 0);
	size_t at = 0;

	for (RecordPage *page; (page = take_page(visit, range, &at)); pfree(page))
	{
		const Record *record = (const Record *) page->records;

		for (uint32 left = mark_origins(page, (uint32) (at / (range.end - range.first))); left > 0; left--)
		{
			memcpy(dealer_add(dealer, *record), record, record->size);
			record = record_next(record);
		}
	}

	Share share = dealer_keep(dealer);

	visit_partitions((Visit){{visit->partitions.files, &share, 1}, visit->visitor, dealer->shift, NULL},
					 ALL_PARTITIONS);
	if (share.file.text[0] != '\0')
		FileSetDelete(&dealer->files, share.file.text, true);
}

static void
visit_partitions(Visit visit, PartitionRange rest)
{
	/* This kind keeps a first block of any size, so each batch reuses the last one's pages, with no faults.
	 */
	MemoryContext context = GenerationContextCreate(CurrentMemoryContext, "gputrace partition", MIN_MEMORY,
													MIN_MEMORY, 8 * MIN_MEMORY);

	visit.files = palloc0(visit.partitions.share_count * sizeof(File));

	MemoryContext caller = MemoryContextSwitchTo(context);

	for (PartitionRange range; rest.first < rest.end; rest.first = range.end)
	{
		range = first_range(visit.partitions, rest, visit.visitor);

		Pile total = total_of(visit.partitions, range);

		if (total.has_several_keys && !is_one_batch(visit.visitor, total.count, total.size))
			deal_again(&visit, range);
		else if (total.count > 0)
			visit_range(&visit, range, total);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	for (uint32 share = 0; share < visit.partitions.share_count; share++)
		if (visit.files[share] > 0)
			FileClose(visit.files[share]);
	pfree(visit.files);
}

void
partitions_visit(Partitions partitions, PartitionRange range, const PartitionVisitor *visitor)
{
	visit_partitions((Visit){.partitions = partitions, .visitor = visitor}, range);
}
