#include "core/explain/portion.h"

#include <math.h>

#define LOG_PER_LEVEL (2 * M_LN2 / GRADES_PER_DOUBLING)

/* Flajolet's constant for this many registers, and the load below which counting the empty ones is better. */
#define HYPERLOGLOG_BIAS (0.7213 / (1 + 1.079 / REGISTERS))
#define SPARSE_LOAD 2.5

Portion
portion_without(const Portion *whole, const Portion *part)
{
	Portion rest;

	/* Shards read their spans anew for each question, so a part can have outgrown its whole. */
	for (uint32_t word = 0; word < PORTION_WORDS; word++)
		rest.words[word] =
			whole->words[word] > part->words[word] ? whole->words[word] - part->words[word] : 0;
	return rest;
}

double
portion_effective(const Portion *portion)
{
	double squares = (double) portion->words[PORTION_WEIGHT_SQUARES] * 0x1p-8;
	double spans = portion_spans(portion);

	return squares > 0 ? fmin(spans * spans / squares, portion_seen(portion)) : portion_seen(portion);
}

static double
mean_of(const Portion *portion, uint32_t word)
{
	return (double) portion->words[word] / fmax((double) portion->words[PORTION_WEIGHT], 1);
}

double
portion_log_mean(const Portion *portion)
{
	return (mean_of(portion, PORTION_LEVELS) - USUAL_LEVEL) * LOG_PER_LEVEL;
}

double
portion_log_variance(const Portion *portion)
{
	double mean = mean_of(portion, PORTION_LEVELS);

	return fmax(mean_of(portion, PORTION_LEVEL_SQUARES) - mean * mean, 0) * LOG_PER_LEVEL * LOG_PER_LEVEL;
}

double
roll_traces(const Roll *roll)
{
	double inverses = 0;
	double empty = 0;

	if (!roll)
		return 0;
	for (uint32_t i = 0; i < REGISTERS; i++)
	{
		inverses += ldexp(1, -roll->registers[i]);
		empty += roll->registers[i] == 0;
	}

	double estimate = HYPERLOGLOG_BIAS * REGISTERS * REGISTERS / inverses;

	if (estimate < SPARSE_LOAD * REGISTERS && empty > 0)
		estimate = REGISTERS * log(REGISTERS / empty);
	return estimate + (double) roll->untraced;
}

double
grade_time(uint32_t grade)
{
	return real_of((grade + GRADE_BIAS) << GRADE_SHIFT);
}

/* A level has two grades, so its middle is where the second begins. */
double
level_time(uint32_t usual_grade, double logarithm)
{
	return grade_time(
		(uint32_t) fmin(fmax(round(usual_grade + 1 + 2 * logarithm / LOG_PER_LEVEL), 0), GRADES));
}
