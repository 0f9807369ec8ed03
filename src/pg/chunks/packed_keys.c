#include "pg/chunks/packed_keys.h"

#include "utils/array.h"

#include "pg/support/host.h"
#include "pg/types/stored_type.h"

#include "core/format/extras_view.h"

#define MAX_LISTED_KEY_BYTES 1024

/* Of the keys that chunks left out, so many are named again when the chunks are joined. */
#define MAX_FOLLOWED_KEYS 4096

/* What becomes of a key. */
#define KEY_KEPT 'k'
#define KEY_DOUBTED 'd' /* some of its values may be kept, but not all */
#define KEY_ABSENT 'a'  /* it is left out, unless the spans' attributes have it */

/* Follows the keys of a packed source's chunks. */
typedef struct Rejoining
{
	PackedKeys *keys;
	const Host *host;
	Dictionary kept; /* by some chunk so far, or by the caller's wish */
	Dictionary left_out;
	Dictionary doubted;
	bool has_met_unnamed_keys;
} Rejoining;

static Text
text_of(const char *string)
{
	return (Text){string, (uint32) strlen(string)};
}

/* Listed keys come first, and always have room. Keys that are merely absent leave some for the others. */
static void
add_key(PackedKeys *keys, char fate, Text key)
{
	if (keys->size + key.length + 2 > sizeof(keys->keys) / (fate == KEY_ABSENT ? 2 : 1))
	{
		keys->has_unnamed_keys = true;
		keys->doubts_every_key |= fate == KEY_DOUBTED;
		return;
	}
	keys->keys[keys->size++] = fate;
	memcpy(keys->keys + keys->size, key.data, key.length);
	keys->size += key.length;
	keys->keys[keys->size++] = '\0';
}

static const char *
next_key(const char *entry)
{
	return entry + strlen(entry) + 1;
}

List *
attribute_names(const Call *call, int argument)
{
	ArrayIterator iterator =
		array_create_iterator(DatumGetArrayTypeP(call_argument(call, argument)), 0, NULL);
	List *names = NIL;
	Datum value;
	bool is_null;

	while (array_iterate(iterator, &value, &is_null))
	{
		CHECK_FOR_INTERRUPTS();
		if (is_null)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("attributes must not hold a NULL"));

		char *name = TextDatumGetCString(value);

		if (strlen(name) > MAX_LISTED_KEY_BYTES ||
			stored_text_from_server(text_of(name)).length > MAX_LISTED_KEY_BYTES)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("a name in attributes can have at most %d bytes", MAX_LISTED_KEY_BYTES));
		names = list_append_unique(names, makeString(name));
		if (list_length(names) > MAX_CHUNK_ATTRIBUTES)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("attributes can have at most %d names", MAX_CHUNK_ATTRIBUTES));
	}
	return names;
}

/* An expression. What the role cannot read is left for the query to refuse. */
static const char *
value_of(const Source *source, const char *name)
{
	const SourceColumn *attributes = source->known[COLUMN_ATTRIBUTES];
	const SourceColumn *column = source_find_column(source, name);

	if (column)
		return psprintf("%s::pg_catalog.text", column->reference);
	if (!attributes || !kind_reads(KIND_JSON, attributes->type))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("%s has no column \"%s\"", source_label(source), name),
			errdetail(
				"Nor has it a column \"attributes\" of type jsonb or json, in which that could be a key."));

	const char *key = psprintf("%s::pg_catalog.text", quote_literal_cstr(name));

	return psprintf("(CASE WHEN pg_catalog.%s_typeof(%s OPERATOR(pg_catalog.->) %s) OPERATOR(pg_catalog.<>) "
					"ALL ('{array,object}') THEN %s OPERATOR(pg_catalog.->>) %s END)",
					attributes->type == JSONOID ? "json" : "jsonb", attributes->reference, key,
					attributes->reference, key);
}

void
attributes_select(Source *source, List *names, bool only_for_columns)
{
	SourceColumn *object = palloc(sizeof(*object));
	bool names_a_column = false;
	StringInfoData keys;
	StringInfoData values;
	ListCell *cell;

	initStringInfo(&keys);
	initStringInfo(&values);
	foreach (cell, names)
	{
		const char *joint = foreach_current_index(cell) > 0 ? ", " : "";

		names_a_column |= source_find_column(source, strVal(lfirst(cell))) != NULL;
		appendStringInfo(&keys, "%s%s", joint, quote_literal_cstr(strVal(lfirst(cell))));
		appendStringInfo(&values, "%s%s COLLATE pg_catalog.\"C\"", joint,
						 value_of(source, strVal(lfirst(cell))));
	}
	*object = (SourceColumn){
		column_rules[COLUMN_ATTRIBUTES].name,
		psprintf("pg_catalog.jsonb_object(ARRAY[%s], ARRAY[%s])", keys.data, values.data), JSONBOID, true};
	if (names_a_column || !only_for_columns)
		source->known[COLUMN_ATTRIBUTES] = object;
}

/* On the rows a filter can name any column, so on the chunks that must be an error rather than no match. */
static void
leave_out_other_columns(PackedKeys *keys, const Source *source, ColumnSet read)
{
	const SourceColumn *attributes = source->known[COLUMN_ATTRIBUTES];
	ListCell *cell;

	keys->has_unnamed_keys |= attributes && !attributes->is_readable;
	foreach (cell, source->columns)
	{
		const SourceColumn *column = lfirst(cell);
		bool is_packed = column == source->known[COLUMN_COUNTED];

		for (int known = 0; known < COLUMN_COUNT; known++)
			is_packed |= source->known[known] == column && (read & ~WITH(END_TIME) & COLUMN_BIT(known));
		if (!is_packed)
			add_key(keys, KEY_ABSENT, stored_text_from_server(text_of(column->name)));
	}
}

