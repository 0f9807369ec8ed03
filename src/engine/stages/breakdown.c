#include "engine/stages/breakdown.h"

#include "engine/stages/breakdown_answers.h"

typedef struct BreakdownStage
{
	TraceIntake intake; /* whose traces wait there until the job ends */
	Scratch lasting;
	BreakdownIndex index;
	Passes passes;
	Vector question;
	Scratch passing; /* for one answer */
} BreakdownStage;

static BreakdownStage *
stage_of(const Job *job)
{
	BreakdownStage *stage = job->stages[STAGE_BREAKDOWN];

	if (!stage)
		failure_record(ERROR_PROTOCOL, "this job takes no questions");
	return stage;
}

bool
breakdown_take_question(Job *job)
{
	BreakdownStage *stage = stage_of(job);
	const Vector *payload = &job->connection->payload;

	return stage &&
		   (payload->count == 0 || vector_append(&stage->question, payload->items, payload->count, 1));
}

static void
answer(void *context)
{
	BreakdownStage *stage = context;
	const uint8_t *question = stage->question.items;

	if (!stage->passes.index)
		index_build(&stage->index);
	stage->passes.index = &stage->index;
	answer_question(&stage->index, &stage->passes,
					(Reading){question, question + stage->question.count, false}, &stage->passing.host);
}

static bool
end_input(Job *job, BreakdownStage *stage)
{
	const Vector *held = &stage->intake.waiting;

	job->phase = PHASE_COMPUTING;
	if (!intake_finish(&stage->intake))
		return false;
	stage->index = (BreakdownIndex){.job = job,
									.host = &stage->lasting.host,
									.chunks = held->items,
									.chunk_count = (uint32_t) held->count};
	return held->count <= MAX_EXPLAINED_CHUNKS ||
		   FAIL(ERROR_LIMIT_EXCEEDED, "an explanation can read at most %d chunks", MAX_EXPLAINED_CHUNKS);
}

bool
breakdown_answer(Job *job)
{
	BreakdownStage *stage = stage_of(job);

	if (!stage || (!stage->intake.is_closed && !end_input(job, stage)))
		return false;
	if (stage->question.count == 0)
		return FAIL(ERROR_PROTOCOL, "a question is malformed");
	scratch_init(&stage->passing);

	bool is_done = scratch_run(answer, stage, &job->is_over);

	scratch_free(&stage->passing);
	vector_free(&stage->question);
	return is_done;
}

static bool
breakdown_open(Job *job, void *state)
{
	BreakdownStage *stage = state;

	stage->intake.form = &outcomes_form;
	scratch_init(&stage->lasting);
	return intake_open(job, &stage->intake);
}

static void
breakdown_close(void *state)
{
	BreakdownStage *stage = state;

	passes_free(&stage->passes);
	index_free(&stage->index);
	scratch_free(&stage->lasting);
	vector_free(&stage->question);
	intake_close(&stage->intake);
}

const StageType breakdown_stage = {
	.state_size = sizeof(BreakdownStage),
	.open = breakdown_open,
	.close = breakdown_close,
};
