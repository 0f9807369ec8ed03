#include "engine/stages/profile.h"

#include "engine/stages/trace_intake.h"

typedef struct ProfileStage
{
	TraceIntake intake;
	ProfileSums sums;
	Vector pinned; /* the Chunks whose traces have been added up */
	uint64_t invalid_weights;
	uint8_t *invalid_weight_key;
} ProfileStage;

const ProfileSums *
profile_sums_of(const Job *job)
{
	return &((const ProfileStage *) job->stages[STAGE_PROFILE])->sums;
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

/* Resident chunks stay pinned until the job ends, so that its later ones cannot push them out. */
static bool
add_up_waiting(Job *job, TraceIntake *intake)
{
	ProfileStage *stage = (ProfileStage *) intake;
	Vector taken = intake_collect(intake);
	const HeldTraces *held = taken.items;
	JobTraces *traces = memory_allocate(taken.count * sizeof(*traces));
	bool is_done = traces != NULL;

	for (size_t i = 0; is_done && i < taken.count; i++)
	{
		traces[i] = (JobTraces){(const Derived *) held[i].traces, held[i].mask};
		is_done = note_invalid_weights(stage, traces[i].derived);
	}
	is_done = is_done && profile_sums_add(job, &stage->sums, traces, taken.count);
	for (size_t i = 0; i < taken.count; i++)
		if (!held[i].chunk ||
			!vector_append(&stage->pinned, (const void *) &held[i].chunk, 1, sizeof(Chunk *)))
			intake_let_go(intake, &held[i]);
	memory_free(traces);
	vector_free(&taken);
	return is_done;
}

static bool
profile_open(Job *job, void *state)
{
	TraceIntake *intake = state;

	intake->form = &derived_form;
	intake->drain = add_up_waiting;
	return intake_open(job, intake);
}

static bool
profile_consume(Job *job, void *state, bool is_last)
{
	if (!is_last)
		return true;
	if (!intake_finish(state) || !add_up_waiting(job, state))
		return false;
	job->spans_read = job->spans_done;
	return true;
}

static bool
profile_finish(Job *job, void *state)
{
	ProfileStage *stage = state;

	return profile_sums_finish(job, &stage->sums) &&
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
	profile_sums_free(&stage->sums);
}

const StageType profile_stage = {
	.state_size = sizeof(ProfileStage),
	.open = profile_open,
	.consume = profile_consume,
	.finish = profile_finish,
	.close = profile_close,
};
