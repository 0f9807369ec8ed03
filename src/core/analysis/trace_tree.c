#include "core/analysis/trace_tree.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The table is larger than the cache, so a span's slot is fetched this many spans before its turn. */
#define SPANS_AHEAD 16

typedef struct TreeNode
{
	uint32_t parent;   /* or NO_SPAN */
	uint32_t original; /* the span that this one repeats exactly, or NO_SPAN */
	bool is_orphan;
} TreeNode;

/* The spans of one trace that have one id. Nearly always there is just one. */
typedef struct Namesakes
{
	uint32_t count;
	uint32_t first; /* where they lie in Linker.sorted, if there are several */
	uint32_t inner; /* the parent of a child that shares its service with none of them */
} Namesakes;

typedef struct Linker
{
	const Traces *traces;
	const TraceSpan *spans;
	const Host *host;
	TreeNode *nodes;

	uint64_t *slots; /* a hash's top half above a span's number plus one */
	size_t slot_mask;
	uint64_t *trace_hashes;
	uint64_t *id_hashes; /* of a span's own id, or 0 */
	uint32_t *next_namesake;
	Namesakes *namesakes; /* at the span that is in the table; its count is 0 elsewhere */
	uint32_t *sorted;
	uint32_t sorted_count;
} Linker;

static const uint8_t *
key_of(const Traces *traces, uint32_t span)
{
	return traces->keys[traces->spans[span].group & GROUP_MASK];
}

static bool
has_duration(const TraceSpan *span)
{
	return span->duration < REAL_INFINITY;
}

static int
compare_services(const Traces *traces, uint32_t a, uint32_t b)
{
	return text_compare(key_service(key_of(traces, a)), key_service(key_of(traces, b)));
}

static inline uint64_t
hash_id(const Linker *linker, uint32_t span, Text id)
{
	return XXH3_64bits_withSeed(id.data, id.length, linker->trace_hashes[span]);
}

/* The slot that holds the span with this id in the given span's trace, or the empty one where it belongs. */
static inline uint64_t *
slot_for(const Linker *linker, uint32_t span, Text id, uint64_t hash)
{
	for (size_t at = hash;; at++)
	{
		uint64_t *slot = &linker->slots[at & linker->slot_mask];

		if (*slot == 0)
			return slot;
		if (*slot >> 32 != hash >> 32)
			continue;

		const TraceSpan *other = &linker->spans[(uint32_t) *slot - 1];

		if (text_is_same(other->ids[ID_SPAN], id) &&
			text_is_same(other->ids[ID_TRACE], linker->spans[span].ids[ID_TRACE]))
			return slot;
	}
}

/* A trace's spans mostly follow each other. */
static inline uint64_t
hash_trace(const Linker *linker, uint32_t span)
{
	Text id = linker->spans[span].ids[ID_TRACE];
	Text last = span > 0 ? linker->spans[span - 1].ids[ID_TRACE] : (Text){0};

	if (last.data && text_is_same(id, last))
		return linker->trace_hashes[span - 1];
	return XXH3_64bits_withSeed(id.data, id.length, linker->host->seed);
}

static void
hash_spans(Linker *linker)
{
	for (uint32_t i = 0; i < linker->traces->count; i++)
	{
		const Text *ids = linker->spans[i].ids;

		host_step(linker->host, i);
		linker->trace_hashes[i] = ids[ID_TRACE].data ? hash_trace(linker, i) : 0;
		linker->id_hashes[i] = ids[ID_SPAN].data ? hash_id(linker, i, ids[ID_SPAN]) : 0;
	}
}

/*
 * A parent mostly lies near its child, so this serves for finding parents too. Unless it is inlined early,
 * gcc takes it for a function with no effect, and drops it.
 */
static inline __attribute__((always_inline)) void
prefetch_slot(const Linker *linker, uint32_t span)
{
	if (linker->traces->count - span > SPANS_AHEAD)
		__builtin_prefetch(&linker->slots[linker->id_hashes[span + SPANS_AHEAD] & linker->slot_mask]);
}

