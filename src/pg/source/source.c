#include "pg/source/source.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_coerce.h"
#include "parser/parser.h"
#include "parser/scansup.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "pg/source/store_source.h"

const char *
source_label(const Source *source)
{
	if (source->relation)
		return psprintf("source \"%s\"", source->relation);
	return psprintf("the query given as \"%s\"", call_argument_name(source->call, source->argument));
}

void
source_omit(const Source *source, const char *reason, uint64 count, const char *noun, const char *example)
{
	call_omit(source->call, "Left out of %s for %s: %llu %s%s, as in %s.", source_label(source), reason,
			  (unsigned long long) count, noun, count == 1 ? "" : "s", example);
}

static void
add_column(Source *source, const char *name, const char *reference, Oid type, bool is_readable)
{
	SourceColumn *column = palloc(sizeof(*column));

	*column = (SourceColumn){pstrdup(name), reference, getBaseType(type), is_readable};
	source->columns = lappend(source->columns, column);
	for (int known = 0; known < COLUMN_COUNT; known++)
		if (pg_strcasecmp(name, column_rules[known].name) == 0)
			source->known[known] = column;
}

/* From version 16 on, regclass no longer says when it is the schema that is missing. */
static Oid
find_relation(const char *name)
{
	List *parts = textToQualifiedNameList(cstring_to_text(name));

	if (list_length(parts) > 1)
		return RangeVarGetRelid(makeRangeVarFromNameList(parts), NoLock, false);
	return DatumGetObjectId(DirectFunctionCall1(regclassin, CStringGetDatum(name)));
}

static void
open_relation(Source *source, const char *name)
{
	Oid oid = find_relation(name);
	Relation relation = try_relation_open(oid, AccessShareLock);

	if (!relation)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("relation \"%s\" does not exist", name));

	char kind = relation->rd_rel->relkind;
	bool may_read_all = pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;

	source->relation = pstrdup(RelationGetRelationName(relation));
	source->spelling = DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(oid)));
	if (kind == RELKIND_INDEX || kind == RELKIND_PARTITIONED_INDEX || kind == RELKIND_COMPOSITE_TYPE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("%s is not a table or a view", source_label(source)));
	source->from =
		psprintf("%s s", quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
													source->relation));
	for (int i = 0; i < RelationGetDescr(relation)->natts; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(RelationGetDescr(relation), i);

		if (!column->attisdropped)
			add_column(source, NameStr(column->attname),
					   psprintf("s.%s", quote_identifier(NameStr(column->attname))), column->atttypid,
					   may_read_all || pg_attribute_aclcheck(oid, column->attnum, GetUserId(), ACL_SELECT) ==
										   ACLCHECK_OK);
	}
	relation_close(relation, NoLock);
}

/* A position in the source is not one in the statement that the client sent. */
static void
point_into_source(void *query)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(query);
	}
}

static void __attribute__((noreturn)) refuse_query(const Source *source, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must be a relation's name or one read-only query",
				   call_argument_name(source->call, source->argument)),
			errdetail("%s", reason));
}

static RawStmt *
parse_one_select(const Source *source, const char *query)
{
	List *statements = raw_parser(query, RAW_PARSE_DEFAULT);

	if (list_length(statements) != 1)
		refuse_query(source, statements == NIL ? "It is empty." : "It has more than one statement.");

	RawStmt *statement = linitial_node(RawStmt, statements);

	if (!IsA(statement->stmt, SelectStmt))
		refuse_query(source, "It is not SELECT, WITH, TABLE or VALUES.");
	return statement;
}

