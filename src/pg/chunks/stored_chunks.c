#include "pg/chunks/stored_chunks.h"

#include "catalog/pg_class.h"
#include "utils/lsyscache.h"
#include "utils/rangetypes.h"
#include "utils/typcache.h"

#include "pg/support/keys.h"
#include "pg/types/chunk_type.h"
#include "pg/source/spill.h"

/* Chunks that lie in no table are kept in memory up to this much, and then in a file. */
#define MAX_KEPT_BYTES ((size_t) 16 << 20)

/* Fetching a small slice takes about as long as fetching this much more of a large one. */
#define SLICE_COST_BYTES ((size_t) 8192)

struct ChunkStore
{
	MemoryContext context;
	GroupArray chunks;
	size_t count;
	size_t kept_bytes;
	BufFile *file;
	ToastSlices *toast;

	/* The chunk last read from, which is fetched whole once its slices have cost as much as that would. */
	const StoredChunk *current;
	size_t slices;
	struct varlena *whole;
};

void
reject_chunk(const char *fault)
{
	stored_type_reject(&gputrace_chunk_type, fault);
}

static void
copy_slice(ToastSlices *slices, struct varlena *value, size_t offset, size_t size, void *into)
{
	if (!VARATT_IS_EXTENDED(value))
		memcpy(into, VARDATA(value) + offset, size);
	else if (!toast_slices_copy(slices, value, offset, size, into))
		reject_chunk("It is cut short.");
}

/* Narrows a name's times to a range. False if nothing is left. */
static bool
trim(ChunkName *name, Datum range)
{
	RangeBound lower;
	RangeBound upper;
	bool is_empty;

	range_deserialize(lookup_type_cache(TSTZRANGEOID, TYPECACHE_RANGE_INFO), DatumGetRangeTypeP(range),
					  &lower, &upper, &is_empty);
	if (is_empty || name->earliest == TIME_NULL)
		return false;
	if (!lower.infinite && DatumGetTimestampTz(lower.val) >= name->earliest)
	{
		int64 time = DatumGetTimestampTz(lower.val);

		if (!lower.inclusive && time == TIME_FUTURE)
			return false;
		if (!lower.inclusive)
			time = time == TIME_PAST ? TIME_EARLIEST : time + 1;
		name->earliest = time;
	}
	if (!upper.infinite && DatumGetTimestampTz(upper.val) <= name->latest)
	{
		if (!upper.inclusive && DatumGetTimestampTz(upper.val) == TIME_PAST)
			return false;
		name->latest = DatumGetTimestampTz(upper.val) - !upper.inclusive;
	}
	return name->earliest <= name->latest;
}

/* NULL if it has no conditions. */
static Jsonb *
filter_of(const Row *row)
{
	if (row->types[COLUMN_FILTER] != JSONBOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"gputrace_filter\" must be of type jsonb"));

	Jsonb *filter = DatumGetJsonbP(row_datum(row, COLUMN_FILTER));

	return JB_ROOT_COUNT(filter) > 0 ? filter : NULL;
}

bool
stored_chunk_describe(const Row *row, ToastSlices *slices, StoredChunk *chunk)
{
	ChunkHeader *header = &chunk->header;
	ChunkName *name = &chunk->name;

	if (row_is_null(row, COLUMN_CHUNK))
		return false;

	Datum value = row_datum(row, COLUMN_CHUNK);
	size_t size = toast_raw_datum_size(value) - VARHDRSZ;

	*chunk = (StoredChunk){.value = (struct varlena *) DatumGetPointer(value)};
	copy_slice(slices, chunk->value, 0, Min(size, sizeof(*header)), header);
	stored_type_check_version(&gputrace_chunk_type, (const uint8 *) header, size);
	if (size < sizeof(*header))
		reject_chunk("It is shorter than its header.");

	const char *fault = chunk_check_header(header, size);

	if (fault)
		reject_chunk(fault);
	*name = (ChunkName){.earliest = header->first_start,
						.latest = header->last_start,
						.span_count = header->span_count,
						.group_count = header->group_count};
	memcpy(name->digest, header->digest, sizeof(name->digest));
	if (!row_is_null(row, COLUMN_FILTER))
		chunk->filter = filter_of(row);
	if (!row_is_null(row, COLUMN_DURING))
	{
		if (!trim(name, row_datum(row, COLUMN_DURING)))
			return false;
		if (name->earliest != header->first_start || name->latest != header->last_start ||
			header->flags & CHUNK_HAS_NULL_TIMES)
			return true;
	}

	/* A window that covers a whole chunk needs no mask. */
	name->earliest = name->latest = TIME_NULL;
	return true;
}

