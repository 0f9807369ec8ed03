#include "ingest/otlp/otlp_protobuf.h"

#include <inttypes.h>

#include "ingest/base/bounds.h"
#include "ingest/base/json_writer.h"
#include "ingest/otlp/protobuf.h"
#include "ingest/span/error_details.h"
#include "ingest/span/sampling.h"

#define STRINGIFY(x) #x
#define DIGITS_OF(x) STRINGIFY(x)

/* Fields, by message, as numbered in OpenTelemetry's trace.proto and common.proto. */
enum
{
	REQUEST_RESOURCE_SPANS = TAG_BYTES(1),

	RESOURCE_SPANS_RESOURCE = TAG_BYTES(1),
	RESOURCE_SPANS_SCOPE = TAG_BYTES(2),
	RESOURCE_SPANS_OLD_SCOPE = TAG_BYTES(1000),
	RESOURCE_ATTRIBUTE = TAG_BYTES(1),
	SCOPE_SPAN = TAG_BYTES(2),

	SPAN_TRACE_ID = TAG_BYTES(1),
	SPAN_SPAN_ID = TAG_BYTES(2),
	SPAN_TRACE_STATE = TAG_BYTES(3),
	SPAN_PARENT_SPAN_ID = TAG_BYTES(4),
	SPAN_NAME = TAG_BYTES(5),
	SPAN_KIND = TAG_VARINT(6),
	SPAN_START = TAG_FIXED64(7),
	SPAN_END = TAG_FIXED64(8),
	SPAN_ATTRIBUTE = TAG_BYTES(9),
	SPAN_EVENT = TAG_BYTES(11),
	SPAN_STATUS = TAG_BYTES(15),
	EVENT_NAME = TAG_BYTES(2),
	EVENT_ATTRIBUTE = TAG_BYTES(3),
	STATUS_MESSAGE = TAG_BYTES(2),
	STATUS_CODE = TAG_VARINT(3),

	PAIR_KEY = TAG_BYTES(1),
	PAIR_VALUE = TAG_BYTES(2),
	LIST_ITEM = TAG_BYTES(1),

	VALUE_STRING = TAG_BYTES(1),
	VALUE_BOOLEAN = TAG_VARINT(2),
	VALUE_INTEGER = TAG_VARINT(3),
	VALUE_DOUBLE = TAG_FIXED64(4),
	VALUE_ARRAY = TAG_BYTES(5),
	VALUE_PAIRS = TAG_BYTES(6),
	VALUE_BYTES = TAG_BYTES(7),

	LOG_OBSERVED_TIME = TAG_FIXED64(11),

	/* A Perfetto trace is also a list in field 1, of packets that have this field. */
	PERFETTO_SEQUENCE_ID = TAG_VARINT(10),
};

#define STATUS_CODE_ERROR 2
#define FAULT_FORMAT "invalid OTLP protobuf: %s"

typedef struct Decoder
{
	Reading *reading;
	ProtobufFault fault;
	Text service;
	Buffer resource_attributes;
	Buffer attributes;
	Buffer ids[3];
} Decoder;

static void write_any_value(Decoder *decoder, Buffer *to, Text any, int depth);

static void
write_pairs(Decoder *decoder, Buffer *to, Text message, uint64_t tag, int depth)
{
	ProtobufField pair;

	while (protobuf_next(&message, &pair, &decoder->fault))
		if (pair.tag == tag)
		{
			json_write_key(to, protobuf_find(pair.bytes, PAIR_KEY, &decoder->fault).bytes);
			write_any_value(decoder, to, protobuf_find(pair.bytes, PAIR_VALUE, &decoder->fault).bytes, depth);
		}
}

static void
write_base64(Buffer *to, Text bytes)
{
	g_autofree char *encoded = g_base64_encode((const guchar *) bytes.data, bytes.length);

	json_write_string(to, text_of(encoded));
}

static void
write_array(Decoder *decoder, Buffer *to, Text list, int depth)
{
	ProtobufField item;

	buffer_add_char(to, '[');
	while (protobuf_next(&list, &item, &decoder->fault))
		if (item.tag == LIST_ITEM)
		{
			json_write_comma(to);
			write_any_value(decoder, to, item.bytes, depth);
		}
	buffer_add_char(to, ']');
}

static void
write_any_value(Decoder *decoder, Buffer *to, Text any, int depth)
{
	ProtobufField value = {0};
	double real;

	if (depth > MAX_NESTING)
		decoder->fault = (ProtobufFault){
			"an attribute is nested deeper than the limit of " DIGITS_OF(MAX_NESTING) " levels", NULL};
	protobuf_next(&any, &value, &decoder->fault);
	switch (value.tag)
	{
		case VALUE_STRING:
			json_write_string(to, value.bytes);
			break;
		case VALUE_BOOLEAN:
			json_write_boolean(to, value.number != 0);
			break;
		case VALUE_INTEGER:
			json_write_integer(to, (long long) value.number);
			break;
		case VALUE_DOUBLE:
			memcpy(&real, &value.number, sizeof(real));
			json_write_double(to, real);
			break;
		case VALUE_ARRAY:
			write_array(decoder, to, value.bytes, depth + 1);
			break;
		case VALUE_PAIRS:
			buffer_add_char(to, '{');
			write_pairs(decoder, to, value.bytes, LIST_ITEM, depth + 1);
			buffer_add_char(to, '}');
			break;
		case VALUE_BYTES:
			write_base64(to, value.bytes);
			break;
		default:
			buffer_add_text(to, TEXT("null"));
	}
}

