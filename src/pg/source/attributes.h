/* Reads a span's attributes: the members of a jsonb object. */
#ifndef GPUTRACE_ATTRIBUTES_H
#define GPUTRACE_ATTRIBUTES_H

#include "pg/support/pg.h"

#include "utils/jsonb.h"

#include "core/analysis/traits.h"
#include "core/packing/attribute_columns.h"

/* Walks the members in jsonb's order, without the allocations of PostgreSQL's own iterator. */
typedef struct AttributeCursor
{
	const JsonbContainer *object;
	const char *data;
	uint32 count;
	uint32 next;
	uint32 key_end;
	uint32 value_start;
	uint32 value_end;
	Text key;
} AttributeCursor;

/* NULL unless the value is an object. The result may be allocated in the current context. */
const JsonbContainer *attributes_from_datum(Datum value, Oid type);

/* The object may be NULL. */
AttributeCursor attribute_cursor(const JsonbContainer *object);
bool attribute_next(AttributeCursor *cursor);

/* As ->> gives it, or NULL for a null, an array or an object. It may be allocated in the current context. */
Text attribute_value(const AttributeCursor *cursor);

/* An object's members as a chunk builder takes them. It starts as all zeroes, but for where it allocates. */
typedef struct AttributeList
{
	MemoryContext context;
	Attribute *items;
	uint32 count;
	uint32 capacity;
} AttributeList;

/* Replaces the list's items. Their texts are UTF-8, and lie in the object or in the current context. */
void attribute_list_read(AttributeList *list, const JsonbContainer *object);

/* The same, of the plain values that give traits alone. */
void attribute_list_read_traits(AttributeList *list, const JsonbContainer *object);

/* The result lies in "to". */
Text attributes_traits(const JsonbContainer *object, uint8 to[MAX_TRAITS_BYTES]);

#endif
