/*
 * The span sink that sends spans to the engine. It fills one block of spans in shared memory while the engine
 * works on the other.
 */
#ifndef GPUTRACE_SPAN_SENDER_H
#define GPUTRACE_SPAN_SENDER_H

#include "pg/client/connection.h"
#include "pg/source/sinks.h"

/*
 * For a caller that wants every span's score. It is given the spans again, in order, each with its mark and
 * the number that the sender gave its group.
 */
typedef struct MarkVisitor
{
	void (*visit)(void *context, const Span *span, uint32 group, const uint8 *key, uint32 mark);
	void *context;
} MarkVisitor;

/* The spans that the engine selects go to the output, as SelectedSpans. */
SpanSink *span_sender_create(Connection *connection, StageSet stages, RecordSink *output, MarkVisitor marks);

/* A SinkFactory. The spec's parameters describe the leader's job, which the worker joins. */
SpanSink *span_sender_for_worker(const SinkSpec *spec, RecordSink *output);

#endif
