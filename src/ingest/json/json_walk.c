#include "ingest/json/json_walk.h"

#include <inttypes.h>
#include <obstack.h>
#include <yajl/yajl_parse.h>

#include "ingest/base/bounds.h"
#include "ingest/json/json_surrogates.h"

#define LONGEST_RULE_KEY 48
#define CONTEXT_BYTES 20

/* An open object or array that is not being skipped. */
typedef struct Frame
{
	const JsonShape *shape;
	JsonValue *value; /* NULL for an entered array, which keeps nothing */
	JsonValue *last;  /* its last child so far */
	size_t tree_bytes_before;
	bool entered;
	bool is_array;
} Frame;

/* What becomes of the next value. */
typedef struct Plan
{
	enum
	{
		PLAN_SKIP,
		PLAN_KEEP,
		PLAN_ENTER
	} action;
	const JsonShape *shape;
	Text key;
} Plan;

typedef struct Walker
{
	const JsonWalk *walk;
	Failure *failure;
	struct obstack trees; /* the values kept, which are freed newest first */
	size_t tree_bytes;
	Plan plan;
	int depth;
	int skip_depth; /* containers open within a skipped value */
	bool saw_token;
	Frame frames[MAX_NESTING + 1]; /* the first stands for the file, as an entered array */
} Walker;

/* glibc's macro aligns an address by adding it to NULL, which clang's sanitizer reports. */
static inline __attribute__((no_sanitize("pointer-overflow"))) void *
allocate(Walker *walker, size_t size)
{
	size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
	walker->tree_bytes += size;
	return obstack_alloc(&walker->trees, size);
}

static Text
copy_text(Walker *walker, const void *data, size_t length)
{
	return length > 0 ? (Text){memcpy(allocate(walker, length), data, length), length} : TEXT("");
}

static JsonValue *
new_value(Walker *walker, JsonType type)
{
	JsonValue *value = allocate(walker, sizeof(JsonValue));

	*value = (JsonValue){.type = type, .key = walker->plan.key, .text = TEXT("")};
	return value;
}

static JsonValue *
add_child(Walker *walker, JsonType type)
{
	Frame *parent = &walker->frames[walker->depth];
	JsonValue *value = new_value(walker, type);

	if (parent->last != NULL)
		parent->last->next = value;
	else
		parent->value->first = value;
	parent->last = value;
	return value;
}

static bool
record_fits(Walker *walker)
{
	return walker->tree_bytes <= MAX_RECORD_MIB * MIB ||
		   fail(walker->failure, "a record is larger than the limit of %d MiB", MAX_RECORD_MIB);
}

static bool
fail_on_long_token(Walker *walker)
{
	return fail(walker->failure, "a string, number or gap is longer than the limit of %d MiB",
				MAX_STRING_MIB);
}

/* An array's elements all share one plan; in an object, each key makes its own. */
static void
plan_for_elements(Walker *walker)
{
	const Frame *frame = &walker->frames[walker->depth];

	if (frame->is_array)
		walker->plan = (Plan){frame->entered ? PLAN_ENTER : PLAN_KEEP, frame->shape, TEXT("")};
}

static bool
is_skipping(Walker *walker)
{
	walker->saw_token = true;
	return walker->skip_depth > 0 || walker->plan.action == PLAN_SKIP;
}

static int
take_scalar(Walker *walker, JsonType type, const void *data, size_t length)
{
	if (length > MAX_STRING_MIB * MIB)
		return fail_on_long_token(walker);
	if (is_skipping(walker))
		return true;
	if (walker->plan.action == PLAN_ENTER)
	{
		const char *what = walker->plan.shape->what;
		Text found = {data, length};

		return type == JSON_NULL || what == NULL ||
			   fail(walker->failure, "expected %s, found \"%.*s\"", what, TEXT_SHOWN(found));
	}
	add_child(walker, type)->text = copy_text(walker, data, length);
	return record_fits(walker);
}

static int
on_null(void *walker)
{
	return take_scalar(walker, JSON_NULL, "", 0);
}

static int
on_boolean(void *walker, int value)
{
	Text text = value ? TEXT("true") : TEXT("false");

	return take_scalar(walker, JSON_BOOLEAN, text.data, text.length);
}

