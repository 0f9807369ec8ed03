#include "ingest/base/utf8.h"

#include <stdint.h>

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Also accepts an encoded surrogate, so that one can be replaced as a whole. */
static size_t
sequence_length(Text text, uint32_t *code)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *) text.data;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;

	size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;

	if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || length > text.length)
		return 0;
	*code &= 0x7FU >> length;
	for (size_t i = 1; i < length; i++)
	{
		if ((bytes[i] & 0xC0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3FU);
	}
	return *code >= smallest[length] && *code <= 0x10FFFF ? length : 0;
}

size_t
utf8_character_length(Text text)
{
	uint32_t code = 0;
	size_t length = text.length > 0 ? sequence_length(text, &code) : 0;

	return code >= 0xD800 && code <= 0xDFFF ? 0 : length;
}

/* The length of the start of the text that is valid and has no NUL. */
static size_t
clean_length(Text text)
{
	size_t at = 0;

	while (at < text.length)
	{
		uint64_t word;

		if (text.length - at >= sizeof(word))
		{
			memcpy(&word, text.data + at, sizeof(word));
			if (((word | (word - EACH_BYTE(1))) & EACH_BYTE(0x80)) == 0)
			{
				at += sizeof(word);
				continue;
			}
		}

		unsigned char first = (unsigned char) text.data[at];
		size_t length = first < 0x80 ? first != 0 : utf8_character_length(text_after(text, at));

		if (length == 0)
			break;
		at += length;
	}
	return at;
}

bool
utf8_is_clean(Text text)
{
	return clean_length(text) == text.length;
}

bool
utf8_is_valid(Text text)
{
	for (;;)
	{
		text = text_after(text, clean_length(text));
		if (text.length == 0 || text.data[0] != '\0')
			return text.length == 0;
		text = text_after(text, 1);
	}
}

void
utf8_add_cleaned(Buffer *to, Text text)
{
	for (;;)
	{
		size_t clean = clean_length(text);
		uint32_t code;

		buffer_add(to, text.data, clean);
		text = text_after(text, clean);
		if (text.length == 0)
			return;

		size_t bad = sequence_length(text, &code);

		buffer_add_text(to, TEXT("\xEF\xBF\xBD"));
		text = text_after(text, bad > 0 ? bad : 1);
	}
}
