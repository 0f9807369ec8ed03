#include "engine/store/outcomes.h"

#include "core/analysis/own_time.h"
#include "engine/store/trace_columns.h"

/* Packing gives up a key by the same two figures, unless profiles need it or the user names it. */
#define FEW_VALUES 1000
#define NEARLY_UNIQUE 0.8

/* Hashes of trace ids must be the same on every shard, and are never used to look anything up. */
#define TRACE_SEED 0x67707574U

typedef struct Sorting
{
	Executor *executor;
	const uint8_t *bytes;
	size_t size;
	Measure measure;
	const Host *host;

	TraceColumns columns;
	const uint32_t *top_down; /* the spans that a root reaches, each after its parent */
	uint32_t reached;
	uint16_t *outcomes;
	uint16_t *wholes;
	uint32_t *rows; /* of the counted spans, in their new order */
	uint32_t counted;
	Mirror records;
	size_t record_bytes;
	Outcomes *result;
} Sorting;

static void *
keep(Sorting *work, size_t size)
{
	work->result->resident.host_bytes += size;
	return host_allocate_zeroed(&work->result->memory.host, size);
}

static Text
keep_text(Sorting *work, Text text)
{
	return (Text){memcpy(keep(work, text.length), text.data, text.length), text.length};
}

static TextList
keep_list(Sorting *work, TextList list, size_t size)
{
	return size == 0 ? (TextList){0} : (TextList){memcpy(keep(work, size), list.bytes, size), list.count};
}

/* Sets room aside for a column, and returns where it starts. */
static size_t
place_column(Sorting *work, size_t width)
{
	size_t start = work->record_bytes;

	work->record_bytes += (work->counted * width + 16) / 16 * 16;
	return start;
}

static void *
column_at(const Sorting *work, size_t start)
{
	return (uint8_t *) work->records.host + start;
}

static void
find_outcomes(Sorting *work)
{
	const Forest *forest = &work->columns.forest;
	const SpanFacts *facts = span_facts_derive(forest, work->host);

	work->outcomes = host_allocate(work->host, forest->count * sizeof(uint16_t));
	work->wholes = host_allocate(work->host, forest->count * sizeof(uint16_t));
	for (uint32_t span = 0; span < forest->count; span++)
	{
		bool is_own = work->measure == MEASURE_OWN_TIME;
		bool is_valid = forest_has_duration(forest, span);
		uint32_t duration = forest->durations[span];
		uint32_t flag = is_own && facts[span].has_failure_below ? OUTCOME_FAILED_BELOW
						: forest_is_error(forest, span)         ? OUTCOME_FAILED
																: 0;

		work->outcomes[span] =
			(uint16_t) (flag | (is_valid ? grade_of(is_own ? facts[span].own : duration) : 0));
		work->wholes[span] =
			(uint16_t) (flag | (is_valid ? grade_of(is_own ? bits_of(facts[span].whole) : duration) : 0));
	}
	host_release(work->host, facts);
}

/* Each span's path upward is walked as far as it is new, and then listed downward. */
static void
order_top_down(Sorting *work)
{
	const Forest *forest = &work->columns.forest;
	uint32_t *order = host_allocate(work->host, forest->count * sizeof(*order));
	bool *is_listed = host_allocate_zeroed(work->host, forest->count);

	for (uint32_t span = 0; span < forest->count; span++)
	{
		uint32_t first = work->reached;

		for (uint32_t above = span; above != NO_SPAN && !is_listed[above]; above = forest->parents[above])
		{
			is_listed[above] = true;
			order[work->reached++] = above;
		}
		for (uint32_t last = work->reached; first + 1 < last; first++, last--)
		{
			uint32_t lower = order[first];

			order[first] = order[last - 1];
			order[last - 1] = lower;
		}
	}
	host_release(work->host, is_listed);
	work->top_down = order;
}

static void
hash_traces(Sorting *work)
{
	TextList ids = work->columns.trace_ids;
	uint32_t *hashes = keep(work, ids.count * sizeof(*hashes));

	for (uint32_t i = 0; i < ids.count; i++)
	{
		host_step(work->host, i);
		hashes[i] = MAX((uint32_t) text_digest(text_list_at(ids, i), TRACE_SEED).first, 1);
	}
	work->result->trace_ids = keep_list(work, ids, work->columns.trace_ids_size);
	work->result->trace_hashes = hashes;
}

static uint32_t
trace_of(const Sorting *work, uint32_t span)
{
	uint32_t number = work->columns.trace_numbers[span];

	return number == 0 ? 0 : work->result->trace_hashes[number - 1];
}

/* The lot depends on the span alone, and so not on the order in which spans were read. */
static bool
wins_vote(const Sorting *work, uint32_t span, uint32_t rivals)
{
	const Forest *forest = &work->columns.forest;
	uint64_t facts[] = {(uint64_t) forest->starts[span], forest->durations[span], trace_of(work, span)};

	return rivals <= VOTES_PER_TRACE ||
		   text_digest((Text){(const char *) facts, sizeof(facts)}, TRACE_SEED).first % rivals <
			   VOTES_PER_TRACE;
}

