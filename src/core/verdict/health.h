/* The rules for a group's errors. */
#ifndef GPUTRACE_HEALTH_H
#define GPUTRACE_HEALTH_H

#include "core/verdict/judge.h"

/* Once, before any group is judged. */
void count_rare_error_kinds(Judge *judge);

/* The judge's cells are the group's. */
void judge_health(const Judge *judge, Finding *finding);

/* Once, after every group has been judged. */
void blame_callers_if_need_be(const Judge *judge);

#endif
