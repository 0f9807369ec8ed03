#include "core/verdict/contrast.h"

#include <math.h>

/* A few spans that happen to agree prove nothing, so a logarithm's variance has a floor, which fades with
 * more. */
#define VARIANCE_FLOOR 0.25
#define VARIANCE_FLOOR_SPANS 50

/* The same for a count of calls, whose floor is that of a Poisson count. */
#define COUNT_FLOOR_SPANS 20

/* Below this share, drift moves a share in proportion to its size. */
#define SMALL_SHARE (1.0 / 16)

/* New contexts stand for those that went if their shares are within this factor. */
#define REPLACEMENT_FACTOR 3

typedef struct Stratum
{
	double sums[WINDOWS][CELL_SUMS];
} Stratum;

/* The strata so far, each weighted by the evidence that it holds. */
typedef struct Blend
{
	Contrast contrast;
	double evidence;
	double degrees_of_freedom;
} Blend;

static void
add_sums(double *sums, const double *values)
{
	for (int i = 0; i < CELL_SUMS; i++)
		sums[i] += values[i];
}

static double
variance_of(const double *sums, int sum, int squares)
{
	double mean = sums[sum] / sums[CONTEXT_WEIGHT];

	return fmax(sums[squares] / sums[CONTEXT_WEIGHT] - mean * mean, 0);
}

static bool
has_spans(const Stratum *stratum, Window window)
{
	return stratum->sums[window][CONTEXT_WEIGHT] > 0 && stratum->sums[window][CONTEXT_WEIGHT_SQUARES] > 0;
}

static void
blend_in(Blend *blend, const Stratum *stratum)
{
	Contrast *contrast = &blend->contrast;
	double counts[WINDOWS];

	for (Window window = 0; window < WINDOWS; window++)
	{
		const double *sums = stratum->sums[window];

		counts[window] = sums[CONTEXT_WEIGHT] * sums[CONTEXT_WEIGHT] / sums[CONTEXT_WEIGHT_SQUARES];
		contrast->counts[window] += counts[window];
		contrast->own_variance += counts[window] * variance_of(sums, CELL_LOG_OWN, CELL_LOG_OWN_SQUARES);
		contrast->whole_variance +=
			counts[window] * variance_of(sums, CONTEXT_LOG_WHOLE, CONTEXT_LOG_WHOLE_SQUARES);
		contrast->step_variance += counts[window] * variance_of(sums, CONTEXT_STEPS, CONTEXT_STEP_SQUARES);
		blend->degrees_of_freedom += counts[window] - 1;
	}

	double evidence = 1 / (1 / counts[CURRENT] + 1 / counts[BASELINE]);

	blend->evidence += evidence;
	for (Window window = 0; window < WINDOWS; window++)
		for (int i = 0; i < CELL_SUMS; i++)
			contrast->means[window][i] += (stratum->sums[window][i] / stratum->sums[window][CONTEXT_WEIGHT] -
										   contrast->means[window][i]) *
										  (evidence / blend->evidence);
	contrast->seen += stratum->sums[CURRENT][CONTEXT_SEEN];
	contrast->share += stratum->sums[CURRENT][CONTEXT_WEIGHT];
}

/* Takes both windows' cells of the next context. False at the end. */
static bool
next_context(const GroupCells *cells, int fields, uint32_t next[WINDOWS], Text *context)
{
	*context = (Text){0};
	for (Window window = 0; window < WINDOWS; window++)
		if (next[window] < cells->counts[window] &&
			text_compare(cells->cells[window][next[window]].context, *context) < 0)
			*context = cells->cells[window][next[window]].context;
	if (!context->data)
		return false;
	if (fields < cells->fields)
		*context = label_prefix(*context, fields);
	for (Window window = 0; window < WINDOWS; window++)
		while (next[window] < cells->counts[window] &&
			   label_starts_with(cells->cells[window][next[window]].context, *context))
			next[window]++;
	return true;
}

uint32_t
shared_contexts(const GroupCells *cells, int fields, Text contexts[MAX_CONTEXT_ROWS])
{
	uint32_t count = 0;
	Text context;

	for (uint32_t next[WINDOWS] = {0}, first[WINDOWS] = {0}; next_context(cells, fields, next, &context);
		 memcpy(first, next, sizeof(next)))
		if (next[CURRENT] > first[CURRENT] && next[BASELINE] > first[BASELINE])
			contexts[count++] = context;
	return count;
}

/* As when a statement is rewritten, or an upgrade renames the attributes. */
static bool
replaces(const Stratum *unmatched, const Stratum *all)
{
	if (!has_spans(unmatched, BASELINE))
		return false;

	double ratio = unmatched->sums[CURRENT][CONTEXT_WEIGHT] / all->sums[CURRENT][CONTEXT_WEIGHT] /
				   (unmatched->sums[BASELINE][CONTEXT_WEIGHT] / all->sums[BASELINE][CONTEXT_WEIGHT]);

	return ratio <= REPLACEMENT_FACTOR && ratio >= 1.0 / REPLACEMENT_FACTOR;
}

