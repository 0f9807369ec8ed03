/*
 * Sets some of a group's spans in one window against the same in the other, and tests the difference.
 *
 * A group is often several things, such as a cheap query and a costly one. So each context is compared with
 * itself, and the results are averaged with one set of weights for both windows. A change in the mix of
 * contexts then neither looks like a change of speed nor hides one.
 */
#ifndef GPUTRACE_CONTRAST_H
#define GPUTRACE_CONTRAST_H

#include "core/verdict/cells.h"

typedef struct Contrast
{
	double means[WINDOWS][CELL_SUMS]; /* for each span */
	double counts[WINDOWS];           /* effective ones: uneven weights make spans worth less as evidence */
	double seen;                      /* the current spans that it is of */
	double share;                     /* their part of the group's current weight */
	double size;                      /* 1/nc + 1/nb; infinite if there is nothing to compare */
	double own_variance;              /* of the logarithm, within contexts */
	double whole_variance;            /* the same */
	double step_variance;
} Contrast;

/* What to do with contexts that only one window has. */
typedef enum Newcomers
{
	NEWCOMERS_REPLACE, /* they are compared with those that went, if about as many went */
	NEWCOMERS_COUNT,   /* the same, and failing that with the whole baseline */
	CONTEXTS_IGNORED   /* all spans are compared as one */
} Newcomers;

Contrast contrast_of(const GroupCells *cells, CellChoice choice, Newcomers newcomers);

/* The contexts that both windows have, in order, as far as so many fields tell them apart. Returns how many.
 */
uint32_t shared_contexts(const GroupCells *cells, int fields, Text contexts[MAX_CONTEXT_ROWS]);

static inline bool
contrast_is_empty(const Contrast *contrast)
{
	return contrast->seen == 0;
}

static inline double
contrast_rise(const Contrast *contrast, int sum)
{
	return contrast->means[CURRENT][sum] - contrast->means[BASELINE][sum];
}

/* These give a change in standard errors. The drift is the noise that no number of spans removes. */
double test_logarithms(const Contrast *contrast, double change, double variance, double drift);
double test_counts(const Contrast *contrast, double current, double baseline, double variance, double drift);

/* So many spans count as one piece of evidence, and the noise is a further variance of the share's angle. */
double test_shares(const Contrast *contrast, int sum, double burst, double drift, double noise);

/* What a statistic is worth when it is the best of several tries. */
double best_of(double z, uint32_t tries);

#endif
