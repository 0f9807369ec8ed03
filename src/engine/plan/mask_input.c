#include "engine/plan/mask_input.h"

#include "engine/stages/masks.h"

#define MALFORMED(what) FAIL(ERROR_PROTOCOL, "%s is malformed, or out of turn", what)

typedef struct HeldColumn
{
	MaskColumn *column;
	Chunk *entry; /* pinned; NULL if the column is the job's own */
} HeldColumn;

static void
let_go(HeldColumn held)
{
	if (held.entry)
		cache_unpin(held.entry);
	else
		mask_column_free(held.column);
}

static void
let_all_go(MaskInput *input)
{
	for (size_t i = 0; i < input->held.count; i++)
		let_go(((const HeldColumn *) input->held.items)[i]);
	input->held.count = 0;
	input->owns_column = false;
}

static uint32_t
columns_per_chunk(const MaskInput *input)
{
	return input->head.condition_count + 1;
}

static bool
awaits_column(const MaskInput *input)
{
	return input->taken < input->head.chunk_count * columns_per_chunk(input);
}

static MaskedChunk
next_chunk(const MaskInput *input)
{
	MaskedChunk chunk;

	memcpy(&chunk,
		   (const uint8_t *) input->request.items + sizeof(MasksRequest) +
			   input->taken / columns_per_chunk(input) * sizeof(chunk),
		   sizeof(chunk));
	return chunk;
}

/* NULL if the next column is that of the times. */
static const ListedCondition *
next_condition(const MaskInput *input)
{
	uint32_t place = input->taken % columns_per_chunk(input);

	return place < input->head.condition_count ? &input->conditions[place] : NULL;
}

static ChunkIdentity
next_identity(const Job *job, const MaskInput *input)
{
	const ListedCondition *condition = next_condition(input);
	MaskedChunk chunk = next_chunk(input);
	uint64_t variant = (condition ? condition->head.column << 1 : 0) | masks_go_by_group(job->request.stages);

	return cache_part_identity(job->executor, &job->request.owner, chunk.name.digest,
							   condition ? PART_CODES : PART_TIMES, variant);
}

static bool
test_column(MaskInput *input, HeldColumn held)
{
	const ListedCondition *condition = next_condition(input);
	MaskedChunk chunk = next_chunk(input);

	if (!VECTOR_PUSH(&input->held, held))
	{
		let_go(held);
		return false;
	}
	input->owns_column |= !held.entry;
	if (held.column->span_count != chunk.name.span_count)
		return MALFORMED("a chunk's name");
	return condition ? mask_maker_test_values(&input->maker, held.column, condition)
					 : mask_maker_test_times(&input->maker, held.column, &chunk.name);
}

/* Masks are made together, unless their columns or their time would then be too much. */
static bool
pass_column(Job *job, MaskInput *input)
{
	MaskedChunk chunk = next_chunk(input);
	bool is_last = !next_condition(input);

	input->taken++;
	if (!is_last)
		return true;
	if (!mask_maker_add_chunk(job, &input->maker, &chunk))
		return false;
	if (awaits_column(input) && !input->owns_column && input->maker.tasks.count < mask_tasks_per_run(job))
		return true;
	if (!mask_maker_run(job, &input->maker))
		return false;
	let_all_go(input);
	return true;
}

/* Takes columns from the cache until one is missing. */
static bool
take_resident(Job *job, MaskInput *input, Progress *progress)
{
	while (awaits_column(input))
	{
		MaskedChunk chunk = next_chunk(input);

		if (chunk.name.span_count == 0 || chunk.name.span_count > MAX_CHUNK_SPANS ||
			chunk.number >= UINT32_MAX)
			return MALFORMED("a chunk's name");
		if (next_condition(input) || chunk.name.earliest != TIME_NULL)
		{
			ChunkIdentity identity = next_identity(job, input);
			Chunk *entry = cache_pin(&identity, false);

			cache_count_use(entry != NULL);
			if (!entry)
				break;
			if (!test_column(input, (HeldColumn){entry->part, entry}))
				return false;
		}
		if (!pass_column(job, input))
			return false;
	}
	progress->chunks_taken = input->taken;
	return true;
}

static bool
parse_request(MaskInput *input)
{
	const uint8_t *bytes = input->request.items;
	size_t size = input->request.count;

	if (size < sizeof(input->head))
		return false;
	memcpy(&input->head, bytes, sizeof(input->head));
	if (input->head.chunk_count > MAX_MASKS_PER_REQUEST || input->head.condition_count > MAX_CONDITIONS)
		return false;

	size_t at = sizeof(input->head) + input->head.chunk_count * sizeof(MaskedChunk);

	for (uint32_t i = 0; i < input->head.condition_count; i++)
	{
		ListedCondition *condition = &input->conditions[i];

		if (at + sizeof(condition->head) > size)
			return false;
		memcpy(&condition->head, bytes + at, sizeof(condition->head));
		at += sizeof(condition->head);
		condition->values = (TextList){bytes + at, condition->head.value_count};
		at += condition->head.values_size;
		if (at > size || !text_list_is_valid(condition->values, condition->head.values_size))
			return false;
	}
	return at == size;
}

bool
mask_input_masks(Job *job, MaskInput *input, Progress *progress)
{
	const Vector *payload = &job->connection->payload;

	if (job->has_named_chunks || awaits_column(input))
		return MALFORMED("a list of masks");
	input->request.count = input->taken = 0;
	if (!vector_append(&input->request, payload->items, payload->count, 1))
		return false;
	return parse_request(input) ? take_resident(job, input, progress) : MALFORMED("a list of masks");
}

bool
mask_input_column(Job *job, MaskInput *input, Progress *progress)
{
	const Connection *connection = job->connection;
	TracesPart part;

	if (job->has_named_chunks || !awaits_column(input) || connection->payload.count != sizeof(part))
		return MALFORMED("a part of a column");
	memcpy(&part, connection->payload.items, sizeof(part));
	if (part.slot >= SLOT_COUNT || part.size == 0 || part.size > connection->slot_bytes)
		return MALFORMED("a part of a column");
	if (!vector_append(&input->received, connection->slots + part.slot * connection->slot_bytes, part.size,
					   1))
		return false;
	progress->chunks_taken = input->taken;
	if (input->received.count < part.total_size)
		return true;

	ChunkIdentity identity = next_identity(job, input);
	MaskColumn *column = mask_column_create(job->executor, input->received.items, input->received.count,
											next_chunk(input).name.span_count);

	vector_free(&input->received);
	if (!column)
		return false;

	Chunk *entry =
		cache_keep_part(&identity, column, column->numbers->size, column->host_bytes, mask_column_free);

	return test_column(input, (HeldColumn){column, entry}) && pass_column(job, input) &&
		   take_resident(job, input, progress);
}

void
mask_input_free(MaskInput *input)
{
	let_all_go(input);
	vector_free(&input->request);
	vector_free(&input->received);
	vector_free(&input->held);
	mask_maker_free(&input->maker);
	*input = (MaskInput){0};
}
