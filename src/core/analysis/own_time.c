#include "core/analysis/own_time.h"

#include <math.h>

/* Clocks are coarse and spans end in callbacks, so an awaited child may end this much after its parent. */
#define OVERRUN_SHARE 0.1
#define OVERRUN_MS 1

/* A call that starts this near the end of the one before still follows it. */
#define STEP_OVERLAP_SHARE 0.1

#define MAX_INSERTION_SORT 12

typedef struct Derivation
{
	const Forest *forest;
	const Host *host;
	SpanFacts *facts;
	uint32_t *first_child; /* by parent, with one more at the end: where its list starts in "children" */
	uint32_t *children;
	uint32_t *group_calls; /* by group, and all zeroes between spans */
	Stretch *stretches;    /* room for the children of any one span */
} Derivation;

/* The time that a span's children take of it. */
typedef struct Coverage
{
	double total;
	double covered;
	uint32_t steps;
} Coverage;

static inline double
greater(double a, double b)
{
	return a > b ? a : b;
}

static inline double
lesser(double a, double b)
{
	return a < b ? a : b;
}

static bool
is_child(const Forest *forest, uint32_t span)
{
	return forest->parents[span] != NO_SPAN && !(forest->flags[span] & SPAN_IS_REPEAT);
}

static void
list_children(Derivation *work)
{
	const Forest *forest = work->forest;
	uint32_t *first = host_allocate_zeroed(work->host, (forest->count + 2) * sizeof(uint32_t));
	uint32_t most = 0;

	work->first_child = first;
	work->children = host_allocate(work->host, forest->count * sizeof(uint32_t));
	for (uint32_t i = 0; i < forest->count; i++)
	{
		host_step(work->host, i);
		if (is_child(forest, i))
			first[forest->parents[i] + 2]++;
	}
	for (uint32_t i = 2; i < forest->count + 2; i++)
	{
		most = first[i] > most ? first[i] : most;
		first[i] += first[i - 1];
	}
	for (uint32_t i = 0; i < forest->count; i++)
	{
		host_step(work->host, i);
		if (is_child(forest, i))
			work->children[first[forest->parents[i] + 1]++] = i;
	}
	work->stretches = host_allocate(work->host, most * sizeof(Stretch));
}

static bool
can_be_placed(const Forest *forest, uint32_t parent, uint32_t child)
{
	return time_is_finite(forest->starts[parent]) && time_is_finite(forest->starts[child]);
}

static double
delay_of(const Forest *forest, uint32_t parent, uint32_t child)
{
	return ((double) forest->starts[child] - (double) forest->starts[parent]) / 1000;
}

/* Another service has another clock, so there only the lengths can be compared. */
static bool
outlives(const Forest *forest, uint32_t parent, uint32_t child, bool is_remote)
{
	if (!forest_has_duration(forest, parent) || !forest_has_duration(forest, child))
		return false;

	double start = is_remote || !can_be_placed(forest, parent, child) ? 0 : delay_of(forest, parent, child);

	return start + forest_duration(forest, child) >
		   forest_duration(forest, parent) * (1 + OVERRUN_SHARE) + OVERRUN_MS;
}

/* A client or a span that failed may have given up on its child, but it waited until then. */
static bool
is_awaited(const Forest *forest, uint32_t parent, uint32_t child, bool is_remote)
{
	if (forest_kind(forest, child) == SPAN_KIND_CONSUMER)
		return false;
	if (forest_kind(forest, parent) == SPAN_KIND_PRODUCER && is_remote)
		return false;
	return forest_kind(forest, parent) == SPAN_KIND_CLIENT || forest_is_error(forest, parent) ||
		   !outlives(forest, parent, child, is_remote);
}

/* A server whose parent is missing was called by something that is not traced here. */
static bool
is_entry_point(const Forest *forest, uint32_t span)
{
	if (forest->flags[span] & SPAN_IS_ORPHAN && forest_kind(forest, span) == SPAN_KIND_SERVER)
		return true;
	return forest_kind(forest, span) == SPAN_KIND_CONSUMER ||
		   (forest->parents[span] == NO_SPAN && !(forest->flags[span] & SPAN_IS_ORPHAN));
}

