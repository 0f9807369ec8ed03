#include "pg/stores/catalog.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

/* The first column of each of the tables is the store's id. */
typedef struct StoreScan
{
	Relation table;
	Snapshot snapshot;
	SysScanDesc rows;
} StoreScan;

Oid
store_table(const char *name)
{
	return get_relname_relid(name, get_namespace_oid("gputrace_internal", false));
}

static StoreScan
scan_begin(const char *table, int64 id, LOCKMODE lock)
{
	StoreScan scan = {table_open(store_table(table), lock), NULL, NULL};
	ScanKeyData key;

	scan.snapshot = RegisterSnapshot(GetLatestSnapshot());
	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(id));
	scan.rows = systable_beginscan(scan.table, InvalidOid, false, scan.snapshot, 1, &key);
	return scan;
}

static void
scan_end(StoreScan scan)
{
	systable_endscan(scan.rows);
	UnregisterSnapshot(scan.snapshot);
	table_close(scan.table, NoLock);
}

static Datum
column_or(Relation table, HeapTuple row, const char *name, Datum if_null)
{
	bool is_null;
	Datum value =
		heap_getattr(row, get_attnum(RelationGetRelid(table), name), RelationGetDescr(table), &is_null);

	return is_null ? if_null : value;
}

bool
store_read_state(int64 id, StoreState *state)
{
	StoreScan scan = scan_begin("stores", id, AccessShareLock);
	HeapTuple row = systable_getnext(scan.rows);

	if (row)
		*state = (StoreState){
			DatumGetObjectId(column_or(scan.table, row, "owner", 0)),
			DatumGetObjectId(column_or(scan.table, row, "spans", 0)),
			DatumGetInt64(column_or(scan.table, row, "trigger_id", 0)),
			DatumGetTimestampTz(column_or(scan.table, row, "packed_until", TimestampTzGetDatum(TIME_NULL)))};
	scan_end(scan);
	return row != NULL;
}

void
store_add_loose_span(int64 id, NullableDatum start_time, Jsonb *fields)
{
	Relation table = table_open(store_table("loose_spans"), RowExclusiveLock);
	Datum values[] = {Int64GetDatum(id), start_time.value, JsonbPGetDatum(fields)};
	bool nulls[] = {false, start_time.isnull, false};

	if (RelationGetDescr(table)->natts != lengthof(values))
		elog(ERROR, "gputrace_internal.loose_spans does not have the columns that this library knows");
	CatalogTupleInsert(table, heap_form_tuple(RelationGetDescr(table), values, nulls));
	table_close(table, NoLock);
}

static void
delete_rows(const char *table, int64 id)
{
	StoreScan scan = scan_begin(table, id, RowExclusiveLock);

	for (HeapTuple row; (row = systable_getnext(scan.rows)) != NULL;)
	{
		CHECK_FOR_INTERRUPTS();
		CatalogTupleDelete(scan.table, &row->t_self);
	}
	scan_end(scan);
}

void
store_delete_spans(int64 id)
{
	delete_rows("chunks", id);
	delete_rows("loose_spans", id);
}
