/* Decides which groups have regressed, from their profiles. docs/regressions.md gives the method. */
#ifndef GPUTRACE_VERDICT_H
#define GPUTRACE_VERDICT_H

#include "core/verdict/calls.h"
#include "core/verdict/census.h"

/* It is told of each group's callees, which last only for the visit. */
typedef struct CalleeVisitor
{
	void (*visit)(void *context, const Finding *caller, const Callees *callees);
	void *context;
} CalleeVisitor;

typedef struct Windows
{
	KeyTable *keys;                          /* in UTF-8; more are added to it */
	const Profile *const *profiles[WINDOWS]; /* by the key's number, NULL where the window lacks the group */
	Crew *crew;                              /* or NULL, as it must be if there is a visitor */
} Windows;

typedef struct Verdicts
{
	Finding **findings; /* in key order */
	uint32_t count;
	Census census[WINDOWS];
} Verdicts;

/* All the profiles have one measure, and each key has one in some window. */
Verdicts verdicts_reach(const Windows *windows, Sensitivity sensitivity, CalleeVisitor visitor,
						const Host *host);

const char *finding_verdict(const Finding *finding);
const char *pattern_verdict(Pattern pattern);
Text finding_example(const Finding *finding);

#endif
