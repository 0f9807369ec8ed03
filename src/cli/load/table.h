/*
 * The table that spans are loaded into. All of this runs inside the load's transaction.
 */
#ifndef GPUTRACE_CLI_TABLE_H
#define GPUTRACE_CLI_TABLE_H

#include "cli/load/weight_column.h"

/* Not counting sample_weight. */
#define SPAN_COLUMN_COUNT 11

typedef struct SpanTable
{
	char *name; /* quoted, fit to go into SQL; the caller frees it */
	bool is_new;
	bool is_searchable; /* a real table that the user may read */
	WeightColumn weight;
} SpanTable;

/* Creates the table, or checks that it has the columns. The name is as the user typed it. */
bool span_table_prepare(PGconn *connection, const char *name, SpanTable *table, Failure *failure);

/*
 * The steps of that, for a caller that creates the table in its own way. If the table is new, nobody else
 * will create it until the transaction ends. The clauses follow the list of columns.
 */
bool span_table_find(PGconn *connection, const char *name, SpanTable *table, Failure *failure);
bool span_table_create(PGconn *connection, const SpanTable *table, const char *clauses, Failure *failure);
bool span_table_read_columns(PGconn *connection, SpanTable *table, Failure *failure);

/* The COPY statement for it, which the caller frees. */
char *span_table_copy_statement(const SpanTable *table);

/* Waits for other loads into the table that have called this, until they end. It blocks nothing else. */
bool span_table_take_turn(PGconn *connection, const SpanTable *table, Failure *failure);

#endif
