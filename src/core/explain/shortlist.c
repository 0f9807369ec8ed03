#include "core/explain/shortlist.h"

#include <math.h>

/* Less than this is no hint that a value is part of a cause. */
#define MIN_CANDIDATE_SCORE 1

/* Or a key with thousands of values would fill the list by chance. */
#define MAX_CANDIDATES_OF_KEY 4

/* A vanished value was troubled if it scores this much more than the logarithm of the number of such values.
 */
#define FORERUNNER_BAR 3

/*
 * Pods get new names with each release. So for each key this finds the baseline's most troubled value among
 * those that have vanished, which then stands as the past of the key's new values.
 */
static void
find_forerunners(Inquiry *inquiry, const Round *round, uint32_t trouble, const Portion **forerunners)
{
	static const Portion none;
	double scores[MAX_QUESTION_KEYS] = {0};
	Value chosen[MAX_QUESTION_KEYS] = {0};
	uint32_t counts[MAX_QUESTION_KEYS] = {0};

	for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
		 entry++)
	{
		const Portion *past = &entry->sides[BASELINE];

		if (entry->slot == 0 || entry_is_in(entry, CURRENT))
			continue;

		uint32_t key = value_key_number(inquiry, entry->slot - 1);
		double score = excess_score(past, &round->whole->sides[BASELINE], trouble);

		host_step(inquiry->host, counts[key]++);
		if (score > scores[key] ||
			(score > 0 && score == scores[key] && value_compare(inquiry, entry->slot - 1, chosen[key]) < 0))
		{
			scores[key] = score;
			chosen[key] = entry->slot - 1;
			forerunners[key] = past;
		}
	}
	for (uint32_t key = 0; key < inquiry->key_count; key++)
		if (counts[key] == 0 || scores[key] < log(counts[key]) + FORERUNNER_BAR)
			forerunners[key] = &none;
}

int
candidate_compare(const void *left, const void *right, void *inquiry)
{
	const Candidate *a = left;
	const Candidate *b = right;

	return a->score != b->score ? (a->score > b->score ? -1 : 1) : value_compare(inquiry, a->value, b->value);
}

bool
entries_look_alike(Inquiry *inquiry, const Entry *a, const Entry *b)
{
	return memcmp(&a->sides[CURRENT], &b->sides[CURRENT], sizeof(Portion)) == 0 &&
		   text_compare(value_key(inquiry, a->slot - 1), value_key(inquiry, b->slot - 1)) != 0;
}

uint32_t
candidates_keep_best(Inquiry *inquiry, Candidate *candidates, uint32_t count, uint32_t most)
{
	uint32_t kept = 0;
	uint32_t of_key[MAX_QUESTION_KEYS] = {0};

	inquiry->host->sort(candidates, count, sizeof(*candidates), candidate_compare, inquiry);
	for (uint32_t i = 0; i < count && kept < most; i++)
	{
		uint32_t like = 0;

		if (of_key[value_key_number(inquiry, candidates[i].value)]++ >= MAX_CANDIDATES_OF_KEY)
			continue;
		while (like < kept && !entries_look_alike(inquiry, candidates[like].entry, candidates[i].entry))
			like++;
		if (like == kept)
			candidates[kept++] = candidates[i];
		else if (value_compare(inquiry, candidates[i].value, candidates[like].value) < 0)
			candidates[like] = candidates[i];
	}
	return kept;
}

/* Fills in the best values, and returns how many there are. */
static uint32_t
find_candidates(Inquiry *inquiry, const Round *round, uint32_t trouble, Candidate *candidates, double *bar)
{
	const Portion *forerunners[MAX_QUESTION_KEYS] = {0};
	uint32_t count = 0;
	uint32_t tried = 0;

	find_forerunners(inquiry, round, trouble, forerunners);
	for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
		 entry++)
	{
		if (entry->slot == 0 || !entry_is_in(entry, CURRENT))
			continue;

		Value value = entry->slot - 1;
		const Portion *past = entry_is_in(entry, BASELINE) ? &entry->sides[BASELINE]
														   : forerunners[value_key_number(inquiry, value)];
		double score = excess_of(entry, past, round->whole, trouble).score;

		host_step(inquiry->host, tried++);
		if (score >= MIN_CANDIDATE_SCORE && portion_seen_bad(&entry->sides[CURRENT], trouble) >= MIN_TRACES)
			candidates[count++] = (Candidate){value, score, entry, past};
	}
	*bar = log(tried + 1) + BAR;
	return candidates_keep_best(inquiry, candidates, count, MAX_CANDIDATES_PAIRED);
}

Shortlist
shortlist_make(Inquiry *inquiry, const Round *round, uint32_t trouble)
{
	Candidate *candidates = host_allocate(inquiry->host, round->values.count * sizeof(*candidates));
	Shortlist list = {.trouble = trouble};

	list.count = find_candidates(inquiry, round, trouble, candidates, &list.bar);
	memcpy(list.candidates, candidates, list.count * sizeof(*candidates));
	host_release(inquiry->host, candidates);
	return list;
}

Value
shortlist_find_decoy(Inquiry *inquiry, const Round *round, uint32_t trouble)
{
	Candidate best = {.value = NO_VALUE, .score = log(round->values.count + 1) + BAR};

	for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
		 entry++)
	{
		Candidate other = {.value = entry->slot - 1, .score = round_score(round, entry, trouble)};

		if (entry->slot != 0 && other.score >= best.score &&
			(best.value == NO_VALUE || candidate_compare(&other, &best, inquiry) < 0))
			best = other;
	}
	return best.value;
}
