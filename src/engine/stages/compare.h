/* The stage that compares a job's current groups with its baseline. It costs by groups alone. */
#ifndef GPUTRACE_STAGE_COMPARE_H
#define GPUTRACE_STAGE_COMPARE_H

#include "engine/plan/job.h"

/* Writes a row for each group, with its GroupScore if those are given; for a summary, only the best row. */
bool compare_groups(Job *job, const Vector *group_scores);

#endif
