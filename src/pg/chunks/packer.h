/* Packs spans into chunks: of whole traces, unless they are rows with no column for parents. */
#ifndef GPUTRACE_PACKER_H
#define GPUTRACE_PACKER_H

#include "pg/chunks/packed_keys.h"
#include "pg/source/tasks.h"

/* Each record that the output gets is one chunk's bytes. placing.h says in which order. */
void pack_spans(const Source *source, ColumnSet columns, const PackedKeys *keys, RecordSink *output);

/* The TaskLoop that builds the chunks. */
void pack_traces_loop(void *plan, Tasks *tasks, RecordSink *output);

/* The SinkFactory that does so for rows with no column for parents. */
SpanSink *packing_sink_for_worker(const SinkSpec *spec, RecordSink *output);

#endif
