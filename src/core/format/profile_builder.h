/* Gathers one group's spans or profiles, and writes the profile that they come to. */
#ifndef GPUTRACE_PROFILE_BUILDER_H
#define GPUTRACE_PROFILE_BUILDER_H

#include "core/format/profile.h"

/* It starts as all zeroes. Its memory is the workspace's host's. */
typedef struct ProfileBuilder
{
	Sum sums[PROFILE_SUMS];
	Example examples[PROFILE_EXAMPLES];
	SketchPool sketch;
	TallyBuilder tallies[TALLY_KINDS];
	Slices slices;
	Sum pooled_weight;
	bool has_first_version; /* which lacks the rest, so that the result can only be of version 1 too */
} ProfileBuilder;

typedef struct ProfileBytes
{
	const uint8_t *bytes;
	size_t size;
} ProfileBytes;

void profile_builder_offer(ProfileBuilder *builder, ExampleKind kind, Example example,
						   const Workspace *space);

/* False if it would count too many spans. */
bool profile_builder_add(ProfileBuilder *builder, const Profile *part, const Workspace *space);

/* The result is the caller's to release. The builder's memory is freed, and it is empty again. */
ProfileBytes profile_builder_finish(ProfileBuilder *builder, Measure measure, const Workspace *space);

#endif
