/* The stage that makes a profile for each group, from the whole traces of its intake. */
#ifndef GPUTRACE_STAGE_PROFILE_H
#define GPUTRACE_STAGE_PROFILE_H

#include "engine/stages/profile_sums.h"
#include "engine/stages/stage.h"

/* For later stages, once this one has finished. */
const ProfileSums *profile_sums_of(const Job *job);

#endif
