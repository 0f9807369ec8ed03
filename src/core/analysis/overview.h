/* A profile's times as one distribution, whatever their contexts. */
#ifndef GPUTRACE_OVERVIEW_H
#define GPUTRACE_OVERVIEW_H

#include "core/format/profile.h"

typedef struct Overview
{
	double mean;   /* NaN if there are no spans */
	Sketch sketch; /* its counts are the spans' weights, rounded up to whole spans in each bucket */
} Overview;

Overview profile_overview(const Profile *profile, const Host *host);

#endif
