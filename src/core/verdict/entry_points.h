/* What users feel: how each entry point changed, and which regressions account for that. */
#ifndef GPUTRACE_ENTRY_POINTS_H
#define GPUTRACE_ENTRY_POINTS_H

#include "core/verdict/judge.h"

/* The judge's cells are the group's. */
void measure_entry_point(const Judge *judge, Finding *finding);

/* Once, after every group has been judged. */
void account_for_entry_points(const Judge *judge);

#endif
