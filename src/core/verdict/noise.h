/* How much a group moves by itself, learned from the slices of its baseline. */
#ifndef GPUTRACE_NOISE_H
#define GPUTRACE_NOISE_H

#include "core/base/crew.h"
#include "core/verdict/finding.h"

typedef struct Noise
{
	double drift;  /* of the logarithm of own time */
	double errors; /* a variance of the error rate's angle */
} Noise;

/* In ms: half the median of all the baseline's times, up to 1. Zeroes, which a coarse clock gives in plenty,
 * are left out. */
double usual_noise_floor(Finding *const *findings, uint32_t count, Crew *crew, const Host *host);

/* Without slices, the drift is the one given. */
Noise noise_of(const Profile *baseline, double drift);

/* The current window's length over the baseline's, as far as the group's spans show it; else NaN. */
double length_ratio(const Finding *finding);

#endif
