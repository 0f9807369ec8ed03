#include "core/explain/causes.h"

#include <math.h>

#include "core/explain/shortlist.h"

/* So many values that are troubled but no cause, such as a tenant that was always slow, are taken out, to see
 * what they hide. */
#define MAX_DECOYS 2

/* Pairs are tried only if some value reaches this part of the bar. */
#define PAIRING_PART 0.5

/* A pair must beat its better part by the first factor, or by the second and by as much as the bar. */
#define PAIR_LEAD 1.3
#define SURE_PAIR_LEAD 1.05

/* Each part of a pair must hold this much of its excess, or it only marks the groups that the other hits. */
#define MIN_PART_OF_EXCESS 0.1

#define MAX_ROUNDS MAX_EXCLUSIONS
#define MAX_CAUSES (2 * MAX_ROUNDS + MAX_QUESTION_KEYS)

/* The spans of one trace are not independent, so a score counts for its traces. */
static Excess
discounted(const Entry *entry, const Portion *past, const Entry *whole, uint32_t trouble)
{
	Excess excess = excess_of(entry, past, whole, trouble);
	double traces = roll_traces(entry->roll);

	if (traces < MIN_TRACES - 0.5 || !excess_is_large(entry, past, whole, trouble))
		return (Excess){0};
	excess.score *= fmin(traces / fmax(portion_seen_bad(&entry->sides[CURRENT], trouble), 1), 1);
	return excess;
}

static double
surplus(const Entry *entry, uint32_t trouble)
{
	return portion_bad(&entry->sides[CURRENT], trouble) - portion_expected(&entry->sides[CURRENT], trouble);
}

/* Scores are compared before their discount and without their past, which would both add noise. */
static bool
beats_its_parts(const Round *round, const Entry *pair, const Candidate *parts[2], uint32_t trouble)
{
	double better =
		fmax(round_score(round, parts[0]->entry, trouble), round_score(round, parts[1]->entry, trouble));

	return fmin(surplus(parts[0]->entry, trouble), surplus(parts[1]->entry, trouble)) >=
			   MIN_PART_OF_EXCESS * surplus(pair, trouble) &&
		   round_score(round, pair, trouble) >=
			   fmin(PAIR_LEAD * better, fmax(SURE_PAIR_LEAD * better, better + BAR));
}

/* A pair may be new or rare while one of its parts always had the trouble, so the least flattering past
 * counts. */
static const Portion *
past_of(const Round *round, const Entry *pair, const Candidate *parts[2], uint32_t trouble)
{
	const Portion *past = entry_is_in(pair, BASELINE) ? &pair->sides[BASELINE] : parts[0]->past;

	for (int i = 0; i < 2; i++)
		if (excess_of(pair, parts[i]->past, round->whole, trouble).score <
			excess_of(pair, past, round->whole, trouble).score)
			past = parts[i]->past;
	return past;
}

/* Of one candidate, given twice, or of a pair. Its score is 0 if it does not reach the bar. */
static FoundCause
judge(const Round *round, const Shortlist *list, const Entry *entry, const Candidate *parts[2])
{
	Excess excess =
		discounted(entry, past_of(round, entry, parts, list->trouble), round->whole, list->trouble);
	bool is_pair = parts[0] != parts[1];

	if (excess.score < list->bar + (is_pair ? log(list->count) : 0))
		return (FoundCause){0};
	return (FoundCause){.trouble = list->trouble,
						.values = {parts[0]->value, is_pair ? parts[1]->value : NO_VALUE},
						.score = excess.score,
						.share = excess.added};
}

/* The breakdown by pair gives each value's traces. */
static FoundCause
best_single(Inquiry *inquiry, const Round *round, const Shortlist *list, const Breakdown *pairs)
{
	FoundCause best = {0};

	for (uint32_t i = 0; i < list->count; i++)
	{
		const Candidate *candidate = &list->candidates[i];
		Entry entry = *breakdown_find(pairs, inquiry->host, 0, pair_slot(i, i));

		entry.sides[BASELINE] = candidate->entry->sides[BASELINE];

		FoundCause other = judge(round, list, &entry, (const Candidate *[]){candidate, candidate});

		best = other.score > best.score ? other : best;
	}
	return best;
}

static bool
betters_or_narrows(const FoundCause *single, const Candidate *parts[2], double score)
{
	return score > single->score || parts[0]->value == single->values[0] ||
		   parts[1]->value == single->values[0];
}

/*
 * The breakdown is of the current window. A pair's past can only lower its score, so the baseline is asked
 * only about the values of those that could still win.
 */