/* Returns whether some id is used twice. */
static bool
index_spans(Linker *linker)
{
	bool has_namesakes = false;

	for (size_t i = 0; i <= linker->slot_mask; i++)
	{
		host_step(linker->host, i);
		linker->slots[i] = 0;
	}
	for (uint32_t i = 0; i < linker->traces->count; i++)
	{
		const Text *ids = linker->spans[i].ids;

		host_step(linker->host, i);
		linker->nodes[i] = (TreeNode){NO_SPAN, NO_SPAN, false};
		linker->namesakes[i] = (Namesakes){0, 0, i};
		linker->next_namesake[i] = NO_SPAN;
		prefetch_slot(linker, i);
		if (!ids[ID_TRACE].data || !ids[ID_SPAN].data)
			continue;

		uint64_t *slot = slot_for(linker, i, ids[ID_SPAN], linker->id_hashes[i]);

		if (*slot == 0)
			*slot = linker->id_hashes[i] >> 32 << 32 | (i + 1);

		uint32_t head = (uint32_t) *slot - 1;

		linker->namesakes[head].count++;
		if (head != i)
		{
			linker->next_namesake[i] = linker->next_namesake[head];
			linker->next_namesake[head] = i;
			has_namesakes = true;
		}
	}
	return has_namesakes;
}

/* An empty id, or the span's own, is how some tracers mark a root. */
static bool
names_a_parent(const TraceSpan *span)
{
	return span->ids[ID_TRACE].data && span->ids[ID_PARENT].length > 0 &&
		   !(span->ids[ID_SPAN].data && text_is_same(span->ids[ID_PARENT], span->ids[ID_SPAN]));
}

static const Namesakes *
possible_parents(const Linker *linker, uint32_t span)
{
	Text id = linker->spans[span].ids[ID_PARENT];

	if (!names_a_parent(&linker->spans[span]))
		return NULL;

	const uint64_t *slot = slot_for(linker, span, id, hash_id(linker, span, id));

	return *slot == 0 ? NULL : &linker->namesakes[(uint32_t) *slot - 1];
}

static int
compare_places(const Traces *traces, uint32_t a, uint32_t b)
{
	int order = compare_services(traces, a, b);

	return order != 0 ? order : COMPARE(traces->spans[a].start, traces->spans[b].start);
}

/* Of spans that start together the shortest valid one comes last. Only exact repeats are equal. */
static int
compare_namesakes(const void *left, const void *right, void *context)
{
	const Traces *traces = ((const Linker *) context)->traces;
	uint32_t a = *(const uint32_t *) left;
	uint32_t b = *(const uint32_t *) right;
	const TraceSpan *spans = traces->spans;
	int order = compare_places(traces, a, b);

	if (order == 0)
		order = COMPARE(spans[b].duration, spans[a].duration);
	if (order == 0)
		order = key_compare(key_of(traces, a), key_of(traces, b));
	if (order == 0)
		order = COMPARE(spans[a].group, spans[b].group);
	if (order == 0)
		order = COMPARE(spans[b].kind, spans[a].kind);
	return order != 0 ? order : text_compare(spans[a].ids[ID_PARENT], spans[b].ids[ID_PARENT]);
}

/* Leaves the exact repeats out. */
static void
sort_namesakes(Linker *linker, uint32_t head)
{
	Namesakes *namesakes = &linker->namesakes[head];
	uint32_t *run = linker->sorted + linker->sorted_count;
	uint32_t count = 0;

	for (uint32_t span = head; span != NO_SPAN; span = linker->next_namesake[span])
	{
		host_step(linker->host, count);
		run[count++] = span;
	}
	linker->host->sort(run, count, sizeof(*run), compare_namesakes, linker);
	*namesakes = (Namesakes){1, linker->sorted_count, run[0]};
	for (uint32_t i = 1; i < count; i++)
	{
		host_step(linker->host, i);
		if (compare_namesakes(&run[namesakes->count - 1], &run[i], linker) == 0)
			linker->nodes[run[i]].original = run[namesakes->count - 1];
		else
			run[namesakes->count++] = run[i];
	}
	linker->sorted_count += namesakes->count;
}

