/* What a window's groups come to, for the warnings and errors that are about the window as a whole. */
#ifndef GPUTRACE_CENSUS_H
#define GPUTRACE_CENSUS_H

#include "core/format/profile.h"

typedef struct CensusCounts
{
	double spans;
	double orphan_share;
	uint64_t invalid_spans;
	uint32_t has_groups;
	uint32_t has_services;
} CensusCounts;

typedef struct Census
{
	CensusCounts counts;
	const uint8_t *first_invalid_key; /* in key order, of the groups with an invalid duration */
} Census;

/* The profiles are by the key's number, and NULL where the window lacks the group. */
Census census_take(const KeyTable *keys, const Profile *const *profiles);

#endif
