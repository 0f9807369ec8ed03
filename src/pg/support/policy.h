/* Reads and checks a policy: the threshold, weights and floors that are consecutive arguments of a call. */
#ifndef GPUTRACE_POLICY_H
#define GPUTRACE_POLICY_H

#include "pg/support/call.h"

#define SCORE_POLICY_ARGUMENTS 6

ScorePolicy score_policy_from(const Call *call, int first_argument);
ComparePolicy compare_policy_from(const Call *call, int first_argument);

/* An argument that is a double precision, rounded. It must be finite, and above 0 or at least that. */
float real_argument(const Call *call, int argument, bool may_be_zero);

/* An argument that is a bigint, and not negative. */
int64 count_argument(const Call *call, int argument);

#endif
