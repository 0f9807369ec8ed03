#include "ingest/otlp/otlp_json.h"

#include "ingest/base/json_writer.h"
#include "ingest/span/error_details.h"
#include "ingest/span/sampling.h"

#define LONGEST_VALUE_KEY 16

/* Old JavaScript exporters write 64-bit integers as two signed halves. */
static bool
read_halves(const JsonValue *value, uint64_t *whole)
{
	Nanos low;
	Nanos high;

	if (!decimal_parse(json_member_text(value, "low"), 0, &low) ||
		!decimal_parse(json_member_text(value, "high"), 0, &high))
		return false;
	*whole = (uint64_t) (uint32_t) high << 32 | (uint32_t) low;
	return true;
}

/* The one member of an AnyValue, whose key gives the type. */
static const JsonValue *
typed_member(const JsonValue *any)
{
	const JsonValue *member = json_first(any);

	while (member != NULL && member->type == JSON_NULL)
		member = member->next;
	return member;
}

static void write_any_value(Buffer *to, const JsonValue *any);

static void
write_key_values(Buffer *to, const JsonValue *list)
{
	if (list != NULL && list->type == JSON_OBJECT)
	{
		json_write_members_of(to, list);
		return;
	}
	for (const JsonValue *pair = json_first(list); pair != NULL; pair = pair->next)
	{
		json_write_key(to, json_member_text(pair, "key"));
		write_any_value(to, json_member(pair, "value"));
	}
}

static void
write_any_value(Buffer *to, const JsonValue *any)
{
	const JsonValue *value = any != NULL && any->type == JSON_OBJECT ? typed_member(any) : any;
	char room[LONGEST_VALUE_KEY];
	Text type =
		value != NULL && value->key.length <= sizeof(room) ? json_camel_case(value->key, room) : TEXT("");
	uint64_t whole;

	if (value != NULL && value->type == JSON_STRING &&
		(text_is(type, "intValue") || text_is(type, "doubleValue")))
		json_write_number(to, value->text);
	else if (text_is(type, "intValue") && read_halves(value, &whole))
		json_write_integer(to, (long long) whole);
	else if (text_is(type, "kvlistValue"))
	{
		buffer_add_char(to, '{');
		write_key_values(to, json_member(value, "values"));
		buffer_add_char(to, '}');
	}
	else if (text_is(type, "arrayValue"))
	{
		buffer_add_char(to, '[');
		for (const JsonValue *element = json_first(json_member(value, "values")); element != NULL;
			 element = element->next)
		{
			json_write_comma(to);
			write_any_value(to, element);
		}
		buffer_add_char(to, ']');
	}
	else
		json_write_value(to, value);
}

static Text
attribute_text(const JsonValue *attributes, const char *key)
{
	for (const JsonValue *pair = json_first(attributes); pair != NULL; pair = pair->next)
		if (text_is(json_member_text(pair, "key"), key))
		{
			const JsonValue *value = typed_member(json_member(pair, "value"));

			return value != NULL ? value->text : json_member_text(pair, "value");
		}
	return json_member_text(attributes, key);
}

static void
forget_resource(JsonReader *reader)
{
	reader->has_resource = false;
	reader->service.length = 0;
	reader->resource_attributes.length = 0;
}

static bool
finish_resource(void *context, const JsonValue *resource)
{
	JsonReader *reader = context;
	const JsonValue *attributes = json_member(resource, "attributes");

	forget_resource(reader);
	reader->has_resource = true;
	buffer_add_text(&reader->service, attribute_text(attributes, "service.name"));
	if (reader->wants_attributes)
		write_key_values(&reader->resource_attributes, attributes);
	return true;
}

/*
 * The specification asks for hex, but protobuf's own JSON writers give base64, in either alphabet and with
 * or without padding. GLib skips what is not base64, so such an id comes out short and is kept as written.
 */
static Text
read_id(Text id, size_t size, char *digits)
{
	char padded[2 * TRACE_ID_BYTES] = "========================";
	Text bare = id;
	gsize decoded;

	if (id.length == 2 * size || text_is_hex(id))
		return id;
	while (text_ends_with(bare, TEXT("=")))
		bare.length--;
	if (bare.length != (size * 8 + 5) / 6 || text_contains(bare, '=') || text_contains(bare, '\0'))
		return id;
	memcpy(padded, bare.data, bare.length);
	padded[(size + 2) / 3 * 4] = '\0';
	g_base64_decode_inplace(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), &decoded);
	return decoded == size ? hex_encode((Text){padded, size}, digits) : id;
}

static bool
read_time(const JsonValue *span, const char *key, Nanos *time, Failure *failure)
{
	const JsonValue *member = json_member(span, key);
	uint64_t whole;

	if (json_first(member) == NULL || !read_halves(member, &whole))
		return json_member_nanos(span, key, POWER_NS, time, failure);
	*time = whole;
	return true;
}

