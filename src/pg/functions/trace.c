/* gputrace_trace, and gputrace_internal.traces, which gives several for one reading of the source. */
#include "pg/support/pg.h"

#include <math.h>

#include "utils/array.h"

#include "pg/chunks/trace_finder.h"
#include "pg/functions/profiles.h"
#include "pg/support/host.h"

#include "core/analysis/outline.h"
#include "core/analysis/overview.h"

enum
{
	ARG_SOURCE,
	ARG_IDS,
	ARG_BASELINE,
	ARG_COUNT
};

/* The median own time of each of the first so many groups, or NaN. */
static const double *
usual_own_times(Profiles *baseline, uint32 group_count)
{
	double *usual = palloc(group_count * sizeof(*usual));

	if (baseline && group_count > 0)
		profiles_read(baseline, MEASURE_OWN_TIME);
	for (uint32 group = 0; group < group_count; group++)
	{
		const Profile *profile = baseline ? profiles_find(baseline, group) : NULL;
		double percentiles[USUAL_PERCENTILES] = {NAN};

		CHECK_FOR_INTERRUPTS();
		if (profile)
		{
			Sketch sketch = profile_overview(profile, backend_host()).sketch;

			sketch_usual_percentiles(sketch, sketch_count(sketch), percentiles);
		}
		usual[group] = percentiles[0];
	}
	return usual;
}

static uint32
original_of(const Forest *forest, uint32 span)
{
	return forest->flags[span] & SPAN_IS_REPEAT ? forest->parents[span] : span;
}

/*
 * For each span that is no repeat, how many of its copies the source counts. Two chunks may hold one span for
 * the sake of its trace, with windows that count it in only one of them.
 */
static uint32 *
count_copies(const FoundTrace *found, const Forest *forest)
{
	uint32 *copies = palloc0(found->count * sizeof(*copies));

	for (uint32 i = 0; i < found->count; i++)
		copies[original_of(forest, i)] += found->details[i].is_counted;
	return copies;
}

static void
return_trace(Call *call, const FoundTrace *found, Traces trace, const double *usual, bool puts_id)
{
	Forest forest = trace_tree_build(&trace);
	const SpanFacts *facts = span_facts_derive(&forest, trace.host);
	const OutlineEntry *outline = trace_outline(&trace, &forest, facts);
	uint32 *copies = count_copies(found, &forest);

	for (const OutlineEntry *entry = outline; entry < outline + found->count; entry++)
	{
		const TraceSpan *span = &found->spans[entry->span];
		double usual_time = usual[span->group & GROUP_MASK];
		const Jsonb *attributes = found->details[entry->span].attributes;
		uint32 original = original_of(&forest, entry->span);

		CHECK_FOR_INTERRUPTS();
		if (original != entry->span && copies[original] <= 1)
			continue;
		copies[original] -= original != entry->span;
		if (puts_id)
			put_text(call, found->id);
		put_int32(call, (int32) entry->depth);
		put_text(call, span->ids[ID_SPAN]);
		put_text(call, span->ids[ID_PARENT]);
		put_key(call, forest_key(&forest, entry->span));
		put_string(call, span_kind_name(span->kind));
		put_time(call, span->start);
		put_duration(call, span->duration);
		put_duration(call, facts[entry->span].own);
		put_real(call, (float) usual_time, isnan(usual_time));
		put_bool(call, forest_is_error(&forest, entry->span));
		put_bool(call, entry->is_critical);
		put_datum(call, PointerGetDatum(attributes), !attributes);
		put_row(call);
	}
}

static void
return_traces(Call *call, const List *ids, bool puts_id)
{
	const Source *source = source_open(call, ARG_SOURCE);
	KeyTable keys;

	keys_init(&keys);

	Profiles *baseline = call_argument_is_null(call, ARG_BASELINE)
							 ? NULL
							 : profiles_open(source_open(call, ARG_BASELINE), &keys);
	FoundTraces traces = traces_find(source, ids, &keys);
	uint32 group_count = keys.count;
	const double *usual = usual_own_times(baseline, group_count);

	for (const FoundTrace *found = traces.items; found < traces.items + traces.count; found++)
		if (found->is_counted)
			return_trace(call, found,
						 (Traces){found->spans, found->count, group_count, keys.keys, backend_host()}, usual,
						 puts_id);
}

SET_FUNCTION(gputrace_trace, ARG_COUNT)
{
	return_traces(call, list_make1(TextDatumGetCString(call_argument(call, ARG_IDS))), false);
}

SET_FUNCTION(gputrace_traces, ARG_COUNT)
{
	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(call_argument(call, ARG_IDS)), 0, NULL);
	List *ids = NIL;
	Datum id;

	for (bool is_null; array_iterate(elements, &id, &is_null);)
		if (!is_null)
			ids = lappend(ids, TextDatumGetCString(id));
	return_traces(call, ids, true);
}
