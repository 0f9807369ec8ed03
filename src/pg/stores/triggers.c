/* Copies late spans for their store, and deletes the spans of a store that is dropped. */
#include "pg/stores/catalog.h"

#include "access/htup_details.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "commands/trigger.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

static void
push_string(JsonbParseState **object, JsonbIteratorToken token, const char *string)
{
	JsonbValue value = {.type = jbvString};

	value.val.string.val = (char *) string;
	value.val.string.len = (int) strlen(string);
	pushJsonbValue(object, token, &value);
}

/* Each column's name and text. Unlike a row's text, that stays readable when the table gains or loses a
 * column. */
static Jsonb *
fields_of(HeapTuple row, TupleDesc columns)
{
	JsonbParseState *object = NULL;

	pushJsonbValue(&object, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < columns->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(columns, i);
		bool is_null = true;
		Datum value = column->attisdropped ? 0 : heap_getattr(row, i + 1, columns, &is_null);
		Oid output;
		bool is_varlena;

		if (is_null)
			continue;
		getTypeOutputInfo(column->atttypid, &output, &is_varlena);
		push_string(&object, WJB_KEY, NameStr(column->attname));
		push_string(&object, WJB_VALUE, OidOutputFunctionCall(output, value));
	}
	return JsonbValueToJsonb(pushJsonbValue(&object, WJB_END_OBJECT, NULL));
}

PG_FUNCTION_INFO_V1(gputrace_span_fields);
Datum
gputrace_span_fields(PG_FUNCTION_ARGS)
{
	HeapTupleHeader header = PG_GETARG_HEAPTUPLEHEADER(0);
	HeapTupleData row = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	TupleDesc columns =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
	Jsonb *fields = fields_of(&row, columns);

	ReleaseTupleDesc(columns);
	PG_RETURN_JSONB_P(fields);
}

static const TriggerData *
row_trigger(FunctionCallInfo fcinfo, TriggerEvent event, int argument_count)
{
	const TriggerData *trigger = CALLED_AS_TRIGGER(fcinfo) ? (const TriggerData *) fcinfo->context : NULL;

	if (!trigger || !TRIGGER_FIRED_FOR_ROW(trigger->tg_event) || !TRIGGER_FIRED_AFTER(trigger->tg_event) ||
		(trigger->tg_event & TRIGGER_EVENT_OPMASK) != event || trigger->tg_trigger->tgnargs != argument_count)
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function serves only the triggers that gputrace creates"));
	return trigger;
}

/* Anyone can put such a trigger on a table of their own, and name another's store. */
static bool
is_part_of(Relation table, Oid spans)
{
	return spans == RelationGetRelid(table) ||
		   (table->rd_rel->relispartition &&
			list_member_oid(get_partition_ancestors(RelationGetRelid(table)), spans));
}

/* Two new servers that restore one dump give a trigger the same OID. */
static int64
trigger_id(Oid trigger)
{
	return (int64) (GetSystemIdentifier() ^ trigger);
}

PG_FUNCTION_INFO_V1(gputrace_trigger_id);
Datum
gputrace_trigger_id(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(trigger_id(PG_GETARG_OID(0)));
}

/*
 * A restored store already holds the rows of its dump. Those meet the trigger if the schema was restored
 * first, and may under pg_restore --jobs, which does not make a partitioned table's triggers wait for its
 * partitions' rows. Every dump begins with these two settings.
 */
static bool
is_being_restored(const StoreState *state, const Trigger *trigger)
{
	return !check_function_bodies && namespace_search_path[0] == '\0' &&
		   trigger_id(get_trigger_oid(state->spans, trigger->tgname, true)) != state->trigger_id;
}

static bool
feeds_store(const TriggerData *trigger, int64 store)
{
	StoreState state;

	return store_read_state(store, &state) && is_part_of(trigger->tg_relation, state.spans) &&
		   !is_being_restored(&state, trigger->tg_trigger);
}

/* Its arguments are the store's id and the name of the column start_time, which may be in any letter case. */
PG_FUNCTION_INFO_V1(gputrace_copy_late_span);
Datum
gputrace_copy_late_span(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = row_trigger(fcinfo, TRIGGER_EVENT_INSERT, 2);
	Relation table = trigger->tg_relation;
	int64 store = pg_strtoint64(trigger->tg_trigger->tgargs[0]);
	AttrNumber column = get_attnum(RelationGetRelid(table), trigger->tg_trigger->tgargs[1]);
	NullableDatum start_time;

	/* A statement fires each table's trigger through one FmgrInfo. */
	if (!fcinfo->flinfo->fn_extra)
	{
		bool *feeds = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(*feeds));

		*feeds = feeds_store(trigger, store);
		fcinfo->flinfo->fn_extra = feeds;
	}
	if (!*(const bool *) fcinfo->flinfo->fn_extra)
		return PointerGetDatum(NULL);
	if (column <= 0 ||
		getBaseType(TupleDescAttr(RelationGetDescr(table), column - 1)->atttypid) != TIMESTAMPTZOID)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("table \"%s\" has a store, which needs its column \"%s\"",
					   RelationGetRelationName(table), trigger->tg_trigger->tgargs[1]),
				errhint("Give the column its name back."));
	start_time.value =
		heap_getattr(trigger->tg_trigtuple, column, RelationGetDescr(table), &start_time.isnull);
	store_add_loose_span(store, start_time, fields_of(trigger->tg_trigtuple, RelationGetDescr(table)));
	return PointerGetDatum(NULL);
}

/* Row security hides the spans from an owner who may no longer read the table, so SQL could not delete them.
 */
PG_FUNCTION_INFO_V1(gputrace_delete_stored_spans);
Datum
gputrace_delete_stored_spans(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = row_trigger(fcinfo, TRIGGER_EVENT_DELETE, 0);
	Relation table = trigger->tg_relation;
	bool is_null;

	if (RelationGetRelid(table) == store_table("stores"))
		store_delete_spans(
			DatumGetInt64(heap_getattr(trigger->tg_trigtuple, 1, RelationGetDescr(table), &is_null)));
	return PointerGetDatum(NULL);
}