static void
open_query(Source *source, const char *text)
{
	ErrorContextCallback callback = {error_context_stack, point_into_source, (void *) text};
	StringInfoData from;
	ListCell *cell;

	error_context_stack = &callback;

	RawStmt *statement = parse_one_select(source, text);
	int length =
		statement->stmt_len > 0 ? statement->stmt_location + statement->stmt_len : (int) strlen(text);
	const Query *query = parse_analyze_fixedparams(statement, text, NULL, 0, NULL);

	error_context_stack = callback.previous;
	if (query->commandType != CMD_SELECT || query->hasModifyingCTE)
		refuse_query(source, "It writes.");
	if (query->rowMarks != NIL)
		refuse_query(source, "It locks rows.");

	/* Semicolons may come before it, as well as after. The newline ends a closing comment. */
	initStringInfo(&from);
	appendStringInfo(&from, "(%.*s\n) s", length - statement->stmt_location, text + statement->stmt_location);
	foreach (cell, query->targetList)
	{
		const TargetEntry *entry = lfirst_node(TargetEntry, cell);
		int number = list_length(source->columns) + 1;

		if (entry->resjunk)
			continue;
		appendStringInfo(&from, "%sc%d", number == 1 ? " (" : ", ", number);
		add_column(source, entry->resname, psprintf("s.c%d", number), exprType((Node *) entry->expr), true);
	}
	appendStringInfoString(&from, source->columns == NIL ? "" : ")");
	source->from = from.data;
}

static void
open_name(Source *source, const char *name)
{
	const char *store = store_source_query(name, get_func_namespace(source->call->fcinfo->flinfo->fn_oid));

	if (!store)
	{
		open_relation(source, name);
		return;
	}
	open_query(source, store);
	source->relation = name;
}

/* A name may hold almost any character, so "VALUES(1)" and "(TABLE t)" have to be told from one. */
static bool
is_name(const char *text)
{
	static const char *const keywords[] = {"select", "with", "table", "values"};
	List *parts = NIL;

	while (scanner_isspace(*text))
		text++;
	if (*text == '(' || *text == ';' || strncmp(text, "--", 2) == 0 || strncmp(text, "/*", 2) == 0)
		return false;
	for (size_t i = 0; i < lengthof(keywords); i++)
	{
		size_t length = strlen(keywords[i]);

		if (pg_strncasecmp(text, keywords[i], length) == 0 && text[length] != '\0' &&
			strchr("(*\"'/", text[length]))
			return false;
	}
	return SplitIdentifierString(pstrdup(text), '.', &parts) && parts != NIL;
}

/* Spans may well have a column of that name, so its type decides. */
static bool
holds_profiles(const Source *source)
{
	const SourceColumn *column = source->known[COLUMN_PROFILE];

	return column && column->type == call_type(source->call, column_rules[COLUMN_PROFILE].types);
}

/*
 * pg_restore fills a materialized view with an empty search path, and so does PostgreSQL itself from version
 * 17 on. A name inside a string is not rewritten with its schema, as those in the rest of the view are.
 */
static void
hint_at_search_path(void *unused)
{
	int code = geterrcode();

	if (code == ERRCODE_UNDEFINED_TABLE || code == ERRCODE_UNDEFINED_FUNCTION ||
		code == ERRCODE_UNDEFINED_OBJECT)
		errhint(
			"Only pg_catalog is on the search path, as when a materialized view is restored. "
			"Give each name in a source its schema, as in 'public.spans', or write 'spans'::regclass::text.");
}

static void
open_name_or_query(Source *source, const char *given)
{
	ErrorContextCallback callback = {error_context_stack, hint_at_search_path, NULL};
	Oid first_schema;

	/* The count always includes pg_catalog, and never the temporary schema. */
	if (fetch_search_path_array(&first_schema, 1) == 1)
		error_context_stack = &callback;
	if (is_name(given))
		open_name(source, given);
	else
		open_query(source, given);
	error_context_stack = callback.previous;
}

