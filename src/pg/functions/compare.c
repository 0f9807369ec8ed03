/* The functions that compare groups, and the one that scores their spans as well. */
#include "pg/client/selected_span.h"
#include "pg/support/policy.h"
#include "pg/support/problems.h"
#include "pg/functions/scoring.h"

enum
{
	ARG_CURRENT,
	ARG_BASELINE,
	ARG_POLICY
};

#define COMPARED_MEASURES (WITH(SPAN_COUNT) | WITH(DURATION_MEAN) | WITH(ERROR_RATE))

static const uint8 *
take_comparison(MessageType type, Payload *payload, ComparisonRow *row)
{
	EXPECT_OF_ENGINE(type == RESULT_COMPARISONS);
	PAYLOAD_TAKE(payload, row);
	EXPECT_OF_ENGINE(row->presence >= PRESENCE_NEW && row->presence <= PRESENCE_BOTH &&
					 row->group <= GROUP_MASK);
	return payload_key(payload);
}

static void
put_comparison(Call *call, const ComparisonRow *row, const uint8 *key)
{
	static const char *const presences[] = {
		[PRESENCE_NEW] = "new", [PRESENCE_GONE] = "gone", [PRESENCE_BOTH] = "both"};
	const GroupRecord *current = &row->current;
	const GroupRecord *baseline = &row->baseline;
	bool lacks_deltas =
		row->presence != PRESENCE_BOTH || (mark_flags(row->comparison.mark) & ~FLAG_OVERFLOW) != 0;
	int64 count_delta;
	bool lacks_count_delta = __builtin_sub_overflow(current->count, baseline->count, &count_delta) ||
							 ((current->nulls | baseline->nulls) & NULL_COUNT);

	put_key(call, key);
	put_string(call, presences[row->presence]);
	put_datum(call, Int64GetDatum(current->count), current->nulls & NULL_COUNT);
	put_datum(call, Int64GetDatum(baseline->count), baseline->nulls & NULL_COUNT);
	put_datum(call, Int64GetDatum(count_delta), lacks_count_delta);
	put_real(call, current->mean, current->nulls & NULL_MEAN);
	put_real(call, baseline->mean, baseline->nulls & NULL_MEAN);
	put_real(call, row->comparison.duration_delta, lacks_deltas);
	put_real(call, row->comparison.duration_ratio, lacks_deltas);
	put_real(call, current->error_rate, current->nulls & NULL_ERROR_RATE);
	put_real(call, baseline->error_rate, baseline->nulls & NULL_ERROR_RATE);
	put_real(call, row->comparison.error_rate_delta, lacks_deltas);
	put_mark(call, OF_GROUPS, row->comparison.mark);
}

static const Job *
compare(Call *call, JobKind kind, Listener listener)
{
	JobRequest request = job_request(kind);

	request.comparing = compare_policy_from(call, ARG_POLICY);

	Groups *current = groups_open(source_open(call, ARG_CURRENT), COMPARED_MEASURES);
	Groups *baseline = groups_open(source_open(call, ARG_BASELINE), COMPARED_MEASURES);

	groups_read(current);
	groups_read(baseline);
	check_services(baseline, current->source, current->keys.count == 0, current->has_services);
	groups_omit_invalid(current);
	groups_omit_invalid(baseline);

	Job *job = job_begin(call, request, NULL, 0);

	groups_send(current, job, REQUEST_CURRENT);
	groups_send(baseline, job, REQUEST_BASELINE);
	job_finish(job, listener);
	return job;
}

static void
put_compared_group(void *call, MessageType type, Payload *payload)
{
	ComparisonRow row;
	const uint8 *key = take_comparison(type, payload, &row);

	put_comparison(call, &row, key);
	put_row(call);
}

SET_FUNCTION(gputrace_compare, 7)
{
	compare(call, JOB_COMPARE, (Listener){put_compared_group, call});
}

static void
keep_key(void *into, MessageType type, Payload *payload)
{
	ComparisonRow row;
	const uint8 *key = take_comparison(type, payload, &row);

	*(uint8 **) into = key_copy(key);
}

SET_FUNCTION(gputrace_compare_summary, 7)
{
	uint8 *best_key = NULL;
	const Outcome *outcome =
		&compare(call, JOB_COMPARE_SUMMARY, (Listener){keep_key, (void *) &best_key})->result.groups;

	put_outcome_counts(call, outcome);
	if (best_key)
		put_key(call, best_key);
	else
		put_nulls(call, 2);
	put_outcome_flags(call, OF_GROUPS, outcome);
	put_row(call);
}

typedef struct Analysis
{
	RecordSink output;
	Call *call;
	GroupArray best_spans; /* by the engine's number for a group */
} Analysis;

static SelectedSpan **
best_span_of(Analysis *analysis, uint32 group)
{
	return group_array_at(&analysis->best_spans, group & GROUP_MASK, sizeof(SelectedSpan *));
}

static void
keep_best_of_group(RecordSink *sink, const void *record, size_t size)
{
	Analysis *analysis = (Analysis *) sink;
	const SelectedSpan *selected = record;

	selected_span_keep_best(best_span_of(analysis, selected->candidate.group), analysis->call->context,
							selected, size);
}

static void
put_analyzed_group(void *context, MessageType type, Payload *payload)
{
	Analysis *analysis = context;
	Call *call = analysis->call;
	ComparisonRow row;
	const uint8 *key = take_comparison(type, payload, &row);

	put_comparison(call, &row, key);
	put_count(call, row.spans.anomalies);
	if (row.presence & PRESENCE_NEW)
	{
		const SelectedSpan *best = *best_span_of(analysis, row.group);

		EXPECT_OF_ENGINE(best && best->candidate.rank == row.spans.best_rank);
		put_real(call, real_of(rank_score(row.spans.best_rank)), false);
		put_key(call, best->ids);
	}
	else
		put_nulls(call, 3);
	put_row(call);
}

SET_FUNCTION(gputrace_analyze, 13)
{
	JobRequest request = job_request(JOB_ANALYZE);

	request.scoring = score_policy_from(call, ARG_POLICY);
	request.comparing = compare_policy_from(call, ARG_POLICY + SCORE_POLICY_ARGUMENTS);

	Scoring scoring = scoring_begin(call, request, 0, ID_COLUMNS);
	Analysis analysis = {{keep_best_of_group}, call, {.context = call->context}};

	job_send_spans(scoring.job, &analysis.output);
	scoring_finish(&scoring, (Listener){put_analyzed_group, &analysis});
	scoring_omit_problems(&scoring);
}
