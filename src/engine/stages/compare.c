/*
 * The two stages that compare a job's current groups with its baseline. One sends a row for each group, and
 * the other only the row with the highest score. Neither reads spans.
 */
#include <float.h>

#include "engine/stages/aggregate.h"
#include "engine/stages/group_scores.h"
#include "engine/stages/score.h"

/*
 * A group's positions in job->current and job->baseline, counting from 1. It is 0 where the group is absent.
 */
typedef struct Places
{
	uint32_t current;
	uint32_t baseline;
} Places;

typedef struct CompareStage
{
	Places *places; /* by group */
	Vector groups;  /* KeyedGroups, in key order */
	Mirror pairs;
	Mirror comparisons;
	Mirror summary;
} CompareStage;

/* A job that aggregates spans compares their totals. Any other has been sent its current groups. */
static bool
add_totals_as_current(Job *job)
{
	const Totals *totals = aggregate_totals(job);

	for (uint32_t number = 0; totals && number < totals->groups.count; number++)
	{
		const Total *total = total_of(totals, number);

		if (!total)
			continue;

		AggregateRow row = total_row(total);
		Group group = {group_record_of(&row), number};

		if (!VECTOR_PUSH(&job->current, group))
			return false;
	}
	return true;
}

static bool
join_side(CompareStage *stage, const Vector *side, bool is_current)
{
	for (uint32_t i = 0; i < side->count; i++)
	{
		KeyedGroup group = {.group = ((const Group *) side->items)[i].number};
		Places *places = &stage->places[group.group];

		if (!places->current && !places->baseline && !VECTOR_PUSH(&stage->groups, group))
			return false;
		*(is_current ? &places->current : &places->baseline) = i + 1;
	}
	return true;
}

/* A full outer join of the two sides by group. */
static bool
join_sides(Job *job, CompareStage *stage)
{
	stage->places = memory_allocate_zeroed(key_space_count(job->keys), sizeof(Places));
	if (!stage->places || !join_side(stage, &job->current, true) || !join_side(stage, &job->baseline, false))
		return false;
	key_space_sort(job->keys, stage->groups.items, stage->groups.count);
	return true;
}

static GroupRecord
record_at(const Vector *side, uint32_t place)
{
	return place ? ((const Group *) side->items)[place - 1].record
				 : (GroupRecord){.nulls = NULL_MEAN | NULL_STDDEV | NULL_ERROR_RATE};
}

static ComparisonRow
row_at(const Job *job, const CompareStage *stage, size_t position)
{
	uint32_t group = ((const KeyedGroup *) stage->groups.items)[position].group;
	Places places = stage->places[group];

	return (ComparisonRow){.current = record_at(&job->current, places.current),
						   .baseline = record_at(&job->baseline, places.baseline),
						   .presence =
							   (places.current ? PRESENCE_NEW : 0) | (places.baseline ? PRESENCE_GONE : 0),
						   .group = group};
}

static bool
is_valid(const GroupRecord *record)
{
	return record->count >= 0 && is_within(record->mean, FLT_MAX) && is_within(record->error_rate, 1);
}

static Pair
pair_of(const ComparisonRow *row, const ComparePolicy *policy)
{
	const GroupRecord *current = &row->current;
	const GroupRecord *baseline = &row->baseline;
	Pair pair = {.flags = (is_valid(current) ? 0 : FLAG_INVALID_CURRENT_GROUP) |
						  (is_valid(baseline) ? 0 : FLAG_INVALID_BASELINE_GROUP)};

	if (pair.flags != 0)
		return pair;
	pair.count_distance = magnitude((float) (current->count - baseline->count));
	pair.count_reciprocal = 1.0 / (float) MAX(baseline->count, 1);
	if (row->presence == PRESENCE_BOTH)
	{
		pair.mean_reciprocal = 1.0 / MAX(baseline->mean, policy->mean_floor);
		pair.current_mean = flushed(current->mean);
		pair.baseline_mean = flushed(baseline->mean);
		pair.current_error_rate = flushed(current->error_rate);
		pair.baseline_error_rate = flushed(baseline->error_rate);
	}
	return pair;
}

