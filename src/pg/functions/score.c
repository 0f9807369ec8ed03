/* The functions that return scored spans, or their summary. */
#include "pg/functions/scoring.h"

#include "catalog/pg_operator.h"
#include "executor/tuptable.h"
#include "utils/tuplesort.h"

#include "pg/chunks/read_spans.h"
#include "pg/client/selected_span.h"
#include "pg/support/policy.h"
#include "pg/support/problems.h"

#define ARG_POLICY 2
#define ARG_TOP (ARG_POLICY + SCORE_POLICY_ARGUMENTS)

static JobRequest
request_for(const Call *call, JobKind kind)
{
	JobRequest request = job_request(kind);

	request.scoring = score_policy_from(call, ARG_POLICY);
	return request;
}

static void
put_span(Call *call, uint64 index, const Span *span, const uint8 *key, const GroupRecord *baseline,
		 uint32 mark)
{
	put_count(call, index + 1);
	put_text(call, span->ids[ID_TRACE]);
	put_text(call, span->ids[ID_SPAN]);
	put_key(call, key);
	put_time(call, span->start_time);
	put_duration(call, span->duration);
	put_bool(call, span->is_error);
	if (baseline)
	{
		put_real(call, baseline->mean, baseline->nulls & NULL_MEAN);
		put_real(call, baseline->stddev, baseline->nulls & NULL_STDDEV);
		put_real(call, baseline->error_rate, baseline->nulls & NULL_ERROR_RATE);
	}
	else
		put_nulls(call, 3);
	put_mark(call, OF_SPANS, mark);
	put_row(call);
}

typedef struct EverySpan
{
	Scoring scoring;
	uint64 index;
	GroupArray
		places; /* in the baseline, by the sender's number for a group, given in the order first seen */
	uint32 groups_seen;
} EverySpan;

static void
put_marked_span(void *context, const Span *span, uint32 group, const uint8 *key, uint32 mark)
{
	EverySpan *every = context;
	Groups *groups = every->scoring.baseline;

	if (group >= every->groups_seen)
	{
		*(uint32 *) group_array_at(&every->places, group, sizeof(uint32)) =
			key_table_find(&groups->keys, key, key_size(key));
		every->groups_seen = group + 1;
	}

	uint32 place = ((const uint32 *) every->places.items)[group];
	GroupRecord baseline = place == NO_GROUP ? (GroupRecord){0} : group_list_record(&groups->list, place);

	put_span(every->scoring.job->call, every->index++, span, key, place == NO_GROUP ? NULL : &baseline, mark);
}

SET_FUNCTION(gputrace_score, 8)
{
	EverySpan every = {
		.scoring = scoring_begin(call, request_for(call, JOB_SCORE), 0, ID_COLUMNS | WITH(START_TIME)),
		.places = {.context = call->context}};

	read_spans_in_order(every.scoring.spans, every.scoring.columns,
						job_sink(every.scoring.job, (MarkVisitor){put_marked_span, &every}));
	scoring_finish(&every.scoring, (Listener){0});
}

/* The record sink that sorts selected spans, highest rank first, and spills to disk beyond work_mem. */
typedef struct Ranking
{
	RecordSink output;
	Tuplesortstate *sort;
	TupleTableSlot *slot;
} Ranking;

static void
rank_span(RecordSink *sink, const void *record, size_t size)
{
	Ranking *ranking = (Ranking *) sink;
	TupleTableSlot *slot = ExecClearTuple(ranking->slot);
	text *bytes = cstring_to_text_with_len(record, (int) size);

	/* This maps the unsigned rank to a bigint in reverse order, so an ascending sort puts the best first. */
	slot->tts_values[0] =
		UInt64GetDatum(((const SelectedSpan *) record)->candidate.rank ^ (uint64) PG_INT64_MAX);
	slot->tts_values[1] = PointerGetDatum(bytes);
	slot->tts_isnull[0] = slot->tts_isnull[1] = false;
	tuplesort_puttupleslot(ranking->sort, ExecStoreVirtualTuple(slot));
	pfree(bytes);
}

