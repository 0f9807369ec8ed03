/*
 * Which keys to keep is known only when a chunk ends, and a column for every key that turns up would take
 * gigabytes. So the spans' codes wait in a log, which has room only for the attributes that a span has.
 */
#include "core/packing/attribute_columns.h"

#include "core/analysis/traits.h"

/* Values are gathered for the first so many keys, and for those of traits. */
#define MAX_CANDIDATES 1024

/* Past either of these a chunk names no more keys, and says that it left out others. */
#define MAX_NAMED_KEYS 4096
#define MAX_NAMED_KEY_BYTES ((size_t) 256 << 10)

/* A key with no more values than this is never nearly unique, so that small chunks keep what large ones do.
 */
#define FEW_VALUES 1000

/* A key that is nearly unique with this many values is given up before its chunk ends, to save memory. */
#define MANY_VALUES 65536

/* Spans mostly have the same keys in the same order, so a key is first compared with the last in its place.
 */
#define GUESSED_PLACES 64

typedef struct KeyColumn
{
	Dictionary values;
	uint32_t span_count;
	uint32_t occasions; /* spans, less those that repeat the last one's value within its trace */
	uint32_t last_trace;
	uint32_t last_code;
	bool is_trait;
	bool is_gathered;
	bool is_left_out;          /* some span had a value that the chunk will lack */
	const ExtraSection *codes; /* once it is known to be kept */
} KeyColumn;

/* Keys that the caller says are left out. */
typedef struct DeclaredKeys
{
	Dictionary named[LEFT_OUT_WAYS];
	bool has_all[LEFT_OUT_WAYS];
} DeclaredKeys;

struct AttributeColumns
{
	const Host *host;
	AttributeChoice choice;
	DeclaredKeys declared;

	Dictionary keys;
	KeyColumn *by_key;
	bool has_unnamed_keys;
	uint32_t guesses[GUESSED_PLACES];
	uint32_t span_count;
	ByteBuffer log; /* varints: each attribute's key plus one and its code, and 0 after each span */
	size_t value_bytes;
	uint32_t gathered_count;
	uint32_t wide_bytes; /* what all keys' codes take beyond one byte each */
	Dictionary kept;
	Dictionary left_out;
};

static bool
can_name(const Dictionary *keys, Text key)
{
	return key.length <= MAX_TEXT_BYTES && keys->count < MAX_NAMED_KEYS &&
		   keys->texts.size + key.length <= MAX_NAMED_KEY_BYTES;
}

static uint32_t
add_key(AttributeColumns *columns, Text key, bool is_gathered)
{
	uint32_t number = dictionary_intern(&columns->keys, columns->host, key);

	columns->by_key[number] = (KeyColumn){.is_trait = trait_key_number(key) >= 0, .is_gathered = is_gathered};
	return number;
}

static void
start_chunk(AttributeColumns *columns)
{
	*columns = (AttributeColumns){.host = columns->host,
								  .choice = columns->choice,
								  .declared = columns->declared,
								  .by_key = columns->by_key};
	for (uint32_t i = 0; columns->choice.kept == KEEP_LISTED && i < columns->choice.key_count; i++)
		add_key(columns, columns->choice.keys[i], true);
}

AttributeColumns *
attribute_columns_create(const Host *host, AttributeChoice choice)
{
	AttributeColumns *columns = host_allocate(host, sizeof(*columns));

	*columns = (AttributeColumns){
		.host = host,
		.choice = choice,
		.by_key = host_allocate(host, (MAX_NAMED_KEYS + TRAIT_KEY_COUNT) * sizeof(KeyColumn))};
	start_chunk(columns);
	return columns;
}

void
attribute_columns_leave_out(AttributeColumns *columns, Text key, LeftOut when)
{
	Dictionary *named = &columns->declared.named[when];

	if (key.data && dictionary_find(named, columns->host, key) != NOT_IN_DICTIONARY)
		return;
	if (key.data && can_name(named, key))
		dictionary_intern(named, columns->host, key);
	else
		columns->declared.has_all[when] = columns->declared.has_all[LEFT_OUT_UNLESS_KEPT] = true;
}

/* NOT_IN_DICTIONARY if there is no room for another key. */
static uint32_t
number_key(AttributeColumns *columns, Text key)
{
	uint32_t number = dictionary_find(&columns->keys, columns->host, key);
	bool is_open = columns->choice.kept != KEEP_LISTED;

	if (number != NOT_IN_DICTIONARY)
		return number;
	if (is_open && trait_key_number(key) >= 0)
		return add_key(columns, key, true);
	if (can_name(&columns->keys, key))
		return add_key(columns, key, is_open && columns->keys.count < MAX_CANDIDATES);
	columns->has_unnamed_keys = true;
	return NOT_IN_DICTIONARY;
}

