#include "ingest/span/reading.h"

#include "ingest/base/bounds.h"
#include "ingest/base/utf8.h"

#define START_OF_1971 (NANOS_PER_SECOND * 365 * 86400)

static Text
clean_text(Reading *reading, Text text, Buffer *room)
{
	if (utf8_is_clean(text))
		return text;
	reading->oddities[ODD_BAD_TEXT]++;
	room->length = 0;
	utf8_add_cleaned(room, text);
	return buffer_text(room);
}

static Text
normal_id(Reading *reading, Text id, size_t bytes, Buffer *room)
{
	Text digits = id.length > 2 && text_starts_with(id, TEXT("0x")) ? text_after(id, 2) : id;

	if (!text_is_hex(digits))
	{
		reading->oddities[ODD_ID_NOT_HEX]++;
		return clean_text(reading, id, room);
	}
	digits = hex_significant(digits);
	if (digits.length == 0)
		return digits;
	room->length = 0;

	size_t padding = digits.length < 2 * bytes ? 2 * bytes - digits.length : 0;
	char *normal = buffer_reserve(room, padding + digits.length);

	memset(normal, '0', padding);
	for (size_t i = 0; i < digits.length; i++)
		normal[padding + i] = (char) (digits.data[i] | 0x20); /* lower case; digits have that bit already */
	return (Text){normal, padding + digits.length};
}

static void
settle_names(Reading *reading, Span *span)
{
	if (reading->options->service != NULL)
		span->service = text_of(reading->options->service);
	if (span->service.length == 0)
	{
		span->service = TEXT("unknown_service");
		reading->oddities[ODD_NO_SERVICE]++;
	}
	reading->oddities[ODD_NO_OPERATION] += span->operation.length == 0;
}

static void
settle_times(Reading *reading, Span *span)
{
	if (span->duration == NANOS_UNKNOWN)
		reading->oddities[ODD_NO_DURATION]++;
	else if (span->duration < 0 || span->duration > INT64_MAX)
	{
		span->duration = NANOS_UNKNOWN;
		reading->oddities[ODD_BAD_DURATION]++;
	}

	if (span->start < -INT64_MAX || span->start > INT64_MAX)
	{
		span->start = NANOS_UNKNOWN;
		reading->oddities[ODD_NO_START]++;
	}
	else if (span->start < START_OF_1971)
		reading->oddities[ODD_EARLY_START]++;
}

void
rejections_add(Rejections *rejections, const char *cause)
{
	if (rejections->count++ == 0)
		g_strlcpy(rejections->first_cause, cause, sizeof(rejections->first_cause));
}

bool
reading_reject_span(Reading *reading)
{
	if (reading->rejections == NULL)
		return false;
	rejections_add(reading->rejections, reading->failure->cause);
	reading->failure->cause[0] = '\0';
	return true;
}

bool
reading_emit(Reading *reading, Span span)
{
	Buffer *room = reading->cleaned;

	if (span.service.length > MAX_STRING_MIB * MIB || span.operation.length > MAX_STRING_MIB * MIB)
	{
		failure_set_cause(reading->failure, "a name is longer than the limit of %d MiB", MAX_STRING_MIB);
		return reading_reject_span(reading);
	}
	settle_names(reading, &span);
	settle_times(reading, &span);
	span.trace_id = normal_id(reading, span.trace_id, TRACE_ID_BYTES, room++);
	span.span_id = normal_id(reading, span.span_id, SPAN_ID_BYTES, room++);
	span.parent_span_id = normal_id(reading, span.parent_span_id, SPAN_ID_BYTES, room++);
	span.service = clean_text(reading, span.service, room++);
	span.operation = clean_text(reading, span.operation, room++);
	span.resource_attributes = clean_text(reading, span.resource_attributes, room++);
	span.attributes = clean_text(reading, span.attributes, room);
	reading->span_count++;
	return reading->handler(reading->handler_context, &span);
}

void
reading_free(Reading *reading)
{
	for (size_t i = 0; i < G_N_ELEMENTS(reading->cleaned); i++)
		buffer_free(&reading->cleaned[i]);
}

bool
reading_refuse(Reading *reading, const char *detail)
{
	reading->holds_no_trace = reading->span_count == 0;
	if (detail != NULL)
		return fail(reading->failure, "holds no trace: %s", detail);
	failure_set_cause(reading->failure, "holds no trace: it is in no known trace format");
	return fail_hint(reading->failure, "The formats are OTLP JSON and protobuf, Jaeger JSON, Zipkin v2 JSON, "
									   "Chrome trace events, CSV, and what "
									   "OpenTelemetry's Python, Go and Java SDKs print.");
}
