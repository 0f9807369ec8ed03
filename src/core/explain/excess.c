#include "core/explain/excess.h"

#include <math.h>

#define MIN_ODDS 1.2

/* From this score on, an excess in the baseline is taken at its full size. */
#define BELIEVED_SCORE 2

/* The rest has slowed too if its times have risen by this much of a logarithm. */
#define GENERAL_RISE 0.05
#define MIN_LEAD 1.2

/* The rise over the baseline has been chosen by the other score already, and needs less proof. */
#define RISE_ALLOWANCE 2

/* Odds that a bad span lies in the part, over those expected; and the variance of their logarithm. */
typedef struct Leaning
{
	double odds;
	double variance;
} Leaning;

static double
surprise(double found, double expected)
{
	return found > 0 ? found * log(found / expected) : 0;
}

double
excess_ratio(double bad, double expected, double all)
{
	expected = fmax(expected, 0x1p-24);
	return bad > expected && all >= bad
			   ? fmax(surprise(bad, expected) + surprise(all - bad, all - expected), 0)
			   : 0;
}

/* Certainty comes from the spans really seen: this is how many of those a bad span of the portion is. */
static double
seen_per_bad(const Portion *portion, uint32_t symptom)
{
	double bad = portion_bad(portion, symptom);

	return bad > 0 ? portion_seen_bad(portion, symptom) / bad : 0;
}

static double
plain_score(const Portion *part, const Portion *whole, uint32_t symptom)
{
	return excess_ratio(portion_bad(part, symptom), portion_expected(part, symptom),
						portion_bad(whole, symptom)) *
		   seen_per_bad(part, symptom);
}

static Leaning
leaning_of(const Portion *past, const Portion *whole, uint32_t symptom)
{
	double belief = fmin(plain_score(past, whole, symptom) / BELIEVED_SCORE, 1);

	if (belief <= 0)
		return (Leaning){1, 0};

	double scale = seen_per_bad(past, symptom);
	double all = portion_bad(whole, symptom);
	double inside = portion_bad(past, symptom) * scale + 0.5;
	double outside = (all - portion_bad(past, symptom)) * scale + 0.5;
	double expected = fmax(portion_expected(past, symptom), 0x1p-24);

	return (Leaning){pow(fmax(inside / outside * (all - expected) / expected, 1), belief),
					 belief * (1 / inside + 1 / outside)};
}

/*
 * Where a sampler keeps bad spans more often than good ones, a part may look bad just because few of its good
 * ones were kept. So the spans that were seen must show the excess too.
 */
static double
score_as_seen(const Portion *part, const Portion *whole, double expected, uint32_t symptom)
{
	double good = portion_spans(whole) - portion_bad(whole, symptom);
	double seen_per_good = good > 0 ? (portion_seen(whole) - portion_seen_bad(whole, symptom)) / good : 0;
	double due_bad = expected * seen_per_bad(whole, symptom);
	double due_good = fmax(portion_spans(part) - expected, 0) * seen_per_good;

	return excess_ratio(portion_seen_bad(part, symptom), portion_seen(part) * due_bad / (due_bad + due_good),
						portion_seen_bad(whole, symptom));
}

/* When all spans slow down alike, those that were slowest cross their group's p95 first. */
static bool
slowed_like_the_rest(const Entry *part, const Entry *whole)
{
	Portion rests[WINDOWS];

	for (Window window = 0; window < WINDOWS; window++)
	{
		rests[window] = portion_without(&whole->sides[window], &part->sides[window]);
		if (portion_seen(&rests[window]) == 0 || portion_seen(&part->sides[window]) == 0)
			return false;
	}

	double general = portion_log_mean(&rests[CURRENT]) - portion_log_mean(&rests[BASELINE]);
	double own = portion_log_mean(&part->sides[CURRENT]) - portion_log_mean(&part->sides[BASELINE]);
	double variance = 0;

	for (Window window = 0; window < WINDOWS; window++)
		variance += portion_log_variance(&part->sides[window]) / portion_effective(&part->sides[window]);
	return general > GENERAL_RISE && own < MIN_LEAD * general + 2 * sqrt(variance);
}

/* How many of the part's spans would be bad if nothing had changed. */
static double
foretold(const Portion *part, const Portion *past, uint32_t symptom)
{
	double expected = portion_expected(past, symptom);
	double bad = portion_bad(past, symptom);

	return portion_usual(part, symptom) * (bad > expected + sqrt(expected) ? (bad + 1) / (expected + 1) : 1);
}

Excess
excess_of(const Entry *part, const Portion *past, const Entry *whole, uint32_t symptom)
{
	const Portion *now = &part->sides[CURRENT];
	double all = portion_bad(&whole->sides[CURRENT], symptom);
	double bad = portion_bad(now, symptom);
	double plainly = fmax(portion_expected(now, symptom), 0x1p-24);

	if (bad <= plainly || all < bad || (symptom == TROUBLE_SLOW && slowed_like_the_rest(part, whole)))
		return (Excess){0};

	Leaning leaning = leaning_of(past, &whole->sides[BASELINE], symptom);
	double scale = seen_per_bad(now, symptom);
	double expected = all * leaning.odds * plainly / (leaning.odds * plainly + all - plainly);
	double score = fmin(excess_ratio(bad, expected, all) * scale,
						score_as_seen(now, &whole->sides[CURRENT], expected, symptom));
	double usual = foretold(now, past, symptom);
	double rise = bad > usual ? (surprise(bad, fmax(usual, 0x1p-24)) - bad + usual) * scale : 0;

	score /= 1 + leaning.variance * scale * expected * (all - expected) / all;
	return (Excess){fmin(score, RISE_ALLOWANCE * rise), bad - usual};
}

bool
excess_is_large(const Entry *part, const Entry *whole, uint32_t symptom)
{
	double all = portion_bad(&whole->sides[CURRENT], symptom);
	double bad = portion_bad(&part->sides[CURRENT], symptom);
	double expected = portion_expected(&part->sides[CURRENT], symptom);

	return bad * (all - expected) >= MIN_ODDS * expected * (all - bad);
}
