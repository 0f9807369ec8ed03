/* Judges groups whose names hold ids, and that are too small alone, together under their folded name. */
#ifndef GPUTRACE_FOLDING_H
#define GPUTRACE_FOLDING_H

#include "core/verdict/judge.h"

/* It also lists the findings in key order. */
void fold_small_groups(Judge *judge);

#endif
