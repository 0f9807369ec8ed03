/* Reads and checks policies, whose parts are consecutive arguments of a call. */
#ifndef GPUTRACE_POLICY_H
#define GPUTRACE_POLICY_H

#include "pg/call.h"

#define SCORE_POLICY_ARGUMENTS 6

ScorePolicy score_policy_from(const Call *call, int first_argument);
ComparePolicy compare_policy_from(const Call *call, int first_argument);

/* An argument that is a bigint, and not negative. */
int64 count_argument(const Call *call, int argument);

#endif