/* The string under a key, among the message's pairs that have this tag. */
static Text
attribute_text(Text message, uint64_t tag, const char *key, ProtobufFault *fault)
{
	Text found = TEXT("");
	ProtobufField pair;

	while (protobuf_next(&message, &pair, fault))
		if (pair.tag == tag && text_is(protobuf_find(pair.bytes, PAIR_KEY, fault).bytes, key))
			found =
				protobuf_find(protobuf_find(pair.bytes, PAIR_VALUE, fault).bytes, VALUE_STRING, fault).bytes;
	return found;
}

static ErrorDetails
read_error_details(Text span, ProtobufFault *fault)
{
	Text status = TEXT("");
	Text exception = TEXT("");
	ProtobufField field;

	while (protobuf_next(&span, &field, fault))
		if (field.tag == SPAN_STATUS)
			status = field.bytes;
		else if (field.tag == SPAN_EVENT &&
				 text_is(protobuf_find(field.bytes, EVENT_NAME, fault).bytes, "exception"))
			exception = field.bytes;
	return (ErrorDetails){protobuf_find(status, STATUS_MESSAGE, fault).bytes,
						  attribute_text(exception, EVENT_ATTRIBUTE, EXCEPTION_TYPE_KEY, fault),
						  attribute_text(exception, EVENT_ATTRIBUTE, EXCEPTION_MESSAGE_KEY, fault)};
}

static Text
read_span_attributes(Decoder *decoder, Text span)
{
	decoder->attributes.length = 0;
	if (!decoder->reading->options->no_attributes)
	{
		error_details_write(&decoder->attributes, read_error_details(span, &decoder->fault));
		write_pairs(decoder, &decoder->attributes, span, SPAN_ATTRIBUTE, 1);
	}
	return buffer_text(&decoder->attributes);
}

static Text
id_digits(Text bytes, Buffer *room)
{
	return hex_encode(bytes, buffer_reserve(room, 2 * bytes.length));
}

/* False if the field shows that the message is a log record or a metric, which lie where spans do. */
static bool
read_span_field(Decoder *decoder, const ProtobufField *field, Span *span, Nanos *end)
{
	switch (field->tag)
	{
		case SPAN_TRACE_ID:
			span->trace_id = id_digits(field->bytes, &decoder->ids[0]);
			return true;
		case SPAN_SPAN_ID:
			span->span_id = id_digits(field->bytes, &decoder->ids[1]);
			return true;
		case SPAN_PARENT_SPAN_ID:
			span->parent_span_id = id_digits(field->bytes, &decoder->ids[2]);
			return true;
		case SPAN_TRACE_STATE:
			span->sample_weight = sample_weight_of(field->bytes);
			return true;
		case SPAN_NAME:
			span->operation = field->bytes;
			return true;
		case SPAN_KIND:
			span->kind = field->number <= KIND_CONSUMER ? (SpanKind) field->number : KIND_UNKNOWN;
			return true;
		case SPAN_START:
			span->start = field->number;
			return true;
		case SPAN_END:
			*end = field->number;
			return true;
		case SPAN_STATUS:
			span->is_error =
				protobuf_find(field->bytes, STATUS_CODE, &decoder->fault).number == STATUS_CODE_ERROR;
			return true;
		case LOG_OBSERVED_TIME:
			return false;
		default:
			/* Every field up to the end time is read above. */
			return TAG_NUMBER(field->tag) > TAG_NUMBER(SPAN_END);
	}
}

/* A span has its length before it, so a fault within one leaves the next readable. */
static bool
reject_faulty_span(Decoder *decoder)
{
	failure_set_cause(decoder->reading->failure, FAULT_FORMAT, decoder->fault.problem);
	if (!reading_reject_span(decoder->reading))
		return false;
	decoder->fault = (ProtobufFault){0};
	return true;
}

static bool
read_span(Decoder *decoder, Text message)
{
	Span span = {.service = decoder->service,
				 .resource_attributes = buffer_text(&decoder->resource_attributes)};
	Nanos end = 0;
	bool is_span = true;
	ProtobufField field;

	for (Text rest = message; is_span && protobuf_next(&rest, &field, &decoder->fault);)
		is_span = read_span_field(decoder, &field, &span, &end);
	if (decoder->fault.problem != NULL)
		return reject_faulty_span(decoder);

	/* A gauge has only fields that a span could have, but a name and a description for ids, and no times. */
	if (!is_span ||
		(span.start == 0 && end == 0 &&
		 (span.trace_id.length != 2 * TRACE_ID_BYTES || span.span_id.length != 2 * SPAN_ID_BYTES)))
	{
		decoder->reading->oddities[ODD_OTHER_SIGNAL]++;
		return true;
	}
	span_set_otlp_times(&span, span.start, end);
	span.attributes = read_span_attributes(decoder, message);
	return decoder->fault.problem == NULL ? reading_emit(decoder->reading, span)
										  : reject_faulty_span(decoder);
}

