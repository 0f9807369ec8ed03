#include "engine/plan/trace_input.h"

#include "engine/plan/plan.h"
#include "engine/stages/masks.h"
#include "engine/stages/trace_intake.h"

#define MALFORMED(what) FAIL(ERROR_PROTOCOL, "%s is malformed, or out of turn", what)

static const ChunkName *
next_name(const TraceInput *input)
{
	return input->taken < input->names.count ? (const ChunkName *) input->names.items + input->taken : NULL;
}

/* Takes named chunks from the cache until one is missing. */
static bool
take_resident(Job *job, TraceInput *input)
{
	for (bool was_resident; next_name(input); input->taken++, input->chunk_number++)
	{
		if (mask_is_empty(job, input->chunk_number))
			continue;
		if (!intake_take_resident(job, next_name(input), job_mask(job, input->chunk_number), &was_resident))
			return false;
		cache_count_use(was_resident);
		*(was_resident ? &job->result.chunks_resident : &job->result.chunks_uploaded) += 1;
		if (!was_resident)
			break;
	}
	return true;
}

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
trace_input_part(Job *job, TraceInput *input, Progress *progress)
{
	const ChunkName *name = next_name(input);
	uint8_t *bytes = input->bytes;

	if (input->received == input->size)
	{
		if (!plan_open(job))
			return false;
		input->bytes = NULL;
		if (!intake_take_upload(job, bytes, input->size, name, name ? job_mask(job, input->chunk_number) : 0))
			return false;
		input->taken += name != NULL;
		input->chunk_number += name != NULL;
		if (!take_resident(job, input))
			return false;
	}
	progress->chunks_taken = input->taken;
	return true;
}

bool
trace_input_chunks(Job *job, TraceInput *input, Progress *progress)
{
	const Vector *payload = &job->connection->payload;

	if (!trace_input_finish(input) || payload->count % sizeof(ChunkName) != 0)
		return MALFORMED("a list of chunks");
	input->names.count = 0;
	input->taken = 0;
	if (!vector_append(&input->names, payload->items, payload->count / sizeof(ChunkName),
					   sizeof(ChunkName)) ||
		!masks_take_names(job, input->chunk_number, &input->names) || !plan_open(job) ||
		!take_resident(job, input))
		return false;
	progress->chunks_taken = input->taken;
	return true;
}

bool
trace_input_finish(const TraceInput *input)
{
	return (!next_name(input) && !input->bytes) || MALFORMED("the end of some traces");
}

void
trace_input_free(TraceInput *input)
{
	vector_free(&input->names);
	passing_memory.release(input->bytes);
	*input = (TraceInput){0};
}
