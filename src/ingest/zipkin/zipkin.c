#include "ingest/zipkin/zipkin.h"

#include "ingest/span/error_details.h"

static const JsonRule annotation_rules[] = {RULE_KEEP("endpoint"), RULES_END};
const JsonShape zipkin_annotation_shape = {.rules = annotation_rules};

/* In v1 the service is in the annotations, and one record may hold a client's span and a server's. */
static bool
is_version_1(const JsonValue *object)
{
	return json_member(object, "binaryAnnotations") != NULL ||
		   json_member(json_first(json_member(object, "annotations")), "endpoint") != NULL;
}

static bool
has_error_tag(const JsonValue *tags)
{
	const JsonValue *error = json_member(tags, "error");

	return (error != NULL && !text_is(error->text, "false")) ||
		   span_status_is_error(json_member_text(tags, "otel.status_code"));
}

/* The error tag holds the message, unless it is a mere flag. */
static ErrorDetails
read_error_details(const JsonValue *tags)
{
	Text error = json_member_text(tags, "error");

	return (ErrorDetails){text_is_one_of(error, "true|false") ? TEXT("") : error, TEXT(""), TEXT("")};
}

bool
zipkin_take_span(JsonReader *reader, const JsonValue *object)
{
	const JsonValue *tags = json_member(object, "tags");
	Span span = {
		.trace_id = json_member_text(object, "traceId"),
		.span_id = json_member_text(object, "id"),
		.parent_span_id = json_member_text(object, "parentId"),
		.service = json_member_text(json_member(object, "localEndpoint"), "serviceName"),
		.operation = json_member_text(object, "name"),
		.kind = span_kind_parse(json_member_text(object, "kind")),
		.is_error = has_error_tag(tags),
	};

	if (is_version_1(object))
	{
		failure_set_cause(reader->failure, "this is Zipkin v1 JSON, and only v2 is read");
		return fail_hint(reader->failure, "Export the traces through Zipkin's /api/v2.");
	}
	if (!json_member_nanos(object, "timestamp", POWER_US, &span.start, reader->failure) ||
		!json_member_nanos(object, "duration", POWER_US, &span.duration, reader->failure))
		return false;

	/* Zipkin writes 0 for unknown, and rounds a real duration up to 1. */
	if (span.start == 0)
		span.start = NANOS_UNKNOWN;
	if (span.duration == 0)
		span.duration = NANOS_UNKNOWN;

	reader->attributes.length = 0;
	if (reader->wants_attributes)
	{
		error_details_write(&reader->attributes, read_error_details(tags));
		json_write_members_of(&reader->attributes, tags);
	}
	span.attributes = buffer_text(&reader->attributes);
	return reading_emit(reader->reading, span);
}
