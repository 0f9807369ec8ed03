/* The search behind gputrace_explain. docs/explaining.md gives the method. */
#ifndef GPUTRACE_CAUSES_H
#define GPUTRACE_CAUSES_H

#include "core/explain/inquiry.h"

/* In place of a trouble: a value that most spans have, and that the baseline lacks. */
#define NEW_VALUE TROUBLES

#define MAX_ALIASES (MAX_CANDIDATES_PAIRED - 2)

typedef struct FoundCause
{
	uint32_t trouble;
	Value values[2]; /* the second may be NO_VALUE */
	Value aliases[MAX_ALIASES];
	uint32_t alias_count;
	uint32_t round; /* how many causes of its symptom were found before it */
	double score;
	double share;
	Portion spans; /* all the current spans that match, with a vote or not */
	double all_spans;
	Text example;
} FoundCause;

typedef struct Causes
{
	FoundCause *items;
	uint32_t count;
} Causes;

/* At most "top", the best first. */
Causes causes_find(Inquiry *inquiry, bool lists_new, uint32_t top);

#endif
