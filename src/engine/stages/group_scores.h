/* The stage that counts each group's anomalies, and picks each group's span with the highest score. */
#ifndef GPUTRACE_STAGE_GROUP_SCORES_H
#define GPUTRACE_STAGE_GROUP_SCORES_H

#include "engine/stages/stage.h"

/* For a later stage's finish. It is all zeroes if the group has no spans, or the job lacks this stage. */
GroupScore group_score_of(const Job *job, uint32_t group);

#endif
