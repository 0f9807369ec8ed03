/* Keeps the answers to a question as they came, which takes little room, and reads their entries in turn. */
#ifndef GPUTRACE_ANSWERS_H
#define GPUTRACE_ANSWERS_H

#include "core/explain/inquiry.h"

#define NO_TABLE UINT32_MAX

/* The spans in one slot of one table. BY_VALUE, the slot is a Value plus one. */
typedef struct Entry
{
	uint32_t table;
	uint32_t slot;
	Portion sides[WINDOWS];
	Roll *roll; /* of the current window */
} Entry;

typedef struct Answer
{
	uint32_t table; /* of its next entry, or NO_TABLE after the last */
	uint32_t slot;

	Window window;
	uint32_t last_table;
	uint32_t last_number;
	uint32_t *slots; /* BY_VALUE, by the numbers that the answer has for them */
	const uint8_t *bytes;
	Reading rest;
} Answer;

/* It starts as all zeroes. */
typedef struct Answers
{
	Answer *items;
	uint32_t count;
} Answers;

/* Adds a window's answers to the question that was put to it. The inquiry learns all their values. */
void answers_hear(Answers *answers, Inquiry *inquiry, Window window, const Question *question);

/* Asks each window a question of its own. */
Answers answers_of_both(Inquiry *inquiry, const Question questions[WINDOWS]);

/* Goes to the answer's first entry. */
void answer_start(Answer *answer, const Inquiry *inquiry);

/* Adds the sums of the answer's next entry to this one, and moves on. */
void answer_take(Answer *answer, const Inquiry *inquiry, Entry *entry);

void answers_clear(Answers *answers, const Host *host);

#endif
