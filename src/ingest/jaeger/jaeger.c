#include "ingest/jaeger/jaeger.h"

#include "ingest/base/json_writer.h"
#include "ingest/span/error_details.h"

typedef struct Trace
{
	JsonReader *reader;
	const JsonValue *object;
} Trace;

/* The value under a key, in a list of tags or of a log's fields. */
static Text
tag_text(const JsonValue *tags, const char *key)
{
	for (const JsonValue *tag = json_first(tags); tag != NULL; tag = tag->next)
		if (text_is(json_member_text(tag, "key"), key))
			return json_member_text(tag, "value");
	return TEXT("");
}

/* An exception is a log, with OpenTelemetry's names for its fields or with OpenTracing's. */
static ErrorDetails
read_error_details(const JsonValue *span)
{
	ErrorDetails details = {tag_text(json_member(span, "tags"), STATUS_MESSAGE_KEY), TEXT(""), TEXT("")};

	for (const JsonValue *log = json_first(json_member(span, "logs")); log != NULL; log = log->next)
	{
		const JsonValue *fields = json_member(log, "fields");
		Text event = tag_text(fields, "event");
		bool is_opentracing = text_is(event, "error");

		if (!is_opentracing && !text_is(event, "exception"))
			continue;
		details.exception_type = tag_text(fields, is_opentracing ? "error.kind" : EXCEPTION_TYPE_KEY);
		details.exception_message = tag_text(fields, is_opentracing ? "message" : EXCEPTION_MESSAGE_KEY);
	}
	return details;
}

/* The owner is a span or a process. */
static Text
tags_as_attributes(const JsonReader *reader, const JsonValue *owner, Buffer *to)
{
	to->length = 0;
	if (!reader->wants_attributes)
		return buffer_text(to);
	error_details_write(to, read_error_details(owner));
	for (const JsonValue *tag = json_first(json_member(owner, "tags")); tag != NULL; tag = tag->next)
	{
		json_write_key(to, json_member_text(tag, "key"));
		json_write_value(to, json_member(tag, "value"));
	}
	return buffer_text(to);
}

static void
read_meaningful_tags(const JsonValue *object, Span *span)
{
	for (const JsonValue *tag = json_first(json_member(object, "tags")); tag != NULL; tag = tag->next)
	{
		Text key = json_member_text(tag, "key");

		if (text_is(key, "error"))
			span->is_error |= text_is_one_of(json_member_text(tag, "value"), "true");
		else if (text_is(key, "otel.status_code"))
			span->is_error |= span_status_is_error(json_member_text(tag, "value"));
		else if (text_is(key, "span.kind"))
			span->kind = span_kind_parse(json_member_text(tag, "value"));
	}
}

/* The first CHILD_OF reference, else the first of any type. One into another trace is only a link. */
static Text
find_parent(const JsonValue *object, Text trace_id)
{
	Text parent = json_member_text(object, "parentSpanID");

	for (const JsonValue *reference = json_first(json_member(object, "references")); reference != NULL;
		 reference = reference->next)
	{
		Text its_trace = json_member_text(reference, "traceID");

		if (its_trace.length > 0 && trace_id.length > 0 &&
			!text_equal(hex_significant(its_trace), hex_significant(trace_id)))
			continue;
		if (text_is_one_of(json_member_text(reference, "refType"), "child_of"))
			return json_member_text(reference, "spanID");
		if (parent.length == 0)
			parent = json_member_text(reference, "spanID");
	}
	return parent;
}

static void
apply_process(JsonReader *reader, const JsonValue *process, Span *span)
{
	span->service = json_member_text(process, "serviceName");
	span->resource_attributes = tags_as_attributes(reader, process, &reader->resource_attributes);
}

static bool
finish_span(void *context, const JsonValue *object)
{
	JsonReader *reader = context;
	const JsonValue *process = json_member(object, "process");
	Span span = {
		.trace_id = json_member_text(object, "traceID"),
		.span_id = json_member_text(object, "spanID"),
		.operation = json_member_text(object, "operationName"),
	};

	/* Many other formats have a list called "spans". */
	if (json_member(object, "spanID") == NULL)
	{
		reader->reading->oddities[ODD_UNKNOWN_RECORD]++;
		return true;
	}
	if (!json_member_nanos(object, "startTime", POWER_US, &span.start, reader->failure) ||
		!json_member_nanos(object, "duration", POWER_US, &span.duration, reader->failure))
		return false;
	span.parent_span_id = find_parent(object, span.trace_id);
	span.attributes = tags_as_attributes(reader, object, &reader->attributes);
	read_meaningful_tags(object, &span);
	if (process != NULL)
	{
		apply_process(reader, process, &span);
		return reading_emit(reader->reading, span);
	}

	/* While the span waits for the trace's processes, the id of its own stands in for the service. */
	span.service = json_member_text(object, "processID");
	return json_reader_hold(reader, &span);
}

static bool
emit_held(void *context, Text record)
{
	const Trace *trace = context;
	Span span = span_unpack(record);

	if (span.trace_id.length == 0)
		span.trace_id = json_member_text(trace->object, "traceID");
	apply_process(trace->reader, json_find(json_member(trace->object, "processes"), span.service), &span);
	return reading_emit(trace->reader->reading, span);
}

bool
jaeger_finish_trace(JsonReader *reader, const JsonValue *trace)
{
	Trace context = {reader, trace};

	return spool_drain(&reader->waiting, emit_held, &context, reader->failure);
}

/* A saved reference may embed a copy of the whole parent, which this leaves out. */
static const JsonRule reference_rules[] = {RULE_KEEP("refType"), RULE_KEEP("traceID"), RULE_KEEP("spanID"),
										   RULES_END};
static const JsonShape reference_shape = {.rules = reference_rules};

static const JsonRule span_rules[] = {
	RULE_KEEP("traceID"),
	RULE_KEEP("spanID"),
	RULE_KEEP("parentSpanID"),
	RULE_KEEP("operationName"),
	RULE_KEEP("startTime"),
	RULE_KEEP("duration"),
	RULE_KEEP("tags"),
	RULE_KEEP_ATTRIBUTES("logs"),
	RULE_KEEP("processID"),
	RULE_KEEP("process"),
	RULE_KEEP_PART("references", &reference_shape),
	RULES_END,
};
const JsonShape jaeger_span_shape = {.rules = span_rules, .finish = finish_span};