static Ranking
ranking_begin(uint64 top)
{
	TupleDesc description = CreateTemplateTupleDesc(2);
	bool is_bounded = top > 0 && top != UINT64_MAX;

	TupleDescInitEntry(description, 1, "rank", INT8OID, -1, 0);
	TupleDescInitEntry(description, 2, "span", BYTEAOID, -1, 0);

	Tuplesortstate *sort = tuplesort_begin_heap(description, 1, (AttrNumber[]){1}, (Oid[]){Int8LessOperator},
												(Oid[]){InvalidOid}, (bool[]){false}, work_mem, NULL,
												is_bounded ? TUPLESORT_ALLOWBOUNDED : TUPLESORT_NONE);

	if (is_bounded)
		tuplesort_set_bound(sort, (int64) top);
	return (Ranking){{rank_span}, sort, MakeSingleTupleTableSlot(description, &TTSOpsVirtual)};
}

static void
put_anomaly(Call *call, GroupList *baseline, const char *record)
{
	SelectedSpan selected;
	const uint8 *ids = (const uint8 *) record + offsetof(SelectedSpan, ids);

	memcpy(&selected, record, sizeof(selected));

	Candidate candidate = selected.candidate;
	Span span = {.ids = {key_service(ids), key_operation(ids)},
				 .start_time = selected.start_time,
				 .duration = candidate.duration,
				 .is_error = candidate.group & GROUP_ERROR};

	EXPECT_OF_ENGINE(candidate.baseline < baseline->count);

	GroupRecord group = group_list_record(baseline, candidate.baseline);

	put_span(call, rank_index(candidate.rank), &span, group_list_key(baseline, candidate.baseline), &group,
			 rank_score(candidate.rank) | MARK_ABOVE_THRESHOLD);
}

SET_FUNCTION(gputrace_anomalies, 9)
{
	JobRequest request = request_for(call, JOB_ANOMALIES);

	if (!call_argument_is_null(call, ARG_TOP))
		request.top = (uint64) count_argument(call, ARG_TOP);

	Scoring scoring = scoring_begin(call, request, 0, ID_COLUMNS | WITH(START_TIME));
	Ranking ranking = ranking_begin(request.top);
	TupleTableSlot *slot = MakeSingleTupleTableSlot(ranking.slot->tts_tupleDescriptor, &TTSOpsMinimalTuple);
	bool is_null;

	job_send_spans(scoring.job, &ranking.output);
	scoring_finish(&scoring, (Listener){0});
	scoring_omit_problems(&scoring);
	tuplesort_performsort(ranking.sort);
	for (uint64 count = 0;
		 count < request.top && tuplesort_gettupleslot(ranking.sort, true, false, slot, NULL); count++)
		put_anomaly(call, &scoring.baseline->list,
					VARDATA_ANY(DatumGetPointer(slot_getattr(slot, 2, &is_null))));
	tuplesort_end(ranking.sort);
}

typedef struct BestSpan
{
	RecordSink output;
	MemoryContext context;
	SelectedSpan *selected;
} BestSpan;

static void
keep_best(RecordSink *sink, const void *record, size_t size)
{
	BestSpan *best = (BestSpan *) sink;

	selected_span_keep_best(&best->selected, best->context, record, size);
}

SET_FUNCTION(gputrace_score_summary, 8)
{
	Scoring scoring = scoring_begin(call, request_for(call, JOB_SCORE_SUMMARY), 0, ID_COLUMNS);
	const Outcome *outcome = &scoring.job->result.spans;
	BestSpan best = {{keep_best}, call->context, NULL};

	job_send_spans(scoring.job, &best.output);
	scoring_finish(&scoring, (Listener){0});
	put_outcome_counts(call, outcome);
	if (outcome->count > 0)
	{
		EXPECT_OF_ENGINE(best.selected && best.selected->candidate.rank == outcome->best_rank);
		put_count(call, rank_index(outcome->best_rank) + 1);
		put_key(call, best.selected->ids);
	}
	else
		put_nulls(call, 3);
	put_outcome_flags(call, OF_SPANS, outcome);
	put_row(call);
}
