/*
 * The search behind gputrace_partial_regressions: for faults that a group's own figures hardly show, because
 * they lie in a small part of it or a change of its mix hides them. docs/explaining.md gives the method.
 */
#ifndef GPUTRACE_PARTIAL_H
#define GPUTRACE_PARTIAL_H

#include "core/explain/suspects.h"

typedef struct PartialFindings
{
	PartialFinding *items;
	uint32_t count;
} PartialFindings;

/* At most one for each group, the costliest first. */
PartialFindings partial_find(Inquiry *inquiry, Sensitivity sensitivity);

#endif
