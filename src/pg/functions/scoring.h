/* What every function that scores spans does first and last. Its first two arguments are spans and baseline.
 */
#ifndef GPUTRACE_SCORING_H
#define GPUTRACE_SCORING_H

#include "pg/functions/groups.h"

#define ID_COLUMNS (WITH(TRACE_ID) | WITH(SPAN_ID))

typedef struct Scoring
{
	Source *spans;
	ColumnSet columns;
	Groups *baseline;
	Job *job;
} Scoring;

/* Reads the baseline, and begins a job that has it, which for chunks may be without sending it. The columns
 * are those wanted beyond a span's own. */
Scoring scoring_begin(Call *call, JobRequest request, ColumnSet required, ColumnSet optional);

void scoring_finish(const Scoring *scoring, Listener listener);

/* For a function whose rows do not show the spans that had a problem. */
void scoring_omit_problems(const Scoring *scoring);

#endif
