/* A baseline, or a side of a comparison: a source's groups as the formulas need them. */
#ifndef GPUTRACE_GROUPS_H
#define GPUTRACE_GROUPS_H

#include "pg/client/job.h"
#include "pg/functions/group_list.h"
#include "pg/support/keys.h"

typedef struct Groups
{
	const Source *source;
	ColumnSet columns;
	GroupList list;
	KeyTable keys; /* numbers them as the list does; empty until groups_index() */
	bool has_services;

	/* Of spans that were aggregated on the way. */
	uint64 invalid_spans;
	uint32 first_invalid_group;
} Groups;

/* Checks that the source can give these measures, and reads nothing yet. */
Groups *groups_open(const Source *source, ColumnSet measures);

/* Spans and packed spans are aggregated, by a job of their own. */
void groups_list(Groups *groups);

/* Fills the table of keys, and raises an error if a group is listed twice. It must precede groups_send(). */
void groups_index(Groups *groups);

/* Both of those. */
void groups_read(Groups *groups);

/* Adds to the call's warning if some of those spans had no valid duration. */
void groups_omit_invalid(Groups *groups);
void omit_invalid_spans(const Source *source, uint64 count, const uint8 *example_key);

void groups_send(const Groups *groups, const Job *job, MessageType side);

/* Raises an error if only one of two sources, neither of them empty, has services. */
void check_services(const Groups *groups, const Source *other, bool is_other_empty, bool other_has_services);
void __attribute__((noreturn)) refuse_one_sided_services(const Source *with, const Source *without);

#endif
