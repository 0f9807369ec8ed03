/*
 * The stage that makes a profile for each group, from whole traces. Its input is not blocks of spans, so it
 * has entry points of its own, which run under the job's lock.
 */
#ifndef GPUTRACE_STAGE_PROFILE_H
#define GPUTRACE_STAGE_PROFILE_H

#include "engine/stages/profile_sums.h"
#include "engine/stages/stage.h"

/* For later stages, once this one has finished. */
const ProfileSums *profile_sums_of(const Job *job);

/* The most spans that one upload may have, for deriving them to fit the memory limit. One trace may have
 * more. */
uint32_t profile_max_upload_spans(void);

/* Takes a stored chunk's traces if they are resident. The mask is as in a TaskPart. */
bool profile_take_resident(Job *job, const ChunkName *name, uint64_t mask, bool *was_resident);

/* Takes over the bytes of an upload, also on failure. The name is NULL unless they are a stored chunk's. */
bool profile_take_upload(Job *job, uint8_t *bytes, size_t size, const ChunkName *name, uint64_t mask);

#endif
