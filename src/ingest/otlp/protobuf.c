#include "ingest/otlp/protobuf.h"

static bool
decode_number(pb_istream_t *input, pb_wire_type_t wire_type, uint64_t *number)
{
	switch (wire_type)
	{
		case PB_WT_VARINT:
		case PB_WT_STRING:
			return pb_decode_varint(input, number);
		case PB_WT_64BIT:
			return pb_decode_fixed64(input, number);
		default:
			return pb_skip_field(input, wire_type);
	}
}

bool
protobuf_next_head(Text *message, ProtobufField *field, ProtobufFault *fault)
{
	if (message->length == 0 || fault->problem != NULL)
		return false;

	pb_istream_t input = pb_istream_from_buffer((const pb_byte_t *) message->data, message->length);
	pb_wire_type_t wire_type;
	uint32_t number;
	bool ended;

	*field = (ProtobufField){.bytes = TEXT("")};
	if (!pb_decode_tag(&input, &wire_type, &number, &ended) || number == 0 ||
		!decode_number(&input, wire_type, &field->number))
	{
		*fault = (ProtobufFault){input.errmsg != NULL ? input.errmsg : "invalid tag", message->data};
		return false;
	}
	field->tag = TAG(number, wire_type);
	*message = text_after(*message, message->length - input.bytes_left);
	return true;
}

/* Most fields are bytes with a tag and a length of one byte each. Through nanopb they took half of a load's
 * time. */
static inline bool
take_short_field(Text *message, ProtobufField *field)
{
	if (message->length < 2)
		return false;

	size_t tag = (unsigned char) message->data[0];
	size_t length = (unsigned char) message->data[1];

	if ((tag | length) >= 0x80 || tag != TAG_BYTES(TAG_NUMBER(tag)) || TAG_NUMBER(tag) == 0 ||
		length > message->length - 2)
		return false;
	*field = (ProtobufField){.tag = tag, .number = length, .bytes = {message->data + 2, length}};
	*message = text_after(*message, 2 + length);
	return true;
}

static bool
take_any_field(Text *message, ProtobufField *field, ProtobufFault *fault)
{
	const char *start = message->data;

	if (!protobuf_next_head(message, field, fault))
		return false;
	if (field->tag != TAG_BYTES(TAG_NUMBER(field->tag)))
		return true;
	if (field->number > message->length)
	{
		*fault = (ProtobufFault){"a field runs past the end of its message", start};
		return false;
	}
	field->bytes = (Text){message->data, field->number};
	*message = text_after(*message, field->number);
	return true;
}

bool
protobuf_next(Text *message, ProtobufField *field, ProtobufFault *fault)
{
	return message->length > 0 && fault->problem == NULL &&
		   (take_short_field(message, field) || take_any_field(message, field, fault));
}

ProtobufField
protobuf_find(Text message, uint64_t tag, ProtobufFault *fault)
{
	ProtobufField found = {.bytes = TEXT("")};
	ProtobufField field;

	while (protobuf_next(&message, &field, fault))
		if (field.tag == tag)
			found = field;
	return found;
}

static void
write_head(Buffer *to, uint32_t field_number, pb_wire_type_t wire_type, uint64_t number)
{
	pb_ostream_t output =
		pb_ostream_from_buffer((pb_byte_t *) buffer_reserve(to, PROTOBUF_HEAD_BYTES), PROTOBUF_HEAD_BYTES);

	pb_encode_tag(&output, wire_type, field_number);
	pb_encode_varint(&output, number);
	to->length += output.bytes_written;
}

void
protobuf_write_number(Buffer *to, uint32_t field_number, uint64_t value)
{
	write_head(to, field_number, PB_WT_VARINT, value);
}

void
protobuf_write_bytes(Buffer *to, uint32_t field_number, Text bytes)
{
	write_head(to, field_number, PB_WT_STRING, bytes.length);
	buffer_add_text(to, bytes);
}
