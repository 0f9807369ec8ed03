#include "core/verdict/presence.h"

/* The current spans that a part of the baseline would have, had it kept step with the rest. */
static double
spans_due(double part, const double whole[WINDOWS])
{
	if (whole[CURRENT] == 0)
		return part;
	return whole[BASELINE] > part ? part * whole[CURRENT] / (whole[BASELINE] - part) : whole[CURRENT];
}

static void
judge_service(Judge *judge, Finding **findings, uint32_t count)
{
	double spans[WINDOWS] = {0};
	double invalid = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		host_step(judge->host, i);
		spans[CURRENT] += findings[i]->sides[CURRENT].count;
		spans[BASELINE] += findings[i]->old_name ? 0 : findings[i]->sides[BASELINE].count;
		invalid += profile_count(findings[i]->sides[CURRENT].profile, SUM_INVALID);
	}

	bool is_absent = spans[CURRENT] + invalid == 0;
	bool is_silent = is_absent && (judge->spans[CURRENT] == 0 ||
								   spans_due(spans[BASELINE], judge->spans) >= MIN_SPANS_DUE);

	judge->has_silent_service |= is_silent;
	for (uint32_t i = 0; i < count; i++)
	{
		Finding *finding = findings[i];

		host_step(judge->host, i);
		if (!finding->sides[BASELINE].profile)
			finding->pace = PACE_NEW;
		else if (!finding->sides[CURRENT].profile)
		{
			finding->spans_due = spans_due(finding->sides[BASELINE].count, is_absent ? judge->spans : spans);
			if (is_silent)
				finding->pace = PACE_SILENT;
			else
				finding->pace =
					finding->spans_due >= MIN_SPANS_DUE || finding->judged_as ? PACE_GONE : PACE_TOO_FEW;
		}
		else if (!finding_has_both_sides(finding))
			finding->pace = PACE_TOO_FEW;
	}
}

void
judge_presence(Judge *judge)
{
	judge_each_service(judge, judge_service);
}
