#include "core/analysis/outline.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct Outliner
{
	const Traces *trace;
	const Forest *forest;
	const SpanFacts *facts;
	uint32_t *sorted;      /* the spans by parent, and then in the order of siblings */
	uint32_t *first_child; /* by parent, and last for the roots: a place in "sorted" */
	bool *is_critical;
	struct PlacedCall *calls; /* room for the children of any one span */
} Outliner;

typedef struct PlacedCall
{
	Stretch stretch;
	uint32_t place; /* in "sorted" */
} PlacedCall;

static bool
is_repeat(const Forest *forest, uint32_t span)
{
	return (forest->flags[span] & SPAN_IS_REPEAT) != 0;
}

/* A repeat is listed beside its original. Roots have the parent that follows the last span. */
static uint32_t
listed_parent(const Forest *forest, uint32_t span)
{
	uint32_t parent = forest->parents[is_repeat(forest, span) ? forest->parents[span] : span];

	return parent == NO_SPAN ? forest->count : parent;
}

static int64_t
start_or_last(const Forest *forest, uint32_t span)
{
	return forest->starts[span] == TIME_NULL ? TIME_FUTURE : forest->starts[span];
}

/* Whatever tells two spans apart is compared, so that the order in which they were read does not show. */
static int
compare_spans(const void *left, const void *right, void *context)
{
	const Outliner *work = context;
	const Forest *forest = work->forest;
	uint32_t a = *(const uint32_t *) left;
	uint32_t b = *(const uint32_t *) right;
	int order = COMPARE(listed_parent(forest, a), listed_parent(forest, b));

	if (order == 0)
		order = COMPARE(start_or_last(forest, a), start_or_last(forest, b));
	for (int id = ID_SPAN; order == 0 && id <= ID_PARENT; id++)
		order = text_compare(work->trace->spans[a].ids[id], work->trace->spans[b].ids[id]);
	if (order == 0)
		order = key_compare(forest_key(forest, a), forest_key(forest, b));
	if (order == 0)
		order = COMPARE(forest->durations[a], forest->durations[b]);
	if (order == 0)
		order = COMPARE(forest->groups[a], forest->groups[b]);
	return order != 0 ? order : COMPARE(forest->flags[a], forest->flags[b]);
}

static void
sort_siblings(Outliner *work)
{
	const Host *host = work->trace->host;
	uint32_t count = work->forest->count;

	for (uint32_t i = 0; i < count; i++)
	{
		host_step(host, i);
		work->sorted[i] = i;
		work->first_child[listed_parent(work->forest, i) + 1]++;
	}
	for (uint32_t i = 1; i < count + 2; i++)
		work->first_child[i] += work->first_child[i - 1];
	host->sort(work->sorted, count, sizeof(uint32_t), compare_spans, work);
}

/* Greater for the root that the trace is about: one that names no parent, and failing that the longer. */
static uint64_t
claim_to_be_main(const Forest *forest, uint32_t root)
{
	return (uint64_t) !(forest->flags[root] & SPAN_IS_ORPHAN) << 32 |
		   (forest_has_duration(forest, root) ? forest->durations[root] + 1 : 0);
}

static uint32_t
main_root(const Outliner *work)
{
	const Forest *forest = work->forest;
	uint32_t best = work->sorted[work->first_child[forest->count]];

	for (uint32_t i = work->first_child[forest->count]; i < forest->count; i++)
	{
		host_step(work->trace->host, i);
		if (claim_to_be_main(forest, work->sorted[i]) > claim_to_be_main(forest, best))
			best = work->sorted[i];
	}
	return best;
}

static int
compare_last_end_first(const void *left, const void *right, void *unused)
{
	const PlacedCall *a = left;
	const PlacedCall *b = right;

	(void) unused;
	if (a->stretch.end != b->stretch.end)
		return COMPARE(b->stretch.end, a->stretch.end);

	/* A call of no length can follow one that ends with it, but not precede it. */
	int order = COMPARE(b->stretch.start == b->stretch.end, a->stretch.start == a->stretch.end);

	return order != 0 ? order : COMPARE(a->place, b->place);
}

/* Goes back from the span's end: to the child that ended last, then to the last that ended before that began.
 */
static void
extend_critical_path(const Outliner *work, uint32_t span)
{
	const Host *host = work->trace->host;
	uint32_t count = 0;

	for (uint32_t i = work->first_child[span]; i < work->first_child[span + 1]; i++)
	{
		uint32_t child = work->sorted[i];

		host_step(host, i);
		if (work->facts[child].caller != span || !forest_has_duration(work->forest, child))
			continue;

		Stretch stretch = call_stretch(work->forest, span, child, work->facts[child].is_remote);

		if (stretch_is_placed(stretch))
			work->calls[count++] = (PlacedCall){stretch, i};
		else
			work->is_critical[child] = true;
	}
	host->sort(work->calls, count, sizeof(PlacedCall), compare_last_end_first, NULL);
	for (uint32_t i = 0, next = 0; i < count; i++)
	{
		host_step(host, i);
		if (i > 0 && !stretch_follows(work->calls[next].stretch, work->calls[i].stretch.end))
			continue;
		work->is_critical[work->sorted[work->calls[i].place]] = true;
		next = i;
	}
}

/* Returns the stack's new height. The first child ends up on top. */
static uint32_t
push_children(const Outliner *work, OutlineEntry *stack, uint32_t height, uint32_t parent, uint32_t depth)
{
	for (uint32_t i = work->first_child[parent + 1]; i > work->first_child[parent]; i--)
	{
		host_step(work->trace->host, i);
		stack[height++] = (OutlineEntry){work->sorted[i - 1], depth, work->is_critical[work->sorted[i - 1]]};
	}
	return height;
}

OutlineEntry *
trace_outline(const Traces *trace, const Forest *forest, const SpanFacts *facts)
{
	const Host *host = trace->host;
	size_t count = forest->count;
	OutlineEntry *outline = host_allocate(host, count * sizeof(*outline));
	OutlineEntry *stack = host_allocate(host, count * sizeof(*stack));
	Outliner work = {.trace = trace,
					 .forest = forest,
					 .facts = facts,
					 .sorted = host_allocate(host, count * sizeof(uint32_t)),
					 .first_child = host_allocate_zeroed(host, (count + 2) * sizeof(uint32_t)),
					 .is_critical = host_allocate_zeroed(host, count * sizeof(bool)),
					 .calls = host_allocate(host, count * sizeof(PlacedCall))};

	sort_siblings(&work);
	if (count > 0)
		work.is_critical[main_root(&work)] = true;
	for (uint32_t done = 0, height = push_children(&work, stack, 0, forest->count, 0); height > 0; done++)
	{
		OutlineEntry entry = outline[done] = stack[--height];

		host_step(host, done);
		if (entry.is_critical && forest_has_duration(forest, entry.span))
			extend_critical_path(&work, entry.span);
		height = push_children(&work, stack, height, entry.span, entry.depth + 1);
	}
	host_release(host, stack);
	host_release(host, work.sorted);
	host_release(host, work.first_child);
	host_release(host, work.is_critical);
	host_release(host, work.calls);
	return outline;
}
