#include "pg/source/store_source.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "executor/spi.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "pg/source/filter.h"

/* A relation comes first, unless it is temporary: one of those must not stand in for a report's source. */
static bool
may_name_store(const char *name)
{
	List *parts = textToQualifiedNameList(cstring_to_text(name));
	Oid relation = list_length(parts) == 1 ? RelnameGetRelid(strVal(linitial(parts))) : InvalidOid;

	if (list_length(parts) != 1 ||
		(OidIsValid(relation) && get_rel_persistence(relation) != RELPERSISTENCE_TEMP))
		return false;

	/* The SQL of release 0.1.0 has no stores. */
	return OidIsValid(get_relname_relid("stores", get_namespace_oid("gputrace_internal", true)));
}

const char *
store_source_query(const char *name, Oid extension_schema)
{
	if (!may_name_store(name))
		return NULL;
	SPI_connect();
	SPI_execute_with_args("SELECT WHERE gputrace_internal.find_store($1) IS NOT NULL", 1, (Oid[]){TEXTOID},
						  (Datum[]){CStringGetTextDatum(name)}, NULL, true, 0);

	bool is_store = SPI_processed > 0;

	SPI_finish();
	if (!is_store)
		return NULL;
	return psprintf("SELECT NULL::%s AS chunk, NULL::pg_catalog.tstzrange AS during, %s::pg_catalog.text AS "
					"gputrace_store",
					quote_qualified_identifier(get_namespace_name(extension_schema), "gputrace_chunk"),
					quote_literal_cstr(name));
}

typedef struct Expansion
{
	DestReceiver base;
	Row row;
	NullableDatum values[COLUMN_COUNT];
	void (*visit)(void *context, Row *row);
	void *context;
	MemoryContext row_context;
} Expansion;

static bool
receive_chunk(TupleTableSlot *slot, DestReceiver *self)
{
	Expansion *expansion = (Expansion *) self;
	NullableDatum *chunk = &expansion->values[expansion->row.places[COLUMN_CHUNK]];
	NullableDatum *during = &expansion->values[expansion->row.places[COLUMN_DURING]];

	chunk->value = slot_getattr(slot, 1, &chunk->isnull);
	during->value = slot_getattr(slot, 2, &during->isnull);

	MemoryContext executor = MemoryContextSwitchTo(expansion->row_context);

	expansion->visit(expansion->context, &expansion->row);
	MemoryContextSwitchTo(executor);
	MemoryContextReset(expansion->row_context);
	return true;
}

static void
begin_nothing(DestReceiver *self, int operation, TupleDesc description)
{
}

static void
end_nothing(DestReceiver *self)
{
}

static bool
has_inheriting_filter(const Row *row)
{
	ListCell *cell;

	if (row_is_null(row, COLUMN_FILTER) || row->types[COLUMN_FILTER] != JSONBOID)
		return false;
	foreach (cell, filter_read(DatumGetJsonbP(row_datum(row, COLUMN_FILTER))))
		if (((const Condition *) lfirst(cell))->inherits)
			return true;
	return false;
}

static Datum
text_array(const List *strings)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach (cell, strings)
		accumArrayResult(array, CStringGetTextDatum(lfirst(cell)), false, TEXTOID, CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

static ParamListInfo
arguments_of(const Row *row, StoreRequest request)
{
	ParamListInfo arguments = makeParamList(4);

	if (row->types[COLUMN_STORE] != TEXTOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"gputrace_store\" must be of type text"));
	arguments->params[0] = (ParamExternData){row_datum(row, COLUMN_STORE), false, PARAM_FLAG_CONST, TEXTOID};
	arguments->params[1] = (ParamExternData){row_datum(row, COLUMN_DURING), row_is_null(row, COLUMN_DURING),
											 PARAM_FLAG_CONST, TSTZRANGEOID};
	arguments->params[2] =
		(ParamExternData){BoolGetDatum(request.needs_whole_traces || has_inheriting_filter(row)), false,
						  PARAM_FLAG_CONST, BOOLOID};
	arguments->params[3] = (ParamExternData){text_array(request.trace_ids), request.trace_ids == NIL,
											 PARAM_FLAG_CONST, TEXTARRAYOID};
	return arguments;
}

void
store_source_expand(const Row *row, StoreRequest request, void (*visit)(void *context, Row *row),
					void *context)
{
	Expansion expansion = {
		.base = {receive_chunk, begin_nothing, end_nothing, end_nothing, DestTuplestore},
		.row = *row,
		.visit = visit,
		.context = context,
		.row_context =
			AllocSetContextCreate(CurrentMemoryContext, "gputrace store's chunk", ALLOCSET_DEFAULT_SIZES),
	};
	SPIExecuteOptions options = {
		.params = arguments_of(row, request), .read_only = true, .dest = &expansion.base};

	for (int column = 0; column < COLUMN_COUNT; column++)
		if (row->places[column] >= 0)
			expansion.values[row->places[column]] = row->values[row->places[column]];
	expansion.row.values = expansion.values;
	SPI_connect();
	SPI_execute_extended(
		"SELECT * FROM gputrace_internal.read_store($1, gputrace_internal.find_store($1), $2, $3, $4)",
		&options);
	SPI_finish();
}
