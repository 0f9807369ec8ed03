/*
 * A query's rows, read by column name, and queries of the extension wherever it is installed.
 */
#ifndef GPUTRACE_CLI_ROWS_H
#define GPUTRACE_CLI_ROWS_H

#include "ingest/json/json_value.h"
#include "cli/support/connection.h"

/* It lasts as long as its result. */
typedef struct Row
{
	const PGresult *result;
	int index;
} Row;

typedef struct RowList
{
	Row *rows;
	int count;
} RowList;

/* For a NULL, or a column that is not there, these give NULL, NaN and false. */
const char *row_text(Row row, const char *column);
double row_number(Row row, const char *column);
bool row_is(Row row, const char *column, const char *value);

static inline bool
row_flag(Row row, const char *column)
{
	return row_is(row, column, "t");
}

/* Visits each object of a column that holds a jsonb array, or NULL. An object lasts for its visit. */
void row_visit_objects(Row row, const char *column, bool (*visit)(void *context, const JsonValue *object),
					   void *context);

/* A member of such an object; 0 if it is absent. */
double member_number(const JsonValue *object, const char *key);

typedef struct Extension
{
	PGconn *connection;
	char *schema;   /* quoted; the caller frees it */
	bool has_calls; /* and entry points, traces and clues, which version 0.1.0 lacks */
} Extension;

/* Finds the extension. The caller has begun a transaction in which every query sees the same data. */
bool extension_open(Extension *extension, PGconn *connection, Failure *failure);

/* As connection_query, with the extension's schema in place of each @. */
PGresult *extension_query(const Extension *extension, const char *sql, int count,
						  const char *const *parameters, Failure *failure);

#endif
