/* Turns chunks back into spans, for what needs every span's ids. */
#ifndef GPUTRACE_UNPACKER_H
#define GPUTRACE_UNPACKER_H

#include "pg/chunks/stored_chunks.h"
#include "pg/source/sinks.h"

/* Gives the sink a packed source's spans, in order. It does not finish the sink. */
void unpack_source(const Source *source, ColumnSet columns, SpanSink *sink);

/* The same for one chunk, whose bytes have been fetched. It allocates in the current context. */
void unpack_spans(const StoredChunk *chunk, const uint8 *bytes, ColumnSet columns, SpanSink *sink);

/* Lists the keys in a chunk's section of them, in the database's encoding. They may lie in the section. */
const uint8 **unpack_keys(const ChunkHeader *header, const uint8 *section);

#endif