static FoundCause
best_pair(Inquiry *inquiry, const Round *round, const Shortlist *list, const FoundCause *single,
		  Breakdown *pairs)
{
	const Candidate *hopeful[MAX_CANDIDATES_PAIRED * MAX_CANDIDATES_PAIRED / 2][2];
	uint32_t count = 0;
	Value values[MAX_CANDIDATES_PAIRED];
	FoundCause best = {0};

	for (uint32_t second = 0; second < list->count; second++)
	{
		values[second] = NO_VALUE;
		for (uint32_t first = 0; first < second; first++)
		{
			const Entry *entry = breakdown_find(pairs, inquiry->host, 0, pair_slot(second, first));
			const Candidate *parts[] = {&list->candidates[first], &list->candidates[second]};
			double most = round_score(round, entry, list->trouble);

			if (most < list->bar || !betters_or_narrows(single, parts, most) ||
				!beats_its_parts(round, entry, parts, list->trouble))
				continue;
			values[first] = parts[0]->value;
			values[second] = parts[1]->value;
			memcpy((void *) hopeful[count++], (const void *) parts, sizeof(parts));
		}
	}
	if (count > 0)
		round_ask(inquiry, round, BASELINE, question_of_pairs(round->rest, values, list->count), pairs);
	for (uint32_t i = 0; i < count; i++)
	{
		const Candidate **parts = hopeful[i];
		uint32_t slot =
			pair_slot((uint32_t) (parts[1] - list->candidates), (uint32_t) (parts[0] - list->candidates));
		FoundCause other = judge(round, list, breakdown_find(pairs, inquiry->host, 0, slot), parts);

		if (other.score > best.score && betters_or_narrows(single, parts, other.score))
			best = other;
	}
	return best;
}

/* The best value, unless a pair is better or narrows it. Its share is still a number of spans. */
static FoundCause
choose_cause(Inquiry *inquiry, const Round *round, const Shortlist *list)
{
	Value values[MAX_CANDIDATES_PAIRED];
	Breakdown pairs = {0};

	for (uint32_t i = 0; i < list->count; i++)
		values[i] = list->candidates[i].value;
	round_choose_rolls(round, list->trouble);
	round_ask(inquiry, round, CURRENT, question_of_pairs(round->rest, values, list->count), &pairs);

	FoundCause single = best_single(inquiry, round, list, &pairs);
	FoundCause pair = best_pair(inquiry, round, list, &single, &pairs);

	breakdown_clear(&pairs, inquiry->host);
	return pair.score > 0 ? pair : single;
}

/* Lists the cause's values, and then the best of those that look like one of them. Returns how many. */
static uint32_t
list_lookalikes(Inquiry *inquiry, const Round *round, const FoundCause *cause, Value *values)
{
	uint32_t own = cause->values[1] == NO_VALUE ? 1 : 2;
	Candidate *alike = host_allocate(inquiry->host, 2 * (size_t) round->values.count * sizeof(*alike));
	uint32_t count = 0;

	for (uint32_t i = 0; i < own; i++)
	{
		const Entry *part = breakdown_find(&round->values, inquiry->host, 0, cause->values[i] + 1);

		values[i] = cause->values[i];
		for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
			 entry++)
			if (entry->slot != 0 && entries_look_alike(inquiry, entry, part))
				alike[count++] = (Candidate){.value = entry->slot - 1};
	}
	inquiry->host->sort(alike, count, sizeof(*alike), candidate_compare, inquiry);
	count = count < MAX_ALIASES ? count : MAX_ALIASES;
	for (uint32_t i = 0; i < count; i++)
		values[own + i] = alike[i].value;
	host_release(inquiry->host, alike);
	return own + count;
}

static uint64_t
seen_with(Inquiry *inquiry, const Breakdown *pairs, uint32_t later, uint32_t earlier)
{
	return breakdown_find(pairs, inquiry->host, 0, pair_slot(later, earlier))
		->sides[CURRENT]
		.words[PORTION_SEEN];
}

/* Counts all of the cause's spans, as a filter would, and checks which other values pick just those. */
static void
add_cause(Inquiry *inquiry, Causes *causes, const Round *round, FoundCause cause)
{
	uint32_t own = cause.values[1] == NO_VALUE ? 1 : 2;
	Value values[MAX_CANDIDATES_PAIRED];
	uint32_t count = list_lookalikes(inquiry, round, &cause, values);
	Question question = question_of_pairs(
		(Question){.asked = round->asked[CURRENT], .asked_count = round->rest.asked_count}, values, count);
	Breakdown pairs = {0};

	question.flags |= ASKS_ALL_SPANS | ASKS_EXAMPLES;
	round_choose_rolls(round, cause.trouble == NEW_VALUE ? TROUBLE_ANY : cause.trouble);
	breakdown_ask(&pairs, inquiry, CURRENT, &question);
	for (uint32_t other = own; other < count; other++)
		for (uint32_t part = 0; part < own; part++)
			if (seen_with(inquiry, &pairs, other, part) == seen_with(inquiry, &pairs, other, other) &&
				seen_with(inquiry, &pairs, other, part) == seen_with(inquiry, &pairs, part, part))
			{
				cause.aliases[cause.alias_count++] = values[other];
				break;
			}

	const Entry *entry = breakdown_find(&pairs, inquiry->host, 0, pair_slot(own - 1, 0));

	cause.spans = entry->sides[CURRENT];
	cause.all_spans = portion_spans(&breakdown_find(&pairs, inquiry->host, 0, 0)->sides[CURRENT]);
	cause.example = entry->roll ? entry->roll->example : (Text){0};
	causes->items[causes->count++] = cause;
	breakdown_clear(&pairs, inquiry->host);
}

