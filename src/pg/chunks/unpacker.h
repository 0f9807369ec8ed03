/* Turns chunks back into spans, for what needs every span's ids. */
#ifndef GPUTRACE_UNPACKER_H
#define GPUTRACE_UNPACKER_H

#include "pg/source/sinks.h"
#include "pg/source/source.h"

/* Gives the sink a packed source's spans, in order. It does not finish the sink. */
void unpack_source(const Source *source, ColumnSet columns, SpanSink *sink);

/* Lists the keys in a chunk's section of them, in the database's encoding. They may lie in the section. */
const uint8 **unpack_keys(const ChunkHeader *header, const uint8 *section);

#endif
