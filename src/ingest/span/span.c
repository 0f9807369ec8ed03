#include "ingest/span/span.h"

/* A span's texts, in the order in which they are packed. */
#define TEXTS_OF(span)                                                                                       \
	{                                                                                                        \
		&(span).trace_id, &(span).span_id, &(span).parent_span_id, &(span).service, &(span).operation,       \
			&(span).resource_attributes, &(span).attributes                                                  \
	}

static const Text kind_names[] = {
	[KIND_UNKNOWN] = TEXT_INIT(""),          [KIND_INTERNAL] = TEXT_INIT("internal"),
	[KIND_SERVER] = TEXT_INIT("server"),     [KIND_CLIENT] = TEXT_INIT("client"),
	[KIND_PRODUCER] = TEXT_INIT("producer"), [KIND_CONSUMER] = TEXT_INIT("consumer"),
};

SpanKind
span_kind_parse(Text text)
{
	const Text prefix = TEXT("span_kind_");

	text = without_zero_fraction(text);
	if (text.length == 1 && text.data[0] >= '0' && text.data[0] <= '0' + KIND_CONSUMER)
		return (SpanKind) (text.data[0] - '0');
	if (text.length > prefix.length && text_is_one_of((Text){text.data, prefix.length}, prefix.data))
		text = text_after(text, prefix.length);
	for (size_t kind = KIND_INTERNAL; kind < G_N_ELEMENTS(kind_names); kind++)
		if (text.length == kind_names[kind].length && text_is_one_of(text, kind_names[kind].data))
			return (SpanKind) kind;
	return KIND_UNKNOWN;
}

Text
span_kind_name(SpanKind kind)
{
	return kind_names[kind];
}

bool
span_status_is_error(Text status)
{
	return status.length > 0 && text_is_one_of(without_zero_fraction(status), "2|error|status_code_error");
}

void
span_set_otlp_times(Span *span, Nanos start, Nanos end)
{
	span->start = start > 0 ? start : NANOS_UNKNOWN;
	span->duration = start > 0 && end > 0 ? end - start : NANOS_UNKNOWN;
}

Text
hex_encode(Text bytes, char *digits)
{
	static const char hex[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.length; i++)
	{
		digits[2 * i] = hex[(unsigned char) bytes.data[i] >> 4];
		digits[2 * i + 1] = hex[(unsigned char) bytes.data[i] & 15];
	}
	return (Text){digits, 2 * bytes.length};
}

bool
text_is_hex(Text text)
{
	unsigned all = 1;

	/* No branch on the character: in a random id, digit or letter cannot be predicted. */
	for (size_t i = 0; i < text.length; i++)
	{
		unsigned c = (unsigned char) text.data[i];

		all &= (unsigned) (c - '0' < 10) | (unsigned) ((c | 0x20) - 'a' < 6);
	}
	return all != 0;
}

Text
hex_significant(Text digits)
{
	while (digits.length > 0 && digits.data[0] == '0')
		digits = text_after(digits, 1);
	return digits;
}

void
span_pack(Buffer *to, const Span *span)
{
	const Text *texts[] = TEXTS_OF(*span);

	buffer_add(to, span, sizeof(*span));
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		buffer_add_text(to, *texts[i]);
}

Span
span_unpack(Text record)
{
	Span span;
	Text *texts[] = TEXTS_OF(span);
	const char *next = record.data + sizeof(span);

	memcpy(&span, record.data, sizeof(span));
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
	{
		texts[i]->data = next;
		next += texts[i]->length;
	}
	return span;
}
