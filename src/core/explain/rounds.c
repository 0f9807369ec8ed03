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
round_ask(Inquiry *inquiry, const Round *round, Window window, Question question, Breakdown *breakdown)
{
	question.asked = round->asked[window];
	breakdown_ask(breakdown, inquiry, window, &question);
}

/* Asks both windows about the round's spans: in the groups of a list, or in all if it is NULL. */
static void
ask_about(Inquiry *inquiry, const Round *round, const uint32_t *groups, uint32_t count, uint32_t flags,
		  Breakdown *breakdown)
{
	Question questions[WINDOWS] = {round->rest, round->rest};
	Asked *chosen = host_allocate(inquiry->host, groups ? WINDOWS * sizeof(Asked) * count : 0);

	for (Window window = 0; window < WINDOWS; window++)
	{
		Asked *asked = groups ? chosen + (size_t) window * count : round->asked[window];

		for (uint32_t i = 0; groups && i < count; i++)
			asked[i] = round->asked[window][groups[i]];
		questions[window].flags = flags;
		questions[window].asked = asked;
		questions[window].asked_count = count;
	}

	Answers answers = answers_of_both(inquiry, questions);

	breakdown_add(breakdown, inquiry, &answers);
	answers_clear(&answers, inquiry->host);
	host_release(inquiry->host, chosen);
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
	ask_about(inquiry, round, NULL, count, 0, &groups);
	round->seen = host_allocate_zeroed(inquiry->host, count * sizeof(uint64_t));
	for (uint32_t group = 0; group < count; group++)
	{
		const Entry *entry = breakdown_find(&groups, inquiry->host, group, 0);

		host_step(inquiry->host, group);
		for (Window window = 0; window < WINDOWS; window++)
		{
			Asked *asked = &round->asked[window][group];

			asked->table = 0;
			round->seen[group] += entry->sides[window].words[PORTION_SEEN];
			for (uint32_t trouble = 0; trouble < TROUBLES; trouble++)
			{
				asked->yardstick.rates[trouble] = rate_of(&entry->sides[window], trouble);
				asked->yardstick.rates[TROUBLES + trouble] = rate_of(&entry->sides[BASELINE], trouble);
			}
		}
	}
	breakdown_clear(&groups, inquiry->host);
}

/*
 * A group that has lost no span has the same rates, and adds the same, as in the round before. A pod lies in
 * few groups, so it is quicker to tally those as they were and as they are than to tally all. False if it is
 * not.
 */
static bool
amend_values(Inquiry *inquiry, Round *round, const Round *before)
{
	uint32_t *changed = host_allocate(inquiry->host, inquiry->group_count * sizeof(*changed));
	uint32_t count = 0;
	uint64_t spans_to_amend = 0;
	uint64_t spans = 0;
	Breakdown outdated = {0};

	for (uint32_t group = 0; group < inquiry->group_count; group++)
	{
		spans += round->seen[group];
		if (round->seen[group] == before->seen[group])
			continue;
		changed[count++] = group;
		spans_to_amend += round->seen[group] + before->seen[group];
	}
	if (spans_to_amend < spans)
	{
		ask_about(inquiry, before, changed, count, ASKS_VALUES, &outdated);
		ask_about(inquiry, round, changed, count, ASKS_VALUES, &round->values);
		breakdown_add_rest(&round->values, inquiry->host, &before->values, &outdated);
		breakdown_clear(&outdated, inquiry->host);
	}
	host_release(inquiry->host, changed);
	return spans_to_amend < spans;
}

Round
round_begin(Inquiry *inquiry, Question rest, const Round *before)
{
	Round round = {.rest = rest};

	find_rates(inquiry, &round);
	if (!before || !inquiry->witness->is_one_engine || !amend_values(inquiry, &round, before))
		ask_about(inquiry, &round, NULL, inquiry->group_count, ASKS_VALUES, &round.values);
	round.whole = breakdown_find(&round.values, inquiry->host, 0, 0);
	return round;
}

void
round_end(Inquiry *inquiry, Round *round)
{
	breakdown_clear(&round->values, inquiry->host);
	host_release(inquiry->host, round->seen);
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
