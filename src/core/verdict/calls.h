/* The rules for how many calls a group makes, and in what order. */
#ifndef GPUTRACE_CALLS_H
#define GPUTRACE_CALLS_H

#include "core/verdict/judge.h"

/* A group's calls of one other group. Figures are for each clean span of the caller. */
typedef struct Callee
{
	const uint8_t *key;
	double calls[WINDOWS];
	double squares[WINDOWS];
	double time[WINDOWS]; /* within the caller */
	double added_time;    /* by the change in the number of calls alone */
	Pattern pattern;
	bool is_regression;
} Callee;

typedef struct Callees
{
	bool is_known[WINDOWS]; /* false if the window has no clean span of the caller, or only a version 1
							   profile */
	uint32_t count;
	Callee callees[WINDOWS * MAX_CALL_ROWS]; /* in key order */
} Callees;

/* The judge's cells are the group's. It sets the finding's pattern, and lists its callees. */
void judge_calls(const Judge *judge, Finding *finding, Callees *callees);

#endif