static int
on_number(void *walker, const char *digits, size_t length)
{
	return take_scalar(walker, JSON_NUMBER, digits, length);
}

static int
on_string(void *walker, const unsigned char *bytes, size_t length)
{
	return take_scalar(walker, JSON_STRING, bytes, length);
}

static const JsonRule *
find_exact_rule(const JsonRule *rule, Text key)
{
	for (; rule->key.data != NULL; rule++)
		if (text_equal(rule->key, key))
			return rule;
	return NULL;
}

static const JsonRule *
find_rule(const JsonRule *rules, Text key)
{
	const JsonRule *rule = find_exact_rule(rules, key);
	char camel[LONGEST_RULE_KEY];

	if (rule != NULL || key.length > sizeof(camel) || !text_contains(key, '_'))
		return rule;
	return find_exact_rule(rules, json_camel_case(key, camel));
}

static int
on_key(void *context, const unsigned char *bytes, size_t length)
{
	Walker *walker = context;
	const JsonShape *shape = walker->frames[walker->depth].shape;

	walker->saw_token = true;
	if (walker->skip_depth > 0)
		return true;
	if (shape == NULL || shape->rules == NULL)
	{
		walker->plan = (Plan){PLAN_KEEP, NULL, copy_text(walker, bytes, length)};
		return true;
	}

	const JsonRule *rule = find_rule(shape->rules, (Text){(const char *) bytes, length});

	if (rule == NULL || (rule->action == JSON_KEEP_ATTRIBUTES && walker->walk->skip_attributes))
	{
		walker->plan.action = PLAN_SKIP;
		return true;
	}
	walker->plan = (Plan){rule->action == JSON_ENTER ? PLAN_ENTER : PLAN_KEEP, rule->shape, rule->key};
	if (rule->action == JSON_ENTER)
		add_child(walker, JSON_ENTERED);
	return record_fits(walker);
}

static int
open_container(Walker *walker, JsonType type)
{
	if (walker->depth + walker->skip_depth >= MAX_NESTING)
		return fail(walker->failure, "the JSON is nested deeper than the limit of %d levels", MAX_NESTING);
	if (is_skipping(walker))
	{
		walker->skip_depth++;
		return true;
	}

	Frame frame = {.shape = walker->plan.shape,
				   .tree_bytes_before = walker->tree_bytes,
				   .entered = walker->plan.action == PLAN_ENTER,
				   .is_array = type == JSON_ARRAY};

	if (!frame.entered)
		frame.value = add_child(walker, type);
	else if (!frame.is_array)
		frame.value = new_value(walker, type);
	walker->frames[++walker->depth] = frame;
	plan_for_elements(walker);
	return record_fits(walker);
}

static int
on_object(void *walker)
{
	return open_container(walker, JSON_OBJECT);
}

static int
on_array(void *walker)
{
	return open_container(walker, JSON_ARRAY);
}

static int
on_close(void *context)
{
	Walker *walker = context;

	walker->saw_token = true;
	if (walker->skip_depth > 0)
	{
		walker->skip_depth--;
		return true;
	}

	const Frame *frame = &walker->frames[walker->depth--];

	if (frame->entered && !frame->is_array)
	{
		if (frame->shape->finish != NULL && !frame->shape->finish(walker->walk->context, frame->value))
			return false;
		obstack_free(&walker->trees, frame->value); /* and all that was allocated after it */
		walker->tree_bytes = frame->tree_bytes_before;
	}
	plan_for_elements(walker);
	return true;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_close,
	.yajl_start_array = on_array,
	.yajl_end_array = on_close,
};

/* A few bytes on each side of the fault, within its line. */
static Text
text_around(Text chunk, size_t at)
{
	size_t from = at;
	size_t to = at;

	while (from > 0 && at - from < CONTEXT_BYTES && (from == at || chunk.data[from - 1] != '\n'))
		from--;
	while (to < chunk.length && to - at < CONTEXT_BYTES && chunk.data[to] != '\n')
		to++;
	return text_trim((Text){chunk.data + from, to - from});
}

