#include "engine/stages/profile_fold.h"

typedef struct Folding
{
	ProfileBuilder *builder;
	const ProfileTask *task;
	const TaskPart *parts;
	const JobTraces *traces;
	const Segment *segment;
	const Derived *derived;
	const uint64_t *output;
	const Workspace *space;
	uint32_t weight; /* which the kernel left out of its sums, or 1 */
	Sum sums[SPANS_SUMS];
} Folding;

/* The last word reaches this once a term or a thread's sum has reached the greatest value. */
#define FULL_WORD (UINT64_C(1) << 30)

static Sum
sum_of_words(const uint64_t *words)
{
	Sum sum = words[0] + ((Sum) words[1] << 32) + ((Sum) words[2] << 64);

	sum_add(&sum, words[3] < FULL_WORD ? (Sum) words[3] << 96 : SUM_LARGEST);
	return sum;
}

uint64_t
task_seen(const uint64_t *output)
{
	return (uint64_t) sum_of_words(output);
}

static GrowingRow *
row_of(const Folding *folding)
{
	const Segment *segment = folding->segment;
	TallyBuilder *tally = &folding->builder->tallies[segment->kind];
	Text label = {(const char *) folding->derived->text + segment->label, segment->label_length};

	tally_keep_fields(tally, &tally_shapes[segment->kind], segment->fields, folding->space);
	return tally_row(tally, &tally_shapes[segment->kind], label, segment->is_hurt, folding->space);
}

static void
fold_tally(const Folding *folding)
{
	const Sum *sums = folding->sums;
	const Sum terms[TALLY_KINDS][MAX(CALL_SUMS + 0, ENTRY_SUMS + 0)] = {
		[TALLY_CALLS] = {[CALL_WEIGHT] = sums[TALLIED_WEIGHT],
						 [CALL_SQUARES] = sums[TALLIED_COUNTS],
						 [CALL_INSIDE] = sums[TALLIED_TIME]},
		[TALLY_ENTRIES] = {[ENTRY_WEIGHT] = sums[TALLIED_WEIGHT],
						   [ENTRY_DEEPEST_ERRORS] = sums[TALLIED_DEEPEST],
						   [ENTRY_OWN] = sums[TALLIED_TIME]},
		[TALLY_FAILURES] =
			{[FAILURE_WEIGHT] = sums[TALLIED_WEIGHT], [FAILURE_DEEPEST_SEEN] = sums[TALLIED_DEEPEST_SEEN]},
	};
	int kind = folding->segment->kind;

	if (kind == TALLY_INVALID)
		folding->builder->sums[SUM_INVALID] += sums[TALLIED_SEEN];
	else
		sums_add(row_of(folding)->sums, terms[kind], tally_shapes[kind].sums);
}

static void
fold_times(const Folding *folding, SketchPool *pool)
{
	const ProfileTask *task = folding->task;
	const uint64_t *words = folding->output + output_buckets(*task);
	uint8_t encoded[MAX_SKETCH_BYTES];
	uint64_t all_bits = 0;

	for (uint32_t i = 0; task->bucket_count == 0 && i < task->record_count; i++)
		if (words[i] != 0)
			sketch_pool_add_time(pool, MIN((uint32_t) (words[i] >> 32), REAL_LARGEST),
								 (uint32_t) words[i] * folding->weight, folding->space);
	if (task->bucket_count == 0)
		return;
	for (uint32_t i = 0; folding->weight % WEIGHT_SCALE != 0 && i < task->bucket_count; i++)
		all_bits |= words[i] * folding->weight;

	uint32_t unit = all_bits % WEIGHT_SCALE == 0 ? WEIGHT_SCALE : 1;
	SketchWriter writer = sketch_writer(encoded);

	for (uint32_t i = 0; i < task->bucket_count; i++)
		sketch_writer_add(&writer, i == 0 ? 0 : task->first_bucket + i - 1,
						  words[i] * folding->weight >> __builtin_ctz(unit));

	Sketch sketch = sketch_writer_finish(&writer, ~(uint32_t) folding->output[OUTPUT_MIN_OWN],
										 (uint32_t) folding->output[OUTPUT_MAX_OWN]);

	sketch_pool_add(pool, (ScaledSketch){sketch, unit}, folding->space);
}

static void
fold_slices(const Folding *folding)
{
	const ProfileTask *task = folding->task;
	bool was_found = task->flags & TASK_MASKED;
	int64_t first = was_found ? start_of_ordered(~folding->output[OUTPUT_FIRST_START]) : task->first_start;
	int64_t last = was_found ? start_of_ordered(folding->output[OUTPUT_LAST_START]) : task->last_start;
	Sum room[MAX_SLICES][SLICE_SUMS] = {0};

	if (first > last)
		return;

	Slices slices = slices_between(first, last);
	const uint64_t *words = folding->output + output_slices(*task);
	size_t skipped = needs_shorter_slices(*task, first, last)
						 ? 0
						 : (size_t) ((first >> slices.shift) - (task->first_start >> slices.shift));

	slices.sums = room;
	for (size_t i = 0; i < (size_t) slices.count && skipped + i < task->slice_count; i++)
		for (size_t sum = 0; sum < SLICE_SUMS; sum++)
			room[i][sum] = sum_of_words(words + (skipped + i) * SLICE_WORDS + sum * SUM_WORDS) *
						   (sum == SLICE_SPANS ? 1 : folding->weight);
	slices_add(&folding->builder->slices, &slices, folding->space->host);
}

