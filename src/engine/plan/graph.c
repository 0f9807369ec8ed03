#include "engine/plan/graph.h"

#include "engine/stages/aggregate.h"
#include "engine/stages/compare.h"
#include "engine/stages/histogram.h"
#include "engine/stages/select.h"
#include "engine/stages/timeline.h"

/* Each round of aggregating costs by groups as well as by spans, so streamed spans are saved up for it. */
#define MAX_HELD_BYTES (256 * MEBIBYTE)

typedef struct Graph
{
	Batch batch;
	ScoreNode score;
	SelectNode select;
	HistogramNode histogram;
	TimelineNode timeline;
	AggregateNode aggregate;

	size_t pieces_scored;
	size_t held_bytes;     /* in the pieces that the job owns */
	bool has_owned_pieces; /* or has had */
} Graph;

static bool
aggregates(const Job *job)
{
	return job_kind_aggregates(job->request.kind);
}

static bool
selects(const Job *job)
{
	return job->request.kind == JOB_ANOMALIES || job->request.kind == JOB_ANALYZE;
}

static bool
open_graph(Job *job)
{
	if (job->graph)
		return true;

	Graph *graph = job->graph = memory_allocate_zeroed(1, sizeof(Graph));

	return graph && (!job_kind_scores(job->request.kind) || score_open(job, &graph->score)) &&
		   (job->request.kind != JOB_HISTOGRAM || histogram_open(job, &graph->histogram));
}

static void
drop_pieces(Job *job)
{
	const Piece *pieces = job->pieces.items;

	for (size_t i = 0; i < job->pieces.count; i++)
		if (pieces[i].is_owned)
			block_free(pieces[i].block);
	job->pieces.count = 0;
	job->graph->pieces_scored = 0;
	job->graph->held_bytes = 0;
}

static bool
add_piece(Job *job, Piece piece)
{
	const Block *block = piece.block;

	if (piece.first_index + block->count > MAX_SPANS)
		return FAIL(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %llu spans",
					(unsigned long long) MAX_SPANS);
	if (job->request.kind == JOB_TIMELINE && !timeline_admit(job, &job->graph->timeline, block))
		return false;
	if (!VECTOR_PUSH(&job->pieces, piece))
		return false;
	job->spans_read += block->count;
	job->result.has_services |= block->has_services;
	job->graph->held_bytes += piece.is_owned ? block->columns->size : 0;
	job->graph->has_owned_pieces |= piece.is_owned;
	return true;
}

bool
graph_add(Job *job, Block *block, uint32_t chunk, bool is_owned)
{
	bool is_empty = block->count == 0;
	bool is_added =
		!is_empty && open_graph(job) && add_piece(job, (Piece){block, job->spans_read, chunk, is_owned});

	if (is_owned && !is_added)
		block_free(block);
	return is_added || is_empty;
}

static uint32_t
scoring_batch_limit(const Job *job)
{
	switch (job->request.kind)
	{
		case JOB_SCORE_SUMMARY:
			return batch_limit(job, 1, 0);
		case JOB_SCORE:
			return BLOCK_SPANS;
		case JOB_TIMELINE:
			return timeline_batch_limit(job);
		case JOB_HISTOGRAM:
			return batch_limit(job, 4, sizeof(uint32_t));
		default:
			return select_batch_limit(job);
	}
}

/* Scores a batch and feeds its marks to the other nodes, in one submission. */
static bool
score_batch(Job *job, Graph *graph)
{
	const Batch *batch = &graph->batch;
	JobKind kind = job->request.kind;

	if (!score_record(job, &graph->score, batch) ||
		(selects(job) && !select_record(job, &graph->select, &graph->score, batch)))
		return false;
	if (kind == JOB_HISTOGRAM)
		histogram_record(job, &graph->histogram, &graph->score, batch);
	commands_download(&job->commands, &graph->score.summary, sizeof(Summary));
	if (!job_run(job) || !score_collect(job, &graph->score, batch))
		return false;
	job->spans_done += batch->span_count;
	if (kind == JOB_TIMELINE)
		return timeline_add(job, &graph->timeline, &graph->score, batch);
	if (kind == JOB_SCORE_SUMMARY)
		return select_best(job, &graph->select, &graph->score);
	return !selects(job) || select_collect(job, &graph->select, &graph->score, batch);
}

static bool
score_pieces(Job *job, Graph *graph)
{
	if (!job_kind_scores(job->request.kind))
		return true;
	for (Cursor cursor = cursor_over(&job->pieces, graph->pieces_scored); !cursor_is_done(&cursor);)
	{
		if (!batch_next(job, &graph->batch, &cursor, scoring_batch_limit(job)) || !score_batch(job, graph))
			return false;

		/* A worker reads its results only after its next block, and the others would wait for the lock. */
		if (!job->request.is_parallel && !connection_drain(job->connection))
			return false;
	}
	graph->pieces_scored = job->pieces.count;
	return true;
}

bool
graph_advance(Job *job)
{
	Graph *graph = job->graph;

	if (!graph || (graph->held_bytes == 0 && job->request.kind != JOB_SCORE))
		return true;
	if (!score_pieces(job, graph))
		return false;
	if (aggregates(job))
	{
		size_t limit = budget_limit(job->executor->device->budget);

		if (graph->held_bytes < MIN(limit / 32, MAX_HELD_BYTES))
			return true;
		if (!aggregate_pieces(job, &graph->aggregate, &job->pieces))
			return false;
	}
	drop_pieces(job);
	return true;
}

static bool
compute_rest(Job *job, Graph *graph)
{
	if (!score_pieces(job, graph))
		return false;
	if (!aggregates(job))
		return true;
	if (job->request.is_packed && job->request.may_reuse && !graph->has_owned_pieces)
		return aggregate_resident(job, &graph->aggregate);
	return aggregate_pieces(job, &graph->aggregate, &job->pieces);
}

static bool
write_results(Job *job, Graph *graph)
{
	switch (job->request.kind)
	{
		case JOB_ANOMALIES:
		case JOB_SCORE_SUMMARY:
			return select_write(job, &graph->select);
		case JOB_TIMELINE:
			return timeline_write(job, &graph->timeline);
		case JOB_HISTOGRAM:
			return histogram_write(job, &graph->histogram);
		case JOB_AGGREGATE:
			return aggregate_write(job, &graph->aggregate);
		case JOB_COMPARE:
		case JOB_COMPARE_SUMMARY:
			return compare_groups(job, NULL);
		case JOB_ANALYZE:
			return select_write(job, &graph->select) && aggregate_as_current(job, &graph->aggregate) &&
				   compare_groups(job, select_group_scores(&graph->select));
		default:
			return true;
	}
}

bool
graph_finish(Job *job)
{
	job->phase = PHASE_COMPUTING;
	if (!open_graph(job) || !compute_rest(job, job->graph))
		return false;
	job->phase = PHASE_RETURNING;
	job->spans_done = job->spans_read;
	if (!write_results(job, job->graph))
		return false;
	if (aggregates(job))
		aggregate_remember(job, &job->graph->aggregate);
	job->result.span_count = job->spans_read;
	job->result.passes = job->passes;
	return true;
}

void
graph_free(Job *job)
{
	Graph *graph = job->graph;

	if (!graph)
		return;
	drop_pieces(job);
	vector_free(&job->pieces);
	batch_free(&graph->batch);
	score_free(&graph->score);
	select_free(&graph->select);
	histogram_free(&graph->histogram);
	timeline_free(&graph->timeline);
	aggregate_free(&graph->aggregate);
	memory_free(graph);
}
