#include "core/analysis/own_time.h"

/* The spans that have a parent and a valid duration, side by side for each parent. */
typedef struct Children
{
	uint32_t *ends; /* by parent; each list starts its count before its end */
	uint32_t *spans;
} Children;

static bool
is_child(const Traces *traces, const TreeNode *nodes, uint32_t span)
{
	return nodes[span].parent != NO_SPAN && trace_span_has_duration(&traces->spans[span]);
}

static Children
list_children(const Traces *traces, const TreeNode *nodes, OwnTime *times)
{
	const Host *host = traces->host;
	Children children = {host->allocate(traces->count * sizeof(uint32_t)),
						 host->allocate(traces->count * sizeof(uint32_t))};

	for (uint32_t i = 0; i < traces->count; i++)
	{
		host_step(host, i);
		if (is_child(traces, nodes, i))
			times[nodes[i].parent].children++;
	}
	for (uint32_t i = 0, start = 0; i < traces->count; start += times[i++].children)
	{
		host_step(host, i);
		children.ends[i] = start;
	}
	for (uint32_t i = 0; i < traces->count; i++)
	{
		host_step(host, i);
		if (is_child(traces, nodes, i))
			children.spans[children.ends[nodes[i].parent]++] = i;
	}
	return children;
}

/* Durations break ties, so that the sums below round alike in whatever order the spans came. */
static int
compare_starts(const void *left, const void *right, void *context)
{
	const TraceSpan *spans = context;
	const TraceSpan *a = &spans[*(const uint32_t *) left];
	const TraceSpan *b = &spans[*(const uint32_t *) right];

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->duration > b->duration) - (a->duration < b->duration);
}

/* A child that cannot be placed in time is taken to overlap no other. */
static double
uncovered_time(const Traces *traces, const TraceSpan *span, uint32_t *children, uint32_t count)
{
	double duration = real_of(span->duration);
	double covered = 0;
	double reached = 0;

	if (count > 1)
		traces->host->sort(children, count, sizeof(*children), compare_starts, (void *) traces->spans);
	for (uint32_t i = 0; i < count; i++)
	{
		const TraceSpan *child = &traces->spans[children[i]];

		host_step(traces->host, i);
		if (!trace_span_has_start(span) || !trace_span_has_start(child))
		{
			covered += real_of(child->duration);
			continue;
		}

		double start = trace_span_delay(span, child);
		double end = start + real_of(child->duration);

		start = start > reached ? start : reached;
		end = end < duration ? end : duration;
		if (end > start)
		{
			covered += end - start;
			reached = end;
		}
	}
	return duration > covered ? duration - covered : 0;
}

/* The time of a remote call that the callee does not cover, or -1 if the span is no remote call. */
static double
remote_gap(const Traces *traces, const OwnTime *times, const Children *children, uint32_t span)
{
	if (span == NO_SPAN || times[span].children != 1 || !trace_span_has_duration(&traces->spans[span]))
		return -1;

	uint32_t callee = children->spans[children->ends[span] - 1];
	double gap = (double) real_of(traces->spans[span].duration) - real_of(traces->spans[callee].duration);

	if (trace_compare_services(traces, span, callee) == 0)
		return -1;
	return gap > 0 ? gap : 0;
}

/* The callee pays for a gap and the caller for half: a starved caller widens all its calls, and so still
 * leads. */
static void
charge(const Traces *traces, const TreeNode *nodes, const Children *children, OwnTime *times, uint32_t i)
{
	const TraceSpan *span = &traces->spans[i];
	uint32_t count = times[i].children;
	double received = remote_gap(traces, times, children, nodes[i].parent);
	double gap = remote_gap(traces, times, children, i);
	double own =
		gap >= 0 ? gap / 2 : uncovered_time(traces, span, children->spans + children->ends[i] - count, count);

	received = received > 0 ? received : 0;
	times[i].own = bits_of((float) (own + received));
	times[i].whole = (float) (real_of(span->duration) + received);
}

static void
mark_failures(const Traces *traces, const TreeNode *nodes, OwnTime *times)
{
	size_t steps = 0;

	for (uint32_t i = 0; i < traces->count; i++)
	{
		host_step(traces->host, i);
		if (!(traces->spans[i].group & GROUP_ERROR))
			continue;
		for (uint32_t above = nodes[i].parent; above != NO_SPAN && !times[above].has_failure_below;
			 above = nodes[above].parent)
		{
			host_step(traces->host, steps++);
			times[above].has_failure_below = true;
		}
	}
}

OwnTime *
own_time_compute(const Traces *traces)
{
	const Host *host = traces->host;
	const TreeNode *nodes = trace_tree_build(traces);
	OwnTime *times = host->allocate(traces->count * sizeof(*times));

	for (uint32_t i = 0; i < traces->count; i++)
	{
		host_step(host, i);
		times[i] = own_time_alone(&traces->spans[i]);
		times[i].is_orphan = nodes[i].is_orphan;
	}

	Children children = list_children(traces, nodes, times);

	for (uint32_t i = 0; i < traces->count; i++)
	{
		host_step(host, i);
		if (trace_span_has_duration(&traces->spans[i]))
			charge(traces, nodes, &children, times, i);
	}
	mark_failures(traces, nodes, times);
	for (uint32_t i = 0; i < traces->count; i++)
	{
		host_step(host, i);
		if (nodes[i].original != NO_SPAN)
			times[i] = times[nodes[i].original];
	}
	return times;
}