/* A Standing for each span. Only a trace that is large in all can have many spans in a group. */
static uint8_t *
find_standings(const Sorting *work)
{
	const Forest *forest = &work->columns.forest;
	const uint32_t *traces = work->columns.trace_numbers;
	uint32_t *sizes = host_allocate_zeroed(work->host, (work->columns.trace_ids.count + 1) * sizeof(*sizes));
	uint32_t *rivals = host_allocate_zeroed(work->host, forest->count * sizeof(*rivals));
	uint32_t *numbers = host_allocate(work->host, forest->count * sizeof(*numbers));
	uint8_t *standings = host_allocate(work->host, forest->count);
	Numbering pairs = {.host = work->host};

	for (uint32_t span = 0; span < forest->count; span++)
		sizes[traces[span]] += traces[span] != 0;
	for (uint32_t span = 0; span < forest->count; span++)
	{
		host_step(work->host, span);
		if (sizes[traces[span]] > VOTES_PER_TRACE)
			rivals[numbers[span] = number_of(&pairs, (WordPair){traces[span], forest_group(forest, span)})]++;
	}
	for (uint32_t span = 0; span < forest->count; span++)
	{
		bool votes = sizes[traces[span]] <= VOTES_PER_TRACE || wins_vote(work, span, rivals[numbers[span]]);

		host_step(work->host, span);
		standings[span] = !forest_has_duration(forest, span) ? STANDING_INVALID
						  : votes                            ? STANDING_VOTING
															 : STANDING_MUTE;
	}
	numbering_clear(&pairs);
	host_release(work->host, numbers);
	host_release(work->host, rivals);
	return standings;
}

static uint32_t
weight_of(const Sorting *work, uint32_t span)
{
	return fixed_weight(work->columns.weights ? work->columns.weights[span] : 0);
}

static void
describe_group(Sorting *work, OutcomeGroup *group, const uint8_t *key)
{
	uint32_t lead = 0;

	group->key = keep_text(work, (Text){(const char *) key, (uint32_t) key_size(key)});
	group->digest = text_digest(group->key, work->host->seed);
	group->first_grade = GRADES;

	/* The weight is found by Boyer and Moore's majority vote. */
	for (uint32_t place = group->starts[0]; place < group->starts[STANDINGS]; place++)
	{
		uint32_t span = work->rows[place];
		uint16_t grade = work->outcomes[span] & (GRADES - 1);
		uint16_t whole = work->wholes[span] & (GRADES - 1);

		group->first_grade = MIN(group->first_grade, MIN(grade, whole));
		group->last_grade = MAX(group->last_grade, MAX(grade, whole));
		group->weight = lead == 0 ? weight_of(work, span) : group->weight;
		lead = weight_of(work, span) == group->weight ? lead + 1 : lead - 1;
	}
}

static void
sort_spans(Sorting *work)
{
	const Forest *forest = &work->columns.forest;
	const uint8_t *standings = find_standings(work);
	OutcomeGroup *groups = keep(work, forest->group_count * sizeof(*groups));

	/* Each standing's count becomes its start, and then its end, which is the start of the next. */
	for (uint32_t span = 0; span < forest->count; span++)
		groups[forest_group(forest, span)].starts[standings[span] + 1] +=
			!(forest->flags[span] & SPAN_IS_UNCOUNTED);
	for (OutcomeGroup *group = groups; group < groups + forest->group_count; group++)
	{
		group->starts[0] = work->counted;
		for (int standing = 0; standing < STANDINGS; standing++)
		{
			uint32_t count = group->starts[standing + 1];

			group->starts[standing + 1] = work->counted;
			work->counted += count;
		}
	}
	work->rows = host_allocate(work->host, work->counted * sizeof(uint32_t));
	for (uint32_t span = 0; span < forest->count; span++)
		if (!(forest->flags[span] & SPAN_IS_UNCOUNTED))
			work->rows[groups[forest_group(forest, span)].starts[standings[span] + 1]++] = span;
	for (uint32_t group = 0; group < forest->group_count; group++)
	{
		host_step(work->host, group);
		describe_group(work, &groups[group], forest->keys[group]);
	}
	work->result->groups = groups;
	work->result->group_count = forest->group_count;
}

static void
describe_key(Sorting *work, OutcomeKey *key, TextList values, size_t values_size)
{
	WordPair *digests = keep(work, values.count * sizeof(*digests));

	for (uint32_t i = 0; i < values.count; i++)
	{
		host_step(work->host, i);
		digests[i] = text_digest(text_list_at(values, i), work->host->seed);
	}
	key->values = keep_list(work, values, values_size);
	key->digests = digests;
	key->width = values.count <= UINT8_MAX ? 1 : values.count <= UINT16_MAX ? 2 : 4;
	key->codes = place_column(work, key->width);
}

