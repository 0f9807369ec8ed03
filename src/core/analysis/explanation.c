#include "core/analysis/explanation.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* Returned by value, so that several can be arguments of one call. */
typedef struct Figure
{
	char text[48];
} Figure;

/* Three digits, or all those before the point. */
static Figure
figure(double value, const char *unit)
{
	Figure result;

	snprintf(result.text, sizeof(result.text), value >= 999 && value < 1e15 ? "%.0f%s" : "%.3g%s", value,
			 unit);
	return result;
}

#define MS(value) figure(value, " ms").text
#define PERCENT(share) figure(100 * (share), "%").text

static Figure
spans(double count)
{
	Figure result;

	snprintf(result.text, sizeof(result.text), "%.0f span%s", count, round(count) == 1 ? "" : "s");
	return result;
}

static void __attribute__((format(printf, 2, 3))) say(Explanation *into, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(into->text + into->length, sizeof(into->text) - into->length, format, arguments);
	va_end(arguments);
	into->length = strlen(into->text);
}

static const char *
measure_of(const Finding *finding)
{
	return measure_name(finding->current.profile->measure);
}

/* The verdict rests on the usual call, so the median speaks when a few stalls pull the mean the other way. */
static void
say_change(Explanation *into, const Finding *finding, bool is_rise)
{
	const Side *now = &finding->current;
	const Side *before = &finding->baseline;
	bool mean_agrees = (now->mean > before->mean) == is_rise;

	say(into, "%s %s %s from %s to %s", mean_agrees ? "Mean" : "Median", measure_of(finding),
		is_rise ? "rose" : "fell", MS(mean_agrees ? before->mean : before->p50),
		MS(mean_agrees ? now->mean : now->p50));
}

static void
say_children(Explanation *into, const Finding *finding)
{
	say(into, "children per span went from %s to %s",
		figure(profile_mean(finding->baseline.profile, SUM_CHILDREN), "").text,
		figure(profile_mean(finding->current.profile, SUM_CHILDREN), "").text);
}

static void
say_too_few(Explanation *into, const Finding *finding)
{
	if (!finding->current.profile)
		say(into, "There are no spans now, but too few were due to say that it is gone");
	else
		say(into, "With %s now and %s in the baseline, only a very large change would show",
			spans(finding->current.count).text, spans(finding->baseline.count).text);
}

static void
say_pace(Explanation *into, const Finding *finding)
{
	const Side *now = &finding->current;
	const Side *before = &finding->baseline;

	switch (finding->pace)
	{
		case PACE_UNCHANGED:
			say(into, "Mean %s went from %s to %s, which chance and drift can explain", measure_of(finding),
				MS(before->mean), MS(now->mean));
			break;
		case PACE_SLOWER:
		case PACE_FASTER:
			say_change(into, finding, finding->pace == PACE_SLOWER);
			say(into, " over %s", spans(now->count).text);
			break;
		case PACE_SLOWER_TAIL:
			say(into, "The share of spans whose %s is above %s rose from %s to %s of %s", measure_of(finding),
				MS(finding->tail_start), PERCENT(before->tail_share), PERCENT(now->tail_share),
				spans(now->count).text);
			break;
		case PACE_LOST_SPANS:
			say_change(into, finding, true);
			say(into, ", but whole calls are not clearly slower and spans seem to be missing: ");
			say_children(into, finding);
			break;
		case PACE_MOVED:
			say_change(into, finding, true);
			say(into, ", but whole calls are not clearly slower and their shape has changed: ");
			say_children(into, finding);
			break;
		case PACE_TOO_FEW:
			say_too_few(into, finding);
			break;
		case PACE_NEW:
			say(into, "It is not in the baseline, and has %s now", spans(now->count).text);
			if (now->count > 0)
				say(into, ", with a mean %s of %s and an error rate of %s", measure_of(finding),
					MS(now->mean), PERCENT(now->error_rate));
			break;
		case PACE_GONE:
			say(into, "There are no spans now, though its service's traffic would bring about %s",
				spans(finding->spans_due).text);
			break;
		case PACE_SILENT:
			say(into, "Its service sent no spans at all, so it is down, idle or no longer traced");
			break;
	}
}

void
explanation_write(Explanation *into, const Finding *finding)
{
	into->length = 0;
	if (finding->health == HEALTH_UNCHANGED || finding_is_slower(finding))
		say_pace(into, finding);
	if (finding->health != HEALTH_UNCHANGED)
	{
		bool is_alone = into->length == 0;

		say(into, "%s error rate rose from %s to %s", is_alone ? "The" : ", and the",
			PERCENT(finding->baseline.error_rate), PERCENT(finding->current.error_rate));
		if (is_alone)
			say(into, " over %s", spans(finding->current.count).text);
		if (finding->health == HEALTH_CALLEE_FAILING)
			say(into, ", but those failures start in what it calls");
	}
	say(into, ".");
}
