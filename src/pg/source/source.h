/*
 * A source: a relation's or a store's name, or one read-only query, given as text. Opening one finds its
 * columns and runs nothing. It is then read as a real query, so that privileges and row security stay
 * PostgreSQL's business.
 */
#ifndef GPUTRACE_SOURCE_H
#define GPUTRACE_SOURCE_H

#include "pg/support/call.h"
#include "pg/source/columns.h"

#include "nodes/pg_list.h"

typedef enum SourceKind
{
	SOURCE_SPANS,
	SOURCE_PACKED,
	SOURCE_GROUPS,
	SOURCE_PROFILES
} SourceKind;

typedef struct SourceColumn
{
	const char *name;
	const char *reference; /* as a query over the source's FROM item writes it */
	Oid type;              /* the base type */
	bool is_readable;
} SourceColumn;

struct ExtrasView;

/* Tells the traces that a reader wants from the others. */
typedef struct TraceTest
{
	bool (*passes)(const void *context, Text trace_id); /* NULL if all are wanted */
	const void *context;
	const List *ids; /* of those that pass, as strings */
} TraceTest;

typedef struct Source
{
	Call *call;
	int argument;
	SourceKind kind;
	const char *relation; /* its bare name, or a store's; NULL for a query */
	const char *spelling; /* the same as a user must type it, with a schema if that is off the path */
	const char *from;
	List *columns;
	const SourceColumn *known[COLUMN_COUNT];

	/* If it is set, unpack_source() shows it each chunk, so the source must be read that way. */
	void (*watch_chunk)(void *context, const struct ExtrasView *extras);
	void *watch_context;

	/* If only a few are, unpack_source() skips the other spans, and rows may be read in any order. */
	TraceTest wanted_traces;
} Source;

Source *source_open(Call *call, int argument);

/* For messages: source "name", or the query given as "argument". */
const char *source_label(const Source *source);

/* Adds to the call's warning that some of its rows were left out. The noun is one row's, as "span". */
void source_omit(const Source *source, const char *reason, uint64 count, const char *noun,
				 const char *example);

/* The column that a name among "attributes" means, or NULL. A known one may be in any letter case. */
const SourceColumn *source_find_column(const Source *source, const char *name);

/* Whether the column is there, and the role may read it. */
bool source_has(const Source *source, Column column);

/* The same, and of a type that can be read. */
bool source_has_usable(const Source *source, Column column);

/* Checks the columns, and returns those that there are. */
ColumnSet source_choose(const Source *source, ColumnSet required, ColumnSet optional);

/*
 * The same, for all that a span needs as well. Raises an error if the source is not one of spans. A reader
 * that needs whole traces adds COUNTED to the optional columns. It then also gets the spans that a filter
 * leaves out, marked is_uncounted.
 */
ColumnSet source_choose_spans(const Source *source, ColumnSet required, ColumnSet optional);

/* The columns as a list for a query, with the casts that columns.h needs. */
char *source_select_list(const Source *source, ColumnSet columns);

/* What follows FROM. Unless the columns say which rows a filter counts, it gives only those rows. */
const char *source_rows(const Source *source, ColumnSet columns);

/* The visitor runs in a context that is reset for each row. */
typedef void (*RowVisitor)(void *context, Row *row);

void source_scan(const Source *source, ColumnSet columns, RowVisitor visit, void *context);

/* Runs a query over sources, read-only and with workers if PostgreSQL sees fit, and drops its rows. */
void source_run(const char *query);

#endif
