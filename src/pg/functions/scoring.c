#include "pg/functions/scoring.h"

#include "common/hashfn.h"

#include "pg/support/problems.h"

enum
{
	ARG_SPANS,
	ARG_BASELINE
};

/*
 * The digest that a stored baseline had when this backend last read it. It is only ever a guess, on which the
 * engine can start while the rows are read again. So sources may share a place, and nothing invalidates one.
 */
typedef struct Guess
{
	uint8 digest[BASELINE_DIGEST_BYTES];
	bool is_steady; /* it had the same the time before, so few jobs are begun in vain */
} Guess;

/* NULL unless the engine could run the whole job on its first message. */
static Guess *
guess_for(const Scoring *scoring, StageSet stages)
{
	static Guess guesses[64];
	const Source *source = scoring->baseline->source;

	if (scoring->columns != WITH(CHUNK) || (stages & STAGE(MARKS)) || source->kind != SOURCE_GROUPS ||
		!source->relation)
		return NULL;

	uint32 hash = hash_bytes((const uint8 *) source->from, (int) strlen(source->from));

	return &guesses[hash_combine(hash, scoring->baseline->columns) % lengthof(guesses)];
}

static Job *
begin_job(Call *call, const Scoring *scoring, JobRequest request, const uint8 digest[BASELINE_DIGEST_BYTES])
{
	memcpy(request.baseline_digest, digest, BASELINE_DIGEST_BYTES);

	/* A row for each span needs all of a chunk anyway, so its spans go to the engine as any others do. */
	if (request.stages & STAGE(MARKS))
		return job_begin(call, request, NULL, 0);
	return job_begin(call, request, scoring->spans, scoring->columns);
}

/* The same rows passed the check for repeated groups when they were sent, so a resident baseline needs none.
 */
static void
send_baseline(const Scoring *scoring)
{
	groups_index(scoring->baseline);
	ereport(DEBUG1, errmsg_internal("gputrace sends a baseline of %u groups", scoring->baseline->list.count));
	groups_send(scoring->baseline, scoring->job, REQUEST_BASELINE);
}

Scoring
scoring_begin(Call *call, JobRequest request, ColumnSet required, ColumnSet optional)
{
	Scoring scoring = {.spans = source_open(call, ARG_SPANS)};
	bool is_own_baseline = call_argument_is_null(call, ARG_BASELINE);
	bool needs_count = (request.stages & STAGE(COMPARE)) || request.scoring.min_baseline_count > 0;

	scoring.columns = source_choose_spans(scoring.spans, required, optional);
	scoring.baseline = groups_open(is_own_baseline ? scoring.spans : source_open(call, ARG_BASELINE),
								   WITH(DURATION_MEAN) | WITH(DURATION_STDDEV) | WITH(ERROR_RATE) |
									   (needs_count ? WITH(SPAN_COUNT) : 0));

	Guess *guess = guess_for(&scoring, request.stages);
	uint8 digest[BASELINE_DIGEST_BYTES];

	if (guess && guess->is_steady)
	{
		ereport(DEBUG1, errmsg_internal("gputrace begins a job before it reads the baseline"));
		scoring.job = begin_job(call, &scoring, request, guess->digest);
	}
	groups_list(scoring.baseline);
	if (!is_own_baseline)
		groups_omit_invalid(scoring.baseline);
	group_list_digest(&scoring.baseline->list, digest);
	if (guess)
	{
		guess->is_steady = memcmp(guess->digest, digest, sizeof(digest)) == 0;
		memcpy(guess->digest, digest, sizeof(digest));
	}
	if (!scoring.job)
		scoring.job = begin_job(call, &scoring, request, digest);
	else if (memcmp(scoring.job->request.baseline_digest, digest, sizeof(digest)) != 0)
		job_change_baseline(scoring.job, digest);
	if (!scoring.job->request.has_baseline)
		send_baseline(&scoring);
	return scoring;
}

void
scoring_finish(const Scoring *scoring, Listener listener)
{
	const JobResult *result = &scoring->job->result;

	job_finish(scoring->job, listener);
	check_services(scoring->baseline, scoring->spans, result->span_count == 0, result->has_services);
}

void
scoring_omit_problems(const Scoring *scoring)
{
	const Outcome *outcome = &scoring->job->result.spans;
	StringInfoData counts;

	if (!scoring->job->problem_key)
		return;
	initStringInfo(&counts);
	for (uint32 flag = 0; flag < FLAG_COUNT; flag++)
		if (outcome->problems[flag] > 0)
			appendStringInfo(&counts, "%s%llu with %s", counts.len > 0 ? ", " : "",
							 (unsigned long long) outcome->problems[flag],
							 problem_name(OF_SPANS, 1U << flag));
	call_omit(scoring->job->call, "Spans not scored, of %llu: %s. The first is span %llu, in %s (%s).",
			  (unsigned long long) outcome->count, counts.data,
			  (unsigned long long) rank_index(outcome->first_problem >> PROBLEM_INDEX_SHIFT) + 1,
			  key_label(scoring->job->problem_key), problem_name(OF_SPANS, (uint32) outcome->first_problem));
}
