#include "pg/chunks/coded_column.h"

#include "nodes/value.h"

#include "pg/types/stored_type.h"

#include "core/format/chunk_extras.h"

typedef struct Reading
{
	ChunkStore *store;
	const uint8 *bytes; /* the whole chunk, if there is no store */
	const StoredChunk *chunk;
	const char *name;
	uint32 span_count;
	const uint8 *directory;
} Reading;

static const uint8 *
fetch(const Reading *reading, size_t offset, size_t size)
{
	size_t end = chunk_sections(&reading->chunk->header).end;

	if (offset > end || size > end - offset)
		reject_chunk("A part of it lies beyond its end.");
	if (!reading->store)
		return reading->bytes + offset;

	uint8 *bytes = palloc(size);

	chunk_store_copy(reading->store, reading->chunk, offset, size, bytes);
	return bytes;
}

static void
fetch_directory(Reading *reading)
{
	size_t offset = chunk_sections(&reading->chunk->header).extras;

	if (reading->chunk->header.version == 1)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot filter on \"%s\", which a chunk of version 1 does not hold", reading->name),
				errhint("Pack those spans again from their rows, or filter the rows."));
	reading->directory =
		fetch(reading, offset, DIRECTORY_BYTES(load_u32(fetch(reading, offset, sizeof(uint32)))));
}

/* A list that the chunk lacks is empty. */
static TextList
fetch_list(const Reading *reading, ExtraType type, uint32 key)
{
	ExtraSection section;

	if (!directory_find(reading->directory, type, key, &section))
		return (TextList){0};

	TextList list = {fetch(reading, section.offset, section.size), section.count};

	if (!text_list_is_valid(list, section.size))
		reject_chunk("Its attributes are malformed.");
	return list;
}

static uint32 *
fetch_numbers(const Reading *reading, ExtraType type, uint32 key)
{
	uint32 *numbers = palloc(reading->span_count * sizeof(*numbers));
	ExtraSection section;

	if (!directory_find(reading->directory, type, key, &section) || section.width > sizeof(uint32))
		reject_chunk("Its directory is malformed.");

	const uint8 *bytes = fetch(reading, section.offset, (size_t) reading->span_count * section.width);

	for (size_t row = 0; row < reading->span_count; row++)
		numbers[row] = (uint32) load_uint(bytes + row * section.width, section.width);
	return numbers;
}

static uint32 *
fetch_groups(const Reading *reading)
{
	const ChunkHeader *header = &reading->chunk->header;
	const uint8 *bytes =
		fetch(reading, chunk_sections(header).groups, (size_t) header->span_count * header->group_width);
	uint32 *groups = palloc(header->span_count * sizeof(*groups));

	for (size_t row = 0; row < header->span_count; row++)
		groups[row] = chunk_group(bytes, row, header->group_width);
	return groups;
}

const uint32 *
chunk_read_groups(ChunkStore *store, const StoredChunk *chunk)
{
	const uint32 *groups = fetch_groups(&(Reading){.store = store, .chunk = chunk});

	for (size_t row = 0; row < chunk->header.span_count; row++)
		if ((groups[row] & ~GROUP_ERROR) >= chunk->header.group_count)
			reject_chunk("Its groups are malformed.");
	return groups;
}

static CodedColumn
column_of(uint32 *codes, uint32 value_count)
{
	return (CodedColumn){codes, palloc(value_count * sizeof(Text)), value_count};
}

static Text
text_of(const char *string)
{
	return (Text){string, string ? (uint32) strlen(string) : 0};
}

static CodedColumn
read_names(const Reading *reading, Text (*name_in)(const uint8 *key))
{
	const ChunkHeader *header = &reading->chunk->header;
	const uint8 *keys = fetch(reading, chunk_sections(header).keys, header->keys_size);
	CodedColumn column = column_of(fetch_groups(reading), header->group_count);

	for (size_t group = 0, at = 0; group < header->group_count; group++)
	{
		size_t size = key_check(keys + at, header->keys_size - at);

		if (size == 0)
			reject_chunk("Its keys are malformed.");
		column.values[group] = name_in(keys + at);
		at += size;
	}
	for (size_t row = 0; row < header->span_count; row++)
		column.codes[row] = (column.codes[row] & ~GROUP_ERROR) + 1;
	return column;
}