static Stretch
clipped(double start, double length, double parent_length)
{
	return (Stretch){lesser(greater(start, 0), parent_length),
					 lesser(greater(start + length, 0), parent_length)};
}

/* A child on another clock is moved as little as will fit it into its parent. */
static inline Stretch
place_child(const Forest *forest, uint32_t parent, uint32_t child, bool is_remote)
{
	double room = forest_duration(forest, parent);
	double length = forest_duration(forest, child);
	double start = delay_of(forest, parent, child);

	return clipped(is_remote ? greater(lesser(start, room - length), 0) : start, length, room);
}

static int
compare_stretches(const void *left, const void *right, void *unused)
{
	const Stretch *a = left;
	const Stretch *b = right;

	(void) unused;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->end > b->end) - (a->end < b->end);
}

static void
sort_stretches(const Host *host, Stretch *stretches, uint32_t count)
{
	if (count > MAX_INSERTION_SORT)
	{
		host->sort(stretches, count, sizeof(*stretches), compare_stretches, NULL);
		return;
	}
	for (uint32_t i = 1; i < count; i++)
	{
		Stretch moved = stretches[i];
		uint32_t place = i;

		for (; place > 0 && compare_stretches(&moved, &stretches[place - 1], NULL) < 0; place--)
			stretches[place] = stretches[place - 1];
		stretches[place] = moved;
	}
}

/* A child that cannot be placed is taken to overlap no other. It sorts first, by a start that no other has.
 */
static Stretch
unplaced(double length)
{
	return (Stretch){-1, length};
}

Stretch
call_stretch(const Forest *forest, uint32_t caller, uint32_t call, bool is_remote)
{
	return can_be_placed(forest, caller, call)
			   ? place_child(forest, caller, call, is_remote)
			   : unplaced(lesser(forest_duration(forest, call), forest_duration(forest, caller)));
}

bool
stretch_follows(Stretch call, double moment)
{
	return call.start + (call.end - call.start) * STEP_OVERLAP_SHARE >= moment;
}

/* Sorting first makes the sums round alike in whatever order the spans came. */
static inline Coverage
measure_coverage(const Host *host, Stretch *stretches, uint32_t count, double duration)
{
	Coverage result = {0};
	double reached = 0;
	double free_from = -1;

	if (count > 1)
		sort_stretches(host, stretches, count);
	for (uint32_t i = 0; i < count; i++)
	{
		Stretch child = stretches[i];
		double length = stretch_is_placed(child) ? child.end - child.start : child.end;

		host_step(host, i);
		result.total += length;
		if (!stretch_is_placed(child))
		{
			result.covered += length;
			result.steps++;
			continue;
		}
		result.covered += greater(child.end - greater(child.start, reached), 0);
		reached = greater(reached, child.end);

		bool is_next_step = stretch_follows(child, free_from);

		result.steps += is_next_step;
		free_from = is_next_step ? child.end : lesser(free_from, child.end);
	}
	result.covered = lesser(result.covered, duration);
	return result;
}

/* Tells each child where it stands. The span's own facts of that kind are known. */
static void
adopt_children(const Derivation *work, uint32_t span, const uint32_t *children, uint32_t count)
{
	const Forest *forest = work->forest;
	const SpanFacts *parent = &work->facts[span];
	Text service = key_service(forest_key(forest, span));

	for (uint32_t i = 0; i < count; i++)
	{
		uint32_t child = children[i];
		SpanFacts *facts = &work->facts[child];

		host_step(work->host, i);
		facts->is_remote = text_compare(service, key_service(forest_key(forest, child))) != 0;
		if (!facts->is_remote && facts->entry == NO_SPAN)
			facts->handler = parent->handler;
		if (is_awaited(forest, span, child, facts->is_remote))
		{
			facts->caller = span;
			facts->entry = parent->entry;
		}
	}
}

