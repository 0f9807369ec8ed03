#include "core/explain/shifts.h"

#include <math.h>

/* These three are the rules of gputrace_regressions: a few spans that agree prove nothing, and rare things
 * wobble little. */
#define VARIANCE_FLOOR 0.25
#define FLOOR_FADING_SPANS 50
#define SMALL_SHARE (1.0 / 16)

/* Stalls come in bursts, so they count half. */
#define STALL_DISPERSION 2

/* The share of the baseline that lies above its p99.8. */
#define TOP_SHARE 0.002

/* Counting hangs must give this part of the certainty that is asked for; their length gives the rest. */
#define COUNTED_PART 0.65

#define SURE_MIX_Z 3
#define SURE_WORSE_Z 2

double
figure_of(const Portion *portion, uint32_t trouble)
{
	return trouble == TROUBLE_TIME ? portion_log_mean(portion)
								   : portion_bad(portion, trouble) / fmax(portion_spans(portion), 0x1p-8);
}

static double
variance_of(const Portion *portion, uint32_t trouble)
{
	double rate = figure_of(portion, trouble);

	return trouble == TROUBLE_TIME ? portion_log_variance(portion) : rate * (1 - rate);
}

static double
deviance(double spans, double rate, double pooled)
{
	return 2 * spans *
		   ((rate > 0 ? rate * log(rate / pooled) : 0) +
			(rate < 1 ? (1 - rate) * log((1 - rate) / (1 - pooled)) : 0));
}

/* Bad spans are too few for a normal curve, so a rise's variance is taken to be that which gives the G-test's
 * z. */
static double
sampling_of_rates(double now, double before, const double counts[WINDOWS])
{
	double pooled = (counts[0] * now + counts[1] * before) / (counts[0] + counts[1]);
	double g = now != before ? deviance(counts[0], now, pooled) + deviance(counts[1], before, pooled) : 0;

	return g > 0 ? (now - before) * (now - before) / g
				 : pooled * (1 - pooled) * (1 / counts[0] + 1 / counts[1]);
}

static double
wobble_of_rate(double rate, double drift)
{
	return drift * drift * fmin(rate / SMALL_SHARE, 1) * rate * (1 - rate);
}

Shift
shift_between(const Portion *now, const Portion *before, uint32_t trouble, double drift)
{
	Shift shift = {.now = figure_of(now, trouble), .before = figure_of(before, trouble)};
	double counts[] = {fmax(portion_effective(now), 1), fmax(portion_effective(before), 1)};
	double size = 1 / counts[0] + 1 / counts[1];

	if (trouble == TROUBLE_TIME)
	{
		double floor =
			VARIANCE_FLOOR * FLOOR_FADING_SPANS / (FLOOR_FADING_SPANS + fmin(counts[0], counts[1]));

		shift.sampling = fmax(fmax(variance_of(now, trouble), variance_of(before, trouble)), floor) * size;
		shift.wobble = drift * drift;
		return shift;
	}

	shift.sampling = sampling_of_rates(shift.now, shift.before, counts) *
					 (trouble == TROUBLE_STALLED ? STALL_DISPERSION : 1);
	shift.wobble = wobble_of_rate((shift.now + shift.before) / 2, drift);
	return shift;
}

/*
 * Even in a tail as heavy as 1/x, only one in HANG_FACTOR of the spans above the p99.8 would hang. So the
 * baseline tells as much of hangs as one that many times as large, with those spans hung.
 */
Shift
shift_of_hangs(const Portion *now, const Portion *before, double drift)
{
	Shift shift = shift_between(now, before, TROUBLE_HUNG, drift);
	double counts[] = {fmax(portion_effective(now), 1), HANG_FACTOR * fmax(portion_effective(before), 1)};
	double foretold = shift.before + fmax(TOP_SHARE / HANG_FACTOR, 1 / counts[1]);

	if (shift.now <= foretold)
		return (Shift){0};

	double stretch = (shift.now - shift.before) / (shift.now - foretold);

	shift.wobble = wobble_of_rate(foretold, drift);
	shift.sampling = fmax(shift.sampling * COUNTED_PART * COUNTED_PART,
						  sampling_of_rates(shift.now, foretold, counts) * stretch * stretch);
	return shift;
}

