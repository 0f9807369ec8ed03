/* Packs spans into chunks of whole traces. */
#ifndef GPUTRACE_PACKER_H
#define GPUTRACE_PACKER_H

#include "pg/chunks/packed_keys.h"
#include "pg/source/tasks.h"

/* Each record that the output gets is one chunk's bytes. placing.h says in which order. */
void pack_spans(const Source *source, ColumnSet columns, const PackedKeys *keys, RecordSink *output);

/* The TaskLoop that builds the chunks. */
void pack_traces_loop(void *plan, Tasks *tasks, RecordSink *output);

#endif
