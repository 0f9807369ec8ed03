/* Gathers the attributes of a chunk's spans, chooses the keys to keep, and writes their sections. */
#ifndef GPUTRACE_ATTRIBUTE_COLUMNS_H
#define GPUTRACE_ATTRIBUTE_COLUMNS_H

#include "core/packing/extras_writer.h"

/* A NULL value stands for an array or an object, and counts as absent. A JSON null is not given at all. */
typedef struct Attribute
{
	Text key;
	Text value;
} Attribute;

/* Where there are more keys than a chunk can keep, those of traits come first, and then the commonest. */
typedef enum KeptKeys
{
	KEEP_AUTOMATIC, /* every key with plain values that are not nearly unique, and those of traits */
	KEEP_LISTED,
	KEEP_ALL /* for spans from chunks, whose keys were chosen before */
} KeptKeys;

typedef struct AttributeChoice
{
	KeptKeys kept;
	uint32_t key_count; /* for KEEP_LISTED; at most MAX_CHUNK_ATTRIBUTES */
	const Text *keys;
} AttributeChoice;

typedef enum LeftOut
{
	LEFT_OUT_UNLESS_KEPT,
	LEFT_OUT_EVEN_IF_KEPT,
	LEFT_OUT_WAYS
} LeftOut;

typedef struct AttributeColumns AttributeColumns;

AttributeColumns *attribute_columns_create(const Host *host, AttributeChoice choice);

/* Takes the next span's attributes. The number tells its trace from others, and is 0 if it has none. */
void attribute_columns_add(AttributeColumns *columns, const Attribute *attributes, uint32_t count,
						   uint32_t trace);

/* See chunk_builder_leave_out(). */
void attribute_columns_leave_out(AttributeColumns *columns, Text key, LeftOut when);

/* No less than the sections would take now, and about the memory that is held. */
size_t attribute_columns_size(const AttributeColumns *columns);

/* The first lists the sections. The second fills them after extras_write(), and starts on the next chunk. */
void attribute_columns_plan(AttributeColumns *columns, ExtrasWriter *writer);
void attribute_columns_finish(AttributeColumns *columns, uint8_t *chunk);

#endif