double
shift_z(Shift shift)
{
	double variance = shift.sampling + shift.wobble;

	return shift.now > shift.before && variance > 0 ? (shift.now - shift.before) / sqrt(variance) : 0;
}

static double
share_of(const Portion *part, const Portion *whole)
{
	return portion_spans(part) / fmax(portion_spans(whole), 0x1p-8);
}

/* A value that the baseline lacks is taken to have been usual. */
double
mix_effect(KeyEntries key, uint32_t trouble)
{
	const Portion *wholes = key.whole->sides;
	double usual = figure_of(&wholes[BASELINE], trouble);
	double effect = 0;
	double variance = 0;

	if (portion_seen(&wholes[CURRENT]) == 0 || portion_seen(&wholes[BASELINE]) == 0)
		return 0;
	for (uint32_t i = 0; i <= key.count; i++)
	{
		const Portion *sides = (i < key.count ? key.entries[i] : key.lacking)->sides;

		if (portion_seen(&sides[BASELINE]) == 0)
			continue;

		double distance = figure_of(&sides[BASELINE], trouble) - usual;
		double moved =
			share_of(&sides[CURRENT], &wholes[CURRENT]) - share_of(&sides[BASELINE], &wholes[BASELINE]);

		effect += moved * distance;
		variance +=
			moved * moved * variance_of(&sides[BASELINE], trouble) / portion_effective(&sides[BASELINE]);
		for (Window window = 0; window < WINDOWS; window++)
			variance += share_of(&sides[window], &wholes[window]) * distance * distance /
						portion_effective(&wholes[window]);
	}
	return effect * effect > SURE_MIX_Z * SURE_MIX_Z * variance ? effect : 0;
}

Shift
shift_at_one_mix(KeyEntries key, const Entry *except, uint32_t trouble, double drift)
{
	Shift sum = {0};
	double total = 0;

	for (uint32_t i = 0; i <= key.count; i++)
	{
		const Entry *entry = i < key.count ? key.entries[i] : key.lacking;
		double spans = portion_spans(&entry->sides[CURRENT]);

		if (entry == except || spans == 0 || portion_seen(&entry->sides[BASELINE]) == 0)
			continue;

		Shift shift = shift_between(&entry->sides[CURRENT], &entry->sides[BASELINE], trouble, drift);

		sum = (Shift){sum.now + spans * shift.now, sum.before + spans * shift.before,
					  sum.sampling + spans * spans * shift.sampling, sum.wobble + spans * shift.wobble};
		total += spans;
	}
	return total > 0 ? (Shift){sum.now / total, sum.before / total, sum.sampling / total / total,
							   sum.wobble / total}
					 : sum;
}

/* A new pod has most likely taken the place of one that has vanished, if any has. */
Precedent
precedent_of(KeyEntries key, uint32_t trouble)
{
	const Portion *whole = &key.whole->sides[BASELINE];
	Precedent precedent = {whole, 0};
	double usual = figure_of(whole, trouble);
	double worst = usual;
	bool some_vanished = false;

	for (uint32_t i = 0; i < key.count; i++)
		some_vanished |= portion_seen(&key.entries[i]->sides[CURRENT]) == 0;
	for (uint32_t i = 0; i < key.count; i++)
	{
		const Portion *past = &key.entries[i]->sides[BASELINE];

		if (portion_seen(past) == 0)
			continue;

		double figure = figure_of(past, trouble);
		double chance = variance_of(whole, trouble) / portion_effective(past);

		precedent.spread += share_of(past, whole) * ((figure - usual) * (figure - usual) - chance);
		if (figure - SURE_WORSE_Z * sqrt(chance) > worst &&
			(!some_vanished || portion_seen(&key.entries[i]->sides[CURRENT]) == 0))
		{
			worst = figure - SURE_WORSE_Z * sqrt(chance);
			precedent.worst = past;
		}
	}

	precedent.spread = fmax(precedent.spread, 0);
	return precedent;
}
