#include "core/format/profile_builder.h"

void
profile_builder_offer(ProfileBuilder *builder, ExampleKind kind, Example example, const Workspace *space)
{
	Example *kept = &builder->examples[kind];

	if (!example_is_better(example, *kept))
		return;
	host_release(space->host, kept->trace_id.data);
	*kept = example;
	kept->trace_id.data = host_copy(space->host, example.trace_id.data, example.trace_id.length);
}

bool
profile_builder_add(ProfileBuilder *builder, const Profile *part, const Workspace *space)
{
	Sum room[MAX_SLICES][SLICE_SUMS];

	sums_add(builder->sums, part->sums, PROFILE_SUMS);
	sum_add(&builder->pooled_weight, profile_total(part, CONTEXT_WEIGHT));
	if (!profile_counts_fit(builder->sums, builder->pooled_weight))
		return false;
	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
		profile_builder_offer(builder, kind, part->examples[kind], space);
	sketch_pool_add(&builder->sketch, (ScaledSketch){part->sketch, 1}, space);

	builder->has_first_version |= part->version == 1;
	if (builder->has_first_version)
		return true;

	Slices slices = profile_slices(part, room);

	slices_add(&builder->slices, &slices, space->host);
	for (TallyKind kind = 0; kind < TALLY_KINDS; kind++)
		tally_add(&builder->tallies[kind], &tally_shapes[kind], part->tallies[kind], space);
	return true;
}

static size_t
size_bound(const ProfileBuilder *builder)
{
	size_t size = 2 + PROFILE_SUMS * SUM_MAX_BYTES + VARINT_MAX_BYTES +
				  sketch_pool_size_bound(&builder->sketch) + MAX_SLICES_BYTES;

	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
		size += VARINT_MAX_BYTES + sizeof(uint32_t) + builder->examples[kind].trace_id.length;
	for (TallyKind kind = 0; kind < TALLY_KINDS; kind++)
		size += tally_size_bound(&builder->tallies[kind], &tally_shapes[kind]);
	return size;
}

static uint8_t *
store_example(uint8_t *at, Example example)
{
	Text id = example.trace_id;

	at = store_varint(at, id.data ? id.length + 1 : 0);
	if (!id.data)
		return at;
	store_u32(at, example.rank);
	memcpy(at + sizeof(uint32_t), id.data, id.length);
	return at + sizeof(uint32_t) + id.length;
}

ProfileBytes
profile_builder_finish(ProfileBuilder *builder, Measure measure, const Workspace *space)
{
	uint8_t *draft = host_allocate(space->host, size_bound(builder));
	Sketch sketch = sketch_pool_merge(&builder->sketch, 1, space).sketch;
	uint8_t *at = sums_store(draft + 2, builder->sums, PROFILE_SUMS);

	draft[0] = builder->has_first_version ? 1 : PROFILE_VERSION;
	draft[1] = (uint8_t) measure;
	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
	{
		at = store_example(at, builder->examples[kind]);
		host_release(space->host, builder->examples[kind].trace_id.data);
	}
	if (!builder->has_first_version)
		at = store_varint(at, sketch.size);
	at = (uint8_t *) memcpy(at, sketch.bytes, sketch.size) + sketch.size;

	const uint8_t *end_of_first_version = at;

	for (TallyKind kind = 0; kind < TALLY_KINDS; kind++)
		at = tally_write(at, &builder->tallies[kind], &tally_shapes[kind], space);
	at = slices_store(at, &builder->slices);

	size_t size = (size_t) ((builder->has_first_version ? end_of_first_version : at) - draft);
	ProfileBytes result = {host_copy(space->host, draft, size), size};

	host_release(space->host, draft);
	host_release(space->host, builder->slices.sums);
	sketch_pool_release(&builder->sketch, space);
	*builder = (ProfileBuilder){0};
	return result;
}
