#include "core/explain/causes.h"

#include <math.h>

#include "core/explain/excess.h"

/* A cause must score this much more than the logarithm of the number of values tried. */
#define BAR 7
#define MIN_TRACES 5

/* Less than this is no hint that a value is part of a cause. */
#define MIN_CANDIDATE_SCORE 3

/* Pairs are tried only if some value reaches this part of the bar. */
#define PAIRING_PART 0.5

/* A pair must beat its better part by the first factor, or by the second and by as much as the bar. */
#define PAIR_LEAD 1.3
#define SURE_PAIR_LEAD 1.05

/* Each part of a pair must hold this much of its excess, or it only marks the groups that the other hits. */
#define MIN_PART_OF_EXCESS 0.1

/* A vanished value was troubled if it scores this much more than the logarithm of the number of such values.
 */
#define FORERUNNER_BAR 3

#define MAX_ROUNDS MAX_EXCLUSIONS
#define MAX_CAUSES (SYMPTOMS * MAX_ROUNDS + MAX_QUESTION_KEYS)

/* What is known of the spans that earlier causes have left. */
typedef struct Round
{
	Question rest; /* its tests and exclusions are those causes */
	Asked *asked[WINDOWS];
	Breakdown values;
	const Entry *whole;
} Round;

typedef struct Candidate
{
	Value value;
	double score;
	const Entry *entry;
	const Portion *past;
} Candidate;

typedef struct Search
{
	Inquiry *inquiry;
	const Host *host;
	Causes causes;
} Search;

static uint32_t
rate_of(const Portion *portion, uint32_t symptom)
{
	double spans = portion_spans(portion);

	return spans > 0 ? (uint32_t) fmin(portion_bad(portion, symptom) / spans * 0x1p32, UINT32_MAX) : 0;
}

static void
ask_both(const Search *search, const Round *round, Question question, Breakdown *breakdown)
{
	for (Window window = 0; window < WINDOWS; window++)
	{
		question.asked = round->asked[window];
		inquiry_ask(search->inquiry, window, &question, breakdown);
	}
}

/* Each group's rates come from a table of its own. After that, all groups share one. */
static void
find_rates(const Search *search, Round *round)
{
	uint32_t count = round->rest.asked_count = search->inquiry->group_count;
	Breakdown groups = {0};

	for (Window window = 0; window < WINDOWS; window++)
	{
		round->asked[window] = host_allocate(search->host, count * sizeof(Asked));
		for (uint32_t group = 0; group < count; group++)
			round->asked[window][group] = (Asked){group, group, search->inquiry->groups[group].yardstick};
	}
	ask_both(search, round, round->rest, &groups);
	for (uint32_t group = 0; group < count; group++)
	{
		const Entry *entry = breakdown_find(&groups, search->host, group, 0);

		host_step(search->host, group);
		for (Window window = 0; window < WINDOWS; window++)
		{
			Asked *asked = &round->asked[window][group];

			asked->table = 0;
			for (uint32_t symptom = 0; symptom < SYMPTOMS; symptom++)
			{
				asked->yardstick.rates[symptom] = rate_of(&entry->sides[window], symptom);
				asked->yardstick.rates[SYMPTOMS + symptom] = rate_of(&entry->sides[BASELINE], symptom);
			}
		}
	}
	breakdown_clear(&groups, search->host);
}

static Round
begin_round(const Search *search, Question rest)
{
	Round round = {.rest = rest};

	find_rates(search, &round);
	rest = round.rest;
	rest.flags = ASKS_VALUES;
	ask_both(search, &round, rest, &round.values);
	round.whole = breakdown_find(&round.values, search->host, 0, 0);
	return round;
}

static void
end_round(const Search *search, Round *round)
{
	breakdown_clear(&round->values, search->host);
	for (Window window = 0; window < WINDOWS; window++)
		host_release(search->host, round->asked[window]);
}

static bool
is_in(const Entry *entry, Window window)
{
	return entry->sides[window].words[PORTION_SEEN] > 0;
}

/*
 * Pods get new names with each release. So for each key this finds the baseline's most troubled value among
 * those that have vanished, which then stands as the past of the key's new values.
 */
