#include "ingest/base/base64.h"

#include <stdint.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void
base64_encode(Buffer *to, Text bytes)
{
	for (; bytes.length > 0; bytes = text_after(bytes, 3))
	{
		uint32_t group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < bytes.length ? (unsigned char) bytes.data[i] : 0U);
		for (size_t i = 0; i < 4; i++)
			buffer_add(to, i <= bytes.length ? &alphabet[group >> (18 - 6 * i) & 63] : "=", 1);
	}
}

bool
base64_decode(Text text, char *bytes, size_t count)
{
	uint32_t pending = 0;
	int bits = 0;

	while (text.length > 0 && text.data[text.length - 1] == '=')
		text.length--;
	if (text.length != (count * 8 + 5) / 6)
		return false;
	for (size_t i = 0; i < text.length; i++)
	{
		char c = text.data[i];
		const char *found = memchr(alphabet, c == '-' ? '+' : c == '_' ? '/' : c, sizeof(alphabet) - 1);

		if (found == NULL)
			return false;
		pending = (pending & 0xFF) << 6 | (uint32_t) (found - alphabet);
		bits += 6;
		if (bits >= 8)
		{
			bits -= 8;
			*bytes++ = (char) (pending >> bits & 0xFF);
		}
	}
	return true;
}
