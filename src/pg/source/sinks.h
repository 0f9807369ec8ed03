/*
 * A sink is an object that takes values one at a time, so that their producer need not know what becomes of
 * them. Spans go into a SpanSink. What that makes of them, such as packed chunks, goes into a RecordSink.
 *
 * Each kind of sink is a struct whose first member is one of these two.
 */
#ifndef GPUTRACE_SINKS_H
#define GPUTRACE_SINKS_H

#include "pg/source/columns.h"
#include "pg/source/temporary_files.h"

/* Its functions may run in a short-lived memory context. */
typedef struct SpanSink
{
	void (*add)(struct SpanSink *sink, const Span *span);
	void (*finish)(struct SpanSink *sink);
} SpanSink;

/* The finish function of a sink that buffers nothing. */
static inline void
sink_finish_nothing(SpanSink *sink)
{
}

/* A record is a run of bytes at an aligned address. The sink copies what it wants to keep. */
typedef struct RecordSink
{
	void (*put)(struct RecordSink *sink, const void *record, size_t size);
} RecordSink;

/* The span sinks that can run in a parallel worker. */
typedef enum SinkKind
{
	SINK_SPAN_SENDER,
	SINK_DEALING,
	SINK_LONE_SPANS,
	SINK_PACKING,
	SINK_KIND_COUNT
} SinkKind;

/* What a worker needs to make a span sink like its leader's. It crosses processes, so it holds no pointer. */
typedef struct SinkSpec
{
	SinkKind kind;
	Owner leader;         /* filled in by read_rows() */
	uint64 parameters[3]; /* each kind's factory says what they mean */
	FileSet files;        /* for a kind that writes files of its own */
} SinkSpec;

typedef SpanSink *(*SinkFactory)(const SinkSpec *spec, RecordSink *output);

#endif
