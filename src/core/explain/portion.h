/* The sums of some spans, and what can be read from them. Counts are weighted unless they say "seen". */
#ifndef GPUTRACE_PORTION_H
#define GPUTRACE_PORTION_H

#include "core/base/key.h"
#include "core/protocol/breakdown_layout.h"

typedef struct Portion
{
	uint64_t words[PORTION_WORDS];
} Portion;

/* Neither search makes anything of trouble in fewer. */
#define MIN_TRACES 5

/* The traces that have a troubled span. */
typedef struct Roll
{
	uint64_t untraced;
	uint64_t example_rank;
	Text example;
	uint8_t registers[REGISTERS];
} Roll;

static inline double
portion_seen(const Portion *portion)
{
	return (double) portion->words[PORTION_SEEN];
}

static inline double
portion_spans(const Portion *portion)
{
	return (double) portion->words[PORTION_WEIGHT] * 0x1p-8;
}

static inline double
portion_seen_bad(const Portion *portion, uint32_t trouble)
{
	return (double) portion->words[trouble == TROUBLE_ANY ? PORTION_SEEN : PORTION_SEEN_BAD + trouble];
}

static inline double
portion_bad(const Portion *portion, uint32_t trouble)
{
	return (double) portion->words[PORTION_BAD + trouble] * 0x1p-8;
}

/* How many would be bad at their groups' rates in this window. */
static inline double
portion_expected(const Portion *portion, uint32_t trouble)
{
	return (double) portion->words[PORTION_EXPECTED + trouble] * 0x1p-24;
}

/* The same at their groups' rates in the baseline. */
static inline double
portion_usual(const Portion *portion, uint32_t trouble)
{
	return (double) portion->words[PORTION_USUAL + trouble] * 0x1p-24;
}

/* The spans of the whole that are not in the part. */
Portion portion_without(const Portion *whole, const Portion *part);

/* How many spans of equal weight would give the same certainty. */
double portion_effective(const Portion *portion);

/* Of the natural logarithm of a span's time over its group's usual one. The portion has spans. */
double portion_log_mean(const Portion *portion);
double portion_log_variance(const Portion *portion);

/* An estimate that is within a few percent, and nearly always exact below ten. The roll may be NULL. */
double roll_traces(const Roll *roll);

/* The least time of a grade, in ms. */
double grade_time(uint32_t grade);

/* The time in ms that a mean logarithm stands for. */
double level_time(uint32_t usual_grade, double logarithm);

#endif