static void
find_forerunners(const Search *search, const Round *round, uint32_t symptom, const Portion **forerunners)
{
	static const Portion none;
	double scores[MAX_QUESTION_KEYS] = {0};
	Value chosen[MAX_QUESTION_KEYS] = {0};
	uint32_t counts[MAX_QUESTION_KEYS] = {0};
	double all = portion_bad(&round->whole->sides[BASELINE], symptom);

	for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
		 entry++)
	{
		const Portion *past = &entry->sides[BASELINE];

		if (entry->slot == 0 || is_in(entry, CURRENT))
			continue;

		uint32_t key = value_key_number(search->inquiry, entry->slot - 1);
		double bad = portion_bad(past, symptom);
		double score = bad > 0 ? excess_ratio(bad, portion_expected(past, symptom), all) *
									 portion_seen_bad(past, symptom) / bad
							   : 0;

		host_step(search->host, counts[key]++);
		if (score > scores[key] || (score > 0 && score == scores[key] &&
									value_compare(search->inquiry, entry->slot - 1, chosen[key]) < 0))
		{
			scores[key] = score;
			chosen[key] = entry->slot - 1;
			forerunners[key] = past;
		}
	}
	for (uint32_t key = 0; key < search->inquiry->key_count; key++)
		if (counts[key] == 0 || scores[key] < log(counts[key]) + FORERUNNER_BAR)
			forerunners[key] = &none;
}

static int
best_first(const void *left, const void *right, void *inquiry)
{
	const Candidate *a = left;
	const Candidate *b = right;

	return a->score != b->score ? (a->score > b->score ? -1 : 1) : value_compare(inquiry, a->value, b->value);
}

/* Values of two keys with the very same sums nearly always pick the same spans. */
static bool
look_alike(const Search *search, const Entry *a, const Entry *b)
{
	return memcmp(&a->sides[CURRENT], &b->sides[CURRENT], sizeof(Portion)) == 0 &&
		   text_compare(value_key(search->inquiry, a->slot - 1), value_key(search->inquiry, b->slot - 1)) !=
			   0;
}

/* Sorts them, and keeps the first of those that look alike. Returns how many are left, up to "most". */
static uint32_t
keep_best(const Search *search, Candidate *candidates, uint32_t count, uint32_t most)
{
	uint32_t kept = 0;

	search->host->sort(candidates, count, sizeof(*candidates), best_first, search->inquiry);
	for (uint32_t i = 0; i < count && kept < most; i++)
	{
		uint32_t like = 0;

		while (like < kept && !look_alike(search, candidates[like].entry, candidates[i].entry))
			like++;
		if (like == kept)
			candidates[kept++] = candidates[i];
		else if (value_compare(search->inquiry, candidates[i].value, candidates[like].value) < 0)
			candidates[like] = candidates[i];
	}
	return kept;
}

/* Fills in the best values, and returns how many there are. */
static uint32_t
find_candidates(const Search *search, const Round *round, uint32_t symptom, Candidate *candidates,
				double *bar)
{
	const Portion *forerunners[MAX_QUESTION_KEYS] = {0};
	uint32_t count = 0;
	uint32_t tried = 0;

	find_forerunners(search, round, symptom, forerunners);
	for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
		 entry++)
	{
		if (entry->slot == 0 || !is_in(entry, CURRENT))
			continue;

		Value value = entry->slot - 1;
		const Portion *past = is_in(entry, BASELINE) ? &entry->sides[BASELINE]
													 : forerunners[value_key_number(search->inquiry, value)];
		double score = excess_of(entry, past, round->whole, symptom).score;

		host_step(search->host, tried++);
		if (score >= MIN_CANDIDATE_SCORE && portion_seen_bad(&entry->sides[CURRENT], symptom) >= MIN_TRACES)
			candidates[count++] = (Candidate){value, score, entry, past};
	}
	*bar = log(tried + 1) + BAR;
	return keep_best(search, candidates, count, MAX_CANDIDATES_PAIRED);
}

/* The candidates' tests come first, and so the exclusions' move up. */
static Question
pairing(Question rest, const Value *values, uint32_t count)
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

static void
choose_rolls(const Round *round, uint32_t trouble)
{
	for (uint32_t i = 0; i < round->rest.asked_count; i++)
		round->asked[CURRENT][i].yardstick.rolled = trouble;
}

/* The spans of one trace are not independent, so a score counts for its traces. */
static Excess
discounted(const Entry *entry, const Portion *past, const Entry *whole, uint32_t symptom)
{
	Excess excess = excess_of(entry, past, whole, symptom);
	double traces = roll_traces(entry->roll);

	if (traces < MIN_TRACES - 0.5 || !excess_is_large(entry, whole, symptom))
		return (Excess){0};
	excess.score *= fmin(traces / fmax(portion_seen_bad(&entry->sides[CURRENT], symptom), 1), 1);
	return excess;
}

