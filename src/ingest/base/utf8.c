#include "ingest/base/utf8.h"

bool
utf8_is_clean(Text text)
{
	return text.length == 0 || g_utf8_validate_len(text.data, text.length, NULL);
}

bool
utf8_is_valid(Text text)
{
	const char *end;

	/* GLib takes a NUL for an error. */
	while (text.length > 0 && !g_utf8_validate_len(text.data, text.length, &end))
	{
		if (*end != '\0')
			return false;
		text = text_after(text, (size_t) (end - text.data) + 1);
	}
	return true;
}

void
utf8_add_cleaned(Buffer *to, Text text)
{
	const char *end;

	while (text.length > 0 && !g_utf8_validate_len(text.data, text.length, &end))
	{
		const unsigned char *bad = (const unsigned char *) end;
		size_t good = (size_t) (end - text.data);

		/* Half of a UTF-16 pair is one bad character, for which g_utf8_make_valid would give three. */
		bool is_surrogate =
			text.length - good >= 3 && bad[0] == 0xED && (bad[1] & 0xE0) == 0xA0 && (bad[2] & 0xC0) == 0x80;

		buffer_add(to, text.data, good);
		buffer_add_text(to, TEXT("\xEF\xBF\xBD"));
		text = text_after(text, good + (is_surrogate ? 3 : 1));
	}
	buffer_add_text(to, text);
}
