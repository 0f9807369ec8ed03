/*
 * The search behind gputrace_partial_regressions: for faults that a group's own figures hardly show, because
 * they lie in a small part of it or a change of its mix hides them. docs/explaining.md gives the method.
 */
#ifndef GPUTRACE_PARTIAL_H
#define GPUTRACE_PARTIAL_H

#include "core/explain/inquiry.h"

typedef struct PartialFinding
{
	uint32_t group;
	uint32_t trouble; /* TROUBLE_SLOW stands for a rise of the usual time */
	Value value;      /* that the spans have, or NO_VALUE for all of the group's */
	Text hidden_by;   /* for NO_VALUE: the key whose change of mix hides the rise, or NULL */
	double spans;
	double share;  /* of the group's spans */
	double now;    /* a typical time in ms, or else a rate */
	double before; /* with the mix as it is now */
	double z;
	double cost;
	Text example;
} PartialFinding;

typedef struct PartialFindings
{
	PartialFinding *items;
	uint32_t count;
} PartialFindings;

/* At most one for each group, the costliest first. */
PartialFindings partial_find(Inquiry *inquiry, Sensitivity sensitivity);

#endif
