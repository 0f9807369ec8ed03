#include "pg/chunks/toast_slices.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/heapam.h"
#include "access/heaptoast.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/toast_internals.h"
#include "common/hashfn.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

/* A TOAST table's columns, of which its index has the first two. */
enum
{
	TOAST_VALUE_ID = 1,
	TOAST_SEQUENCE_COLUMN,
	TOAST_DATA_COLUMN
};

/*
 * Where a TOAST row was last found, which saves the search of the index. Every call reads the same headers.
 * It is only a hint: the row that is there now counts only if it has the wanted value id and sequence number.
 */
typedef struct RowHint
{
	uint32 hash; /* of the table, the value id and the sequence number */
	ItemPointerData place;
} RowHint;

/* Enough for a week of chunks, one a minute. */
#define ROW_HINTS 16384

static RowHint row_hints[ROW_HINTS];

struct ToastSlices
{
	MemoryContext context;
	Relation table;
	Relation index;
	SysScanDesc scan;        /* NULL if the table is not a heap */
	BlockNumber block_count; /* of the table, which cannot shrink while it is locked */
	SnapshotData snapshot;
	ScanKeyData keys[3]; /* the value, and its first and last TOAST row */
};

ToastSlices *
toast_slices_open(void)
{
	ToastSlices *slices = palloc0(sizeof(*slices));

	slices->context = CurrentMemoryContext;
	ScanKeyInit(&slices->keys[0], TOAST_VALUE_ID, BTEqualStrategyNumber, F_OIDEQ, 0);
	ScanKeyInit(&slices->keys[1], TOAST_SEQUENCE_COLUMN, BTGreaterEqualStrategyNumber, F_INT4GE, 0);
	ScanKeyInit(&slices->keys[2], TOAST_SEQUENCE_COLUMN, BTLessEqualStrategyNumber, F_INT4LE, 0);
	return slices;
}

void
toast_slices_close(ToastSlices *slices)
{
	if (slices->scan)
	{
		systable_endscan_ordered(slices->scan);
		index_close(slices->index, AccessShareLock);
	}
	if (slices->table)
		table_close(slices->table, AccessShareLock);
	slices->scan = NULL;
	slices->table = NULL;
}

static void
turn_to_table(ToastSlices *slices, Oid table)
{
	if (slices->table && RelationGetRelid(slices->table) == table)
		return;
	toast_slices_close(slices);
	slices->table = table_open(table, AccessShareLock);
	if (slices->table->rd_tableam != GetHeapamTableAmRoutine())
		return;
#if PG_VERSION_NUM >= 180000
	slices->snapshot = *get_toast_snapshot();
#else
	init_toast_snapshot(&slices->snapshot);
#endif
	slices->block_count = RelationGetNumberOfBlocks(slices->table);
	slices->index = index_open(toast_get_valid_index(table, AccessShareLock), AccessShareLock);
	slices->scan = systable_beginscan_ordered(slices->table, slices->index, &slices->snapshot,
											  lengthof(slices->keys), slices->keys);
}

/* Copies bytes of a value that all lie in one TOAST row. False if this is not that row, or is malformed. */
static bool
copy_from_row(const ToastSlices *slices, HeapTuple toast_row, Oid value_id, size_t offset, size_t size,
			  char *into)
{
	TupleDesc description = RelationGetDescr(slices->table);
	size_t skipped = offset % TOAST_MAX_CHUNK_SIZE;
	bool is_null;

	if (!toast_row || HeapTupleHasNulls(toast_row) ||
		DatumGetObjectId(fastgetattr(toast_row, TOAST_VALUE_ID, description, &is_null)) != value_id ||
		DatumGetUInt32(fastgetattr(toast_row, TOAST_SEQUENCE_COLUMN, description, &is_null)) !=
			offset / TOAST_MAX_CHUNK_SIZE)
		return false;

	const char *bytes = DatumGetPointer(fastgetattr(toast_row, TOAST_DATA_COLUMN, description, &is_null));

	if (VARATT_IS_EXTERNAL(bytes) || VARATT_IS_COMPRESSED(bytes) || VARSIZE_ANY_EXHDR(bytes) < skipped + size)
		return false;
	memcpy(into, VARDATA_ANY(bytes) + skipped, size);
	return true;
}