static bool
may_give_up(const AttributeColumns *columns, const KeyColumn *column)
{
	return columns->choice.kept == KEEP_AUTOMATIC && !column->is_trait;
}

static bool
is_nearly_unique(const KeyColumn *column)
{
	return column->values.count > FEW_VALUES && column->values.count > column->occasions / 5 * 4;
}

static void
give_up(AttributeColumns *columns, KeyColumn *column)
{
	columns->value_bytes -= column->values.texts.size + column->values.count * sizeof(uint32_t);
	columns->wide_bytes -= uint_width(column->values.count) - 1;
	columns->gathered_count -= column->values.count > 0;
	dictionary_clear(&column->values, columns->host);
	column->is_gathered = false;
	column->is_left_out = true;
}

/* What to keep of a value that is too long. Traits need the start of one. */
static Text
salvage(AttributeColumns *columns, KeyColumn *column, Text value)
{
	column->is_left_out = true;
	if (may_give_up(columns, column))
		give_up(columns, column);
	if (!column->is_trait)
		return (Text){0};
	value.length = MAX_TEXT_BYTES;
	while (value.length > 0 && (value.data[value.length] & 0xC0) == 0x80)
		value.length--;
	return value;
}

static void
count_new_value(AttributeColumns *columns, KeyColumn *column, Text value)
{
	uint32_t count = column->values.count;

	columns->value_bytes += value.length + sizeof(uint32_t);
	columns->wide_bytes += uint_width(count) - uint_width(count - 1);
	columns->gathered_count += count == 1;
	if (count >= MANY_VALUES && may_give_up(columns, column) && is_nearly_unique(column))
		give_up(columns, column);
}

/* 0 if the value is not kept. */
static inline uint32_t
code_value(AttributeColumns *columns, KeyColumn *column, Text value, uint32_t trace)
{
	uint32_t known = column->values.count;

	if (!column->is_gathered)
	{
		column->is_left_out = true;
		return 0;
	}
	if (value.length > MAX_TEXT_BYTES)
		value = salvage(columns, column, value);
	if (!value.data)
		return 0;

	uint32_t code = dictionary_intern(&column->values, columns->host, value) + 1;

	column->span_count++;
	column->occasions += (code != column->last_code) | (trace != column->last_trace) | (trace == 0);
	column->last_code = code;
	column->last_trace = trace;
	if (code > known)
		count_new_value(columns, column, value);
	return code;
}

void
attribute_columns_add(AttributeColumns *columns, const Attribute *attributes, uint32_t count, uint32_t trace)
{
	ByteBuffer *log = &columns->log;

	for (uint32_t i = 0; i < count; i++)
	{
		uint32_t *key = &columns->guesses[i % GUESSED_PLACES];

		host_step(columns->host, i);
		if (!dictionary_has_at(&columns->keys, *key, attributes[i].key))
			*key = number_key(columns, attributes[i].key);

		uint32_t code = *key == NOT_IN_DICTIONARY
							? 0
							: code_value(columns, &columns->by_key[*key], attributes[i].value, trace);

		if (code == 0)
			continue;

		uint8_t *end = byte_buffer_room(log, columns->host, 2 * (size_t) VARINT_MAX_BYTES);

		log->size += (size_t) (store_varint(store_varint(end, *key + 1), code) - end);
	}
	byte_buffer_append(log, columns->host, "", 1);
	columns->span_count++;
}

size_t
attribute_columns_size(const AttributeColumns *columns)
{
	size_t kept =
		columns->gathered_count < MAX_CHUNK_ATTRIBUTES ? columns->gathered_count : MAX_CHUNK_ATTRIBUTES;
	size_t code_bytes =
		(kept + (columns->wide_bytes < 2 * kept ? columns->wide_bytes : 2 * kept)) * columns->span_count;

	return columns->value_bytes + (code_bytes > columns->log.size / 3 ? code_bytes : columns->log.size / 3);
}

static int
compare_claims(const void *left, const void *right, void *context)
{
	const AttributeColumns *columns = context;
	uint32_t a = *(const uint32_t *) left;
	uint32_t b = *(const uint32_t *) right;
	const KeyColumn *by_key = columns->by_key;

	if (by_key[a].is_trait != by_key[b].is_trait)
		return by_key[a].is_trait ? -1 : 1;
	if (by_key[a].span_count != by_key[b].span_count)
		return by_key[a].span_count > by_key[b].span_count ? -1 : 1;
	return text_compare(dictionary_at(&columns->keys, a), dictionary_at(&columns->keys, b));
}