static bool
run_passes(Job *job, const CompareStage *stage)
{
	uint32_t count = (uint32_t) stage->groups.count;
	uint32_t limit = batch_limit(job, 4, 0);
	KernelArguments arguments = {
		.compare = {.pairs = stage->pairs.device->address,
					.comparisons = stage->comparisons.device ? stage->comparisons.device->address : 0,
					.summary = stage->summary.device->address,
					.weights = job->request.comparing.weights}};
	CompareArguments *pass = &arguments.compare;

	while (pass->first < count)
	{
		uint32_t end = MIN(pass->first + limit, count);

		for (int passes = 0; pass->first < end && passes < MAX_BATCH_PASSES;
			 passes++, pass->first += pass->count)
		{
			pass->count = MIN(end - pass->first, job->request.max_rows_per_pass);
			commands_pass(&job->commands, KERNEL_COMPARE, &arguments, workgroups_for(pass->count),
						  passes > 0);
			job->passes++;
		}
		if (pass->first < count && !job_run(job))
			return false;
	}
	return true;
}

static bool
compare_groups(Job *job, CompareStage *stage, bool returns_rows)
{
	if (!add_totals_as_current(job) || !join_sides(job, stage))
		return false;

	size_t count = stage->groups.count;

	if (!mirror_reserve(job->executor, &stage->pairs, count * sizeof(Pair)) ||
		!mirror_reserve(job->executor, &stage->summary, sizeof(Summary)) ||
		(returns_rows && !mirror_reserve(job->executor, &stage->comparisons, count * sizeof(Comparison))))
		return false;
	for (size_t i = 0; i < count; i++)
	{
		ComparisonRow row = row_at(job, stage, i);

		((Pair *) stage->pairs.host)[i] = pair_of(&row, &job->request.comparing);
	}
	commands_upload(&job->commands, &stage->pairs, count * sizeof(Pair));
	commands_zero(&job->commands, stage->summary.device, sizeof(Summary));
	if (!run_passes(job, stage))
		return false;
	commands_download(&job->commands, &stage->summary, sizeof(Summary));
	commands_download(&job->commands, &stage->comparisons, count * sizeof(Comparison));
	if (!job_run(job))
		return false;
	outcome_add(&job->result.groups, stage->summary.host, count);
	return true;
}

static bool
write_row(Job *job, const CompareStage *stage, size_t position)
{
	ComparisonRow row = row_at(job, stage, position);

	if (stage->comparisons.host)
		row.comparison = ((const Comparison *) stage->comparisons.host)[position];
	row.spans = group_score_of(job, row.group);
	return connection_keyed_result(job->connection, RESULT_COMPARISONS, &row, sizeof(row),
								   ((const KeyedGroup *) stage->groups.items)[position].key);
}

static bool
compare_finish(Job *job, void *state)
{
	CompareStage *stage = state;

	if (!compare_groups(job, stage, true))
		return false;
	for (size_t position = 0; position < stage->groups.count; position++)
		if (!write_row(job, stage, position))
			return false;
	return true;
}

static bool
compare_summary_finish(Job *job, void *state)
{
	CompareStage *stage = state;

	if (!compare_groups(job, stage, false))
		return false;

	uint64_t best = rank_index(job->result.groups.best_rank);

	return best >= stage->groups.count || write_row(job, stage, best);
}

static void
compare_close(void *state)
{
	CompareStage *stage = state;

	memory_free(stage->places);
	vector_free(&stage->groups);
	mirror_free(&stage->pairs);
	mirror_free(&stage->comparisons);
	mirror_free(&stage->summary);
}

const StageType compare_stage = {
	.state_size = sizeof(CompareStage),
	.finish = compare_finish,
	.close = compare_close,
};

const StageType compare_summary_stage = {
	.state_size = sizeof(CompareStage),
	.finish = compare_summary_finish,
	.close = compare_close,
};
