/* The sum of some answers, in which any entry can be looked up. */
#ifndef GPUTRACE_EXPLAIN_BREAKDOWN_H
#define GPUTRACE_EXPLAIN_BREAKDOWN_H

#include "core/explain/answers.h"

/* It starts as all zeroes. */
typedef struct Breakdown
{
	Dictionary places;
	Entry *entries; /* in no set order */
	uint32_t count;
	uint32_t capacity;
} Breakdown;

void breakdown_add(Breakdown *breakdown, const Inquiry *inquiry, const Answers *answers);

/* Adds one window's answers to a question. */
void breakdown_ask(Breakdown *breakdown, Inquiry *inquiry, Window window, const Question *question);

/* Adds the spans of the whole that are not in the part, and no rolls. */
void breakdown_add_rest(Breakdown *breakdown, const Host *host, const Breakdown *whole,
						const Breakdown *part);

/* One that no span is in is all zeroes. */
const Entry *breakdown_find(const Breakdown *breakdown, const Host *host, uint32_t table, uint32_t slot);

/* Both leave it empty and usable. The first keeps its entries' memory. */
void breakdown_empty(Breakdown *breakdown, const Host *host);
void breakdown_clear(Breakdown *breakdown, const Host *host);

#endif