/* Returns how many keys are kept, and lists their numbers. */
static uint32_t
choose_keys(AttributeColumns *columns, uint32_t *chosen)
{
	uint32_t count = 0;

	for (uint32_t key = 0; key < columns->keys.count; key++)
	{
		KeyColumn *column = &columns->by_key[key];

		if (may_give_up(columns, column) && (is_nearly_unique(column) || column->span_count == 0))
			give_up(columns, column);
		if (column->is_gathered)
			chosen[count++] = key;
	}
	columns->host->sort(chosen, count, sizeof(*chosen), compare_claims, columns);
	for (; count > MAX_CHUNK_ATTRIBUTES; count--)
		give_up(columns, &columns->by_key[chosen[count - 1]]);
	return count;
}

static void
plan_left_out_keys(AttributeColumns *columns, ExtrasWriter *writer)
{
	const DeclaredKeys *declared = &columns->declared;

	for (LeftOut when = 0; when < LEFT_OUT_WAYS; when++)
		for (uint32_t i = 0; i < declared->named[when].count; i++)
		{
			Text key = dictionary_at(&declared->named[when], i);

			if (when == LEFT_OUT_EVEN_IF_KEPT ||
				dictionary_find(&columns->kept, columns->host, key) == NOT_IN_DICTIONARY)
				dictionary_intern(&columns->left_out, columns->host, key);
		}
	for (uint32_t key = 0; key < columns->keys.count; key++)
		if (columns->by_key[key].is_left_out || declared->has_all[LEFT_OUT_EVEN_IF_KEPT])
			dictionary_intern(&columns->left_out, columns->host, dictionary_at(&columns->keys, key));
	if (columns->left_out.count > 0)
		extras_add_list(writer, EXTRA_LEFT_OUT_KEYS, 0, &columns->left_out);
	if (columns->has_unnamed_keys || declared->has_all[LEFT_OUT_UNLESS_KEPT])
		extras_add_column(writer, EXTRA_UNNAMED_KEYS, 0, columns->span_count, 0);
}

void
attribute_columns_plan(AttributeColumns *columns, ExtrasWriter *writer)
{
	uint32_t chosen[MAX_CANDIDATES + TRAIT_KEY_COUNT];
	uint32_t count = choose_keys(columns, chosen);

	for (uint32_t i = 0; i < count; i++)
		dictionary_intern(&columns->kept, columns->host, dictionary_at(&columns->keys, chosen[i]));
	if (count > 0)
		extras_add_list(writer, EXTRA_KEPT_KEYS, 0, &columns->kept);
	plan_left_out_keys(columns, writer);
	for (uint32_t i = 0; i < count; i++)
	{
		KeyColumn *column = &columns->by_key[chosen[i]];

		extras_add_list(writer, EXTRA_VALUES, i, &column->values);
		column->codes =
			extras_add_column(writer, EXTRA_CODES, i, columns->span_count, uint_width(column->values.count));
	}
}

/* Only this file writes the log, so its numbers are well formed. */
static inline uint64_t
next_logged(const uint8_t **at, const uint8_t *end)
{
	uint64_t number;

	*at = load_varint(*at, end, &number);
	if (!*at)
		__builtin_unreachable();
	return number;
}

static void
write_codes(const AttributeColumns *columns, uint8_t *chunk)
{
	const uint8_t *at = columns->log.bytes;
	const uint8_t *end = at + columns->log.size;

	for (size_t row = 0; row < columns->span_count; row++, at++)
	{
		host_step(columns->host, row);
		while (*at != 0)
		{
			uint64_t key = next_logged(&at, end);
			uint64_t code = next_logged(&at, end);
			const ExtraSection *codes = columns->by_key[key - 1].codes;

			if (codes)
				store_uint(chunk + codes->offset + row * codes->width, code, codes->width);
		}
	}
}

void
attribute_columns_finish(AttributeColumns *columns, uint8_t *chunk)
{
	write_codes(columns, chunk);
	for (uint32_t key = 0; key < columns->keys.count; key++)
		dictionary_clear(&columns->by_key[key].values, columns->host);
	dictionary_clear(&columns->keys, columns->host);
	dictionary_clear(&columns->kept, columns->host);
	dictionary_clear(&columns->left_out, columns->host);
	byte_buffer_clear(&columns->log, columns->host);
	start_chunk(columns);
}
