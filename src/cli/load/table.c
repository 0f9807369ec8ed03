#include "cli/load/table.h"

#include "ingest/base/text.h"

/* In the order in which copy.c writes them, with the types as regtype spells them. */
static const struct
{
	const char *name;
	const char *type;
} columns[SPAN_COLUMN_COUNT] = {
	{"trace_id", "text"},
	{"span_id", "text"},
	{"parent_span_id", "text"},
	{"service", "text"},
	{"operation", "text"},
	{"kind", "text"},
	{"start_time", "timestamp with time zone"},
	{"duration", "double precision"},
	{"is_error", "boolean"},
	{"attributes", "jsonb"},
	{"label", "text"},
};

static char *
statement_with_columns(const char *verb, const SpanTable *table, bool with_types, const char *rest)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		g_string_append_printf(list, "%s%s %s", i > 0 ? ", " : "", columns[i].name,
							   with_types ? columns[i].type : "");
	if (table->weight.type != WEIGHT_ABSENT)
		g_string_append(list, ", sample_weight");
	return g_strdup_printf("%s %s (%s)%s", verb, table->name, list->str, rest);
}

char *
span_table_copy_statement(const SpanTable *table)
{
	return statement_with_columns("COPY", table, false, " FROM STDIN (FORMAT binary)");
}

bool
span_table_take_turn(PGconn *connection, const SpanTable *table, Failure *failure)
{
	const char *name = table->name;

	return connection_run(
		connection,
		"SELECT pg_advisory_xact_lock(hashtext('gputrace load'), hashtext(p[cardinality(p)])) "
		"FROM parse_ident($1) p WHERE p[1] <> 'pg_temp'",
		1, &name, failure);
}

static bool
quote_name(PGconn *connection, const char *name, SpanTable *table, Failure *failure)
{
	g_autoptr(PGresult) result =
		connection_query(connection,
						 "SELECT string_agg(quote_ident(part), '.' ORDER BY position) "
						 "FROM unnest(parse_ident($1)) WITH ORDINALITY AS p (part, position)",
						 1, &name, failure);

	if (result == NULL)
		return fail_hint(failure, "Name the table as in SQL: --table perf.spans, or --table '\"My spans\"'.");
	table->name = g_strdup(PQgetvalue(result, 0, 0));
	return true;
}

static bool
look_up(PGconn *connection, SpanTable *table, Failure *failure)
{
	const char *name = table->name;
	g_autoptr(PGresult) result =
		connection_query(connection,
						 "SELECT relkind IN ('r', 'p') AND has_table_privilege(oid, 'SELECT') "
						 "FROM pg_class WHERE oid = to_regclass($1)",
						 1, &name, failure);

	if (result == NULL)
		return false;
	table->is_new = PQntuples(result) == 0;
	table->is_searchable = !table->is_new && PQgetvalue(result, 0, 0)[0] == 't';
	return true;
}

static bool
check_column(const PGresult *found, const SpanTable *table, const char *name, const char *type,
			 Failure *failure)
{
	for (int row = 0; row < PQntuples(found); row++)
	{
		const char *its_type = PQgetvalue(found, row, 1);

		if (strcmp(PQgetvalue(found, row, 0), name) != 0)
			continue;
		if (strcmp(its_type, type) == 0 ||
			(strcmp(type, "text") == 0 && strcmp(its_type, "character varying") == 0))
			return true;
		failure_set_cause(failure, "column \"%s\" of table %s is %s, not %s", name, table->name, its_type,
						  type);
		return fail_hint(failure, "Change its type, or name another table with --table.");
	}
	failure_set_cause(failure, "table %s has no column \"%s\"", table->name, name);
	return fail_hint(failure, "Name another table with --table, or run: ALTER TABLE %s ADD %s %s",
					 table->name, name, type);
}

/* Binary COPY converts nothing: it would take a duration's eight bytes for a bigint without a word. */
bool
span_table_read_columns(PGconn *connection, SpanTable *table, Failure *failure)
{
	const char *name = table->name;
	g_autoptr(PGresult) found =
		connection_query(connection,
						 "SELECT attname, coalesce(nullif(typbasetype, 0), atttypid)::regtype "
						 "FROM pg_attribute JOIN pg_type t ON t.oid = atttypid "
						 "WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped",
						 1, &name, failure);
	bool ok = found != NULL;

	for (size_t i = 0; ok && i < G_N_ELEMENTS(columns); i++)
		ok = check_column(found, table, columns[i].name, columns[i].type, failure);
	return ok && weight_column_look_up(connection, name, &table->weight, failure);
}

bool
span_table_create(PGconn *connection, const SpanTable *table, const char *clauses, Failure *failure)
{
	g_autofree char *statement = statement_with_columns("CREATE TABLE", table, true, clauses);

	return connection_run(connection, statement, 0, NULL, failure);
}

/* A session notices others' new tables when it takes a lock on a relation, but not an advisory one. */
static bool
refresh_catalogue(PGconn *connection, Failure *failure)
{
	return connection_run(connection, "SELECT FROM pg_namespace LIMIT 0", 0, NULL, failure);
}

bool
span_table_find(PGconn *connection, const char *name, SpanTable *table, Failure *failure)
{
	if (!quote_name(connection, name, table, failure) || !look_up(connection, table, failure))
		return false;

	/* Another load may be creating it just now. */
	return !table->is_new || (span_table_take_turn(connection, table, failure) &&
							  refresh_catalogue(connection, failure) && look_up(connection, table, failure));
}

bool
span_table_prepare(PGconn *connection, const char *name, SpanTable *table, Failure *failure)
{
	if (!span_table_find(connection, name, table, failure))
		return false;
	return table->is_new ? span_table_create(connection, table, "", failure)
						 : span_table_read_columns(connection, table, failure);
}
