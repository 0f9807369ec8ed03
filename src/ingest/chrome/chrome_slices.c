#include "ingest/chrome/chrome_slices.h"

#include "ingest/base/bounds.h"
#include "ingest/base/number.h"

/* How many open begins an end looks through for one on its own track. The bound keeps pairing linear. */
#define MAX_BEGINS_SEARCHED 1024

/* A slice that never ended encloses all that follows it; one of no known length encloses nothing. */
static Nanos
end_of(const Slice *slice)
{
	if (slice->phase == SLICE_BEGIN)
		return -NANOS_UNKNOWN;
	return (Nanos) slice->start + (slice->duration > 0 ? slice->duration : 0);
}

static int
compare_edges(const void *left, const void *right)
{
	const Slice *a = left;
	const Slice *b = right;

	if (a->pairing != b->pairing)
		return COMPARE(a->pairing, b->pairing);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->number, b->number);
}

/* A parent sorts before its children. */
static int
compare_wholes(const void *left, const void *right)
{
	const Slice *a = left;
	const Slice *b = right;

	if (a->track != b->track)
		return COMPARE(a->track, b->track);
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return end_of(a) != end_of(b) ? COMPARE(end_of(b), end_of(a)) : COMPARE(a->number, b->number);
}

Slices
slices_create(Failure *failure)
{
	return (Slices){.failure = failure,
					.edges = {.item_size = sizeof(Slice), .compare = compare_edges},
					.wholes = {.item_size = sizeof(Slice), .compare = compare_wholes}};
}

bool
slices_add(Slices *slices, const Slice *slice)
{
	bool can_pair = slice->phase != SLICE_WHOLE && slice->start != SLICE_UNKNOWN;

	if (!can_pair && slice->phase == SLICE_END)
	{
		slices->surplus_ends++;
		return true;
	}
	return sorter_add(can_pair ? &slices->edges : &slices->wholes, slice, slices->failure);
}

static Slice *
stack_bottom(Slices *slices)
{
	return (Slice *) (void *) slices->stack.data;
}

static Slice *
stack_top(Slices *slices)
{
	return slices->stack.length > 0 ? stack_bottom(slices) + (slices->stack.length / sizeof(Slice) - 1)
									: NULL;
}

static bool
stack_push(Slices *slices, const Slice *slice)
{
	buffer_add(&slices->stack, slice, sizeof(Slice));
	return slices->stack.length <= MAX_OPEN_EVENTS * sizeof(Slice) ||
		   fail(slices->failure, "events are nested deeper than the limit of %d", MAX_OPEN_EVENTS);
}

static bool
pop_into_wholes(Slices *slices)
{
	const Slice *top = stack_top(slices);

	slices->stack.length -= sizeof(Slice);
	return sorter_add(&slices->wholes, top, slices->failure);
}

static bool
give_up_open_begins(Slices *slices)
{
	while (slices->stack.length > 0)
		if (!pop_into_wholes(slices))
			return false;
	return true;
}

/* An end closes the latest open begin on its own track, if there is one, before any other track's. */
static void
raise_begin_on_track(Slices *slices, uint64_t track)
{
	Slice *top = stack_top(slices);
	size_t count = slices->stack.length / sizeof(Slice);

	for (size_t depth = 0; depth < count && depth < MAX_BEGINS_SEARCHED; depth++)
	{
		Slice *begin = top - depth;

		if (begin->track == track)
		{
			Slice raised = *begin;

			memmove(begin, begin + 1, depth * sizeof(Slice));
			*top = raised;
			return;
		}
	}
}

static bool
pair_edge(void *context, const void *item)
{
	Slices *slices = context;
	const Slice *edge = item;
	Slice *begin = stack_top(slices);

	if (begin != NULL && begin->pairing != edge->pairing)
	{
		if (!give_up_open_begins(slices))
			return false;
		begin = NULL;
	}
	if (edge->phase == SLICE_BEGIN)
		return stack_push(slices, edge);
	if (begin == NULL)
	{
		slices->surplus_ends++;
		return true;
	}
	raise_begin_on_track(slices, edge->track);
	if (__builtin_sub_overflow(edge->start, begin->start, &begin->duration))
		begin->duration = -1;
	begin->end_details = edge->details;
	begin->phase = SLICE_WHOLE;
	return pop_into_wholes(slices);
}

static bool
nest_whole(void *context, const void *item)
{
	Slices *slices = context;
	const Slice *slice = item;
	const Slice *parent;

	if (slice->start == SLICE_UNKNOWN)
		return slices->handler(slices->context, slice, 0, slice->number);

	/* Events of no length are common where the clock is coarse, and enclose nothing. */
	while (
		(parent = stack_top(slices)) != NULL &&
		(parent->track != slice->track || end_of(parent) < end_of(slice) || end_of(parent) == parent->start))
		slices->stack.length -= sizeof(Slice);

	uint64_t parent_number = parent != NULL ? parent->number : 0;

	return stack_push(slices, slice) &&
		   slices->handler(slices->context, slice, parent_number, stack_bottom(slices)->number);
}

bool
slices_drain(Slices *slices, SliceHandler handler, void *context)
{
	slices->handler = handler;
	slices->context = context;
	if (!sorter_drain(&slices->edges, pair_edge, slices, slices->failure) || !give_up_open_begins(slices))
		return false;
	sorter_free(&slices->edges);
	return sorter_drain(&slices->wholes, nest_whole, slices, slices->failure);
}

void
slices_free(Slices *slices)
{
	sorter_free(&slices->edges);
	sorter_free(&slices->wholes);
	buffer_free(&slices->stack);
}
