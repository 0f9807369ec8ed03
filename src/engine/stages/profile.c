/*
 * A held job makes the current window's profiles, but leaves its resident chunks to the job that takes it
 * over and adds the baseline. That one can then read a chunk once for both.
 */
#include "engine/stages/profile.h"

#include "core/verdict/finding.h"
#include "engine/stages/shared_chunks.h"
#include "engine/stages/trace_intake.h"

typedef struct ProfileStage
{
	TraceIntake intake;
	ProfileSums own_sums;
	ProfileSums *sums; /* or the held job's */
	Vector pinned;     /* Chunks */
	Vector resident;   /* their JobTraces, which are added up last */
	uint64_t invalid_weights;
	uint8_t *invalid_weight_key;
} ProfileStage;

const ProfileSums *
profile_sums_of(const Job *job)
{
	return ((const ProfileStage *) job->stages[STAGE_PROFILE])->sums;
}

static bool
note_invalid_weights(ProfileStage *stage, const Derived *derived)
{
	const uint8_t *key = derived->text + derived->invalid_weight_key;

	stage->invalid_weights += derived->invalid_weights;
	if (derived->invalid_weights == 0 ||
		(stage->invalid_weight_key && key_compare(stage->invalid_weight_key, key) <= 0))
		return true;
	memory_free(stage->invalid_weight_key);
	stage->invalid_weight_key = memory_allocate(key_size(key));
	return stage->invalid_weight_key && memcpy(stage->invalid_weight_key, key, key_size(key));
}

static bool
add_up(Job *job, ProfileStage *stage, const Vector *traces, Window window)
{
	return profile_sums_add(job, stage->sums, (SidedTraces){traces->items, traces->count, window, false});
}

/* The window that the job's own traces are of. */
static Window
window_of(const Job *job)
{
	return job->held_job ? BASELINE : CURRENT;
}

/* Resident chunks stay pinned until the job ends, so that its later ones cannot push them out. */
static bool
add_up_transient(Job *job, TraceIntake *intake)
{
	ProfileStage *stage = (ProfileStage *) intake;
	Vector taken = intake_collect(intake);
	HeldTraces *held = taken.items;
	Vector transient = {0};
	bool is_done = true;

	for (size_t i = 0; is_done && i < taken.count; i++)
	{
		JobTraces traces = {(const Derived *) held[i].traces, {held[i].mask}};

		is_done = note_invalid_weights(stage, traces.derived) &&
				  VECTOR_PUSH(held[i].chunk ? &stage->resident : &transient, traces) &&
				  (!held[i].chunk ||
				   vector_append(&stage->pinned, (const void *) &held[i].chunk, 1, sizeof(Chunk *)));
		if (is_done && held[i].chunk)
			held[i].traces = NULL;
	}
	is_done = is_done && add_up(job, stage, &transient, window_of(job));
	for (size_t i = 0; i < taken.count; i++)
		if (held[i].traces)
			intake_let_go(intake, &held[i]);
	vector_free(&transient);
	vector_free(&taken);
	return is_done;
}

static bool
add_up_both(Job *job, ProfileStage *stage)
{
	const Vector *current = &((const ProfileStage *) job->held_job->stages[STAGE_PROFILE])->resident;
	Vector shared = {0};

	for (size_t i = 0; i < current->count; i++)
		job->spans_read += ((const JobTraces *) current->items)[i].derived->resident.span_count;

	bool is_done =
		join_shared_chunks(current, &stage->resident, &shared) &&
		(shared.count > 0
			 ? profile_sums_add(job, stage->sums, (SidedTraces){shared.items, shared.count, CURRENT, true})
			 : add_up(job, stage, current, CURRENT) && add_up(job, stage, &stage->resident, BASELINE));

	vector_free(&shared);
	return is_done;
}

static bool
profile_open(Job *job, void *state)
{
	ProfileStage *stage = state;

	stage->intake.form = &derived_form;
	stage->intake.drain = add_up_transient;
	stage->own_sums.windows = stages_are_held(job->request.stages) ? WINDOWS : 1;
	stage->sums =
		job->held_job ? ((ProfileStage *) job->held_job->stages[STAGE_PROFILE])->sums : &stage->own_sums;
	return intake_open(job, &stage->intake);
}

static bool
profile_consume(Job *job, void *state, bool is_last)
{
	ProfileStage *stage = state;

	if (!is_last)
		return true;
	if (!intake_finish(&stage->intake) || !add_up_transient(job, &stage->intake))
		return false;
	if (job->held_job
			? !add_up_both(job, stage)
			: !stages_are_held(job->request.stages) && !add_up(job, stage, &stage->resident, CURRENT))
		return false;
	job->spans_read = job->spans_done;
	return true;
}

static bool
profile_finish(Job *job, void *state)
{
	ProfileStage *stage = state;

	return (stages_are_held(job->request.stages) || profile_sums_finish(job, stage->sums)) &&
		   (stage->invalid_weights == 0 ||
			connection_keyed_result(job->connection, RESULT_INVALID_WEIGHTS, &stage->invalid_weights,
									sizeof(stage->invalid_weights), stage->invalid_weight_key));
}

static void
profile_close(void *state)
{
	ProfileStage *stage = state;

	intake_close(&stage->intake);
	for (size_t i = 0; i < stage->pinned.count; i++)
		cache_unpin(((Chunk **) stage->pinned.items)[i]);
	vector_free(&stage->pinned);
	memory_free(stage->invalid_weight_key);
	vector_free(&stage->resident);
	profile_sums_free(&stage->own_sums);
}

const StageType profile_stage = {
	.state_size = sizeof(ProfileStage),
	.open = profile_open,
	.consume = profile_consume,
	.finish = profile_finish,
	.close = profile_close,
};
