/*
 * PostgreSQL's own way to build an object allocates for each member and sorts them, which takes longer than
 * all else that is done to a span. Here the keys are sorted once for the chunk.
 */
#include "pg/chunks/unpacked_attributes.h"

#include "pg/chunks/stored_chunks.h"
#include "pg/types/stored_type.h"

typedef struct UnpackedKey
{
	Text name; /* in the database's encoding */
	NumberColumn codes;
	TextList values;
} UnpackedKey;

struct UnpackedAttributes
{
	uint32 key_count;
	UnpackedKey keys[MAX_CHUNK_ATTRIBUTES];
	bool is_native;
	StringInfoData object;
};

/* The order in which jsonb keeps an object's keys, and relies on to find them. */
static int
compare_keys(const void *left, const void *right)
{
	Text a = ((const UnpackedKey *) left)->name;
	Text b = ((const UnpackedKey *) right)->name;

	return a.length == b.length ? text_compare(a, b) : (a.length > b.length) - (a.length < b.length);
}

UnpackedAttributes *
unpacked_attributes_open(const ExtrasView *extras)
{
	UnpackedAttributes *attributes = palloc(sizeof(*attributes));

	attributes->key_count = extras->kept_keys.count;
	attributes->is_native = stored_text_is_native();
	initStringInfo(&attributes->object);
	for (uint32 key = 0; key < attributes->key_count; key++)
		attributes->keys[key] = (UnpackedKey){stored_text_to_server(text_list_at(extras->kept_keys, key)),
											  extras->codes[key], extras->values[key]};
	qsort(attributes->keys, attributes->key_count, sizeof(UnpackedKey), compare_keys);
	return attributes;
}

/* An object is an entry for each key and then for each value, followed by their bytes in the same order. */
static const JsonbContainer *
write_object(StringInfo room, const Text *keys, const Text *values, uint32 count, size_t text_size)
{
	size_t size = offsetof(Jsonb, root.children) + 2 * (size_t) count * sizeof(JEntry) + text_size;

	if (size >= (size_t) room->maxlen)
		enlargeStringInfo(room, (int) size);

	Jsonb *jsonb = (Jsonb *) room->data;
	uint8 *texts = (uint8 *) &jsonb->root.children[2 * (size_t) count];
	uint32 end = 0;

	SET_VARSIZE(jsonb, size);
	jsonb->root.header = count | JB_FOBJECT;
	for (uint32 i = 0; i < 2 * count; i++)
	{
		Text text = i < count ? keys[i] : values[i - count];

		text_copy(texts + end, text);
		end += text.length;
		jsonb->root.children[i] =
			JENTRY_ISSTRING | (i % JB_OFFSET_STRIDE == 0 ? end | JENTRY_HAS_OFF : text.length);
	}
	return &jsonb->root;
}

const JsonbContainer *
unpacked_attributes_at(UnpackedAttributes *attributes, uint32 row)
{
	Text keys[MAX_CHUNK_ATTRIBUTES];
	Text values[MAX_CHUNK_ATTRIBUTES];
	uint32 count = 0;
	size_t size = 0;

	for (const UnpackedKey *key = attributes->keys; key < attributes->keys + attributes->key_count; key++)
	{
		uint32 code = number_column_at(key->codes, row);

		if (code == 0)
			continue;
		if (code > key->values.count)
			reject_chunk("Its attributes are malformed.");

		Text value = text_list_at(key->values, code - 1);

		keys[count] = key->name;
		values[count] = attributes->is_native ? value : stored_text_to_server(value);
		size += (size_t) key->name.length + values[count++].length;
	}
	return count == 0 ? NULL : write_object(&attributes->object, keys, values, count, size);
}
