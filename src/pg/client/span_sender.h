/* The sink that sends spans to the engine, a block at a time, filling one while the engine takes the other.
 */
#ifndef GPUTRACE_SPAN_SENDER_H
#define GPUTRACE_SPAN_SENDER_H

#include "pg/client/connection.h"
#include "pg/source/sinks.h"

/* Is given each span again, in order, with its mark and the sender's number for its group. */
typedef struct MarkVisitor
{
	void (*visit)(void *context, const Span *span, uint32 group, const uint8 *key, uint32 mark);
	void *context;
} MarkVisitor;

/* The spans that the engine picks go to the output, as SelectedSpans. */
SpanSink *span_sender_create(Connection *connection, StageSet stages, RecordSink *output, MarkVisitor marks);

/* For a parallel worker. The spec's one parameter is the job's kind. */
SpanSink *span_sender_for_worker(const SinkSpec *spec, RecordSink *output);

#endif
