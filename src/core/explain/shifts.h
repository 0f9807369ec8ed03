/* How some spans of one group differ between two windows, in one trouble's figure, and how sure that is. */
#ifndef GPUTRACE_SHIFTS_H
#define GPUTRACE_SHIFTS_H

#include "core/explain/answers.h"

/* This search's troubles. A span has stalled if it is slow by its yardstick, and hung if it is late. */
#define TROUBLE_TIME TROUBLE_ANY
#define TROUBLE_STALLED TROUBLE_SLOW
#define TROUBLE_HUNG TROUBLE_LATE

/* A span has hung if it takes this many times its group's p99.8. */
#define HANG_FACTOR 8

/* The figure for TROUBLE_TIME is the mean of the logarithm of time, and for the others a rate. */
typedef struct Shift
{
	double now;
	double before;
	double sampling; /* the variance of the difference that chance gives */
	double wobble;   /* and that which healthy systems show */
} Shift;

/* The entries of one key's values in one group. */
typedef struct KeyEntries
{
	const Entry *const *entries;
	uint32_t count;
	const Entry *whole;
	const Entry *lacking; /* the spans that lack the key, which count as one more of its values */
} KeyEntries;

double figure_of(const Portion *portion, uint32_t trouble);

/* Both portions have spans. */
Shift shift_between(const Portion *now, const Portion *before, uint32_t trouble, double drift);

/* The same for TROUBLE_HUNG, of which a handful can be proof. */
Shift shift_of_hangs(const Portion *now, const Portion *before, double drift);

/* In standard errors, and 0 for a fall. */
double shift_z(Shift shift);

/* How much the group's figure has moved because the key's values have other shares; 0 if chance explains it.
 */
double mix_effect(KeyEntries key, uint32_t trouble);

/* The shift of the values that both windows have, each at its current share. One entry may be left out. */
Shift shift_at_one_mix(KeyEntries key, const Entry *except, uint32_t trouble, double drift);

/* What the baseline says of a value that it lacks: the worst of the key's values, and their spread. */
typedef struct Precedent
{
	const Portion *worst;
	double spread;
} Precedent;

Precedent precedent_of(KeyEntries key, uint32_t trouble);

#endif