static bool
is_in(const Rejoining *rejoining, const Dictionary *dictionary, Text key)
{
	return dictionary_find(dictionary, rejoining->host, key) != NOT_IN_DICTIONARY;
}

/* Returns whether the key is new there. */
static bool
add_to(const Rejoining *rejoining, Dictionary *dictionary, Text key)
{
	uint32 known = dictionary->count;

	return dictionary_intern(dictionary, rejoining->host, key) == known;
}

/* A key that one chunk keeps and another may have left out keeps its values, but is left out as well. */
static void
doubt(Rejoining *rejoining, Text key)
{
	if (add_to(rejoining, &rejoining->doubted, key))
		add_key(rejoining->keys, KEY_DOUBTED, key);
}

static void
follow_left_out_key(Rejoining *rejoining, Text key)
{
	if (is_in(rejoining, &rejoining->kept, key))
		doubt(rejoining, key);
	else if (rejoining->left_out.count == MAX_FOLLOWED_KEYS)
		rejoining->has_met_unnamed_keys = true;
	else if (add_to(rejoining, &rejoining->left_out, key))
		add_key(rejoining->keys, KEY_ABSENT, key);
}

static bool
is_among(TextList list, Text key)
{
	for (uint32 i = 0; i < list.count; i++)
	{
		Text listed = text_list_at(list, i);

		if (listed.length == key.length && memcmp(listed.data, key.data, key.length) == 0)
			return true;
	}
	return false;
}

static void
follow_chunk(void *context, const ExtrasView *extras)
{
	Rejoining *rejoining = context;
	Dictionary *kept = &rejoining->kept;

	for (uint32 i = 0; i < extras->kept_keys.count; i++)
	{
		Text key = text_list_at(extras->kept_keys, i);

		if (add_to(rejoining, kept, key) &&
			(rejoining->has_met_unnamed_keys || is_in(rejoining, &rejoining->left_out, key)))
			doubt(rejoining, key);
	}
	for (uint32 i = 0; i < extras->left_out_keys.count; i++)
		follow_left_out_key(rejoining, text_list_at(extras->left_out_keys, i));
	for (uint32 i = 0; extras->has_unnamed_keys && i < kept->count; i++)
		if (!is_among(extras->kept_keys, dictionary_at(kept, i)))
			doubt(rejoining, dictionary_at(kept, i));
	rejoining->has_met_unnamed_keys |= extras->has_unnamed_keys;
	rejoining->keys->has_unnamed_keys |= rejoining->has_met_unnamed_keys;
}

static void
follow_chunks(PackedKeys *keys, Source *source)
{
	Rejoining *rejoining = palloc(sizeof(*rejoining));
	AttributeChoice choice = packed_keys_choice(keys);

	*rejoining = (Rejoining){.keys = keys, .host = backend_host()};
	for (uint32 i = 0; i < choice.key_count; i++)
		dictionary_intern(&rejoining->kept, rejoining->host, choice.keys[i]);
	source->watch_chunk = follow_chunk;
	source->watch_context = rejoining;
}

ColumnSet
packed_keys_choose(PackedKeys *keys, Source *source, int argument, ColumnSet optional)
{
	bool is_listed = !call_argument_is_null(source->call, argument);
	bool is_packed = source->kind == SOURCE_PACKED;
	List *names = is_listed ? attribute_names(source->call, argument) : NIL;
	ColumnSet columns = source_choose_spans(source, 0, optional | DETAIL_COLUMNS);
	ListCell *cell;

	*keys = (PackedKeys){.kept = is_packed ? KEEP_ALL : KEEP_AUTOMATIC, .has_unnamed_keys = is_listed};
	if (is_listed)
	{
		keys->kept = KEEP_LISTED;
		columns = names == NIL ? columns & ~WITH(ATTRIBUTES) : columns | WITH(ATTRIBUTES);
	}
	foreach (cell, names)
		add_key(keys, KEY_KEPT, stored_text_from_server(text_of(strVal(lfirst(cell)))));
	if (is_packed)
		follow_chunks(keys, source);
	else if (names != NIL)
		attributes_select(source, names, true);
	else if (!is_listed)
		leave_out_other_columns(keys, source, columns);
	return columns;
}

AttributeChoice
packed_keys_choice(const PackedKeys *keys)
{
	Text *listed = palloc(MAX_CHUNK_ATTRIBUTES * sizeof(*listed));
	AttributeChoice choice = {keys->kept, 0, listed};

	for (const char *entry = keys->keys; entry < keys->keys + keys->size; entry = next_key(entry))
		if (*entry == KEY_KEPT)
			listed[choice.key_count++] = text_of(entry + 1);
	return choice;
}

void
packed_keys_declare(const PackedKeys *keys, ChunkBuilder *builder)
{
	if (keys->has_unnamed_keys)
		chunk_builder_leave_out(builder, (Text){0}, LEFT_OUT_UNLESS_KEPT);
	if (keys->doubts_every_key)
		chunk_builder_leave_out(builder, (Text){0}, LEFT_OUT_EVEN_IF_KEPT);
	for (const char *entry = keys->keys; entry < keys->keys + keys->size; entry = next_key(entry))
		if (*entry != KEY_KEPT)
			chunk_builder_leave_out(builder, text_of(entry + 1),
									*entry == KEY_ABSENT ? LEFT_OUT_UNLESS_KEPT : LEFT_OUT_EVEN_IF_KEPT);
}
