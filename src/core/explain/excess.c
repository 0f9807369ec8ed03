#include "core/explain/excess.h"

#include <math.h>

#define MIN_ODDS 1.2

/* A slight drift makes many spans late, so they count only where the logarithm of time has risen this much.
 */
#define MIN_LATE_LEAD 0.1

/* From this score on, an excess in the baseline is not put down to chance. */
#define BELIEVED_SCORE 2

/* The rest has slowed too if its times have risen by this much of a logarithm. */
#define GENERAL_RISE 0.05
#define MIN_LEAD 1.2

/* Few values pass the first test, so a change from the baseline needs less proof, by this factor. */
#define CHANGE_ALLOWANCE 2.5

/*
 * A part whose share, or count, has grown by these factors may have had too few spans for its trouble to
 * show. If at today's rate its past would have had so many bad spans, a change from that needs a little proof
 * too.
 */
#define SHARE_GROWTH 1.5
#define COUNT_GROWTH 4
#define MIN_TELLING_SPANS 2
#define QUIET_CHANGE_ALLOWANCE 3.5

/* A part that always had the trouble must have this many times as much of it now. */
#define MIN_CHANGE 1.1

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
seen_per_bad(const Portion *portion, uint32_t trouble)
{
	double bad = portion_bad(portion, trouble);

	return bad > 0 ? portion_seen_bad(portion, trouble) / bad : 0;
}

double
excess_score(const Portion *part, const Portion *whole, uint32_t trouble)
{
	return excess_ratio(portion_bad(part, trouble), portion_expected(part, trouble),
						portion_bad(whole, trouble)) *
		   seen_per_bad(part, trouble);
}

/* The log-likelihood ratio that the part has more of the trouble than its past had, beyond any rise in the
 * rest. */
static double
change_score(const Portion *now, const Portion *past, const Portion *whole, uint32_t trouble)
{
	Portion rest = portion_without(whole, now);
	double general = fmax((portion_bad(&rest, trouble) + 1) / (portion_usual(&rest, trouble) + 1), 1);
	double exposure = portion_usual(now, trouble) * general * MIN_CHANGE * seen_per_bad(now, trouble);
	double past_exposure = portion_usual(past, trouble) * seen_per_bad(past, trouble);
	double both = portion_seen_bad(now, trouble) + portion_seen_bad(past, trouble);

	return excess_ratio(portion_seen_bad(now, trouble),
						both * exposure / fmax(exposure + past_exposure, 0x1p-24), both);
}

/*
 * Where a sampler keeps bad spans more often than good ones, a part may look bad just because few of its good
 * ones were kept. So the spans that were seen must show the excess too.
 */
static double
score_as_seen(const Portion *part, const Portion *whole, double expected, uint32_t trouble)
{
	double good = portion_spans(whole) - portion_bad(whole, trouble);
	double seen_per_good = good > 0 ? (portion_seen(whole) - portion_seen_bad(whole, trouble)) / good : 0;
	double due_bad = expected * seen_per_bad(whole, trouble);
	double due_good = fmax(portion_spans(part) - expected, 0) * seen_per_good;

	return excess_ratio(portion_seen_bad(part, trouble), portion_seen(part) * due_bad / (due_bad + due_good),
						portion_seen_bad(whole, trouble));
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
foretold(const Portion *part, const Portion *past, uint32_t trouble)
{
	double expected = portion_expected(past, trouble);
	double bad = portion_bad(past, trouble);

	return portion_usual(part, trouble) * (bad > expected + sqrt(expected) ? (bad + 1) / (expected + 1) : 1);
}

static bool
has_grown(const Entry *part, const Entry *whole)
{
	double now = portion_seen(&part->sides[CURRENT]);
	double before = portion_seen(&part->sides[BASELINE]);
	double general = portion_seen(&whole->sides[CURRENT]) / fmax(portion_seen(&whole->sides[BASELINE]), 1);

	return before > 0 && now > before * fmin(SHARE_GROWTH * general, COUNT_GROWTH);
}

Excess
excess_of(const Entry *part, const Portion *past, const Entry *whole, uint32_t trouble)
{
	const Portion *now = &part->sides[CURRENT];
	double all = portion_bad(&whole->sides[CURRENT], trouble);
	double bad = portion_bad(now, trouble);
	double plainly = fmax(portion_expected(now, trouble), 0x1p-24);

	if (bad <= plainly || all < bad || (trouble != TROUBLE_FAILING && slowed_like_the_rest(part, whole)))
		return (Excess){0};

	double score = fmin(excess_score(now, &whole->sides[CURRENT], trouble),
						score_as_seen(now, &whole->sides[CURRENT], plainly, trouble));
	double belief = fmin(excess_score(past, &whole->sides[BASELINE], trouble) / BELIEVED_SCORE, 1);
	double change = change_score(now, past, &whole->sides[CURRENT], trouble);
	double usual = foretold(now, past, trouble);
	double rise =
		bad > usual ? (surprise(bad, fmax(usual, 0x1p-24)) - bad + usual) * seen_per_bad(now, trouble) : 0;

	if (has_grown(part, whole) && portion_seen(past) * bad / portion_spans(now) >= MIN_TELLING_SPANS)
		score = fmin(score, QUIET_CHANGE_ALLOWANCE * change);
	score = fmin(score, fmax((1 - belief) * score, CHANGE_ALLOWANCE * change));
	return (Excess){fmin(score, CHANGE_ALLOWANCE * rise), bad - usual};
}

/* How much more the logarithm of the part's times has risen than that of the other spans'. */
static double
lead_of(const Entry *part, const Portion *past, const Entry *whole)
{
	Portion rest = portion_without(&whole->sides[CURRENT], &part->sides[CURRENT]);
	Portion past_rest = portion_without(&whole->sides[BASELINE], past);
	double lead = portion_log_mean(&part->sides[CURRENT]) - portion_log_mean(&rest);

	return portion_seen(past) > 0 && portion_seen(&past_rest) > 0
			   ? lead - (portion_log_mean(past) - portion_log_mean(&past_rest))
			   : lead;
}

bool
excess_is_large(const Entry *part, const Portion *past, const Entry *whole, uint32_t trouble)
{
	double all = portion_bad(&whole->sides[CURRENT], trouble);
	double bad = portion_bad(&part->sides[CURRENT], trouble);
	double expected = portion_expected(&part->sides[CURRENT], trouble);

	return bad * (all - expected) >= MIN_ODDS * expected * (all - bad) &&
		   (trouble != TROUBLE_LATE || lead_of(part, past, whole) >= MIN_LATE_LEAD);
}