static void
read_resource(Decoder *decoder, Text resource)
{
	decoder->resource_attributes.length = 0;
	if (!decoder->reading->options->no_attributes)
		write_pairs(decoder, &decoder->resource_attributes, resource, RESOURCE_ATTRIBUTE, 1);
	decoder->service = attribute_text(resource, RESOURCE_ATTRIBUTE, "service.name", &decoder->fault);
}

static bool
read_resource_spans(Decoder *decoder, Text message)
{
	ProtobufField scope;
	ProtobufField span;

	if (decoder->reading->span_count == 0 &&
		protobuf_find(message, PERFETTO_SEQUENCE_ID, &decoder->fault).tag != 0)
		return reading_refuse(decoder->reading, "it is in Perfetto's format; convert it with traceconv json");

	/* While field 1000 was being phased out, writers could fill both; the newer then counts. */
	bool has_new_scopes = protobuf_find(message, RESOURCE_SPANS_SCOPE, &decoder->fault).tag != 0;
	uint64_t scope_tag = has_new_scopes ? RESOURCE_SPANS_SCOPE : RESOURCE_SPANS_OLD_SCOPE;

	read_resource(decoder, protobuf_find(message, RESOURCE_SPANS_RESOURCE, &decoder->fault).bytes);
	while (protobuf_next(&message, &scope, &decoder->fault))
		while (scope.tag == scope_tag && protobuf_next(&scope.bytes, &span, &decoder->fault))
			if (span.tag == SCOPE_SPAN && !read_span(decoder, span.bytes))
				return false;
	return decoder->fault.problem == NULL;
}

/* Shows the next field of the request whole. */
static bool
peek_field(Decoder *decoder, Stream *stream, Text *bytes)
{
	Text rest = *bytes;
	ProtobufField head;

	if (!protobuf_next_head(&rest, &head, &decoder->fault))
		return false;
	if (head.tag != TAG_BYTES(TAG_NUMBER(head.tag)))
		return true;
	if (head.number > MAX_PROTOBUF_RESOURCE_MIB * MIB)
		return fail(stream->failure, "one resource's spans are larger than the limit of %d MiB",
					MAX_PROTOBUF_RESOURCE_MIB);

	size_t size = bytes->length - rest.length + head.number;

	return stream_peek(stream, size, bytes) &&
		   (bytes->length >= size || fail(stream->failure, "invalid OTLP protobuf: the file is cut short"));
}

static bool
read_request(Decoder *decoder, Stream *stream, Text *bytes)
{
	while (stream_peek(stream, PROTOBUF_HEAD_BYTES, bytes))
	{
		if (bytes->length == 0)
			return true;
		if (!peek_field(decoder, stream, bytes))
			break;

		Text rest = *bytes;
		ProtobufField field;

		if (!protobuf_next(&rest, &field, &decoder->fault) ||
			(field.tag == REQUEST_RESOURCE_SPANS && !read_resource_spans(decoder, field.bytes)))
			break;
		stream_consume(stream, bytes->length - rest.length);
	}
	return false;
}

static void
finish_decoding(Decoder *decoder)
{
	if (decoder->fault.problem != NULL)
		failure_set_cause(decoder->reading->failure, FAULT_FORMAT, decoder->fault.problem);
	buffer_free(&decoder->resource_attributes);
	buffer_free(&decoder->attributes);
	for (int i = 0; i < 3; i++)
		buffer_free(&decoder->ids[i]);
}

bool
read_otlp_protobuf(Reading *reading, Stream *stream)
{
	Decoder decoder = {.reading = reading};
	Text bytes = TEXT("");
	bool ok = read_request(&decoder, stream, &bytes);

	if (!ok && !reading->holds_no_trace)
		failure_set_place(reading->failure, "byte %" PRIu64 "%s",
						  stream->offset +
							  (decoder.fault.at != NULL ? (uint64_t) (decoder.fault.at - bytes.data) : 0),
						  stream_offset_note(stream));
	finish_decoding(&decoder);
	return ok;
}

bool
read_otlp_protobuf_request(Reading *reading, Text request)
{
	Decoder decoder = {.reading = reading};
	ProtobufField field;
	bool ok = true;

	while (ok && protobuf_next(&request, &field, &decoder.fault))
		ok = field.tag != REQUEST_RESOURCE_SPANS || read_resource_spans(&decoder, field.bytes);
	finish_decoding(&decoder);
	return ok && decoder.fault.problem == NULL;
}