Source *
source_open(Call *call, int argument)
{
	const char *given = TextDatumGetCString(call_argument(call, argument));
	Source *source = palloc0(sizeof(*source));

	source->call = call;
	source->argument = argument;
	open_name_or_query(source, given);
	if (source->known[COLUMN_CHUNK])
		source->kind = SOURCE_PACKED;
	else if (source->known[COLUMN_DURATION_MEAN])
		source->kind = SOURCE_GROUPS;
	else if (holds_profiles(source))
		source->kind = SOURCE_PROFILES;
	return source;
}

const SourceColumn *
source_find_column(const Source *source, const char *name)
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

bool
source_has(const Source *source, Column column)
{
	return source->known[column] && source->known[column]->is_readable;
}

static const char *
list_columns(const Source *source)
{
	int count = list_length(source->columns);
	StringInfoData list;

	if (count == 0)
		return "It has no columns.";
	initStringInfo(&list);
	appendStringInfoString(&list, count == 1 ? "Its only column is " : "Its columns are ");
	for (int i = 0; i < count; i++)
	{
		const char *joint = i == count - 1 ? " and " : ", ";

		appendStringInfo(&list, "%s%s", i == 0 ? "" : joint,
						 ((SourceColumn *) list_nth(source->columns, i))->name);
	}
	appendStringInfoChar(&list, '.');
	return list.data;
}

static int
hint_alias(const Source *source, const char *expression, Column column)
{
	return errhint("Name one in a query: SELECT *, %s AS %s FROM %s", expression, column_rules[column].name,
				   source->spelling ? source->spelling : "(...) s");
}

static bool
has_usable_type(const Source *source, Column column)
{
	const ColumnRule *rule = &column_rules[column];
	Oid type = source->known[column]->type;

	if (rule->kind == KIND_OWN_TYPE)
		return type == call_type(source->call, rule->types);
	return rule->kind == KIND_TEXT || kind_reads(rule->kind, type) ||
		   (rule->kind == KIND_TIME && type == TIMESTAMPOID);
}

bool
source_has_usable(const Source *source, Column column)
{
	return source_has(source, column) && has_usable_type(source, column);
}

static bool
has_cast(Oid from, Oid to)
{
	Oid function;

	return find_coercion_pathway(to, from, COERCION_EXPLICIT, &function) != COERCION_PATH_NONE;
}

/* What would give the column from one of the same name and the wrong type; failing that, an example. */
static const char *
conversion_of(const Source *source, Column column)
{
	static const struct
	{
		ColumnKind kind;
		Oid type;
		const char *name;
	} casts[] = {
		{KIND_TIME, TIMESTAMPTZOID, "timestamptz"}, {KIND_DURATION, FLOAT8OID, "float8"},
		{KIND_DURATION, NUMERICOID, "numeric"},     {KIND_DURATION, INTERVALOID, "interval"},
		{KIND_NUMBER, FLOAT8OID, "float8"},         {KIND_NUMBER, NUMERICOID, "numeric"},
		{KIND_NUMBER, INT4OID, "integer"},          {KIND_TRUTH, BOOLOID, "boolean"},
		{KIND_RANGE, TSTZRANGEOID, "tstzrange"},
	};
	const ColumnRule *rule = &column_rules[column];
	const char *name = quote_identifier(source->known[column]->name);
	Oid type = source->known[column]->type;

	if (rule->kind == KIND_TIME && kind_reads(KIND_NUMBER, type))
		return psprintf("to_timestamp(%s)", name);
	if (rule->kind == KIND_TRUTH && kind_reads(KIND_NUMBER, type))
		return psprintf("%s <> 0", name);
	if (rule->kind == KIND_TRUTH && (TypeCategory(type) == TYPCATEGORY_STRING || type_is_enum(type)))
		return psprintf("%s = 'ERROR'", name);
	if (rule->kind == KIND_OWN_TYPE && TypeCategory(type) == TYPCATEGORY_STRING)
		return psprintf("%s::%s", name, format_type_be(call_type(source->call, rule->types)));
	for (size_t i = 0; i < lengthof(casts); i++)
		if (casts[i].kind == rule->kind && has_cast(type, casts[i].type))
			return psprintf("%s::%s", name, casts[i].name);
	return rule->example;
}

