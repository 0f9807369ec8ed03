/* The rules for a group's own time. */
#ifndef GPUTRACE_PACE_H
#define GPUTRACE_PACE_H

#include "core/verdict/judge.h"

/* The judge's cells are the group's, and its health is known. */
void judge_pace(const Judge *judge, Finding *finding);

/* What more items in each batch explain of a change in a logarithm: all of it, up to their own rise. */
double explained_by_batches(const Contrast *contrast, double change);

/* Whether a rise in the chosen spans' sum comes from ordinary spans going away, as when sampling changes. */
bool is_thinned(const Judge *judge, const Finding *finding, CellChoice choice, int sum);

#endif