/* Of slow and late spans, those that give the stronger hint are looked into first. */
static FoundCause
find_cause(Inquiry *inquiry, const Round *round, uint32_t trouble)
{
	Shortlist lists[2] = {shortlist_make(inquiry, round, trouble)};
	FoundCause cause = {0};

	if (trouble == TROUBLE_SLOW)
		lists[1] = shortlist_make(inquiry, round, TROUBLE_LATE);

	int first = lists[1].candidates[0].score > lists[0].candidates[0].score;

	for (int i = 0; i < 2 && cause.score <= 0; i++)
	{
		const Shortlist *list = &lists[first ^ i];

		if (list->count > 0 && list->candidates[0].score >= PAIRING_PART * list->bar)
			cause = choose_cause(inquiry, round, list);
	}
	return cause;
}

static Question
without(Question rest, const FoundCause *cause)
{
	uint32_t *exclusion = &rest.exclusions[rest.exclusion_count++];

	for (int i = 0; i < 2 && cause->values[i] != NO_VALUE; i++)
	{
		*exclusion |= 1U << rest.test_count;
		rest.tests[rest.test_count++] = cause->values[i];
	}
	return rest;
}

/* Takes each winner's spans out and looks again, so that the next row is another cause. It scores no more
 * than the one before, and so the first rows are the same however many are wanted. */
static void
follow_symptom(Inquiry *inquiry, Causes *causes, const Round *first, uint32_t trouble, uint32_t top)
{
	const Portion *all = &first->whole->sides[CURRENT];
	Round round = *first;
	double ceiling = INFINITY;

	for (uint32_t found = 0, decoys = 0;;)
	{
		FoundCause cause = find_cause(inquiry, &round, trouble);

		if (cause.score > 0)
		{
			cause.share /=
				fmax(portion_bad(all, cause.trouble) - portion_usual(all, cause.trouble), cause.share);
			cause.score = ceiling = fmin(cause.score, ceiling);
			cause.round = found++;
			add_cause(inquiry, causes, &round, cause);
		}
		else
			cause = (FoundCause){
				.values = {decoys++ < MAX_DECOYS ? shortlist_find_decoy(inquiry, &round, trouble) : NO_VALUE,
						   NO_VALUE}};

		bool is_last = cause.values[0] == NO_VALUE || found == top || found + decoys == MAX_ROUNDS;
		Round next = is_last ? (Round){0} : round_begin(inquiry, without(round.rest, &cause), &round);

		if (round.rest.exclusion_count > 0)
			round_end(inquiry, &round);
		if (is_last)
			return;
		round = next;
	}
}

static void
find_new_values(Inquiry *inquiry, Causes *causes, const Round *round, uint32_t top)
{
	Candidate candidates[MAX_QUESTION_KEYS];
	uint32_t count = 0;

	for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
		 entry++)
		if (entry->slot != 0 && !entry_is_in(entry, BASELINE) && count < MAX_QUESTION_KEYS &&
			portion_spans(&entry->sides[CURRENT]) > portion_spans(&round->whole->sides[CURRENT]) / 2)
			candidates[count++] =
				(Candidate){entry->slot - 1, portion_spans(&entry->sides[CURRENT]), entry, NULL};
	count = candidates_keep_best(inquiry, candidates, count, top);
	for (uint32_t i = 0; i < count; i++)
		add_cause(inquiry, causes, round,
				  (FoundCause){.trouble = NEW_VALUE, .values = {candidates[i].value, NO_VALUE}});
}

static int
highest_score_first(const void *left, const void *right, void *unused)
{
	const FoundCause *a = left;
	const FoundCause *b = right;

	(void) unused;
	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	return a->round != b->round ? (int) a->round - (int) b->round : (int) a->trouble - (int) b->trouble;
}

Causes
causes_find(Inquiry *inquiry, bool lists_new, uint32_t top)
{
	Causes causes = {host_allocate(inquiry->host, MAX_CAUSES * sizeof(FoundCause)), 0};

	if (inquiry->key_count == 0 || top == 0)
		return causes;

	Round first = round_begin(inquiry, (Question){.by = BY_VALUE}, NULL);

	follow_symptom(inquiry, &causes, &first, TROUBLE_SLOW, top);
	follow_symptom(inquiry, &causes, &first, TROUBLE_FAILING, top);
	inquiry->host->sort(causes.items, causes.count, sizeof(FoundCause), highest_score_first, NULL);
	causes.count = causes.count < top ? causes.count : top;
	if (lists_new && inquiry->baseline_has_keys && entry_is_in(first.whole, BASELINE))
		find_new_values(inquiry, &causes, &first, top - causes.count);
	round_end(inquiry, &first);
	return causes;
}