static bool
is_counted_call(const Derivation *work, uint32_t child)
{
	return work->facts[child].caller != NO_SPAN && forest_has_duration(work->forest, child);
}

static void
count_siblings(const Derivation *work, const uint32_t *children, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		work->group_calls[forest_group(work->forest, children[i])] += is_counted_call(work, children[i]);
	for (uint32_t i = 0; i < count; i++)
		work->facts[children[i]].siblings = work->group_calls[forest_group(work->forest, children[i])];
	for (uint32_t i = 0; i < count; i++)
		work->group_calls[forest_group(work->forest, children[i])] = 0;
}

/* A server or a root with one remote child does work of its own too, so its time is no network's. */
static bool
may_be_remote_call(const Derivation *work, uint32_t span)
{
	SpanKind kind = forest_kind(work->forest, span);

	return kind == SPAN_KIND_CLIENT || (kind == SPAN_KIND_UNKNOWN && work->forest->parents[span] != NO_SPAN &&
										!work->facts[span].is_remote);
}

static double
gap_between(const Forest *forest, uint32_t caller, uint32_t callee)
{
	return greater(forest_duration(forest, caller) - forest_duration(forest, callee), 0);
}

/* The callee is charged the gap too, since nobody can tell at which end the time was lost. */
static void
charge(const Derivation *work, uint32_t span, const uint32_t *children, uint32_t count)
{
	const Forest *forest = work->forest;
	SpanFacts *facts = &work->facts[span];
	double duration = forest_duration(forest, span);
	uint32_t calls = 0;
	uint32_t last_call = NO_SPAN;

	for (uint32_t i = 0; i < count; i++)
	{
		SpanFacts *child = &work->facts[children[i]];

		host_step(work->host, i);
		if (!is_counted_call(work, children[i]))
			continue;

		Stretch stretch = call_stretch(forest, span, children[i], child->is_remote);

		child->inside = (float) (stretch.end - greater(stretch.start, 0));
		work->stretches[calls++] = stretch;
		last_call = children[i];
	}

	Coverage coverage = measure_coverage(work->host, work->stretches, calls, duration);
	bool is_callee = facts->caller != NO_SPAN && work->facts[facts->caller].callee == span;
	double gap = is_callee ? gap_between(forest, facts->caller, span) : 0;

	if (calls == 1 && work->facts[last_call].is_remote && may_be_remote_call(work, span))
		facts->callee = last_call;
	facts->children = calls;
	facts->total = (float) lesser(coverage.total, real_of(REAL_LARGEST));
	facts->covered = (float) coverage.covered;
	facts->steps = coverage.steps;
	facts->own = bits_of((float) (duration - coverage.covered + gap));
	facts->whole = (float) (duration + gap);
}

/*
 * Version 1 profiles know no kinds. Every child covers its parent, by its own clock, and any span whose only
 * child is in another service is a remote call, which keeps half of the gap. Until its turn comes, a child's
 * earlier_own holds the gap that it is charged.
 */
static void
charge_as_earlier(const Derivation *work, uint32_t span, const uint32_t *children, uint32_t count)
{
	const Forest *forest = work->forest;
	SpanFacts *facts = &work->facts[span];
	double duration = forest_duration(forest, span);
	uint32_t valid = 0;
	uint32_t last = NO_SPAN;

	for (uint32_t i = 0; i < count; i++)
	{
		host_step(work->host, i);
		if (!forest_has_duration(forest, children[i]))
			continue;
		last = children[i];
		work->stretches[valid++] = can_be_placed(forest, span, last)
									   ? place_child(forest, span, last, false)
									   : unplaced(forest_duration(forest, last));
		work->facts[last].earlier_own = 0;
	}

	double own = duration - measure_coverage(work->host, work->stretches, valid, duration).covered;
	bool is_charged = forest->parents[span] != NO_SPAN && forest_has_duration(forest, forest->parents[span]);

	if (valid == 1 && work->facts[last].is_remote)
	{
		own = gap_between(forest, span, last) / 2;
		work->facts[last].earlier_own = bits_of((float) (2 * own));
	}
	facts->earlier_own = bits_of((float) (own + (is_charged ? real_of(facts->earlier_own) : 0)));
}