/* The row's own value lasts no longer than the row. What a TOAST pointer names lasts as long as our snapshot.
 */
static void
keep_value(ChunkStore *store, StoredChunk *chunk)
{
	struct varlena *value =
		VARATT_IS_EXTERNAL_ONDISK(chunk->value) ? chunk->value : pg_detoast_datum(chunk->value);
	size_t size = VARSIZE_ANY(value);
	MemoryContext caller = MemoryContextSwitchTo(store->context);

	if (VARATT_IS_EXTERNAL(value) || store->kept_bytes + size <= MAX_KEPT_BYTES)
	{
		chunk->value = memcpy(palloc(size), value, size);
		store->kept_bytes += size;
	}
	else
	{
		if (!store->file)
			store->file = BufFileCreateTemp(false);
		chunk->value = NULL;
		BufFileTell(store->file, &chunk->file_number, &chunk->file_offset);
		BufFileWrite(store->file, VARDATA(value), size - VARHDRSZ);
	}
	MemoryContextSwitchTo(caller);
}

static void
keep_filter(const ChunkStore *store, StoredChunk *chunk)
{
	Jsonb *last = store->count > 0 ? chunk_store_at(store, store->count - 1)->filter : NULL;
	size_t size = VARSIZE(chunk->filter);

	if (last && VARSIZE(last) == size && memcmp(last, chunk->filter, size) == 0)
		chunk->filter = last;
	else
		chunk->filter = memcpy(MemoryContextAlloc(store->context, size), chunk->filter, size);
}

static void
list_chunk(void *context, Row *row)
{
	ChunkStore *store = context;
	StoredChunk *chunk = group_array_at(&store->chunks, store->count, sizeof(*chunk));

	if (!stored_chunk_describe(row, store->toast, chunk))
		return;
	keep_value(store, chunk);
	if (chunk->filter)
		keep_filter(store, chunk);
	store->count++;
}

bool
toasted_chunk_make(ToastedChunk *toasted, const StoredChunk *chunk)
{
	struct varatt_external pointer;

	if (!chunk->value || !VARATT_IS_EXTERNAL_ONDISK(chunk->value))
		return false;
	VARATT_EXTERNAL_GET_POINTER(pointer, chunk->value);
	toasted->chunk = *chunk;
	memcpy(toasted->pointer, chunk->value, TOAST_POINTER_SIZE);
	return get_rel_persistence(pointer.va_toastrelid) != RELPERSISTENCE_TEMP;
}

const StoredChunk *
toasted_chunk_open(ToastedChunk *toasted)
{
	toasted->chunk.value = (struct varlena *) toasted->pointer;
	return &toasted->chunk;
}

ChunkStore *
chunk_store_create(void)
{
	ChunkStore *store = palloc0(sizeof(*store));

	store->context = store->chunks.context = CurrentMemoryContext;
	store->toast = toast_slices_open();
	return store;
}

ChunkStore *
chunk_store_read(const Source *source, ColumnSet columns)
{
	ChunkStore *store = chunk_store_create();

	source_scan(source, columns, list_chunk, store);
	return store;
}

static void
turn_to(ChunkStore *store, const StoredChunk *chunk)
{
	if (store->current == chunk)
		return;
	if (store->whole)
		pfree(store->whole);
	store->whole = NULL;
	store->current = chunk;
	store->slices = 0;
}

