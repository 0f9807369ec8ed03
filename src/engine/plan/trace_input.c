#include "engine/plan/trace_input.h"

#include "engine/plan/plan.h"
#include "engine/stages/masks.h"
#include "engine/stages/trace_intake.h"

#define MALFORMED(what) FAIL(ERROR_PROTOCOL, "%s is malformed, or out of turn", what)

bool
trace_input_receive(const Job *job, const Connection *connection, TraceInput *input)
{
	TracesPart part;

	if (!(job->request.stages & STAGES_TAKING_TRACES) || connection->payload.count != sizeof(part))
		return MALFORMED("a part of some traces");
	memcpy(&part, connection->payload.items, sizeof(part));
	if (!input->bytes)
	{
		input->size = part.total_size;
		input->received = 0;
		input->missing = part.missing;
		input->bytes = passing_memory.allocate(NULL, input->size);
		if (!input->bytes)
			return false;
	}
	if (part.slot >= SLOT_COUNT || part.size > connection->slot_bytes ||
		part.size > input->size - input->received)
		return MALFORMED("a part of some traces");
	memcpy(input->bytes + input->received, connection->slots + part.slot * connection->slot_bytes, part.size);
	input->received += part.size;
	return true;
}

bool
trace_input_part(Job *job, TraceInput *input)
{
	uint8_t *bytes = input->bytes;

	if (input->received < input->size)
		return true;
	if (!plan_open(job))
		return false;
	input->bytes = NULL;
	return intake_take_upload(job, bytes, input->size, input->missing);
}

/* "place" is the name's in its request, and "number" among all of the job's. */
static bool
take_name(Job *job, const ChunkName *name, uint32_t place, uint32_t number)
{
	bool was_resident;

	if (mask_is_empty(job, number))
		return true;
	if (!intake_take_name(job, name, job_mask(job, number), &was_resident))
		return false;
	cache_count_use(was_resident);
	*(was_resident ? &job->result.chunks_resident : &job->result.chunks_uploaded) += 1;
	if (was_resident)
		return true;

	void *room = connection_result(job->connection, RESULT_MISSING, sizeof(place));

	return room && memcpy(room, &place, sizeof(place));
}

bool
trace_input_chunks(Job *job, TraceInput *input)
{
	const Vector *payload = &job->connection->payload;
	Vector names = {0};

	if (!trace_input_finish(input) || payload->count % sizeof(ChunkName) != 0)
		return MALFORMED("a list of chunks");

	bool is_done =
		vector_append(&names, payload->items, payload->count / sizeof(ChunkName), sizeof(ChunkName)) &&
		masks_take_names(job, input->chunk_count, &names) && plan_open(job);

	for (uint32_t i = 0; is_done && i < names.count; i++)
		is_done = take_name(job, (const ChunkName *) names.items + i, i, input->chunk_count++);
	vector_free(&names);
	return is_done;
}

bool
trace_input_finish(const TraceInput *input)
{
	return !input->bytes || MALFORMED("the end of some traces");
}

void
trace_input_free(TraceInput *input)
{
	passing_memory.release(input->bytes);
	*input = (TraceInput){0};
}
