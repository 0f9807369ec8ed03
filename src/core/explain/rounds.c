#include "core/explain/rounds.h"

#include <math.h>

/* However alike a group's times are, a span is not slow until it takes this many times the median. */
#define MIN_SLOWDOWN 1.1

static uint32_t
rate_of(const Portion *portion, uint32_t trouble)
{
	double spans = portion_spans(portion);

	return spans > 0 ? (uint32_t) fmin(portion_bad(portion, trouble) / spans * 0x1p32, UINT32_MAX) : 0;
}

void
round_ask(Inquiry *inquiry, const Round *round, Question question, Breakdown *breakdown)
{
	for (Window window = 0; window < WINDOWS; window++)
	{
		question.asked = round->asked[window];
		inquiry_ask(inquiry, window, &question, breakdown);
	}
}

/*
 * A span is slow above its group's p95. But where more than one in twenty always took far longer than the
 * rest, the rest can slow down a lot and stay below that. Then they are still late, which is above the p75.
 */
static Yardstick
yardstick_of(const Inquiry *inquiry, const SurveyedGroup *group)
{
	double median = grade_time(group->own.p50);
	double least = fmax(MIN_SLOWDOWN * median, median + inquiry->noise_floor);

	return inquiry_yardstick(inquiry, group->own, fmax(grade_time(group->own.p95), least),
							 fmax(grade_time(group->own.p75), least));
}

/* Each group's rates come from a table of its own. After that, all groups share one. */
static void
find_rates(Inquiry *inquiry, Round *round)
{
	uint32_t count = round->rest.asked_count = inquiry->group_count;
	Breakdown groups = {0};

	for (Window window = 0; window < WINDOWS; window++)
	{
		round->asked[window] = host_allocate(inquiry->host, count * sizeof(Asked));
		for (uint32_t group = 0; group < count; group++)
			round->asked[window][group] =
				(Asked){group, group, yardstick_of(inquiry, &inquiry->groups[group])};
	}
	round_ask(inquiry, round, round->rest, &groups);
	for (uint32_t group = 0; group < count; group++)
	{
		const Entry *entry = breakdown_find(&groups, inquiry->host, group, 0);

		host_step(inquiry->host, group);
		for (Window window = 0; window < WINDOWS; window++)
		{
			Asked *asked = &round->asked[window][group];

			asked->table = 0;
			for (uint32_t trouble = 0; trouble < TROUBLES; trouble++)
			{
				asked->yardstick.rates[trouble] = rate_of(&entry->sides[window], trouble);
				asked->yardstick.rates[TROUBLES + trouble] = rate_of(&entry->sides[BASELINE], trouble);
			}
		}
	}
	breakdown_clear(&groups, inquiry->host);
}

Round
round_begin(Inquiry *inquiry, Question rest)
{
	Round round = {.rest = rest};

	find_rates(inquiry, &round);
	rest = round.rest;
	rest.flags = ASKS_VALUES;
	round_ask(inquiry, &round, rest, &round.values);
	round.whole = breakdown_find(&round.values, inquiry->host, 0, 0);
	return round;
}

void
round_end(Inquiry *inquiry, Round *round)
{
	breakdown_clear(&round->values, inquiry->host);
	for (Window window = 0; window < WINDOWS; window++)
		host_release(inquiry->host, round->asked[window]);
}

Question
question_of_pairs(Question rest, const Value *values, uint32_t count)
{
	Question question = rest;

	question.by = BY_PAIR;
	question.flags = ASKS_ROLLS;
	question.candidate_count = count;
	question.test_count += count;
	memcpy(question.tests, values, count * sizeof(Value));
	memcpy(question.tests + count, rest.tests, rest.test_count * sizeof(Value));
	for (uint32_t i = 0; i < question.exclusion_count; i++)
		question.exclusions[i] <<= count;
	return question;
}

void
round_choose_rolls(const Round *round, uint32_t trouble)
{
	for (uint32_t i = 0; i < round->rest.asked_count; i++)
		round->asked[CURRENT][i].yardstick.rolled = trouble;
}

double
round_score(const Round *round, const Entry *entry, uint32_t trouble)
{
	return excess_score(&entry->sides[CURRENT], &round->whole->sides[CURRENT], trouble);
}
