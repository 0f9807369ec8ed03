#include "ingest/console/console_spans.h"

#include "ingest/base/json_writer.h"
#include "ingest/span/error_details.h"
#include "ingest/span/sampling.h"
#include "ingest/csv/csv_values.h"

/* What Go prints for no time, as under stdouttrace.WithoutTimestamps. */
#define GO_ZERO_TIME "0001-01-01T00:00:00Z"

static bool
read_time(JsonReader *reader, const JsonValue *object, const char *key, Nanos *time, bool *has_zone)
{
	Text text = json_member_text(object, key);

	*time = 0;
	return text.length == 0 || text_is(text, GO_ZERO_TIME) ||
		   date_parse(text, &(Conventions){0}, time, has_zone) == PARSED_OK ||
		   fail(reader->failure, "a span's time is \"%.*s\", not one such as 2026-01-31T12:00:00Z",
				TEXT_SHOWN(text));
}

static bool
read_times(JsonReader *reader, const JsonValue *object, const char *start_key, const char *end_key,
		   Span *span)
{
	Nanos start;
	Nanos end;
	bool has_zone = true;

	if (!read_time(reader, object, start_key, &start, &has_zone) ||
		!read_time(reader, object, end_key, &end, &has_zone))
		return false;
	reader->reading->oddities[ODD_NO_ZONE] += !has_zone;
	span_set_otlp_times(span, start, end);
	return true;
}

typedef void (*MembersWriter)(Buffer *to, const JsonValue *attributes);

static bool
emit(JsonReader *reader, Span span, ErrorDetails details, const JsonValue *attributes,
	 const JsonValue *resource, MembersWriter write_members)
{
	reader->attributes.length = reader->resource_attributes.length = 0;
	if (reader->wants_attributes)
	{
		error_details_write(&reader->attributes, details);
		write_members(&reader->attributes, attributes);
		write_members(&reader->resource_attributes, resource);
	}
	span.attributes = buffer_text(&reader->attributes);
	span.resource_attributes = buffer_text(&reader->resource_attributes);

	bool ok = reading_emit(reader->reading, span);

	reader->resource_attributes.length = 0; /* or an OTLP span with no resource would get these */
	return ok;
}

/* The attributes of the last event that is an exception. */
static const JsonValue *
last_exception(const JsonValue *events, const char *name_key, const char *attributes_key)
{
	const JsonValue *exception = NULL;

	for (const JsonValue *event = json_first(events); event != NULL; event = event->next)
		if (text_is(json_member_text(event, name_key), "exception"))
			exception = json_member(event, attributes_key);
	return exception;
}

/* Python */

/* It prints the trace state ot=th:c as ['{key=ot, value=th:c}']. */
static double
python_sample_weight(Text state)
{
	const Text opening = TEXT("{key=ot, value=");
	const char *found = memmem(state.data, state.length, opening.data, opening.length);

	if (found == NULL)
		return 0;

	Text value = text_after(state, (size_t) (found - state.data) + opening.length);
	g_autofree char *entry = g_strdup_printf("ot=%.*s", (int) value.length, value.data);

	return sample_weight_of((Text){entry, strcspn(entry, "}")});
}

bool
python_take_span(JsonReader *reader, const JsonValue *object)
{
	const Text kind_prefix = TEXT("SpanKind.");
	const JsonValue *context = json_member(object, "context");
	const JsonValue *status = json_member(object, "status");
	const JsonValue *exception = last_exception(json_member(object, "events"), "name", "attributes");
	const JsonValue *resource = json_member(object, "resource");
	Text kind = json_member_text(object, "kind");

	/* Early releases print the resource's attributes alone. */
	if (json_member(resource, "attributes") != NULL)
		resource = json_member(resource, "attributes");

	Span span = {
		.trace_id = json_member_text(context, "trace_id"),
		.span_id = json_member_text(context, "span_id"),
		.parent_span_id = json_member_text(object, "parentId"),
		.service = json_member_text(resource, "service.name"),
		.operation = json_member_text(object, "name"),
		.sample_weight = python_sample_weight(json_member_text(context, "trace_state")),
		.kind =
			span_kind_parse(text_after(kind, text_starts_with(kind, kind_prefix) ? kind_prefix.length : 0)),
		.is_error = span_status_is_error(json_member_text(status, "status_code")),
	};
	ErrorDetails details = {json_member_text(status, "description"),
							json_member_text(exception, EXCEPTION_TYPE_KEY),
							json_member_text(exception, EXCEPTION_MESSAGE_KEY)};

	return read_times(reader, object, "startTime", "endTime", &span) &&
		   emit(reader, span, details, json_member(object, "attributes"), resource, json_write_members_of);
}

/* Go, whose attributes are lists of {"Key": "rows", "Value": {"Type": "INT64", "Value": 3}} */

static void write_go_value(Buffer *to, const JsonValue *typed);

static void
write_go_members(Buffer *to, const JsonValue *attributes)
{
	for (const JsonValue *pair = json_first(attributes); pair != NULL; pair = pair->next)
	{
		json_write_key(to, json_member_text(pair, "Key"));
		write_go_value(to, json_member(pair, "Value"));
	}
}

static void
write_go_value(Buffer *to, const JsonValue *typed)
{
	Text type = json_member_text(typed, "Type");
	const JsonValue *value = json_member(typed, "Value");

	if (text_is(type, "MAP"))
	{
		buffer_add_char(to, '{');
		write_go_members(to, value);
		buffer_add_char(to, '}');
	}
	else if (text_is(type, "SLICE"))
	{
		buffer_add_char(to, '[');
		for (const JsonValue *element = json_first(value); element != NULL; element = element->next)
		{
			json_write_comma(to);
			write_go_value(to, element);
		}
		buffer_add_char(to, ']');
	}
	else
		json_write_value(to, value);
}

static Text
go_attribute_text(const JsonValue *attributes, const char *key)
{
	for (const JsonValue *pair = json_first(attributes); pair != NULL; pair = pair->next)
		if (text_is(json_member_text(pair, "Key"), key))
			return json_member_text(json_member(pair, "Value"), "Value");
	return TEXT("");
}

bool
go_take_span(JsonReader *reader, const JsonValue *object)
{
	const JsonValue *context = json_member(object, "SpanContext");
	const JsonValue *status = json_member(object, "Status");
	const JsonValue *exception = last_exception(json_member(object, "Events"), "Name", "Attributes");
	const JsonValue *resource = json_member(object, "Resource");
	Span span = {
		.trace_id = json_member_text(context, "TraceID"),
		.span_id = json_member_text(context, "SpanID"),
		.parent_span_id = json_member_text(json_member(object, "Parent"), "SpanID"),
		.service = go_attribute_text(resource, "service.name"),
		.operation = json_member_text(object, "Name"),
		.sample_weight = sample_weight_of(json_member_text(context, "TraceState")),
		.kind = span_kind_parse(json_member_text(object, "SpanKind")),
		.is_error = text_is(json_member_text(status, "Code"), "Error"), /* Go's 2 is Ok, unlike OTLP's */
	};
	ErrorDetails details = {json_member_text(status, "Description"),
							go_attribute_text(exception, EXCEPTION_TYPE_KEY),
							go_attribute_text(exception, EXCEPTION_MESSAGE_KEY)};

	return read_times(reader, object, "StartTime", "EndTime", &span) &&
		   emit(reader, span, details, json_member(object, "Attributes"), resource, write_go_members);
}
