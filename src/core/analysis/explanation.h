/* The sentence that says why a finding has its verdict. It is ASCII, and holds none of the user's text. */
#ifndef GPUTRACE_EXPLANATION_H
#define GPUTRACE_EXPLANATION_H

#include "core/analysis/verdict.h"

typedef struct Explanation
{
	char text[512];
	size_t length;
} Explanation;

void explanation_write(Explanation *into, const Finding *finding);

#endif
