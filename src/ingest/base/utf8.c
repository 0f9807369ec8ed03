#include "ingest/base/utf8.h"

#include <stdint.h>

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

size_t
utf8_clean_length(Text text)
{
	size_t ascii = 0;
	const char *end;

	/* GLib reads a byte at a time, so ASCII with no NUL, which is most of a trace, is skipped by the word. */
	for (uint64_t word; text.length - ascii >= sizeof(word); ascii += sizeof(word))
	{
		memcpy(&word, text.data + ascii, sizeof(word));
		if (((word | (word - EACH_BYTE(1))) & EACH_BYTE(0x80)) != 0)
			break;
	}
	if (ascii == text.length || g_utf8_validate_len(text.data + ascii, text.length - ascii, &end))
		return text.length;
	return (size_t) (end - text.data);
}

bool
utf8_is_valid(Text text)
{
	for (size_t clean; (clean = utf8_clean_length(text)) < text.length; text = text_after(text, clean + 1))
		if (text.data[clean] != '\0')
			return false;
	return true;
}

void
utf8_add_cleaned(Buffer *to, Text text)
{
	for (size_t clean; (clean = utf8_clean_length(text)) < text.length;)
	{
		/* Half of a UTF-16 pair is one bad character, for which g_utf8_make_valid would give three. */
		const unsigned char *bad = (const unsigned char *) text.data + clean;
		bool is_surrogate =
			text.length - clean >= 3 && bad[0] == 0xED && (bad[1] & 0xE0) == 0xA0 && (bad[2] & 0xC0) == 0x80;

		buffer_add(to, text.data, clean);
		buffer_add_text(to, TEXT("\xEF\xBF\xBD"));
		text = text_after(text, clean + (is_surrogate ? 3 : 1));
	}
	buffer_add_text(to, text);
}
