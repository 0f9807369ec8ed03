/* Which attributes gputrace_pack keeps, and which keys its chunks must say that they left out. */
#ifndef GPUTRACE_PACKED_KEYS_H
#define GPUTRACE_PACKED_KEYS_H

#include "pg/source/source.h"

#include "core/packing/chunk_builder.h"

/* It holds no pointer, so it can be copied to another process. */
typedef struct PackedKeys
{
	KeptKeys kept;
	bool has_unnamed_keys;
	bool doubts_every_key; /* more keys lack some of their values than there is room to name */
	uint32 size;
	char keys[96 * 1024]; /* each is a byte that says what becomes of it, and a string in UTF-8 */
} PackedKeys;

/* The names in an argument that is an array of them, as String nodes, each once. */
List *attribute_names(const Call *call, int argument);

/*
 * Makes the attributes of a source of rows an object of just the named columns and keys, of which there must
 * be some. That is slow, so a caller that picks the keys itself has it done only if a name is a column's.
 */
void attributes_select(Source *source, List *names, bool only_for_columns);

/*
 * Takes the call's argument "attributes", and returns the columns to read, which include those that are
 * given. It changes the source, so that named columns come among each span's attributes. If that is a packed
 * source, reading it adds to "keys" what its chunks had left out.
 */
ColumnSet packed_keys_choose(PackedKeys *keys, Source *source, int argument, ColumnSet optional);

/* For a builder's options. The result points into "keys" and the current context. */
AttributeChoice packed_keys_choice(const PackedKeys *keys);

/* Tells a builder what has been left out of the spans that were read so far. It may be called again. */
void packed_keys_declare(const PackedKeys *keys, ChunkBuilder *builder);

#endif