static CodedColumn
read_errors(const Reading *reading)
{
	CodedColumn column = column_of(fetch_groups(reading), 2);

	column.values[0] = text_of("false");
	column.values[1] = text_of("true");
	for (size_t row = 0; row < reading->span_count; row++)
		column.codes[row] = column.codes[row] & GROUP_ERROR ? 2 : 1;
	return column;
}

static CodedColumn
read_kinds(Reading *reading)
{
	fetch_directory(reading);

	CodedColumn column = column_of(fetch_numbers(reading, EXTRA_FLAGS, 0), SPAN_KINDS - 1);

	for (SpanKind kind = SPAN_KIND_INTERNAL; kind < SPAN_KINDS; kind++)
		column.values[kind - 1] = text_of(span_kind_name(kind));
	for (size_t row = 0; row < reading->span_count; row++)
		column.codes[row] &= SPAN_KIND_MASK;
	return column;
}

/* A span's path upward is walked twice: to find the value, and to hand it to all the spans on the way. */
static void
inherit_codes(const Reading *reading, uint32 *codes)
{
	uint32 *parents = fetch_numbers(reading, EXTRA_PARENTS, 0);

	for (uint32 row = 0; row < reading->span_count; row++)
	{
		parents[row] = codes[row] != 0 ? NO_SPAN : chunk_parent(parents[row], row);
		if (parents[row] != NO_SPAN && parents[row] >= reading->span_count)
			reject_chunk("Its parents are malformed.");
	}
	for (uint32 row = 0; row < reading->span_count; row++)
	{
		uint32 holder = row;

		for (uint32 steps = 0; parents[holder] != NO_SPAN; holder = parents[holder])
			if (++steps > reading->span_count)
				reject_chunk("Its parents form a cycle.");
		for (uint32 span = row, next; span != holder; span = next)
		{
			next = parents[span];
			parents[span] = NO_SPAN;
			codes[span] = codes[holder];
		}
	}
}

static int
place_in(TextList list, Text text)
{
	for (uint32 i = 0; i < list.count; i++)
		if (text_compare(text_list_at(list, i), text) == 0)
			return (int) i;
	return -1;
}

/* A key may be kept as well, but with only some of its values. */
static bool
is_left_out(const Reading *reading, TextList kept, TextList left_out, Text name)
{
	ExtraSection unnamed;

	return place_in(left_out, name) >= 0 ||
		   (place_in(kept, name) < 0 && directory_find(reading->directory, EXTRA_UNNAMED_KEYS, 0, &unnamed));
}

void
chunk_require_keys(ChunkStore *store, const StoredChunk *chunk, const List *names)
{
	Reading reading = {.store = store, .chunk = chunk};
	TextList lists[2] = {0};
	ListCell *cell;

	if (chunk->header.version > 1)
	{
		fetch_directory(&reading);
		lists[0] = fetch_list(&reading, EXTRA_KEPT_KEYS, 0);
		lists[1] = fetch_list(&reading, EXTRA_LEFT_OUT_KEYS, 0);
	}
	foreach (cell, names)
		if (!reading.directory ||
			is_left_out(&reading, lists[0], lists[1], stored_text_from_server(text_of(strVal(lfirst(cell))))))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot explain by \"%s\", which a chunk left out", strVal(lfirst(cell))),
					errhint("Name it in gputrace_pack's argument \"attributes\", or explain the rows."));
}

static CodedColumn
read_attribute(Reading *reading, bool inherits)
{
	Text name = stored_text_from_server(text_of(reading->name));

	fetch_directory(reading);

	TextList kept = fetch_list(reading, EXTRA_KEPT_KEYS, 0);
	int key = place_in(kept, name);

	if (is_left_out(reading, kept, fetch_list(reading, EXTRA_LEFT_OUT_KEYS, 0), name))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot filter on \"%s\", which a chunk left out", reading->name),
				errhint("Name it in gputrace_pack's argument \"attributes\", or filter the rows."));
	if (key < 0)
		return column_of(palloc0(reading->span_count * sizeof(uint32)), 0);

	TextList values = fetch_list(reading, EXTRA_VALUES, (uint32) key);
	CodedColumn column = column_of(fetch_numbers(reading, EXTRA_CODES, (uint32) key), values.count);

	for (uint32 i = 0; i < values.count; i++)
		column.values[i] = text_list_at(values, i);
	if (inherits)
		inherit_codes(reading, column.codes);
	return column;
}

