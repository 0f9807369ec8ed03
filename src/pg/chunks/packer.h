/* The span sink that packs spans into chunks. Each record that it outputs is one chunk's bytes. */
#ifndef GPUTRACE_PACKER_H
#define GPUTRACE_PACKER_H

#include "pg/chunks/packed_keys.h"
#include "pg/source/sinks.h"

SpanSink *packer_create(const PackedKeys *keys, RecordSink *output);

/* A SinkFactory. The spec has no parameters, and the attributes are chosen automatically. */
SpanSink *packer_for_worker(const SinkSpec *spec, RecordSink *output);

#endif