static ErrorDetails
read_error_details(const JsonValue *span)
{
	const JsonValue *exception = NULL;

	for (const JsonValue *event = json_first(json_member(span, "events")); event != NULL; event = event->next)
		if (text_is(json_member_text(event, "name"), "exception"))
			exception = json_member(event, "attributes");
	return (ErrorDetails){json_member_text(json_member(span, "status"), "message"),
						  attribute_text(exception, EXCEPTION_TYPE_KEY),
						  attribute_text(exception, EXCEPTION_MESSAGE_KEY)};
}

static bool
emit_with_resource(JsonReader *reader, Span span)
{
	span.service = buffer_text(&reader->service);
	span.resource_attributes = buffer_text(&reader->resource_attributes);
	return reading_emit(reader->reading, span);
}

static bool
finish_span(void *context, const JsonValue *object)
{
	JsonReader *reader = context;
	char digits[3][2 * TRACE_ID_BYTES];
	Span span = {
		.trace_id = read_id(json_member_text(object, "traceId"), TRACE_ID_BYTES, digits[0]),
		.span_id = read_id(json_member_text(object, "spanId"), SPAN_ID_BYTES, digits[1]),
		.parent_span_id = read_id(json_member_text(object, "parentSpanId"), SPAN_ID_BYTES, digits[2]),
		.operation = json_member_text(object, "name"),
		.sample_weight = sample_weight_of(json_member_text(object, "traceState")),
		.kind = span_kind_parse(json_member_text(object, "kind")),
		.is_error = span_status_is_error(json_member_text(json_member(object, "status"), "code")) ||
					span_status_is_error(json_member_text(object, "status")),
	};
	Nanos start;
	Nanos end;

	if (!read_time(object, "startTimeUnixNano", &start, reader->failure) ||
		!read_time(object, "endTimeUnixNano", &end, reader->failure))
		return reading_reject_span(reader->reading);
	span_set_otlp_times(&span, start, end);
	reader->attributes.length = 0;
	if (reader->wants_attributes)
		error_details_write(&reader->attributes, read_error_details(object));
	write_key_values(&reader->attributes, json_member(object, "attributes"));
	span.attributes = buffer_text(&reader->attributes);
	return reader->has_resource ? emit_with_resource(reader, span) : json_reader_hold(reader, &span);
}

static bool
emit_held(void *reader, Text record)
{
	return emit_with_resource(reader, span_unpack(record));
}

static bool
finish_resource_spans(void *context, const JsonValue *object)
{
	JsonReader *reader = context;
	bool ok = spool_drain(&reader->waiting, emit_held, reader, reader->failure);

	reader->reading->oddities[ODD_UNKNOWN_RECORD] += object->first == NULL;
	forget_resource(reader);
	return ok;
}

bool
otlp_finish_bare_resource_spans(JsonReader *reader, const JsonValue *object)
{
	return finish_resource(reader, json_member(object, "resource")) && finish_resource_spans(reader, object);
}

static const JsonRule span_rules[] = {
	RULE_KEEP("traceId"),
	RULE_KEEP("spanId"),
	RULE_KEEP("traceState"),
	RULE_KEEP("parentSpanId"),
	RULE_KEEP("name"),
	RULE_KEEP("kind"),
	RULE_KEEP("startTimeUnixNano"),
	RULE_KEEP("endTimeUnixNano"),
	RULE_KEEP("status"),
	RULE_KEEP_ATTRIBUTES("attributes"),
	RULE_KEEP_ATTRIBUTES("events"),
	RULES_END,
};
static const JsonShape span_shape = {span_rules, "a span", finish_span};

static const JsonRule scope_rules[] = {RULE_ENTER("spans", &span_shape), RULES_END};
const JsonShape otlp_scope_spans_shape = {scope_rules, "a scope's spans", NULL};

static const JsonRule resource_rules[] = {RULE_KEEP("attributes"), RULES_END};
static const JsonShape resource_shape = {resource_rules, "a resource", finish_resource};

static const JsonRule resource_spans_rules[] = {
	RULE_ENTER("resource", &resource_shape),
	RULE_ENTER("scopeSpans", &otlp_scope_spans_shape),
	RULE_ENTER("instrumentationLibrarySpans", &otlp_scope_spans_shape),
	RULES_END,
};
const JsonShape otlp_resource_spans_shape = {resource_spans_rules, "a resource's spans",
											 finish_resource_spans};

bool
read_otlp_json_request(Reading *reading, Text request)
{
	static const JsonRule rules[] = {RULE_ENTER("resourceSpans", &otlp_resource_spans_shape), RULES_END};
	static const JsonShape shape = {rules, "a request", NULL};
	JsonReader reader = {.reading = reading,
						 .failure = reading->failure,
						 .wants_attributes = !reading->options->no_attributes};
	JsonWalk walk = {.shape = &shape, .context = &reader, .skip_attributes = !reader.wants_attributes};
	Stream *stream = stream_from_text(request, reading->failure);
	bool ok = json_walk(&walk, stream);

	stream_close(stream);
	json_reader_free(&reader);
	return ok;
}
