/* gputrace_filter, which writes the query for a source's spans that meet some conditions. */
#include "pg/functions/narrowing.h"
#include "pg/source/filter.h"

enum
{
	ARG_SOURCE,
	ARG_SERVICE,
	ARG_OPERATION,
	ARG_ATTRIBUTES,
	ARG_EXCLUDING,
	ARG_INHERIT,
	ARG_COUNT
};

static List *
add_name(List *conditions, const Call *call, int argument, Column column)
{
	if (call_argument_is_null(call, argument))
		return conditions;

	Condition *condition = palloc(sizeof(*condition));

	*condition = (Condition){.name = column_rules[column].name,
							 .values = list_make1(TextDatumGetCString(call_argument(call, argument)))};
	return lappend(conditions, condition);
}

static List *
add_object(List *conditions, const Call *call, int argument)
{
	if (call_argument_is_null(call, argument))
		return conditions;

	Jsonb *object = DatumGetJsonbP(call_argument(call, argument));

	if (!JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be a JSON object", call_argument_name(call, argument)),
				errhint("Map each name to a value or an array of them, as in '{\"pod\": [\"a\", \"b\"]}'."));
	return conditions_add_object(conditions, object, argument == ARG_EXCLUDING,
								 !call_argument_is_null(call, ARG_INHERIT) &&
									 DatumGetBool(call_argument(call, ARG_INHERIT)));
}

