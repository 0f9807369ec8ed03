#include "ingest/json/json_surrogates.h"

#include "ingest/span/span.h"

#define ESCAPE_BYTES (SURROGATE_PAIR_BYTES / 2)

/* The second digit tells a pair's halves apart. */
static bool
is_surrogate(Text text, const char *second_digits)
{
	return text.length >= ESCAPE_BYTES && text_starts_with(text, TEXT("\\u")) &&
		   ascii_lower(text.data[2]) == 'd' && text_is_hex((Text){text.data + 3, 3}) &&
		   strchr(second_digits, ascii_lower(text.data[3])) != NULL;
}

size_t
json_mend_surrogates(char *json, size_t length, bool is_last)
{
	const Text replacement = TEXT("\\ufffd");
	size_t at = 0;
	char *escape;

	while (at < length && (escape = memchr(json + at, '\\', length - at)) != NULL)
	{
		at = (size_t) (escape - json);

		Text rest = {escape, length - at};

		if (rest.length < SURROGATE_PAIR_BYTES && !is_last)
			return at;
		if (is_surrogate(rest, "89ab") && is_surrogate(text_after(rest, ESCAPE_BYTES), "cdef"))
		{
			at += SURROGATE_PAIR_BYTES;
			continue;
		}
		if (is_surrogate(rest, "89abcdef"))
			memcpy(escape, replacement.data, replacement.length);
		at += 2;
	}
	return length;
}
