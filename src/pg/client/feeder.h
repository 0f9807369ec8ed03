/* The sink that sends spans to the engine, a block at a time, filling one while the engine takes the other.
 */
#ifndef GPUTRACE_FEEDER_H
#define GPUTRACE_FEEDER_H

#include "pg/client/link.h"
#include "pg/source/reader.h"

/* Is given each span of a JOB_SCORE again, in order, with its mark and the feeder's number for its group. */
typedef struct MarkVisitor
{
	void (*visit)(void *context, const Span *span, uint32 group, const uint8 *key, uint32 mark);
	void *context;
} MarkVisitor;

/* The spans that the engine picks go to the outlet, as FoundSpans. */
SpanSink *feeder_create(Link *link, JobKind kind, Outlet *outlet, MarkVisitor marks);

/* For a parallel worker. The recipe's one parameter is the job's kind. */
SpanSink *feeder_attach(const SinkRecipe *recipe, Outlet *outlet);

#endif
