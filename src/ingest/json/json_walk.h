/*
 * Walks JSON of any size in bounded memory. A JsonShape lists the keys that matter in an object, with a
 * rule for each, and all other keys are skipped. A rule does one of two things:
 *
 * - It keeps the value, as a tree of JsonValue. That suits small values, such as a span's "status".
 * - It enters the value. Each object in it, through any arrays, is passed to a callback as it closes, and
 *   is then forgotten. That suits lists of any length, such as "spans".
 */
#ifndef GPUTRACE_INGEST_JSON_WALK_H
#define GPUTRACE_INGEST_JSON_WALK_H

#include "ingest/json/json_value.h"
#include "ingest/input/stream.h"

typedef enum JsonAction
{
	JSON_KEEP,            /* the whole value or, given a shape, the keys that it lists */
	JSON_KEEP_ATTRIBUTES, /* likewise, unless attributes are unwanted */
	JSON_ENTER            /* the object keeps only a JSON_ENTERED member as a sign */
} JsonAction;

typedef struct JsonRule
{
	Text key; /* in camelCase; snake_case matches too */
	JsonAction action;
	const struct JsonShape *shape;
} JsonRule;

/* clang-format off */
#define RULE_KEEP(key) {TEXT_INIT(key), JSON_KEEP, NULL}
#define RULE_KEEP_PART(key, shape) {TEXT_INIT(key), JSON_KEEP, shape}
#define RULE_KEEP_ATTRIBUTES(key) {TEXT_INIT(key), JSON_KEEP_ATTRIBUTES, NULL}
#define RULE_ENTER(key, shape) {TEXT_INIT(key), JSON_ENTER, shape}
#define RULES_END {{NULL, 0}, JSON_KEEP, NULL}
/* clang-format on */

typedef struct JsonShape
{
	const JsonRule *rules; /* NULL keeps every key */
	const char *what;      /* if set, anything but an object or null in its place is an error */

	/* Given each entered object as it closes; the tree lasts for the call. May be NULL. */
	bool (*finish)(void *context, const JsonValue *object);
} JsonShape;

typedef struct JsonWalk
{
	const JsonShape *shape; /* entered for each top-level value */
	void *context;
	bool skip_attributes;

	/* Asked when the input ends inside an outermost array, between elements. May be NULL. */
	bool (*allows_open_array)(void *context);
} JsonWalk;

/* On failure, the stream's Failure has the line and byte. */
bool json_walk(const JsonWalk *walk, Stream *stream);

#endif