void
chunk_store_close(ChunkStore *store)
{
	turn_to(store, NULL);
	toast_slices_close(store->toast);
	if (store->file)
		BufFileClose(store->file);
	store->file = NULL;
}

size_t
chunk_store_count(const ChunkStore *store)
{
	return store->count;
}

const StoredChunk *
chunk_store_at(const ChunkStore *store, size_t number)
{
	return (const StoredChunk *) store->chunks.items + number;
}

List *
chunk_store_take_out(ChunkStore *store, bool (*is_taken)(const StoredChunk *chunk, const void *context),
					 const void *context)
{
	StoredChunk *chunks = store->chunks.items;
	List *taken = NIL;
	size_t left = 0;

	turn_to(store, NULL);
	for (size_t i = 0; i < store->count; i++)
		if (is_taken(&chunks[i], context))
			taken = lappend(taken, memcpy(palloc(sizeof(StoredChunk)), &chunks[i], sizeof(StoredChunk)));
		else
			chunks[left++] = chunks[i];
	store->count = left;
	return taken;
}

void
chunk_store_copy(ChunkStore *store, const StoredChunk *chunk, size_t offset, size_t size, void *into)
{
	size_t end = chunk_sections(&chunk->header).end;

	CHECK_FOR_INTERRUPTS();
	if (offset > end || size > end - offset)
		reject_chunk("A part of it lies beyond its end.");
	if (size == 0)
		return;
	if (!chunk->value)
	{
		if (BufFileSeek(store->file, chunk->file_number, chunk->file_offset + (off_t) offset, SEEK_SET) != 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not seek in a temporary file of gputrace's"));
		read_exactly(store->file, into, size);
		return;
	}
	turn_to(store, chunk);
	if (!store->whole && VARATT_IS_EXTERNAL(chunk->value) &&
		(++store->slices * SLICE_COST_BYTES > end || toast_is_compressed(chunk->value)))
	{
		MemoryContext caller = MemoryContextSwitchTo(store->context);

		store->whole = detoast_attr(chunk->value);
		MemoryContextSwitchTo(caller);
	}
	copy_slice(store->toast, store->whole ? store->whole : chunk->value, offset, size, into);
}

int64
chunk_store_time(ChunkStore *store, const StoredChunk *chunk, uint32 row)
{
	const ChunkHeader *header = &chunk->header;
	uint8 time[sizeof(int64)] = {0};

	chunk_store_copy(store, chunk, chunk_sections(header).times + (size_t) row * header->time_width,
					 header->time_width, time);
	return chunk_time(time, 0, header->time_width, header->time_base);
}

void
chunk_store_ids(ChunkStore *store, const StoredChunk *chunk, uint32 row, SpanIds *ids)
{
	const ChunkHeader *header = &chunk->header;
	ChunkSections at = chunk_sections(header);
	uint32 bounds[2] = {row * header->id_stride, (row + 1) * header->id_stride};

	if (header->id_stride == 0)
		chunk_store_copy(store, chunk, at.id_offsets + row * sizeof(uint32), sizeof(bounds), bounds);
	if (bounds[0] > bounds[1] || bounds[1] > header->ids_size)
		reject_chunk("Its ids are malformed.");

	uint8 *record = palloc(bounds[1] - bounds[0] + MAX_LISTED_ID_BYTES);
	uint8 *end = record + (bounds[1] - bounds[0]);
	Text listed = {0};

	chunk_store_copy(store, chunk, at.ids + bounds[0], bounds[1] - bounds[0], record);
	if (ids_list_trace(record, end))
	{
		size_t offset = chunk_listed_trace(header, record, &listed.length);

		chunk_store_copy(store, chunk, offset, listed.length, end);
		listed.data = (const char *) end;
	}
	if (!ids_decode_own(record, end, listed, ids))
		reject_chunk("Its ids are malformed.");
}