/* The one in the child's own service that started last before it, if there is a choice. */
static uint32_t
choose_parent(const Linker *linker, const Namesakes *parents, uint32_t child)
{
	if (parents->count == 1)
		return parents->inner;

	const uint32_t *run = linker->sorted + parents->first;
	uint32_t low = 0;

	for (uint32_t high = parents->count; low < high;)
	{
		uint32_t middle = low + (high - low) / 2;

		if (compare_places(linker->traces, run[middle], child) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low > 0 && compare_services(linker->traces, run[low - 1], child) == 0)
		return run[low - 1];
	if (low < parents->count && compare_services(linker->traces, run[low], child) == 0)
		return run[low];
	return parents->inner;
}

/* Greater for the likelier caller: the span in its parent's service, and failing that the longer. */
static uint64_t
claim_to_be_caller(const Linker *linker, uint32_t span)
{
	const Namesakes *parents = possible_parents(linker, span);
	bool is_local =
		parents && compare_services(linker->traces, choose_parent(linker, parents, span), span) == 0;
	const TraceSpan *self = &linker->spans[span];

	return (uint64_t) is_local << 32 | (has_duration(self) ? self->duration + 1 : 0);
}

static bool
lies_within(const TraceSpan *inner, const TraceSpan *outer)
{
	return has_duration(inner) && has_duration(outer) && time_is_finite(inner->start) &&
		   time_is_finite(outer->start) && inner->start >= outer->start &&
		   ((double) inner->start - (double) outer->start) / 1000 + real_of(inner->duration) <=
			   real_of(outer->duration);
}

/* In Zipkin's model a call's client and server share an id and a parent. The server becomes the child. */
static void
nest_shared_spans(Linker *linker, Namesakes *namesakes)
{
	const uint32_t *run = linker->sorted + namesakes->first;
	uint32_t caller = run[0];
	uint64_t best = 0;

	for (uint32_t i = 0; i < namesakes->count; i++)
	{
		uint64_t claim = claim_to_be_caller(linker, run[i]);

		host_step(linker->host, i);
		if (claim > best)
		{
			best = claim;
			caller = run[i];
		}
	}
	for (uint32_t i = 0; i < namesakes->count; i++)
	{
		const TraceSpan *span = &linker->spans[run[i]];
		bool is_same_call = !names_a_parent(span) ||
							text_compare(span->ids[ID_PARENT], linker->spans[caller].ids[ID_PARENT]) == 0;

		host_step(linker->host, i);
		if (run[i] != caller && is_same_call &&
			(compare_services(linker->traces, run[i], caller) != 0 ||
			 lies_within(span, &linker->spans[caller])))
		{
			linker->nodes[run[i]].parent = caller;
			namesakes->inner = run[i];
		}
	}
}

static void
untangle_namesakes(Linker *linker)
{
	uint32_t count = linker->traces->count;

	linker->sorted = host_allocate(linker->host, count * sizeof(*linker->sorted));
	for (uint32_t i = 0; i < count; i++)
	{
		host_step(linker->host, i);
		if (linker->namesakes[i].count > 1)
			sort_namesakes(linker, i);
	}
	for (uint32_t i = 0; i < count; i++)
	{
		host_step(linker->host, i);
		if (linker->namesakes[i].count > 1)
			nest_shared_spans(linker, &linker->namesakes[i]);
	}
}

static void
link_parents(Linker *linker)
{
	for (uint32_t i = 0; i < linker->traces->count; i++)
	{
		TreeNode *node = &linker->nodes[i];

		host_step(linker->host, i);
		prefetch_slot(linker, i);
		if (node->original != NO_SPAN || node->parent != NO_SPAN)
			continue;

		const Namesakes *parents = possible_parents(linker, i);

		if (parents)
			node->parent = choose_parent(linker, parents, i);
		else
			node->is_orphan = names_a_parent(&linker->spans[i]);
	}
}

/* Its longest span becomes the root, and of equals the one with the least id. */
static void
break_cycle(Linker *linker, uint32_t member)
{
	uint32_t root = member;
	size_t steps = 0;

	for (uint32_t i = linker->nodes[member].parent; i != member; i = linker->nodes[i].parent)
	{
		int order = COMPARE(linker->spans[root].duration, linker->spans[i].duration);

		host_step(linker->host, steps++);
		if (order == 0)
			order = text_compare(linker->spans[i].ids[ID_SPAN], linker->spans[root].ids[ID_SPAN]);
		if (order < 0 || (order == 0 && compare_namesakes(&i, &root, linker) < 0))
			root = i;
	}
	linker->nodes[root].parent = NO_SPAN;
}

/* Walks up from each span as far as is new. A walk that meets itself has found a cycle. */
static void
break_cycles(Linker *linker)
{
	uint32_t *walk_of = linker->next_namesake; /* whose lists are of no more use */
	size_t steps = 0;

	memset(walk_of, 0xFF, linker->traces->count * sizeof(*walk_of));
	for (uint32_t walk = 0; walk < linker->traces->count; walk++)
	{
		uint32_t span = walk;

		for (; span != NO_SPAN && walk_of[span] == NO_SPAN; span = linker->nodes[span].parent)
		{
			host_step(linker->host, steps++);
			walk_of[span] = walk;
		}
		if (span != NO_SPAN && walk_of[span] == walk)
			break_cycle(linker, span);
	}
}

static Forest
forest_of(const Traces *traces, const TreeNode *nodes)
{
	size_t count = traces->count;
	uint32_t *parents = host_allocate(traces->host, count * sizeof(*parents));
	uint8_t *flags = host_allocate(traces->host, count);
	uint32_t *durations = host_allocate(traces->host, count * sizeof(*durations));
	uint32_t *groups = host_allocate(traces->host, count * sizeof(*groups));
	int64_t *starts = host_allocate(traces->host, count * sizeof(*starts));

	for (uint32_t i = 0; i < count; i++)
	{
		const TraceSpan *span = &traces->spans[i];
		bool is_repeat = nodes[i].original != NO_SPAN;

		host_step(traces->host, i);
		parents[i] = is_repeat ? nodes[i].original : nodes[i].parent;
		flags[i] = (uint8_t) (span->kind | (is_repeat ? SPAN_IS_REPEAT : 0) |
							  (nodes[is_repeat ? nodes[i].original : i].is_orphan ? SPAN_IS_ORPHAN : 0));
		durations[i] = span->duration;
		groups[i] = span->group;
		starts[i] = span->start;
	}
	return (Forest){traces->count, traces->group_count, traces->keys, parents,
					flags,         durations,           groups,       starts};
}

Forest
trace_tree_build(const Traces *traces)
{
	const Host *host = traces->host;
	size_t count = traces->count;
	size_t slot_count = 2;

	while (slot_count < 2 * count)
		slot_count *= 2;

	Linker linker = {
		.traces = traces,
		.spans = traces->spans,
		.host = host,
		.nodes = host_allocate(host, count * sizeof(TreeNode)),
		.slots = host_allocate(host, slot_count * sizeof(uint64_t)),
		.slot_mask = slot_count - 1,
		.trace_hashes = host_allocate(host, count * sizeof(uint64_t)),
		.id_hashes = host_allocate(host, count * sizeof(uint64_t)),
		.next_namesake = host_allocate(host, count * sizeof(uint32_t)),
		.namesakes = host_allocate(host, count * sizeof(Namesakes)),
	};

	hash_spans(&linker);
	if (index_spans(&linker))
		untangle_namesakes(&linker);
	link_parents(&linker);
	break_cycles(&linker);
	host_release(host, linker.slots);
	host_release(host, linker.trace_hashes);
	host_release(host, linker.id_hashes);
	host_release(host, linker.next_namesake);
	host_release(host, linker.namesakes);
	host_release(host, linker.sorted);

	Forest forest = forest_of(traces, linker.nodes);

	host_release(host, linker.nodes);
	return forest;
}

void
trace_tree_release(const Forest *forest, const Host *host)
{
	host_release(host, forest->parents);
	host_release(host, forest->flags);
	host_release(host, forest->durations);
	host_release(host, forest->groups);
	host_release(host, forest->starts);
}
