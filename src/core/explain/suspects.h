/* A rise that the scan for partial regressions has noticed, and the closer look that it must stand up to. */
#ifndef GPUTRACE_SUSPECTS_H
#define GPUTRACE_SUSPECTS_H

#include "core/explain/breakdown.h"
#include "core/explain/group_tables.h"

#define SURE_Z 2

typedef struct PartialFinding
{
	uint32_t group;
	uint32_t trouble;
	double mark;    /* the time in ms above which a span has stalled, or hung */
	Value value;    /* that the spans have, or NO_VALUE for all of the group's */
	Text hidden_by; /* for NO_VALUE: the key whose change of mix hides the rise, or NULL */
	double spans;
	double share;  /* of the group's spans */
	double now;    /* a typical time in ms, or else a rate */
	double before; /* with the mix as it is now */
	double z;
	double cost;
	Text example;
} PartialFinding;

typedef struct Suspect
{
	PartialFinding finding;
	Shift shift;
	double bar;
	bool is_new; /* the baseline has too few spans with its value */
} Suspect;

typedef struct Scan
{
	Inquiry *inquiry;
	const Host *host;
	Sensitivity sensitivity;
	Breakdown all_groups; /* the baseline, in one table */
	Breakdown closer;     /* of the suspects that are being looked into */
	ByteBuffer suspects;
} Scan;

Yardstick scan_yardstick(const Scan *scan, uint32_t number);

/* Fills in the finding's figures from its shift. A stall is charged the least that it can have taken. */
void suspect_assess(const Scan *scan, Suspect *suspect);

/* Looks into at most MAX_TESTS suspects, and lowers the z of those that do not stand up. */
void suspects_examine(Scan *scan, Suspect *suspects, uint32_t count);

#endif