static double
surplus(const Entry *entry, uint32_t symptom)
{
	return portion_bad(&entry->sides[CURRENT], symptom) - portion_expected(&entry->sides[CURRENT], symptom);
}

/* Scores are compared before their discount, whose estimate would add noise. */
static bool
beats_its_parts(const Round *round, const Entry *pair, const Portion *past, const Candidate *parts[2],
				uint32_t symptom)
{
	double score = excess_of(pair, past, round->whole, symptom).score;
	double better = fmax(parts[0]->score, parts[1]->score);

	return fmin(surplus(parts[0]->entry, symptom), surplus(parts[1]->entry, symptom)) >=
			   MIN_PART_OF_EXCESS * surplus(pair, symptom) &&
		   score >= fmin(PAIR_LEAD * better, fmax(SURE_PAIR_LEAD * better, better + BAR));
}

static const Portion *
past_of(const Entry *pair, const Candidate *parts[2])
{
	return is_in(pair, BASELINE)              ? &pair->sides[BASELINE]
		   : is_in(parts[0]->entry, BASELINE) ? parts[1]->past
											  : parts[0]->past;
}

/* The best value or pair. Its share is still a number of spans, and its score is 0 if none reaches the bar.
 */
static FoundCause
choose_cause(const Search *search, const Round *round, uint32_t symptom, const Candidate *candidates,
			 uint32_t count, double bar)
{
	FoundCause best = {.symptom = symptom};
	Value values[MAX_CANDIDATES_PAIRED];
	Breakdown pairs = {0};

	for (uint32_t i = 0; i < count; i++)
		values[i] = candidates[i].value;
	choose_rolls(round, symptom);
	ask_both(search, round, pairing(round->rest, values, count), &pairs);
	for (uint32_t second = 0; second < count; second++)
		for (uint32_t first = 0; first <= second; first++)
		{
			const Candidate *parts[] = {&candidates[first], &candidates[second]};
			const Entry *entry = breakdown_find(&pairs, search->host, 0, pair_slot(second, first));
			const Portion *past = past_of(entry, parts);
			Excess excess = discounted(entry, past, round->whole, symptom);
			bool is_pair = first != second;

			if (excess.score <= best.score || excess.score < bar + (is_pair ? log(count) : 0) ||
				(is_pair && !beats_its_parts(round, entry, past, parts, symptom)))
				continue;
			best.values[0] = values[first];
			best.values[1] = is_pair ? values[second] : NO_VALUE;
			best.score = excess.score;
			best.share = excess.added;
		}
	breakdown_clear(&pairs, search->host);
	return best;
}

/* Lists the cause's values, and then the best of those that look like one of them. Returns how many. */
static uint32_t
list_lookalikes(const Search *search, const Round *round, const FoundCause *cause, Value *values)
{
	uint32_t own = cause->values[1] == NO_VALUE ? 1 : 2;
	Candidate *alike = host_allocate(search->host, 2 * (size_t) round->values.count * sizeof(*alike));
	uint32_t count = 0;

	for (uint32_t i = 0; i < own; i++)
	{
		const Entry *part = breakdown_find(&round->values, search->host, 0, cause->values[i] + 1);

		values[i] = cause->values[i];
		for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
			 entry++)
			if (entry->slot != 0 && look_alike(search, entry, part))
				alike[count++] = (Candidate){.value = entry->slot - 1};
	}
	search->host->sort(alike, count, sizeof(*alike), best_first, search->inquiry);
	count = count < MAX_ALIASES ? count : MAX_ALIASES;
	for (uint32_t i = 0; i < count; i++)
		values[own + i] = alike[i].value;
	host_release(search->host, alike);
	return own + count;
}

static uint64_t
seen_with(const Search *search, const Breakdown *pairs, uint32_t later, uint32_t earlier)
{
	return breakdown_find(pairs, search->host, 0, pair_slot(later, earlier))
		->sides[CURRENT]
		.words[PORTION_SEEN];
}