/* Only parts with the best rank have their ids looked up, since that lies far off in memory. */
static void
fold_examples(const Folding *folding, ExampleKind kind)
{
	const uint64_t *words = folding->output + OUTPUT_EXAMPLES + kind;
	uint32_t best = folding->builder->examples[kind].rank;
	SpanIds room;

	for (size_t part = 0; part < folding->task->part_count; part++)
		best = MAX(best, (uint32_t) (words[2 * part] >> 32));
	for (size_t part = 0; part < folding->task->part_count; part++)
	{
		uint32_t place = ~(uint32_t) words[2 * part] - 1;
		const TextList *ids = &folding->traces[folding->parts[part].chunk].derived->trace_ids;

		if (words[2 * part] >> 32 != best || place >= ids->count)
			continue;

		Text encoded = text_list_at(*ids, place);

		if (id_decode((const uint8_t *) encoded.data, (const uint8_t *) encoded.data + encoded.length, &room,
					  ID_TRACE))
			profile_builder_offer(folding->builder, kind, (Example){room.ids[ID_TRACE], best},
								  folding->space);
	}
}

/* It has weights of 1, so its weighted sums are plain ones. */
static void
fold_first_version(const Folding *folding)
{
	const Sum *sums = folding->sums;
	const Sum terms[PROFILE_SUMS] = {[SUM_CHILDREN] = sums[CONTEXT_CHILDREN],
									 [SUM_TIME] = sums[CONTEXT_OWN],
									 [SUM_WHOLE] = sums[CONTEXT_WHOLE],
									 [SUM_LOG_WHOLE] = sums[CONTEXT_LOG_WHOLE],
									 [SUM_LOG_WHOLE_SQUARES] = sums[CONTEXT_LOG_WHOLE_SQUARES]};

	sums_add(folding->builder->sums, terms, PROFILE_SUMS);
	fold_times(folding, &folding->builder->sketch);
}

static void
fold_context(const Folding *folding)
{
	const Sum *sums = folding->sums;
	const Sum counts[PROFILE_SUMS] = {[SUM_SPANS] = sums[CONTEXT_SEEN],
									  [SUM_ERRORS] = sums[SPANS_SEEN_ERRORS],
									  [SUM_DEEPEST_ERRORS] = sums[SPANS_SEEN_DEEPEST],
									  [SUM_ORPHANS] = sums[SPANS_SEEN_ORPHANS]};
	GrowingRow *row = row_of(folding);

	sums_add(folding->builder->sums, counts, PROFILE_SUMS);
	sums_add(row->sums, sums, CONTEXT_SUMS);
	sum_add(&folding->builder->pooled_weight, sums[CONTEXT_WEIGHT]);
	if (!profile_counts_fit(folding->builder->sums, folding->builder->pooled_weight))
	{
		failure_record(ERROR_LIMIT_EXCEEDED, "the weights of one group's spans can come to at most 2^54");
		scratch_fail();
	}
	fold_times(folding, &row->times);
	fold_slices(folding);
	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
		fold_examples(folding, kind);
}

/* Those that count "seen" spans stay as they are. */
static void
weigh_sums(Folding *folding)
{
	bool has_spans = folding->task->flags & TASK_SPANS;

	for (size_t i = has_spans ? CONTEXT_WEIGHT : TALLIED_WEIGHT;
		 i < (has_spans ? CONTEXT_SUMS : TALLIED_SUMS); i++)
		folding->sums[i] *= folding->weight;
	if (has_spans)
		folding->sums[CONTEXT_WEIGHT_SQUARES] *= folding->weight;
}

void
task_fold(ProfileBuilder *builder, const JobTraces *traces, const ShareTasks *tasks, uint32_t number,
		  const uint64_t *output, const Workspace *space)
{
	const ProfileTask *task = &tasks->tasks[number];
	Folding folding = {.builder = builder,
					   .task = task,
					   .parts = tasks->parts + task->first_part,
					   .traces = traces,
					   .segment = tasks->rows[number].segment,
					   .derived = tasks->rows[number].derived,
					   .output = output,
					   .space = space,
					   .weight = MAX(task->weight, 1)};

	for (size_t i = 0; i < (task->flags & TASK_SPANS ? SPANS_SUMS : TALLIED_SUMS); i++)
		folding.sums[i] = sum_of_words(output + i * SUM_WORDS);
	weigh_sums(&folding);
	if (task->flags & TASK_FIRST_VERSION)
		fold_first_version(&folding);
	else if (task->flags & TASK_SPANS)
		fold_context(&folding);
	else
		fold_tally(&folding);
}
