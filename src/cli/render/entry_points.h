/*
 * The entry points that got worse, each joined with the groups whose findings account for it.
 */
#ifndef GPUTRACE_CLI_ENTRY_POINTS_H
#define GPUTRACE_CLI_ENTRY_POINTS_H

#include "cli/render/rows.h"

/* A finding below an entry point, and what it adds to each call of that entry point. */
typedef struct Cause
{
	Row group;
	double added_time;
	double added_error_rate;
	bool is_in_full; /* it is a regression that no earlier entry point has shown */
} Cause;

typedef struct EntryPoint
{
	Row row;
	GArray *causes; /* of Cause, most costly first */
} EntryPoint;

/* The groups that an entry point's findings may name. */
typedef struct Candidates
{
	const RowList *lists; /* the first holds the regressions */
	int list_count;
	bool *is_shown; /* by the group's row number; set once it is some entry point's cause */
} Candidates;

/* Joins a row of gputrace_entry_points with its first causes. The caller frees the array of them. */
EntryPoint entry_point_read(Row row, Candidates candidates, guint most_causes);

#endif