static int
hint_conversion(const Source *source, Column column)
{
	if (column == COLUMN_CHUNK)
		return errhint("A source that has a column \"chunk\" is taken for packed spans. "
					   "If it is not, leave that column out in a query.");
	return hint_alias(source, conversion_of(source, column), column);
}

static void
check_column(const Source *source, Column column)
{
	const ColumnRule *rule = &column_rules[column];

	if (!source->known[column])
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("%s has no column \"%s\"", source_label(source), rule->name),
				errdetail("%s", list_columns(source)), hint_alias(source, rule->example, column));
	if (!has_usable_type(source, column))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of %s is of type %s, and must be %s", rule->name, source_label(source),
					   format_type_be(source->known[column]->type), rule->types),
				errdetail("%s", list_columns(source)), hint_conversion(source, column));
}

/* A required column that the role cannot read is left for the query to refuse. */
ColumnSet
source_choose(const Source *source, ColumnSet required, ColumnSet optional)
{
	ColumnSet chosen = required;

	for (int column = 0; column < COLUMN_COUNT; column++)
	{
		if (DETAIL_COLUMNS & COLUMN_BIT(column) ? source_has_usable(source, column)
												: source_has(source, column))
			chosen |= optional & COLUMN_BIT(column);
		if (chosen & COLUMN_BIT(column))
			check_column(source, column);
	}
	return chosen;
}

ColumnSet
source_choose_spans(const Source *source, ColumnSet required, ColumnSet optional)
{
	bool has_times = source->known[COLUMN_START_TIME] && source->known[COLUMN_END_TIME];

	if (source->kind == SOURCE_GROUPS)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("%s holds groups, where spans are needed", source_label(source)),
				errdetail("A source that has a column \"duration_mean\" is taken for groups."));
	if (source->kind == SOURCE_PROFILES)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("%s holds profiles, where spans are needed", source_label(source)),
				errhint("Only gputrace_profile and gputrace_regressions take profiles."));
	if (source->kind == SOURCE_PACKED)
		return source_choose(source, WITH(CHUNK), WITH(DURING) | WITH(FILTER)) |
			   (optional & (WITH(COUNTED) | WITH(ATTRIBUTES)));
	required |= has_times && !source_has(source, COLUMN_DURATION) ? WITH(START_TIME) | WITH(END_TIME)
																  : WITH(DURATION);
	return source_choose(source, required | WITH(OPERATION) | WITH(IS_ERROR), optional | WITH(SERVICE));
}

char *
source_select_list(const Source *source, ColumnSet columns)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int column = 0; column < COLUMN_COUNT; column++)
	{
		ColumnKind kind = column_rules[column].kind;

		if (!(columns & COLUMN_BIT(column)))
			continue;

		/* Chunks hold attributes, and can say which spans count, without such columns. */
		if ((column == COLUMN_COUNTED || column == COLUMN_ATTRIBUTES) && source->kind == SOURCE_PACKED)
		{
			appendStringInfoString(&list, list.len > 0 ? ", true" : "true");
			continue;
		}
		appendStringInfo(&list, "%s%s", list.len > 0 ? ", " : "", source->known[column]->reference);
		if (kind != KIND_OWN_TYPE && !kind_reads(kind, source->known[column]->type))
			appendStringInfoString(&list,
								   kind == KIND_TIME ? "::pg_catalog.timestamptz" : "::pg_catalog.text");
	}
	return list.data;
}

const char *
source_rows(const Source *source, ColumnSet columns)
{
	if (!source->known[COLUMN_COUNTED] || (columns & WITH(COUNTED) && source->kind != SOURCE_PACKED))
		return source->from;
	return psprintf("%s WHERE %s", source->from, source->known[COLUMN_COUNTED]->reference);
}