static bool
copy_from_place(ToastSlices *slices, ItemPointerData place, Oid value_id, size_t offset, size_t size,
				char *into)
{
	HeapTupleData toast_row = {.t_self = place};
	Buffer buffer;

	if (!ItemPointerIsValid(&place) || ItemPointerGetBlockNumber(&place) >= slices->block_count ||
		!heap_fetch(slices->table, &slices->snapshot, &toast_row, &buffer, false))
		return false;

	bool is_copied = copy_from_row(slices, &toast_row, value_id, offset, size, into);

	ReleaseBuffer(buffer);
	return is_copied;
}

static bool
copy_toast_rows(ToastSlices *slices, Oid value_id, size_t offset, size_t size, char *into)
{
	size_t end = offset + size;
	uint32 first = (uint32) (offset / TOAST_MAX_CHUNK_SIZE);
	uint32 last = (uint32) ((end - 1) / TOAST_MAX_CHUNK_SIZE);

	/* Values that were stored one after another have ids in a row, so theirs lie side by side and never
	 * collide. */
	uint32 hash = murmurhash32(murmurhash32(RelationGetRelid(slices->table)) ^ first) + value_id;
	RowHint *hint = first == last ? &row_hints[hash % ROW_HINTS] : NULL;

	if (hint && hint->hash == hash && copy_from_place(slices, hint->place, value_id, offset, size, into))
		return true;
	slices->keys[0].sk_argument = ObjectIdGetDatum(value_id);
	slices->keys[1].sk_argument = Int32GetDatum(first);
	slices->keys[2].sk_argument = Int32GetDatum(last);
	index_rescan(slices->scan->iscan, slices->keys, lengthof(slices->keys), NULL, 0);
	for (size_t at = offset; at < end;)
	{
		HeapTuple toast_row = systable_getnext_ordered(slices->scan, ForwardScanDirection);
		size_t taken = Min(end - at, TOAST_MAX_CHUNK_SIZE - at % TOAST_MAX_CHUNK_SIZE);

		if (!copy_from_row(slices, toast_row, value_id, at, taken, into + (at - offset)))
			return false;
		if (hint)
			*hint = (RowHint){hash, toast_row->t_self};
		at += taken;
	}
	return true;
}

bool
toast_is_compressed(struct varlena *value)
{
	struct varatt_external pointer;

	if (!VARATT_IS_EXTERNAL_ONDISK(value))
		return VARATT_IS_COMPRESSED(value);
	VARATT_EXTERNAL_GET_POINTER(pointer, value);
	return VARATT_EXTERNAL_IS_COMPRESSED(pointer);
}

bool
toast_slices_copy(ToastSlices *slices, struct varlena *value, size_t offset, size_t size, void *into)
{
	if (VARATT_IS_EXTERNAL_ONDISK(value) && !toast_is_compressed(value))
	{
		MemoryContext caller = MemoryContextSwitchTo(slices->context);
		struct varatt_external pointer;

		VARATT_EXTERNAL_GET_POINTER(pointer, value);
		turn_to_table(slices, pointer.va_toastrelid);

		bool is_whole = slices->scan && copy_toast_rows(slices, pointer.va_valueid, offset, size, into);

		MemoryContextSwitchTo(caller);
		if (slices->scan)
			return is_whole;
	}

	struct varlena *slice = detoast_attr_slice(value, (int32) offset, (int32) size);
	bool is_whole = VARSIZE_ANY_EXHDR(slice) == size;

	if (is_whole)
		memcpy(into, VARDATA_ANY(slice), size);
	pfree(slice);
	return is_whole;
}