/* The keys that the chunk keeps, and then those that it left out. A key may be among both. */
static OutcomeKey *
list_keys(Sorting *work)
{
	size_t size;
	TextList kept = trace_columns_list(&work->columns, EXTRA_KEPT_KEYS, 0, &size);
	TextList left_out = trace_columns_list(&work->columns, EXTRA_LEFT_OUT_KEYS, 0, &size);

	kept.count = MIN(kept.count, MAX_CHUNK_ATTRIBUTES);

	OutcomeKey *keys = keep(work, ((size_t) kept.count + left_out.count) * sizeof(*keys));

	for (uint32_t i = 0; i < kept.count; i++)
	{
		TextList values = trace_columns_list(&work->columns, EXTRA_VALUES, i, &size);

		keys[i].name = keep_text(work, text_list_at(kept, i));
		describe_key(work, &keys[i], values, size);
	}
	for (uint32_t i = 0; i < left_out.count; i++)
		keys[kept.count + i] =
			(OutcomeKey){.name = keep_text(work, text_list_at(left_out, i)), .is_unfit = true};
	work->result->keys = keys;
	work->result->key_count = kept.count + left_out.count;
	return keys;
}

static void
write_codes(const Sorting *work, OutcomeKey *key, uint32_t number)
{
	const Forest *forest = &work->columns.forest;
	uint32_t *codes = trace_columns_codes(&work->columns, number, key->values.count);
	uint8_t *column = column_at(work, key->codes);

	work->host->check_for_cancel();
	for (uint32_t i = 0; i < work->reached; i++)
	{
		uint32_t span = work->top_down[i];

		key->span_count += codes[span] != 0;
		if (codes[span] == 0 && forest->parents[span] != NO_SPAN)
			codes[span] = codes[forest->parents[span]];
	}
	for (size_t place = 0; place < work->counted; place++)
		store_uint(column + place * key->width, codes[work->rows[place]], key->width);
	key->is_unfit = key->values.count > FEW_VALUES && key->values.count > NEARLY_UNIQUE * key->span_count;
	host_release(work->host, codes);
}

static void
write_columns(Sorting *work)
{
	Outcomes *result = work->result;

	result->outcomes = place_column(work, sizeof(uint16_t));
	result->wholes = place_column(work, sizeof(uint16_t));
	result->traces = place_column(work, sizeof(uint32_t));
	result->rows = place_column(work, sizeof(uint32_t));
	result->weights = work->columns.weights ? place_column(work, sizeof(uint32_t)) : 0;

	OutcomeKey *keys = list_keys(work);

	if (!mirror_reserve(work->executor, &work->records, work->record_bytes))
		scratch_fail();
	memcpy(column_at(work, result->rows), work->rows, work->counted * sizeof(uint32_t));
	for (uint32_t place = 0; place < work->counted; place++)
	{
		uint32_t span = work->rows[place];

		((uint16_t *) column_at(work, result->outcomes))[place] = work->outcomes[span];
		((uint16_t *) column_at(work, result->wholes))[place] = work->wholes[span];
		((uint32_t *) column_at(work, result->traces))[place] = trace_of(work, span);
		if (result->weights)
			((uint32_t *) column_at(work, result->weights))[place] = weight_of(work, span);
	}
	for (uint32_t key = 0; key < result->key_count && keys[key].width > 0; key++)
		write_codes(work, &keys[key], key);
}

static void
derive(void *context)
{
	Sorting *work = context;

	work->columns = trace_columns_decode(work->bytes, work->size, work->host);
	work->result->resident.span_count = work->columns.forest.count;
	find_outcomes(work);
	order_top_down(work);
	hash_traces(work);
	sort_spans(work);
	write_columns(work);
}

static void
outcomes_free(void *traces)
{
	Outcomes *outcomes = traces;

	buffer_free(&outcomes->resident.records);
	scratch_free(&outcomes->memory);
	memory_free(outcomes);
}

static ResidentTraces *
outcomes_create(Executor *executor, const uint8_t *bytes, size_t size, Measure measure,
				const atomic_bool *is_dropped)
{
	Scratch scratch;
	Sorting work = {.executor = executor,
					.bytes = bytes,
					.size = size,
					.measure = measure,
					.host = &scratch.host,
					.result = memory_allocate_zeroed(1, sizeof(Outcomes))};

	if (!work.result)
		return NULL;
	scratch_init_from(&scratch, &passing_memory);
	scratch_init(&work.result->memory);

	bool is_done = scratch_run(derive, &work, is_dropped);

	scratch_free(&scratch);
	is_done = is_done && mirror_upload(executor, &work.records, work.record_bytes);
	work.result->resident.records = work.records.device;
	buffer_free(&work.records.staging);
	if (is_done)
		return &work.result->resident;
	outcomes_free(work.result);
	return NULL;
}

const TraceForm outcomes_form = {PART_OUTCOMES, outcomes_create, outcomes_free};