/* Counts all of the cause's spans, as a filter would, and checks which other values pick just those. */
static void
add_cause(Search *search, const Round *round, FoundCause cause)
{
	uint32_t own = cause.values[1] == NO_VALUE ? 1 : 2;
	Value values[MAX_CANDIDATES_PAIRED];
	uint32_t count = list_lookalikes(search, round, &cause, values);
	Question question = pairing(
		(Question){.asked = round->asked[CURRENT], .asked_count = round->rest.asked_count}, values, count);
	Breakdown pairs = {0};

	question.flags |= ASKS_ALL_SPANS | ASKS_EXAMPLES;
	choose_rolls(round, cause.symptom == SYMPTOM_NEW ? TROUBLE_ANY : cause.symptom);
	inquiry_ask(search->inquiry, CURRENT, &question, &pairs);
	for (uint32_t other = own; other < count; other++)
		for (uint32_t part = 0; part < own; part++)
			if (seen_with(search, &pairs, other, part) == seen_with(search, &pairs, other, other) &&
				seen_with(search, &pairs, other, part) == seen_with(search, &pairs, part, part))
			{
				cause.aliases[cause.alias_count++] = values[other];
				break;
			}

	const Entry *entry = breakdown_find(&pairs, search->host, 0, pair_slot(own - 1, 0));

	cause.spans = entry->sides[CURRENT];
	cause.all_spans = portion_spans(&breakdown_find(&pairs, search->host, 0, 0)->sides[CURRENT]);
	cause.example = entry->roll ? entry->roll->example : (Text){0};
	search->causes.items[search->causes.count++] = cause;
	breakdown_clear(&pairs, search->host);
}

static FoundCause
find_cause(const Search *search, const Round *round, uint32_t symptom)
{
	Candidate *candidates = host_allocate(search->host, round->values.count * sizeof(*candidates));
	double bar;
	uint32_t count = find_candidates(search, round, symptom, candidates, &bar);
	FoundCause cause = {0};

	if (count > 0 && candidates[0].score >= PAIRING_PART * bar)
		cause = choose_cause(search, round, symptom, candidates, count, bar);
	host_release(search->host, candidates);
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

/* Takes each winner's spans out and looks again, so that the next row is another cause. */
static void
follow_symptom(Search *search, const Round *first, uint32_t symptom, uint32_t top)
{
	const Portion *all = &first->whole->sides[CURRENT];
	double added = portion_bad(all, symptom) - portion_usual(all, symptom);
	Round round = *first;

	for (uint32_t found = 0;;)
	{
		FoundCause cause = find_cause(search, &round, symptom);

		if (cause.score > 0)
		{
			cause.share = cause.share / fmax(added, cause.share);
			add_cause(search, &round, cause);
		}
		if (found++ > 0)
			end_round(search, &round);
		if (cause.score <= 0 || found == top || found == MAX_ROUNDS)
			return;
		round = begin_round(search, without(round.rest, &cause));
	}
}

static void
find_new_values(Search *search, const Round *round, uint32_t top)
{
	Candidate candidates[MAX_QUESTION_KEYS];
	uint32_t count = 0;

	for (const Entry *entry = round->values.entries; entry < round->values.entries + round->values.count;
		 entry++)
		if (entry->slot != 0 && !is_in(entry, BASELINE) && count < MAX_QUESTION_KEYS &&
			portion_spans(&entry->sides[CURRENT]) > portion_spans(&round->whole->sides[CURRENT]) / 2)
			candidates[count++] =
				(Candidate){entry->slot - 1, portion_spans(&entry->sides[CURRENT]), entry, NULL};
	count = keep_best(search, candidates, count, top);
	for (uint32_t i = 0; i < count; i++)
		add_cause(search, round,
				  (FoundCause){.symptom = SYMPTOM_NEW, .values = {candidates[i].value, NO_VALUE}});
}

static int
highest_score_first(const void *left, const void *right, void *inquiry)
{
	const FoundCause *a = left;
	const FoundCause *b = right;

	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	return a->symptom != b->symptom ? (int) a->symptom - (int) b->symptom
									: value_compare(inquiry, a->values[0], b->values[0]);
}

Causes
causes_find(Inquiry *inquiry, bool lists_new, uint32_t top)
{
	Search search = {
		inquiry, inquiry->host, {host_allocate(inquiry->host, MAX_CAUSES * sizeof(FoundCause)), 0}};
	Causes *causes = &search.causes;

	if (inquiry->key_count == 0 || top == 0)
		return *causes;

	Round first = begin_round(&search, (Question){.by = BY_VALUE});

	for (uint32_t symptom = 0; symptom < SYMPTOMS; symptom++)
		follow_symptom(&search, &first, symptom, top);
	inquiry->host->sort(causes->items, causes->count, sizeof(FoundCause), highest_score_first, inquiry);
	causes->count = causes->count < top ? causes->count : top;
	if (lists_new && inquiry->baseline_has_keys && is_in(first.whole, BASELINE))
		find_new_values(&search, &first, top - causes->count);
	end_round(&search, &first);
	return *causes;
}
