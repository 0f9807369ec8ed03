#include "engine/store/derived.h"

#include "core/protocol/masks.h"

typedef struct Deriving
{
	Executor *executor;
	const uint8_t *bytes;
	size_t size;
	Measure measure;
	const Host *host;

	TraceColumns columns;
	const SpanFacts *facts;
	Segments found;
	uint32_t *batch_sizes;     /* by the number of a span's traits */
	const uint32_t *mask_bits; /* by span */
	Mirror records;
	size_t extras; /* these two as in the result */
	size_t tally_records;
	size_t record_bytes;
	Derived *result;
} Deriving;

static SpanFacts *
measure_by_duration(const Forest *forest, uint8_t *flags, const Host *host)
{
	SpanFacts *facts = host_allocate(host, forest->count * sizeof(*facts));

	for (uint32_t span = 0; span < forest->count; span++)
	{
		facts[span] = span_facts_alone(forest->durations[span]);
		flags[span] = forest->flags[span] & (SPAN_KIND_MASK | SPAN_IS_UNCOUNTED);
	}
	return facts;
}

static void
measure_spans(Deriving *work)
{
	Forest *forest = &work->columns.forest;

	if (work->measure == MEASURE_OWN_TIME)
	{
		work->facts = span_facts_derive(forest, work->host);
		return;
	}

	uint8_t *flags = host_allocate(work->host, forest->count);

	work->facts = measure_by_duration(forest, flags, work->host);
	forest->flags = flags;
}

/* Gives each segment its place among the records, and sets its count back to 0 for them to be filled in. */
static void
place_segments(Deriving *work)
{
	uint32_t records[2] = {0};

	for (uint32_t i = 0; i < work->found.count; i++)
	{
		Segment *segment = &work->found.segments[i];

		segment->first = records[segment->kind != TALLY_CONTEXTS];
		records[segment->kind != TALLY_CONTEXTS] += segment->count;
		segment->count = 0;
		segment->first_start = TIME_FUTURE;
		segment->last_start = TIME_PAST;
		segment->buckets[0] = segment->buckets[1] = (BucketRange){UINT16_MAX, 0};
	}
	work->extras = records[0] * sizeof(SpanRecord);
	work->tally_records = work->extras + work->columns.forest.count * sizeof(SpanExtra);
	work->record_bytes = work->tally_records + records[1] * sizeof(TallyRecord);
}

static inline void
cover_bucket(BucketRange *range, uint32_t time)
{
	uint16_t bucket = (uint16_t) (time >> SKETCH_SHIFT);

	range->first = bucket > 0 ? MIN(range->first, bucket) : range->first;
	range->last = MAX(range->last, bucket);
}

static inline uint32_t
weight_of(const Deriving *work, uint32_t span)
{
	return work->columns.weights ? fixed_weight(work->columns.weights[span]) : WEIGHT_SCALE;
}

/* A span that names no batch of its own works on that of its handler. */
static inline uint32_t
batch_size(const Deriving *work, uint32_t span)
{
	uint32_t size = work->batch_sizes[work->columns.trait_numbers[span]];

	if (size == 0 && work->facts[span].handler != NO_SPAN)
		size = work->batch_sizes[work->columns.trait_numbers[work->facts[span].handler]];
	return MAX(size, 1);
}

static inline uint32_t
place_of(const Deriving *work, uint32_t span)
{
	const Forest *forest = &work->columns.forest;
	const SpanFacts *facts = &work->facts[span];
	bool is_error = forest_is_error(forest, span);

	return work->mask_bits[span] | (is_error ? PLACE_ERROR : 0) |
		   (is_error && !facts->has_failure_below ? PLACE_DEEPEST_ERROR : 0) |
		   (forest->flags[span] & SPAN_IS_ORPHAN ? PLACE_ORPHAN : 0) |
		   (facts->callee != NO_SPAN ? PLACE_REMOTE_CALL : 0);
}

/* Kernels index by a time's bits, so even those of forged repeats must be finite and not negative. */
static inline uint32_t
finite_bits(uint32_t time)
{
	return MIN(time & ~REAL_SIGN, REAL_LARGEST);
}

