/* Says in a sentence or two why a group or an entry point got its verdict. */
#ifndef GPUTRACE_EXPLANATION_H
#define GPUTRACE_EXPLANATION_H

#include "core/verdict/finding.h"

/* It quotes names and attributes, cut to a fixed length, so it is UTF-8 and users' text. */
typedef struct Explanation
{
	char text[4096];
	size_t length;
} Explanation;

void explanation_write(Explanation *into, const Finding *finding);

/* The finding has an entry. */
void explanation_write_entry(Explanation *into, const Finding *finding);

#endif