static void
blend_in_newcomers(Blend *blend, Stratum *unmatched, const Stratum *all, Newcomers newcomers)
{
	if (!has_spans(unmatched, CURRENT) || !has_spans(all, BASELINE))
		return;
	if (!replaces(unmatched, all))
	{
		if (newcomers != NEWCOMERS_COUNT)
			return;
		memcpy(unmatched->sums[BASELINE], all->sums[BASELINE], sizeof(all->sums[BASELINE]));
	}
	blend_in(blend, unmatched);
}

Contrast
contrast_of(const GroupCells *cells, CellChoice choice, Newcomers newcomers)
{
	Blend blend = {0};
	Stratum unmatched = {0};
	Stratum all = {0};
	Text context;

	for (uint32_t next[WINDOWS] = {0}, first[WINDOWS] = {0};
		 next_context(cells, CONTEXT_FIELDS, next, &context); memcpy(first, next, sizeof(next)))
	{
		if (!label_starts_with(context, choice.context))
			continue;

		Stratum stratum = {0};

		for (Window window = 0; window < WINDOWS; window++)
			for (uint32_t i = first[window]; i < next[window]; i++)
				if (cell_is_chosen(&cells->cells[window][i], choice))
					add_sums(stratum.sums[window], cells->cells[window][i].sums);

		bool is_matched =
			newcomers != CONTEXTS_IGNORED && has_spans(&stratum, CURRENT) && has_spans(&stratum, BASELINE);

		if (is_matched)
			blend_in(&blend, &stratum);
		for (Window window = 0; window < WINDOWS; window++)
		{
			add_sums(all.sums[window], stratum.sums[window]);
			if (!is_matched)
				add_sums(unmatched.sums[window], stratum.sums[window]);
		}
	}
	blend_in_newcomers(&blend, &unmatched, &all, newcomers);

	Contrast *contrast = &blend.contrast;
	double degrees = fmax(blend.degrees_of_freedom, 0) + WINDOWS; /* with one context, the count of spans */

	contrast->size = blend.evidence > 0 ? 1 / blend.evidence : INFINITY;
	contrast->share =
		blend.evidence > 0 ? contrast->share / cells_sum(cells, CURRENT, (CellChoice){0}, CONTEXT_WEIGHT) : 0;
	contrast->own_variance /= degrees;
	contrast->whole_variance /= degrees;
	contrast->step_variance /= degrees;
	return *contrast;
}

static double
standardised(const Contrast *contrast, double change, double variance, double noise)
{
	double error = sqrt(variance * contrast->size + noise);

	return change == 0 || !(error > 0) ? 0 : change / error;
}

static double
fading(const Contrast *contrast, double spans)
{
	return spans / (spans + fmin(contrast->counts[CURRENT], contrast->counts[BASELINE]));
}

double
test_logarithms(const Contrast *contrast, double change, double variance, double drift)
{
	return standardised(contrast, change,
						fmax(variance, VARIANCE_FLOOR * fading(contrast, VARIANCE_FLOOR_SPANS)),
						drift * drift);
}

/* Callers of one trace, or of one user, tend to make as many calls as each other, so two count as one. */
double
test_counts(const Contrast *contrast, double current, double baseline, double variance, double drift)
{
	double mean = (current + baseline) / 2;

	return standardised(contrast, current - baseline,
						2 * (variance + mean * fading(contrast, COUNT_FLOOR_SPANS)),
						drift * mean * drift * mean);
}

/* The arcsine is too steep at none and at all, so each side gets half a span of the share that both have. */
static double
share_angle(double share, double count, double common)
{
	return 2 * asin(sqrt(fmin((share * count + common / 2) / (count + 0.5), 1)));
}

double
test_shares(const Contrast *contrast, int sum, double burst, double drift, double noise)
{
	double current = contrast->means[CURRENT][sum];
	double baseline = contrast->means[BASELINE][sum];
	const double *counts = contrast->counts;

	if (current == baseline)
		return 0;

	double common =
		(current * counts[CURRENT] + baseline * counts[BASELINE]) / (counts[CURRENT] + counts[BASELINE]);

	return standardised(contrast,
						share_angle(current, counts[CURRENT], common) -
							share_angle(baseline, counts[BASELINE], common),
						burst, drift * drift * fmin(common / SMALL_SHARE, 1) + noise);
}

/* Chance falls as exp(-z^2 / 2), so this leaves one try's chance to all of them together. */
double
best_of(double z, uint32_t tries)
{
	return z > 0 ? sqrt(fmax(z * z - 2 * log(tries), 0)) : z;
}
