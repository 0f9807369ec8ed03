#include "pg/source/attributes.h"

#include "mb/pg_wchar.h"

#include "pg/types/stored_type.h"

/* json accepts what jsonb refuses, such as \u0000. Such a value counts as absent, and fails no call. */
static Jsonb *
jsonb_from_json(Datum json)
{
	MemoryContext context = CurrentMemoryContext;
	char *spelt = text_to_cstring(DatumGetTextPP(json));
	Jsonb *volatile result = NULL;

	PG_TRY();
	{
		result = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(spelt)));
	}
	PG_CATCH();
	{
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION &&
			geterrcode() != ERRCODE_FEATURE_NOT_SUPPORTED)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
	}
	PG_END_TRY();
	return result;
}

const JsonbContainer *
attributes_from_datum(Datum value, Oid type)
{
	const Jsonb *jsonb = type == JSONOID ? jsonb_from_json(value) : DatumGetJsonbP(value);

	return jsonb && JsonContainerIsObject(&jsonb->root) ? &jsonb->root : NULL;
}

AttributeCursor
attribute_cursor(const JsonbContainer *object)
{
	uint32 count = object ? JsonContainerSize(object) : 0;

	if (count == 0)
		return (AttributeCursor){0};
	return (AttributeCursor){.object = object,
							 .data = (const char *) &object->children[2 * (size_t) count],
							 .count = count,
							 .value_end = getJsonbOffset(object, (int) count)};
}

bool
attribute_next(AttributeCursor *cursor)
{
	uint32 key_start = cursor->key_end;

	if (cursor->next == cursor->count)
		return false;
	cursor->value_start = cursor->value_end;
	JBE_ADVANCE_OFFSET(cursor->key_end, cursor->object->children[cursor->next]);
	JBE_ADVANCE_OFFSET(cursor->value_end, cursor->object->children[cursor->count + cursor->next]);
	cursor->key = (Text){cursor->data + key_start, cursor->key_end - key_start};
	cursor->next++;
	return true;
}

Text
attribute_value(const AttributeCursor *cursor)
{
	JEntry entry = cursor->object->children[cursor->count + cursor->next - 1];

	if (JBE_ISSTRING(entry))
		return (Text){cursor->data + cursor->value_start, cursor->value_end - cursor->value_start};
	if (JBE_ISBOOL(entry))
		return JBE_ISBOOL_TRUE(entry) ? (Text){"true", 4} : (Text){"false", 5};
	if (!JBE_ISNUMERIC(entry))
		return (Text){0};

	const char *digits = DatumGetCString(
		DirectFunctionCall1(numeric_out, PointerGetDatum(cursor->data + INTALIGN(cursor->value_start))));

	return (Text){digits, (uint32) strlen(digits)};
}

/* Unlike a name, an attribute may have any length. */
static Text
in_utf8(Text text)
{
	if (!text.data)
		return text;

	const char *result = pg_server_to_any(text.data, (int) text.length, PG_UTF8);

	return result == text.data ? text : (Text){result, (uint32) strlen(result)};
}

static inline void
read_list(AttributeList *list, const JsonbContainer *object, bool is_for_traits)
{
	AttributeCursor cursor = attribute_cursor(object);
	bool is_native = stored_text_is_native();

	if (cursor.count > list->capacity)
	{
		if (list->items)
			pfree(list->items);
		list->capacity = 2 * cursor.count;
		list->items = MemoryContextAllocHuge(list->context, list->capacity * sizeof(Attribute));
	}
	for (list->count = 0; attribute_next(&cursor);)
	{
		if (is_for_traits && trait_key_number((Text){cursor.key.data, cursor.key.length}) < 0)
			continue;

		Text value = attribute_value(&cursor);

		if (is_for_traits ? !value.data : JBE_ISNULL(object->children[cursor.count + cursor.next - 1]))
			continue;
		list->items[list->count++] =
			is_native ? (Attribute){cursor.key, value} : (Attribute){in_utf8(cursor.key), in_utf8(value)};
	}
}

/* Flattened, these two keep the cursor in registers. */
__attribute__((flatten)) void
attribute_list_read(AttributeList *list, const JsonbContainer *object)
{
	read_list(list, object, false);
}

__attribute__((flatten)) void
attribute_list_read_traits(AttributeList *list, const JsonbContainer *object)
{
	read_list(list, object, true);
}

Text
attributes_traits(const JsonbContainer *object, uint8 to[MAX_TRAITS_BYTES])
{
	Text values[TRAIT_KEY_COUNT];
	bool has_any = false;

	for (AttributeCursor cursor = attribute_cursor(object); attribute_next(&cursor);)
	{
		int key = trait_key_number(cursor.key);

		if (key < 0)
			continue;
		if (!has_any)
			memset(values, 0, sizeof(values));
		has_any = true;
		values[key] = attribute_value(&cursor);
		if (!stored_text_is_native() && values[key].data)
		{
			values[key].length = pg_mbcliplen(values[key].data, (int) values[key].length,
											  MAX_TEXT_BYTES / MAX_CONVERSION_GROWTH);
			values[key] = stored_text_from_server(values[key]);
		}
	}
	return has_any ? traits_write(to, values) : (Text){0};
}