static void
explain_syntax_error(Walker *walker, yajl_handle parser, Text chunk, size_t at)
{
	unsigned char *message = yajl_get_error(parser, 0, NULL, 0);
	const char *after_kind = message != NULL ? strstr((const char *) message, "error: ") : NULL;
	Text problem =
		text_trim(text_of(after_kind != NULL ? after_kind + strlen("error: ") : "no reason given"));
	Text before = text_trim((Text){chunk.data, at});
	Text near = text_around(chunk, at);

	problem.length -= problem.length > 0 && problem.data[problem.length - 1] == '.';
	failure_set_cause(walker->failure, "invalid JSON: %.*s, near: %.*s", (int) problem.length, problem.data,
					  TEXT_SHOWN(near));
	if (before.length > 0 && (before.data[before.length - 1] == ']' || before.data[before.length - 1] == '}'))
	{
		before = text_trim((Text){before.data, before.length - 1});
		if (before.length > 0 && before.data[before.length - 1] == ',')
			failure_set_hint(walker->failure, "JSON allows no comma after the last item.");
	}
	yajl_free_error(parser, message);
}

/*
 * Parses and consumes what the stream shows. On failure, only the bytes before the fault are consumed.
 * yajl reads a token again from its start with each chunk, so chunks grow while one lasts.
 */
static bool
parse_chunks(Walker *walker, yajl_handle parser, Stream *stream, uint64_t *line)
{
	size_t tokenless = 0;
	Text chunk;

	while (stream_peek(stream, SURROGATE_PAIR_BYTES + tokenless, &chunk))
	{
		if (chunk.length == 0)
			return true;
		chunk.length = json_mend_surrogates(stream_writable(stream), chunk.length, stream->ended);
		walker->saw_token = false;

		yajl_status status = yajl_parse(parser, (const unsigned char *) chunk.data, chunk.length);
		size_t good = chunk.length;

		if (status != yajl_status_ok && yajl_get_bytes_consumed(parser) < good)
			good = yajl_get_bytes_consumed(parser);
		if (status == yajl_status_error)
			explain_syntax_error(walker, parser, chunk, good);
		*line += text_count((Text){chunk.data, good}, '\n');
		stream_consume(stream, good);
		if (status != yajl_status_ok)
			return false;
		tokenless = walker->saw_token ? 0 : tokenless + good;
		if (tokenless > MAX_STRING_MIB * MIB)
			return fail_on_long_token(walker);
	}
	return false;
}

static bool
parse_end(Walker *walker, yajl_handle parser)
{
	const JsonWalk *walk = walker->walk;

	if (walker->depth == 1 && walker->frames[1].is_array && walk->allows_open_array != NULL &&
		walk->allows_open_array(walk->context))
		return true;
	return yajl_complete_parse(parser) == yajl_status_ok ||
		   fail(walker->failure, "invalid JSON: the file is cut short, in the middle of a value");
}

bool
json_walk(const JsonWalk *walk, Stream *stream)
{
	Walker *walker = g_new0(Walker, 1);
	yajl_handle parser = yajl_alloc(&callbacks, NULL, walker);
	uint64_t line = 1;

	if (parser == NULL)
		g_error("out of memory");
	obstack_specify_allocation(&walker->trees, OBSTACK_CHUNK_BYTES, sizeof(void *), g_malloc, g_free);
	walker->walk = walk;
	walker->failure = stream->failure;
	walker->frames[0] = (Frame){.shape = walk->shape, .entered = true, .is_array = true};
	plan_for_elements(walker);
	yajl_config(parser, yajl_allow_multiple_values, 1);
	yajl_config(parser, yajl_allow_comments, 1);
	yajl_config(parser, yajl_dont_validate_strings, 1); /* the strings that are kept are mended later */

	bool ok = parse_chunks(walker, parser, stream, &line) && parse_end(walker, parser);

	if (!ok)
		failure_set_place(stream->failure, "line %" PRIu64 ", byte %" PRIu64 "%s", line, stream->offset,
						  stream_offset_note(stream));
	yajl_free(parser);
	obstack_free(&walker->trees, NULL);
	g_free(walker);
	return ok;
}
