#include "pg/support/problems.h"

#include "utils/array.h"

static const char *const names[][FLAG_COUNT] = {
	[OF_SPANS] = {"no baseline", "invalid duration", "invalid baseline", "overflow"},
	[OF_GROUPS] = {"invalid current", "invalid baseline", NULL, "overflow"},
};

/* A mark uses the same bit for overflow in spans and in groups, but SQL's documented flag for groups is 4. */
#define SHOWN_GROUP_OVERFLOW 4

const char *
problem_name(Subject subject, uint32 flags)
{
	flags &= (1U << FLAG_COUNT) - 1;
	return flags == 0 ? NULL : names[subject][__builtin_ctz(flags)];
}

void
put_mark(Call *call, Subject subject, uint32 mark)
{
	put_real(call, real_of(mark_score(mark)), false);
	put_bool(call, mark & MARK_ABOVE_THRESHOLD);
	put_string(call, problem_name(subject, mark_flags(mark)));
}

void
put_outcome_counts(Call *call, const Outcome *outcome)
{
	uint64 invalid = 0;

	for (uint32 flag = 0; flag < FLAG_COUNT; flag++)
		invalid += outcome->problems[flag];
	put_count(call, outcome->count);
	put_count(call, outcome->above_threshold);
	put_count(call, invalid);
	put_real(call, real_of(rank_score(outcome->best_rank)), outcome->count == 0);
}

void
put_outcome_flags(Call *call, Subject subject, const Outcome *outcome)
{
	uint32 shown = outcome->flags;
	Datum problems[FLAG_COUNT];
	int count = 0;

	for (uint32 flag = 0; flag < FLAG_COUNT; flag++)
		if (outcome->flags & 1U << flag && names[subject][flag])
			problems[count++] = CStringGetTextDatum(names[subject][flag]);
	if (subject == OF_GROUPS && shown & FLAG_OVERFLOW)
		shown = (shown & ~FLAG_OVERFLOW) | SHOWN_GROUP_OVERFLOW;
	put_int32(call, (int32) shown);
	put_datum(call, PointerGetDatum(construct_array(problems, count, TEXTOID, -1, false, TYPALIGN_INT)),
			  false);
}
