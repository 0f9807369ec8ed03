/*
 * A filter: the conditions that a span must meet to be counted. gputrace_filter turns them into SQL for rows.
 * For chunks it writes them, as a jsonb array, into the source's column "gputrace_filter".
 */
#ifndef GPUTRACE_FILTER_H
#define GPUTRACE_FILTER_H

#include "pg/support/pg.h"

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

/* Its text is in the database's encoding. */
typedef struct Condition
{
	const char *name;  /* of a column, or else of an attribute */
	List *values;      /* strings, as ->> gives them */
	bool matches_null; /* a span that has no value matches too */
	bool excludes;     /* the spans that match are those to leave out */
	bool inherits;
} Condition;

/* Adds a condition for each member of an object, which maps names to a value or an array of them. */
List *conditions_add_object(List *conditions, Jsonb *object, bool excludes, bool inherits);

/* These go between a list of Conditions and the column's JSON. */
char *filter_write(const List *conditions);
List *filter_read(Jsonb *filter);

#endif