static CodedColumn
read_named(Reading *reading, bool inherits)
{
	int column = 0;

	while (column < COLUMN_COUNTED && strcmp(column_rules[column].name, reading->name) != 0)
		column++;
	switch (column)
	{
		case COLUMN_SERVICE:
			return read_names(reading, key_service);
		case COLUMN_OPERATION:
			return read_names(reading, key_operation);
		case COLUMN_IS_ERROR:
			return read_errors(reading);
		case COLUMN_KIND:
			return read_kinds(reading);
		case COLUMN_COUNTED:
			return read_attribute(reading, inherits);
		default:
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot filter packed spans on \"%s\"", reading->name),
					errdetail("They can be filtered on service, operation, is_error, kind and attributes."),
					errhint("Query gputrace_spans instead."));
	}
}

static int
compare_texts(const void *a, const void *b)
{
	CHECK_FOR_INTERRUPTS();
	return text_compare(*(const Text *) a, *(const Text *) b);
}

static uint32
code_of(const CodedColumn *column, Text value)
{
	const Text *found = bsearch(&value, column->values, column->value_count, sizeof(Text), compare_texts);

	return found ? (uint32) (found - column->values) + 1 : 0;
}

static CodedColumn
read_sorted(ChunkStore *store, const uint8 *bytes, const StoredChunk *chunk, const Condition *condition)
{
	Reading reading = {.store = store,
					   .bytes = bytes,
					   .chunk = chunk,
					   .name = condition->name,
					   .span_count = chunk->header.span_count};
	CodedColumn found = read_named(&reading, condition->inherits);
	CodedColumn sorted = column_of(found.codes, found.value_count);
	uint32 *new_codes = palloc0((found.value_count + 1) * sizeof(*new_codes));

	memcpy(sorted.values, found.values, found.value_count * sizeof(Text));
	qsort(sorted.values, found.value_count, sizeof(Text), compare_texts);
	sorted.value_count = 0;
	for (uint32 i = 0; i < found.value_count && sorted.values[i].data; i++)
		if (i == 0 || text_compare(sorted.values[i], sorted.values[i - 1]) != 0)
			sorted.values[sorted.value_count++] = sorted.values[i];
	for (uint32 i = 0; i < found.value_count; i++)
		new_codes[i + 1] = code_of(&sorted, found.values[i]);
	for (size_t row = 0; row < reading.span_count; row++)
	{
		if (found.codes[row] > found.value_count)
			reject_chunk("One of its spans is malformed.");
		sorted.codes[row] = new_codes[found.codes[row]];
	}
	return sorted;
}

CodedColumn
coded_column_read(ChunkStore *store, const StoredChunk *chunk, const Condition *condition)
{
	return read_sorted(store, NULL, chunk, condition);
}

static void
apply_condition(const StoredChunk *chunk, const uint8 *bytes, const Condition *condition, bool *counted)
{
	CodedColumn column = read_sorted(NULL, bytes, chunk, condition);
	bool *matches = palloc0(column.value_count + 1);
	ListCell *cell;

	foreach (cell, condition->values)
		matches[code_of(&column, stored_text_from_server(text_of(lfirst(cell))))] = true;
	matches[0] = condition->matches_null;
	for (size_t row = 0; row < chunk->header.span_count; row++)
		counted[row] &= matches[column.codes[row]] != condition->excludes;
	pfree(column.codes);
}

const bool *
chunk_counted_spans(const StoredChunk *chunk, const uint8 *bytes)
{
	ListCell *cell;

	if (!chunk->filter)
		return NULL;

	bool *counted = memset(palloc(chunk->header.span_count), true, chunk->header.span_count);

	foreach (cell, filter_read(chunk->filter))
		apply_condition(chunk, bytes, lfirst(cell), counted);
	return counted;
}
