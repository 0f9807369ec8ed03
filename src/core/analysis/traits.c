#include "core/analysis/traits.h"

#include "core/base/names.h"

/* Of a longer value, only this much is looked at. */
#define MAX_VALUE_BYTES 4096

/* A long statement keeps its end too, where its conditions are. */
#define ELLIPSIS "..."
#define KEPT_END_BYTES 80

#define MAX_BATCH_SIZE 1000000

typedef struct TraitKey
{
	Text key;
	Trait trait;
} TraitKey;

#define KEY(name, trait)                                                                                     \
	{                                                                                                        \
		{name, sizeof(name) - 1}, TRAIT_##trait                                                              \
	}

/* By trait. A deployment and a request join all their keys' values, and the other traits take the first. */
static const TraitKey keys[] = {
	KEY("service.namespace", DEPLOYMENT),
	KEY("deployment.environment.name", DEPLOYMENT),
	KEY("deployment.environment", DEPLOYMENT),
	KEY("peer.service", PEER),
	KEY("service.peer.name", PEER),
	KEY("server.address", PEER),
	KEY("net.peer.name", PEER),
	KEY("http.request.method", REQUEST),
	KEY("http.method", REQUEST),
	KEY("http.route", REQUEST),
	KEY("url.template", REQUEST),
	KEY("rpc.service", REQUEST),
	KEY("rpc.method", REQUEST),
	KEY("graphql.operation.name", REQUEST),
	KEY("messaging.destination.name", REQUEST),
	KEY("messaging.destination", REQUEST),
	KEY("db.operation.name", REQUEST),
	KEY("db.operation", REQUEST),
	KEY("db.collection.name", REQUEST),
	KEY("db.sql.table", REQUEST),
	KEY("gen_ai.request.model", REQUEST),
	KEY("db.query.text", STATEMENT),
	KEY("db.statement", STATEMENT),
	KEY("db.query.summary", STATEMENT),
	KEY("url.path", PATH),
	KEY("http.target", PATH),
	KEY("messaging.batch.message_count", BATCH_SIZE),
	KEY("db.operation.batch.size", BATCH_SIZE),
	KEY("http.response.status_code", STATUS),
	KEY("http.status_code", STATUS),
	KEY("rpc.grpc.status_code", STATUS),
	KEY("db.response.status_code", STATUS),
	KEY("exception.type", ERROR_TYPE),
	KEY("error.type", ERROR_TYPE),
	KEY("otel.status_description", ERROR_MESSAGE),
	KEY("exception.message", ERROR_MESSAGE),
};

_Static_assert(sizeof(keys) / sizeof(keys[0]) == TRAIT_KEY_COUNT, "TRAIT_KEY_COUNT counts the keys");

const char *
trait_key(int number)
{
	return keys[number].key.data;
}

/* It is asked of every attribute of every row. Unrolled, each key becomes a length and a few words to
 * compare. */
int
trait_key_number(Text key)
{
#pragma GCC unroll 64
	for (int i = 0; i < TRAIT_KEY_COUNT; i++)
		if (keys[i].key.length == key.length && memcmp(keys[i].key.data, key.data, keys[i].key.length) == 0)
			return i;
	return -1;
}

static bool
continues_character(char byte)
{
	return (byte & 0xC0) == 0x80;
}

static Text
first_bytes(Text text, uint32_t limit)
{
	if (text.length <= limit)
		return text;
	while (limit > 0 && continues_character(text.data[limit]))
		limit--;
	return (Text){text.data, limit};
}

Text
trait_shortened(char to[MAX_TRAIT_BYTES], Text text)
{
	if (text.length <= MAX_TRAIT_BYTES)
		return (Text){memcpy(to, text.data, text.length), text.length};

	Text start = first_bytes(text, MAX_TRAIT_BYTES - KEPT_END_BYTES - (sizeof(ELLIPSIS) - 1));
	uint32_t from = text.length - KEPT_END_BYTES;
	uint32_t length = start.length + sizeof(ELLIPSIS) - 1;

	while (from < text.length && continues_character(text.data[from]))
		from++;
	memcpy(to, start.data, start.length);
	memcpy(to + start.length, ELLIPSIS, sizeof(ELLIPSIS) - 1);
	memcpy(to + length, text.data + from, text.length - from);
	return (Text){to, length + text.length - from};
}

Text
trait_from_name(char to[MAX_TRAIT_BYTES], Text name)
{
	char folded[FOLDED_BYTES(MAX_VALUE_BYTES)];

	return name.data ? trait_shortened(to, name_fold(folded, first_bytes(name, MAX_VALUE_BYTES))) : name;
}

static Text
without_query(Text path)
{
	const char *query = memchr(path.data, '?', path.length);

	return query ? (Text){path.data, (uint32_t) (query - path.data)} : path;
}

static Text
cleaned(char to[MAX_TRAIT_BYTES], Trait trait, Text value)
{
	char folded[MAX_VALUE_BYTES];

	switch (trait)
	{
		case TRAIT_STATEMENT:
			return trait_shortened(to, statement_fold(folded, value));
		case TRAIT_PATH:
			return trait_from_name(to, without_query(value));
		case TRAIT_REQUEST:
		case TRAIT_ERROR_MESSAGE:
			return trait_from_name(to, value);
		default:
			return trait_shortened(to, value);
	}
}

/* Takes the values of the keys from *key on that give this trait. */
static Text
gather(char to[MAX_VALUE_BYTES], Trait trait, const Text *values, int *key)
{
	bool joins = trait == TRAIT_DEPLOYMENT || trait == TRAIT_REQUEST;
	uint32_t length = 0;

	for (; *key < TRAIT_KEY_COUNT && keys[*key].trait == trait; ++*key)
	{
		if (values[*key].length == 0 || (length > 0 && !joins) || length == MAX_VALUE_BYTES)
			continue;
		if (length > 0)
			to[length++] = ' ';

		Text value = first_bytes(values[*key], MAX_VALUE_BYTES - length);

		memcpy(to + length, value.data, value.length);
		length += value.length;
	}
	return length > 0 ? (Text){to, length} : (Text){0};
}

Text
traits_write(uint8_t to[MAX_TRAITS_BYTES], const Text values[TRAIT_KEY_COUNT])
{
	char gathered[MAX_VALUE_BYTES];
	char field[MAX_TRAIT_BYTES];
	uint8_t *at = to;
	const uint8_t *end = to; /* of the last field that is not NULL */
	int key = 0;

	for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
	{
		Text value = gather(gathered, trait, values, &key);

		at = label_append(at, value.data ? cleaned(field, trait, value) : value);
		end = value.data ? at : end;
	}
	return (Text){(const char *) to, (uint32_t) (end - to)};
}

uint32_t
traits_batch_size(Text traits)
{
	Text digits = label_field(traits, TRAIT_BATCH_SIZE);
	uint32_t size = 0;

	if (!digits.data)
		return 0;
	for (uint32_t i = 0; i < digits.length && digits.data[i] >= '0' && digits.data[i] <= '9'; i++)
	{
		size = 10 * size + (uint32_t) (digits.data[i] - '0');
		if (size > MAX_BATCH_SIZE)
			return MAX_BATCH_SIZE;
	}
	return size;
}