static inline void
visit_with(const Derivation *work, uint32_t span, const uint32_t *children, uint32_t count)
{
	adopt_children(work, span, children, count);
	count_siblings(work, children, count);
	if (!forest_has_duration(work->forest, span))
		return;
	charge(work, span, children, count);
	charge_as_earlier(work, span, children, count);
}

/* Most spans have no child or one, and the compiler makes those cases code without loops. */
static __attribute__((flatten)) void
visit(const Derivation *work, uint32_t span)
{
	const uint32_t *children = work->children + work->first_child[span];
	uint32_t count = work->first_child[span + 1] - work->first_child[span];

	if (count == 0)
		visit_with(work, span, children, 0);
	else if (count == 1)
		visit_with(work, span, children, 1);
	else
		visit_with(work, span, children, count);
}

/* Visits parents before their children, and then hands failures up in the opposite order. */
static void
walk_trace(const Derivation *work, uint32_t root, uint32_t *order)
{
	uint32_t count = 1;

	order[0] = root;
	for (uint32_t i = 0; i < count; i++)
	{
		host_step(work->host, i);
		visit(work, order[i]);
		for (uint32_t child = work->first_child[order[i]]; child < work->first_child[order[i] + 1]; child++)
			order[count++] = work->children[child];
	}
	while (--count > 0)
	{
		uint32_t caller = work->facts[order[count]].caller;

		host_step(work->host, count);
		if (caller != NO_SPAN && span_is_hurt(work->forest, work->facts, order[count]))
			work->facts[caller].has_failure_below = true;
	}
}

/* A repeat counts in its own group again, but not as a second call. */
static void
copy_to_repeats(const Derivation *work)
{
	for (uint32_t i = 0; i < work->forest->count; i++)
	{
		host_step(work->host, i);
		if (work->forest->flags[i] & SPAN_IS_REPEAT)
		{
			SpanFacts *facts = &work->facts[i];
			uint32_t original = work->forest->parents[i];

			*facts = work->facts[original];
			facts->caller = NO_SPAN;
			facts->entry = facts->entry == original ? i : facts->entry;
			facts->handler = facts->handler == original ? i : facts->handler;
		}
	}
}

/* Copying this is much quicker than span_facts_alone(), whose result goes by way of the stack. */
static const SpanFacts blank = {.caller = NO_SPAN, .callee = NO_SPAN};

SpanFacts *
span_facts_derive(const Forest *forest, const Host *host)
{
	uint32_t *order = host_allocate(host, forest->count * sizeof(uint32_t));
	Derivation work = {.forest = forest,
					   .host = host,
					   .facts = host_allocate(host, forest->count * sizeof(SpanFacts)),
					   .group_calls = host_allocate_zeroed(host, forest->group_count * sizeof(uint32_t))};

	list_children(&work);
	for (uint32_t i = 0; i < forest->count; i++)
	{
		host_step(host, i);
		memcpy(&work.facts[i], &blank, sizeof(blank));
		work.facts[i].own = work.facts[i].earlier_own = forest->durations[i];
		work.facts[i].handler = i;
		work.facts[i].entry = is_entry_point(forest, i) ? i : NO_SPAN;
	}
	for (uint32_t i = 0; i < forest->count; i++)
	{
		host_step(host, i);
		if (forest->parents[i] == NO_SPAN)
			walk_trace(&work, i, order);
	}
	copy_to_repeats(&work);
	host_release(host, order);
	host_release(host, work.first_child);
	host_release(host, work.children);
	host_release(host, work.group_calls);
	host_release(host, work.stretches);
	return work.facts;
}
