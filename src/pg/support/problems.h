/* The flags of spans and of groups, as results and warnings show them. */
#ifndef GPUTRACE_PROBLEMS_H
#define GPUTRACE_PROBLEMS_H

#include "pg/support/call.h"

typedef enum Subject
{
	OF_SPANS,
	OF_GROUPS
} Subject;

/* The name of the first flag that is set, or NULL. */
const char *problem_name(Subject subject, uint32 flags);

/* The three columns that end a row of either kind: its score, whether that is too high, and its problem. */
void put_mark(Call *call, Subject subject, uint32 mark);

/* The four columns that start a summary: its counts and its highest score. */
void put_outcome_counts(Call *call, const Outcome *outcome);

/* The two that end it: flags and problems. */
void put_outcome_flags(Call *call, Subject subject, const Outcome *outcome);

#endif
