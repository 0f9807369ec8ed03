#include "core/analysis/profiling.h"

#include "core/analysis/terms.h"

/* One span, while it is being added. */
typedef struct Adding
{
	const ProfiledSpans *spans;
	const Forest *forest;
	uint32_t span;
	const SpanFacts *facts;
	uint64_t weight;
	bool is_error;
	bool is_deepest_error;
	LabelRoom *room;
	const Workspace *space;
} Adding;

static inline Sum
fixed_time(float time, uint64_t weight)
{
	double scaled = time * TIME_SCALE;

	/* The first conversion is one instruction, and serves up to two hours. */
	if (scaled < 0x1p63)
		return (Sum) (uint64_t) (int64_t) scaled * weight;
	return scaled < (double) SUM_LARGEST && (Sum) scaled <= SUM_LARGEST / weight ? (Sum) scaled * weight
																				 : SUM_LARGEST;
}

static GrowingRow *
row_of(ProfileBuilder *builder, TallyKind kind, Text label, bool is_hurt, const Adding *adding)
{
	return tally_row(&builder->tallies[kind], &tally_shapes[kind], label, is_hurt, adding->space);
}

static void
add_first_version(ProfileBuilder *builder, const Adding *adding)
{
	const SpanFacts *facts = adding->facts;
	uint64_t logarithm = fixed_log(facts->whole, LOG_WHOLE_OFFSET_BITS);
	const Sum terms[PROFILE_SUMS] = {
		[SUM_SPANS] = 1,
		[SUM_ERRORS] = adding->is_error,
		[SUM_DEEPEST_ERRORS] = adding->is_deepest_error,
		[SUM_ORPHANS] = (adding->forest->flags[adding->span] & SPAN_IS_ORPHAN) != 0,
		[SUM_CHILDREN] = facts->children,
		[SUM_TIME] = fixed_time(real_of(facts->earlier_own), 1),
		[SUM_WHOLE] = fixed_time(facts->whole, 1),
		[SUM_LOG_WHOLE] = logarithm,
		[SUM_LOG_WHOLE_SQUARES] = logarithm * logarithm,
	};

	sums_add(builder->sums, terms, PROFILE_SUMS);
	sketch_pool_add_time(&builder->sketch, facts->earlier_own, 1, adding->space);
}

static void
offer_examples(ProfileBuilder *builder, const Adding *adding)
{
	Example example = {adding->spans->trace_ids[adding->span], adding->facts->own};

	profile_builder_offer(builder, EXAMPLE_SLOWEST, example, adding->space);
	example.rank |= adding->is_deepest_error ? RANK_DEEPEST : 0;
	if (adding->is_error)
		profile_builder_offer(builder, EXAMPLE_FAILED, example, adding->space);
}

static ContextParts
context_parts(const ProfiledSpans *spans, uint32_t span)
{
	const Forest *forest = &spans->forest;
	const SpanFacts *facts = &spans->facts[span];
	bool has_handler = facts->handler != NO_SPAN && facts->handler != span;

	return (ContextParts){forest_kind(forest, span), facts->entry == span, spans->traits[span],
						  facts->callee == NO_SPAN ? NULL : forest_key(forest, facts->callee),
						  has_handler ? forest_key(forest, facts->handler) : NULL};
}

/* A span that names no batch of its own works on that of its handler. */
static uint32_t
batch_size(const Adding *adding)
{
	uint32_t size = traits_batch_size(adding->spans->traits[adding->span]);

	if (size == 0 && adding->facts->handler != NO_SPAN)
		size = traits_batch_size(adding->spans->traits[adding->facts->handler]);
	return size > 0 ? size : 1;
}

static void
add_to_context(ProfileBuilder *builder, const Adding *adding, const ContextParts *parts)
{
	const SpanFacts *facts = adding->facts;
	uint64_t weight = adding->weight;
	uint64_t logarithm = fixed_log(facts->whole, LOG_WHOLE_OFFSET_BITS);
	const Sum terms[CONTEXT_SUMS] = {
		[CONTEXT_SEEN] = 1,
		[CONTEXT_WEIGHT] = weight,
		[CONTEXT_WEIGHT_SQUARES] = weight * weight,
		[CONTEXT_ERRORS] = adding->is_error ? weight : 0,
		[CONTEXT_DEEPEST_ERRORS] = adding->is_deepest_error ? weight : 0,
		[CONTEXT_ORPHANS] = adding->forest->flags[adding->span] & SPAN_IS_ORPHAN ? weight : 0,
		[CONTEXT_REMOTE_CALLS] = facts->callee != NO_SPAN ? weight : 0,
		[CONTEXT_CHILDREN] = weight * facts->children,
		[CONTEXT_STEPS] = weight * facts->steps,
		[CONTEXT_STEP_SQUARES] = (Sum) (weight * facts->steps) * facts->steps,
		[CONTEXT_ITEMS] = weight * batch_size(adding),
		[CONTEXT_OWN] = fixed_time(real_of(facts->own), weight),
		[CONTEXT_WHOLE] = fixed_time(facts->whole, weight),
		[CONTEXT_TOTAL] = fixed_time(facts->total, weight),
		[CONTEXT_COVERED] = fixed_time(facts->covered, weight),
		[CONTEXT_LOG_WHOLE] = weight * logarithm,
		[CONTEXT_LOG_WHOLE_SQUARES] = (Sum) (weight * logarithm) * logarithm,
	};
	GrowingRow *row = row_of(builder, TALLY_CONTEXTS, context_label(adding->room, parts),
							 span_is_hurt(adding->forest, adding->spans->facts, adding->span), adding);

	sums_add(row->sums, terms, CONTEXT_SUMS);
	sketch_pool_add_time(&row->times, facts->own, (uint32_t) weight, adding->space);
}