/* Returns the record's place among those of its kind. */
static inline uint32_t
join_segment(Segment *segment, uint32_t weight, bool is_even)
{
	segment->weight = is_even && (segment->count == 0 || segment->weight == weight) ? weight : 0;
	return segment->first + segment->count++;
}

/* Thousands of segments grow at once, which is more streams than a processor follows by itself. */
static inline void
prefetch_after(const void *end)
{
	__builtin_prefetch((const char *) end + 48, 1);
}

static inline void *
records_at(const Deriving *work, size_t offset)
{
	return (uint8_t *) work->records.host + offset;
}

static inline SpanExtra *
extra_of(const Deriving *work, uint32_t span)
{
	return (SpanExtra *) records_at(work, work->extras) + work->mask_bits[span];
}

static inline uint32_t
pack_counts(uint32_t children, uint32_t steps, uint32_t items)
{
	return (items << COUNT_BITS | (steps & COUNT_MASK)) << COUNT_BITS | (children & COUNT_MASK);
}

static inline void
write_span_record(const Deriving *work, uint32_t span)
{
	const SpanFacts *facts = &work->facts[span];
	Segment *segment = &work->found.segments[work->found.of_span[TALLY_CONTEXTS][span]];
	uint32_t items = batch_size(work, span);
	SpanRecord record = {.own = facts->own,
						 .whole = finite_bits(bits_of(facts->whole)),
						 .total = finite_bits(bits_of(facts->total)),
						 .covered = finite_bits(bits_of(facts->covered)),
						 .start = work->columns.forest.starts[span],
						 .place = place_of(work, span),
						 .counts = pack_counts(facts->children, facts->steps, items)};
	SpanExtra extra = {
		finite_bits(facts->earlier_own), weight_of(work, span), work->columns.trace_numbers[span],
		pack_counts(facts->children >> COUNT_BITS, facts->steps >> COUNT_BITS, items >> ITEM_BITS)};
	uint32_t longest =
		MAX(MAX(MAX(record.own, extra.earlier_own), record.whole), MAX(record.total, record.covered));
	bool is_even = longest < EVEN_TIME_LIMIT && time_is_finite(record.start) && extra.high_counts == 0;
	SpanRecord *to = (SpanRecord *) records_at(work, 0) + join_segment(segment, extra.weight, is_even);

	*to = record;
	*extra_of(work, span) = extra;
	prefetch_after(to + 1);
	prefetch_after(extra_of(work, span) + 1);
	cover_bucket(&segment->buckets[0], record.own);
	cover_bucket(&segment->buckets[1], extra.earlier_own);
	if (time_is_finite(record.start))
	{
		segment->first_start = MIN(segment->first_start, record.start);
		segment->last_start = MAX(segment->last_start, record.start);
	}
}

/* A call counts where its caller does, and so with the caller's weight. */
static inline void
write_tally_record(const Deriving *work, int kind, uint32_t span)
{
	const SpanFacts *facts = &work->facts[span];
	Segment *segment = &work->found.segments[work->found.of_span[kind][span]];
	uint32_t weight = weight_of(work, kind == TALLY_CALLS ? facts->caller : span);
	TallyRecord record = kind == TALLY_CALLS
							 ? (TallyRecord){finite_bits(bits_of(facts->inside)),
											 work->mask_bits[facts->caller], facts->siblings}
							 : (TallyRecord){kind == TALLY_ENTRIES ? facts->own : 0, place_of(work, span), 0};
	TallyRecord *to = (TallyRecord *) records_at(work, work->tally_records) +
					  join_segment(segment, weight, record.time < EVEN_TIME_LIMIT);

	*to = record;
	prefetch_after(to + 1);
	if (kind == TALLY_INVALID)
		*extra_of(work, span) = (SpanExtra){.weight = weight};
}

static void
write_records(Deriving *work)
{
	const Forest *forest = &work->columns.forest;

	if (!mirror_reserve(work->executor, &work->records, work->record_bytes))
		scratch_fail();
	work->batch_sizes = host_allocate(work->host, work->columns.trait_count * sizeof(uint32_t));
	for (uint32_t i = 0; i < work->columns.trait_count; i++)
		work->batch_sizes[i] = traits_batch_size(work->columns.traits[i]);
	work->mask_bits = places_by_group(forest->groups, forest->count, forest->group_count, work->host);

	/* Records land all over the buffer. One kind at a time, the places being written stay in the cache. */
	for (int kind = TALLY_CONTEXTS; kind < SEGMENT_KINDS; kind++)
	{
		const uint32_t *segments = work->found.of_span[kind];

		for (uint32_t span = 0; span < forest->count; span++)
		{
			host_step(work->host, span);
			if (segments[span] == NO_SEGMENT)
				continue;
			if (kind == TALLY_CONTEXTS)
				write_span_record(work, span);
			else
				write_tally_record(work, kind, span);
		}
	}
}