static const SourceColumn *
find_column(const Source *source, const char *name)
{
	ListCell *cell;

	foreach (cell, source->columns)
		if (strcmp(((const SourceColumn *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);
	for (int column = 0; column < COLUMN_COUNT; column++)
		if (strcmp(column_rules[column].name, name) == 0)
			return source->known[column];
	return NULL;
}

/* Chunks keep no attribute that is an array or an object, so for rows such a value is absent too. */
static const char *
value_of(const Source *source, const Condition *condition)
{
	const SourceColumn *column = find_column(source, condition->name);

	if (column)
		return psprintf("%s::pg_catalog.text", column->reference);
	if (!source->known[COLUMN_ATTRIBUTES] || !kind_reads(KIND_JSON, source->known[COLUMN_ATTRIBUTES]->type))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("%s has no column \"%s\"", source_label(source), condition->name),
			errdetail(
				"Nor has it a column \"attributes\" of type jsonb or json, in which that could be a key."));

	const SourceColumn *attributes = source->known[COLUMN_ATTRIBUTES];
	const char *key = psprintf("%s::pg_catalog.text", quote_literal_cstr(condition->name));
	const char *value = psprintf("(%s OPERATOR(pg_catalog.->>) %s)", attributes->reference, key);

	if (!condition->inherits && !condition->matches_null)
		return value;
	return psprintf("CASE WHEN pg_catalog.%s_typeof(%s OPERATOR(pg_catalog.->) %s) "
					"OPERATOR(pg_catalog.<>) ALL ('{array,object}') THEN %s END",
					attributes->type == JSONOID ? "json" : "jsonb", attributes->reference, key, value);
}

/* True for a value that is listed. Otherwise it is false or NULL. */
static const char *
is_listed(const char *value, const Condition *condition)
{
	StringInfoData test;
	ListCell *cell;

	initStringInfo(&test);
	appendStringInfo(&test, "(%s OPERATOR(pg_catalog.=) ANY (ARRAY[", value);
	foreach (cell, condition->values)
		appendStringInfo(&test, "%s%s", foreach_current_index(cell) > 0 ? ", " : "",
						 quote_literal_cstr(lfirst(cell)));
	appendStringInfoString(&test, "]::pg_catalog.text[]))");
	return test.data;
}

static const char *
id_of(const Source *source, Column column)
{
	return psprintf("%s::pg_catalog.text", source->known[column]->reference);
}

/*
 * Joins each span with its parent, if the parent's own or inherited value passes the test. UNION ends the
 * recursion even where parents form a cycle. Returns the test for whether a span has such a parent.
 */
static const char *
join_holders(StringInfo joins, const Source *source, const char *value, const char *test)
{
	source_choose(source, WITH(TRACE_ID) | WITH(SPAN_ID) | WITH(PARENT_SPAN_ID), 0);

	const char *alias = psprintf("h%d", joins->len);
	const char *ids = psprintf("SELECT %s, %s FROM %s", id_of(source, COLUMN_TRACE_ID),
							   id_of(source, COLUMN_SPAN_ID), source->from);
	const char *is_child =
		psprintf("%s.trace OPERATOR(pg_catalog.=) %s AND %s.span OPERATOR(pg_catalog.=) %s", alias,
				 id_of(source, COLUMN_TRACE_ID), alias, id_of(source, COLUMN_PARENT_SPAN_ID));

	appendStringInfo(joins,
					 " LEFT JOIN (WITH RECURSIVE gputrace_holders%d (trace, span) AS (%s WHERE %s UNION %s"
					 " JOIN gputrace_holders%d %s ON %s WHERE %s IS NULL) TABLE gputrace_holders%d) %s ON %s",
					 joins->len, ids, test, ids, joins->len, alias, is_child, value, joins->len, alias,
					 is_child);
	return psprintf("%s.span IS NOT NULL", alias);
}

/* A span's own columns say what it is, so it inherits none of them. */
static bool
is_inherited(const Source *source, const Condition *condition)
{
	for (int column = 0; column < COLUMN_COUNTED; column++)
		if (strcmp(column_rules[column].name, condition->name) == 0)
			return false;
	return condition->inherits && source->kind == SOURCE_SPANS;
}

static const char *
test_of(StringInfo joins, const Source *source, const Condition *condition)
{
	const char *value = value_of(source, condition);
	const char *matches = is_listed(value, condition);

	if (is_inherited(source, condition) && condition->matches_null)
		matches = psprintf(
			"COALESCE(%s, NOT %s)", psprintf("CASE WHEN %s IS NOT NULL THEN %s END", value, matches),
			join_holders(joins, source, value, psprintf("%s IS NOT NULL AND NOT %s", value, matches)));
	else if (is_inherited(source, condition))
		matches = psprintf("COALESCE(%s, %s)", matches, join_holders(joins, source, value, matches));
	else if (condition->matches_null)
		matches = psprintf("(%s OR %s IS NULL)", matches, value);
	return condition->excludes ? psprintf("%s IS NOT TRUE", matches) : matches;
}

static const char *
all_of(StringInfo joins, const Source *source, const List *conditions)
{
	StringInfoData all;
	ListCell *cell;

	initStringInfo(&all);
	appendStringInfoString(&all,
						   source->known[COLUMN_COUNTED] ? source->known[COLUMN_COUNTED]->reference : "true");
	foreach (cell, conditions)
		appendStringInfo(&all, " AND %s", test_of(joins, source, lfirst(cell)));
	return all.data;
}

/* Spans that do not count stay, for those functions that need whole traces. */
static void
write_rows_filter(StringInfo query, const Source *source, const List *conditions)
{
	StringInfo joins = makeStringInfo();
	const char *test = all_of(joins, source, conditions);

	append_columns(query, source, source->known[COLUMN_COUNTED]);
	if (source->kind == SOURCE_SPANS)
		appendStringInfo(query, ", %s AS gputrace_counted FROM %s%s", test, source->from, joins->data);
	else
		appendStringInfo(query, " FROM %s WHERE %s", source->from, test);
}

/* A condition on a column beside the chunk chooses whole chunks, and needs no joins. */
static void
write_packed_filter(StringInfo query, const Source *source, const List *conditions)
{
	const SourceColumn *earlier = source->known[COLUMN_FILTER];
	List *on_chunks = NIL;
	List *on_spans = NIL;
	ListCell *cell;

	source_choose(source, WITH(CHUNK), WITH(FILTER));
	foreach (cell, conditions)
		if (find_column(source, ((const Condition *) lfirst(cell))->name))
			on_chunks = lappend(on_chunks, lfirst(cell));
		else
			on_spans = lappend(on_spans, lfirst(cell));
	append_columns(query, source, earlier);
	appendStringInfoString(query, ", ");
	if (earlier)
		appendStringInfo(query, "COALESCE(%s::pg_catalog.jsonb, '[]') OPERATOR(pg_catalog.||) ",
						 earlier->reference);
	appendStringInfo(query, "%s::pg_catalog.jsonb AS gputrace_filter FROM %s WHERE %s",
					 quote_literal_cstr(filter_write(on_spans)), source->from,
					 all_of(makeStringInfo(), source, on_chunks));
}

PG_FUNCTION_INFO_V1(gputrace_filter);
Datum
gputrace_filter(PG_FUNCTION_ARGS)
{
	Call call = {.fcinfo = fcinfo};

	call_check_arguments(fcinfo, ARG_COUNT);

	const Source *source = source_open(&call, ARG_SOURCE);
	List *conditions = add_name(NIL, &call, ARG_SERVICE, COLUMN_SERVICE);
	StringInfo query = makeStringInfo();

	conditions = add_name(conditions, &call, ARG_OPERATION, COLUMN_OPERATION);
	conditions = add_object(conditions, &call, ARG_ATTRIBUTES);
	conditions = add_object(conditions, &call, ARG_EXCLUDING);
	if (source->kind == SOURCE_PACKED)
		write_packed_filter(query, source, conditions);
	else
		write_rows_filter(query, source, conditions);
	PG_RETURN_TEXT_P(cstring_to_text(query->data));
}
