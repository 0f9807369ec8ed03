#include "core/base/span_kind.h"

#define WORD(literal)                                                                                        \
	{                                                                                                        \
		literal, sizeof(literal) - 1                                                                         \
	}

static const Text names[SPAN_KINDS] = {
	{0}, WORD("internal"), WORD("server"), WORD("client"), WORD("producer"), WORD("consumer")};

const char *
span_kind_name(SpanKind kind)
{
	return names[kind].data;
}

/* strncasecmp() would follow the locale, in which the lower case of I need not be i. */
static inline bool
skip_word(Text *text, Text word)
{
	if (text->length < word.length)
		return false;
	for (size_t i = 0; i < word.length; i++)
		if (text->data[i] != word.data[i] &&
			!(word.data[i] >= 'a' && text->data[i] == word.data[i] - 'a' + 'A'))
			return false;
	*text = (Text){text->data + word.length, text->length - word.length};
	return true;
}

SpanKind
span_kind_parse(Text text)
{
	if (text.length == 1)
		return text.data[0] > '0' && text.data[0] < '0' + SPAN_KINDS ? text.data[0] - '0' : SPAN_KIND_UNKNOWN;
	if (!skip_word(&text, (Text) WORD("span_kind_")))
		skip_word(&text, (Text) WORD("spankind."));
	for (SpanKind kind = SPAN_KIND_INTERNAL; kind < SPAN_KINDS; kind++)
		if (text.length == names[kind].length && skip_word(&text, names[kind]))
			return kind;
	return SPAN_KIND_UNKNOWN;
}