static void
sort_by_share(const Segments *found, Derived *derived, Segment *sorted)
{
	uint32_t next[GROUP_SHARES];

	for (uint32_t i = 0; i < found->count; i++)
		derived->share_starts[found->segments[i].share + 1]++;
	for (uint32_t share = 0; share < GROUP_SHARES; share++)
	{
		next[share] = derived->share_starts[share];
		derived->share_starts[share + 1] += derived->share_starts[share];
	}
	for (uint32_t i = 0; i < found->count; i++)
		sorted[next[found->segments[i].share]++] = found->segments[i];
}

static void
count_invalid_weights(const Deriving *work, Derived *derived)
{
	const TraceColumns *columns = &work->columns;

	for (uint32_t span = 0; columns->weights && span < columns->forest.count; span++)
	{
		uint32_t segment = work->found.of_span[TALLY_CONTEXTS][span];

		if (columns->weights[span] < REAL_INFINITY || segment == NO_SEGMENT)
			continue;

		/* The least key is the example, as that does not depend on how the spans were dealt. */
		uint32_t key = work->found.segments[segment].key;

		if (derived->invalid_weights++ == 0 ||
			key_compare(work->found.text + key, work->found.text + derived->invalid_weight_key) < 0)
			derived->invalid_weight_key = key;
	}
}

/* Copies what must outlast the scratch memory. */
static void
keep_result(Deriving *work)
{
	const Segments *found = &work->found;
	size_t size =
		sizeof(Derived) + found->count * sizeof(Segment) + found->text_size + work->columns.trace_ids_size;
	Derived *derived = work->result = memory_allocate(size);

	if (!derived)
		scratch_fail();

	Segment *segments = (Segment *) (derived + 1);
	uint8_t *text = memcpy(segments + found->count, found->text, found->text_size);

	*derived = (Derived){.resident = {.span_count = work->columns.forest.count, .host_bytes = size},
						 .first_start = work->columns.forest.starts[0],
						 .extras = work->extras,
						 .tally_records = work->tally_records,
						 .segments = segments,
						 .text = text,
						 .trace_ids = {text + found->text_size, work->columns.trace_ids.count}};
	if (work->columns.trace_ids_size > 0)
		memcpy(text + found->text_size, work->columns.trace_ids.bytes, work->columns.trace_ids_size);
	sort_by_share(found, derived, segments);
	count_invalid_weights(work, derived);
}

static void
derive(void *context)
{
	Deriving *work = context;

	work->columns = trace_columns_decode(work->bytes, work->size, work->host);
	trace_columns_add_traits(&work->columns);
	measure_spans(work);
	work->found = segments_find(&work->columns, work->facts, work->host);
	place_segments(work);
	write_records(work);
	keep_result(work);
}

static ResidentTraces *
derived_create(Executor *executor, const uint8_t *bytes, size_t size, Measure measure,
			   const atomic_bool *is_dropped)
{
	Scratch scratch;
	Deriving work = {
		.executor = executor, .bytes = bytes, .size = size, .measure = measure, .host = &scratch.host};

	scratch_init_from(&scratch, &passing_memory);

	bool is_derived = scratch_run(derive, &work, is_dropped);

	scratch_free(&scratch);
	if (!is_derived || !mirror_upload(executor, &work.records, work.record_bytes))
	{
		mirror_free(&work.records);
		memory_free(work.result);
		return NULL;
	}
	work.result->resident.records = work.records.device;
	buffer_free(&work.records.staging);
	return &work.result->resident;
}

static void
derived_free(void *derived)
{
	buffer_free(&((Derived *) derived)->resident.records);
	memory_free(derived);
}

const TraceForm derived_form = {PART_TRACES, derived_create, derived_free};
