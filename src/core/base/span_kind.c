#include "core/base/span_kind.h"

const char *
span_kind_name(SpanKind kind)
{
	static const char *const names[SPAN_KINDS] = {NULL,     "internal", "server",
												  "client", "producer", "consumer"};

	return names[kind];
}

/* strncasecmp() would follow the locale, in which the lower case of I need not be i. */
static bool
skip_word(Text *text, const char *word)
{
	size_t length = strlen(word);

	if (text->length < length)
		return false;
	for (size_t i = 0; i < length; i++)
		if (text->data[i] != word[i] && !(word[i] >= 'a' && text->data[i] == word[i] - 'a' + 'A'))
			return false;
	*text = (Text){text->data + length, text->length - (uint32_t) length};
	return true;
}

SpanKind
span_kind_parse(Text text)
{
	if (text.length == 1)
		return text.data[0] > '0' && text.data[0] < '0' + SPAN_KINDS ? text.data[0] - '0' : SPAN_KIND_UNKNOWN;
	if (!skip_word(&text, "span_kind_"))
		skip_word(&text, "spankind.");
	for (SpanKind kind = SPAN_KIND_INTERNAL; kind < SPAN_KINDS; kind++)
	{
		Text rest = text;

		if (skip_word(&rest, span_kind_name(kind)) && rest.length == 0)
			return kind;
	}
	return SPAN_KIND_UNKNOWN;
}
