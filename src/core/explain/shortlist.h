/* Picks the values of a round that are worth a closer look. */
#ifndef GPUTRACE_SHORTLIST_H
#define GPUTRACE_SHORTLIST_H

#include "core/explain/rounds.h"

/* A cause must score this much more than the logarithm of the number of values tried. */
#define BAR 7

typedef struct Candidate
{
	Value value;
	double score;
	const Entry *entry;
	const Portion *past;
} Candidate;

/* The values that are tried alone and in pairs, the best first. */
typedef struct Shortlist
{
	uint32_t trouble;
	Candidate candidates[MAX_CANDIDATES_PAIRED];
	uint32_t count;
	double bar;
} Shortlist;

/* For sorting, the best first. */
int candidate_compare(const void *left, const void *right, void *inquiry);

/* Values of two keys with the very same sums nearly always pick the same spans. */
bool entries_look_alike(Inquiry *inquiry, const Entry *a, const Entry *b);

/* Sorts them, and keeps the first of those that look alike. Returns how many are left, up to "most". */
uint32_t candidates_keep_best(Inquiry *inquiry, Candidate *candidates, uint32_t count, uint32_t most);

Shortlist shortlist_make(Inquiry *inquiry, const Round *round, uint32_t trouble);

/* The value with most of the trouble, when it is no cause. It still raises what is expected of all other
 * spans. */
Value shortlist_find_decoy(Inquiry *inquiry, const Round *round, uint32_t trouble);

#endif
