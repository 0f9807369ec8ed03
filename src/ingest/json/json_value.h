/*
 * The small trees that a walk keeps. Every function takes NULL for a value that is absent, and treats
 * null as absent, so that lookups chain.
 */
#ifndef GPUTRACE_INGEST_JSON_VALUE_H
#define GPUTRACE_INGEST_JSON_VALUE_H

#include "ingest/base/failure.h"
#include "ingest/base/number.h"
#include "ingest/base/text.h"

typedef enum JsonType
{
	JSON_NULL,
	JSON_BOOLEAN,
	JSON_NUMBER,
	JSON_STRING,
	JSON_ARRAY,
	JSON_OBJECT,
	JSON_ENTERED /* stands for a value that the walk entered, and so did not keep */
} JsonType;

typedef struct JsonValue
{
	JsonType type;
	Text key;
	Text text; /* a scalar as it was written; otherwise empty */
	struct JsonValue *first;
	struct JsonValue *next;
} JsonValue;

static inline const JsonValue *
json_first(const JsonValue *value)
{
	return value != NULL ? value->first : NULL;
}

static inline const JsonValue *
json_find(const JsonValue *object, Text key)
{
	for (const JsonValue *member = json_first(object); member != NULL; member = member->next)
		if (text_equal(member->key, key) && member->type != JSON_NULL)
			return member;
	return NULL;
}

static inline const JsonValue *
json_member(const JsonValue *object, const char *key)
{
	return json_find(object, text_of(key));
}

static inline Text
json_member_text(const JsonValue *object, const char *key)
{
	const JsonValue *member = json_member(object, key);

	return member != NULL ? member->text : TEXT("");
}

/* Reads a member that is a number, or a string of one, as decimal_parse does. Absent is NANOS_UNKNOWN. */
bool json_member_nanos(const JsonValue *object, const char *key, int power, Nanos *nanos, Failure *failure);

/* Writes a snake_case key in camelCase, into room for as many bytes. */
Text json_camel_case(Text key, char *room);

void json_write_value(Buffer *to, const JsonValue *value);

/* Writes an object's members without braces, and nothing for any other value. */
void json_write_members_of(Buffer *to, const JsonValue *object);

#endif
