/* The arguments of gputrace_regressions that say how large a change must be. */
#ifndef GPUTRACE_SENSITIVITY_H
#define GPUTRACE_SENSITIVITY_H

typedef struct Sensitivity
{
	double drift;
	double threshold;
	double noise_floor; /* 0 to follow the baseline */
} Sensitivity;

#endif