static void
add_to_slice(ProfileBuilder *builder, const Adding *adding)
{
	int64_t start = adding->forest->starts[adding->span];
	uint64_t logarithm = fixed_log(real_of(adding->facts->own), LOG_OWN_OFFSET_BITS);
	const Sum terms[SLICE_SUMS] = {
		[SLICE_SPANS] = 1,
		[SLICE_WEIGHT] = adding->weight,
		[SLICE_ERRORS] = adding->is_error ? adding->weight : 0,
		[SLICE_LOG_OWN] = adding->weight * logarithm,
		[SLICE_LOG_OWN_SQUARES] = (Sum) (adding->weight * logarithm) * logarithm,
	};

	if (!time_is_finite(start))
		return;
	slices_cover(&builder->slices, start, start, adding->space->host);
	sums_add(slices_at(&builder->slices, start), terms, SLICE_SUMS);
}

static void
add_to_entry(ProfileBuilder *builder, const Adding *adding)
{
	if (adding->facts->entry == NO_SPAN)
		return;

	Text label = group_label(adding->room, forest_key(adding->forest, adding->facts->entry));
	const Sum terms[ENTRY_SUMS] = {
		[ENTRY_WEIGHT] = adding->weight,
		[ENTRY_DEEPEST_ERRORS] = adding->is_deepest_error ? adding->weight : 0,
		[ENTRY_OWN] = fixed_time(real_of(adding->facts->own), adding->weight),
	};

	sums_add(row_of(builder, TALLY_ENTRIES, label, false, adding)->sums, terms, ENTRY_SUMS);
}

static void
add_to_failure(ProfileBuilder *builder, const Adding *adding)
{
	Text label =
		adding->is_error ? failure_label(adding->room, adding->spans->traits[adding->span]) : (Text){0};
	const Sum terms[FAILURE_SUMS] = {
		[FAILURE_WEIGHT] = adding->weight, [FAILURE_DEEPEST_SEEN] = adding->is_deepest_error};

	if (label.data)
		sums_add(row_of(builder, TALLY_FAILURES, label, false, adding)->sums, terms, FAILURE_SUMS);
}

/* A hurt caller retries or gives up, which says nothing of how it calls when all is well. */
static void
add_to_caller(ProfileBuilder *builders, const Adding *adding, const ContextParts *parts)
{
	uint32_t caller = adding->facts->caller;

	if (caller == NO_SPAN || !forest_has_duration(adding->forest, caller) ||
		span_is_hurt(adding->forest, adding->spans->facts, caller))
		return;

	uint64_t weight = fixed_weight(adding->spans->weights[caller]);
	ContextParts caller_parts = context_parts(adding->spans, caller);
	Text label = call_label(adding->room, forest_key(adding->forest, adding->span), parts, &caller_parts);
	const Sum terms[CALL_SUMS] = {
		[CALL_WEIGHT] = weight,
		[CALL_SQUARES] = weight * adding->facts->siblings,
		[CALL_INSIDE] = fixed_time(adding->facts->inside, weight),
	};

	sums_add(row_of(&builders[forest_group(adding->forest, caller)], TALLY_CALLS, label, false, adding)->sums,
			 terms, CALL_SUMS);
}

void
profile_spans_into(ProfileBuilder *builders, const ProfiledSpans *spans, LabelRoom *room,
				   const Workspace *space)
{
	const Forest *forest = &spans->forest;

	for (uint32_t span = 0; span < forest->count; span++)
	{
		ProfileBuilder *builder = &builders[forest_group(forest, span)];
		bool is_error = forest_is_error(forest, span);
		Adding adding = {spans,
						 forest,
						 span,
						 &spans->facts[span],
						 fixed_weight(spans->weights[span]),
						 is_error,
						 is_error && !spans->facts[span].has_failure_below,
						 room,
						 space};

		host_step(space->host, span);
		if (!forest_has_duration(forest, span))
		{
			builder->sums[SUM_INVALID]++;
			continue;
		}

		ContextParts parts = context_parts(spans, span);

		add_first_version(builder, &adding);
		offer_examples(builder, &adding);
		add_to_context(builder, &adding, &parts);
		add_to_slice(builder, &adding);
		add_to_entry(builder, &adding);
		add_to_failure(builder, &adding);
		add_to_caller(builders, &adding, &parts);
	}
}
