#include "engine/stages/score.h"

#include <float.h>

#include "engine/stages/quiet.h"

/* Finding quiet ranges pays from about this many spans a peer. */
#define MIN_SPANS_PER_PEER 32

static Peer
peer_of(const GroupRecord *group, const ScorePolicy *policy)
{
	if (policy->min_baseline_count > 0 && group->count < policy->min_baseline_count)
		return (Peer){0};
	if (!is_within(group->mean, FLT_MAX) || !is_within(group->stddev, FLT_MAX) ||
		!is_within(group->error_rate, 1))
		return (Peer){.reciprocal = -1};
	return (Peer){flushed(group->mean), flushed(group->error_rate),
				  1.0 / MAX(group->stddev, policy->deviation_floor)};
}

bool
score_open(Job *job, ScoreNode *node)
{
	const Group *groups = job->baseline.items;

	for (size_t i = 0; i < job->baseline.count; i++)
		node->last_peer = MAX(node->last_peer, groups[i].number + 1);

	size_t count = (size_t) node->last_peer + 1;

	node->baseline_places = memory_allocate_zeroed(count, sizeof(*node->baseline_places));
	if (!node->baseline_places || !mirror_reserve(job->executor, &node->peers, count * sizeof(Peer)) ||
		!mirror_reserve(job->executor, &node->summary, sizeof(Summary)))
		return false;

	Peer *peers = memset(node->peers.host, 0, count * sizeof(Peer));

	for (size_t i = 0; i < job->baseline.count; i++)
	{
		peers[groups[i].number] = peer_of(&groups[i].record, &job->request.scoring);
		node->baseline_places[groups[i].number] = (uint32_t) i + 1;
	}
	commands_upload(&job->commands, &node->peers, count * sizeof(Peer));
	return true;
}

static bool
add_quiet_ranges(Job *job, ScoreNode *node)
{
	size_t peers = (size_t) node->last_peer + 1;
	size_t size = 2 * peers * sizeof(uint32_t);

	if (job->request.kind != JOB_SCORE_SUMMARY || node->quiet_ranges.device ||
		job->spans_read < MAX(peers * MIN_SPANS_PER_PEER, (size_t) 2 * TILE_SPANS))
		return true;
	if (!mirror_reserve(job->executor, &node->quiet_ranges, size))
		return false;
	quiet_ranges_fill(node->quiet_ranges.host, node->peers.host, peers, &job->request.scoring);
	commands_upload(&job->commands, &node->quiet_ranges, size);
	return true;
}

bool
score_record(Job *job, ScoreNode *node, const Batch *batch)
{
	Executor *executor = job->executor;
	Arena *marks_arena = job->request.kind == JOB_SCORE ? executor->shared : executor->device;

	if (!buffer_reserve(executor->device, &node->tile_ranks, batch->tile_count * sizeof(uint64_t)))
		return false;
	if (job->request.kind != JOB_SCORE_SUMMARY &&
		!buffer_reserve(marks_arena, &node->marks, batch->span_count * sizeof(uint32_t)))
		return false;
	if (!add_quiet_ranges(job, node))
		return false;
	commands_zero(&job->commands, node->summary.device, sizeof(Summary));
	batch_add_passes(
		job, batch, KERNEL_SCORE,
		(KernelArguments){
			.score = {.peers = node->peers.device->address,
					  .summary = node->summary.device->address,
					  .marks = node->marks ? node->marks->address : 0,
					  .tile_ranks = node->tile_ranks->address,
					  .quiet_ranges = node->quiet_ranges.device ? node->quiet_ranges.device->address : 0,
					  .weights = job->request.scoring.weights,
					  .last_peer = node->last_peer,
					  .two_sided = job->request.scoring.two_sided != 0}});
	return true;
}

void
outcome_add(Outcome *outcome, const Summary *summary, uint64_t count)
{
	outcome->count += count;
	outcome->above_threshold += summary->above_threshold;
	for (uint32_t flag = 0; flag < FLAG_COUNT; flag++)
		outcome->problems[flag] += summary->problems[flag];
	outcome->best_rank = MAX(outcome->best_rank, summary->best_rank);
	outcome->first_problem = MAX(outcome->first_problem, summary->first_problem);
	outcome->flags |= summary->flags;
}

bool
score_collect(Job *job, const ScoreNode *node, const Batch *batch)
{
	size_t size = batch->span_count * sizeof(uint32_t);

	outcome_add(&job->result.spans, node->summary.host, batch->span_count);
	if (job->request.kind != JOB_SCORE)
		return true;

	void *marks = connection_result(job->connection, RESULT_MARKS, size);

	return marks && memcpy(marks, node->marks->host, size);
}

void
score_free(ScoreNode *node)
{
	mirror_free(&node->peers);
	mirror_free(&node->quiet_ranges);
	mirror_free(&node->summary);
	buffer_free(&node->marks);
	buffer_free(&node->tile_ranks);
	memory_free(node->baseline_places);
}
