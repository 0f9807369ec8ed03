/* Scores how far a symptom gathers in some spans, beyond what chance, their groups and their past explain. */
#ifndef GPUTRACE_EXCESS_H
#define GPUTRACE_EXCESS_H

#include "core/explain/answers.h"

typedef struct Excess
{
	double score; /* a log-likelihood ratio; 0 if there is no excess */
	double added; /* bad spans beyond the number that the baseline foretells */
} Excess;

/* The log-likelihood ratio of "bad" among all bad spans, where "expected" were due. It is 0 unless bad is
 * more. */
double excess_ratio(double bad, double expected, double all);

/* The same for a part of a window, with no regard to the other window. */
double excess_score(const Portion *part, const Portion *whole, uint32_t trouble);

/*
 * The part is some of the whole's spans. Its past is its own spans in the baseline or, if it has none, those
 * that it has taken the place of.
 */
Excess excess_of(const Entry *part, const Portion *past, const Entry *whole, uint32_t trouble);

/* Whether the part has more of the symptom than the rest by a factor that matters, however sure that is. */
bool excess_is_large(const Entry *part, const Portion *past, const Entry *whole, uint32_t trouble);

#endif
