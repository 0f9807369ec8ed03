/*
 * Reads a source's spans into a sink: in order, or with a sink in each parallel worker.
 *
 * A sink's results are records, which it puts in an outlet. A worker's outlet is a temporary file, and the
 * leader passes what is in those to its own outlet when the reading ends.
 */
#ifndef GPUTRACE_READER_H
#define GPUTRACE_READER_H

#include "pg/source/source.h"

/* The first member of each kind of sink. Its functions may run in a short-lived memory context. */
typedef struct SpanSink
{
	void (*add)(struct SpanSink *sink, const Span *span);
	void (*finish)(struct SpanSink *sink);
} SpanSink;

/* For a sink that holds nothing back. */
static inline void
sink_finish_nothing(SpanSink *sink)
{
}

/* The first member of each kind of outlet. A record is aligned, and is still the caller's afterwards. */
typedef struct Outlet
{
	void (*put)(struct Outlet *outlet, const void *record, size_t size);
} Outlet;

typedef enum SinkKind
{
	SINK_FEEDER,
	SINK_PACKER,
	SINK_RECORDER
} SinkKind;

/* What a worker needs to make a sink like its leader's. */
typedef struct SinkRecipe
{
	SinkKind kind;
	Owner leader; /* filled in by the reader */
	uint64 parameters[2];
} SinkRecipe;

/* The columns are from source_choose_spans(). Both of these finish the sink. */
void read_spans_in_order(const Source *source, ColumnSet columns, SpanSink *sink);
void read_spans(const Source *source, ColumnSet columns, SpanSink *sink, SinkRecipe recipe, Outlet *outlet);

void reader_define_setting(void);

#endif
