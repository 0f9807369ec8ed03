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

struct Document;

/* Fills the document's entries and its other_regressions, once its sections are filled. */
void arrange_entry_points(struct Document *document);

#endif
