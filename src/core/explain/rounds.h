/* One round of the search for causes: every value's sums, over the spans that earlier rounds left. */
#ifndef GPUTRACE_ROUNDS_H
#define GPUTRACE_ROUNDS_H

#include "core/explain/breakdown.h"
#include "core/explain/excess.h"

/* What is known of the spans that earlier causes have left. */
typedef struct Round
{
	Question rest; /* its tests and exclusions are those causes */
	Asked *asked[WINDOWS];
	uint64_t *seen; /* by group, in both windows together */
	Breakdown values;
	const Entry *whole;
} Round;

/* The round before, which may be NULL, has all of this one's spans. */
Round round_begin(Inquiry *inquiry, Question rest, const Round *before);
void round_end(Inquiry *inquiry, Round *round);

/* Asks with the round's yardsticks, and all groups in table 0. */
void round_ask(Inquiry *inquiry, const Round *round, Window window, Question question, Breakdown *breakdown);

static inline bool
entry_is_in(const Entry *entry, Window window)
{
	return entry->sides[window].words[PORTION_SEEN] > 0;
}

/* Asks for the values alone and in pairs. Their tests come first, and so the exclusions' move up. */
Question question_of_pairs(Question rest, const Value *values, uint32_t count);

/* Later questions put a trace on a roll if it has a span with this trouble. */
void round_choose_rolls(const Round *round, uint32_t trouble);

/* An entry's score in the current window, with no regard to its past. */
double round_score(const Round *round, const Entry *entry, uint32_t trouble);

#endif
