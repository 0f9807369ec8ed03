#include "ingest/base/text.h"

int
text_position_in(Text word, const char *list)
{
	for (int position = 0;; position++)
	{
		size_t length = strcspn(list, "|");

		if (length == word.length && (length == 0 || g_ascii_strncasecmp(word.data, list, length) == 0))
			return position;
		if (list[length] == '\0')
			return -1;
		list += length + 1;
	}
}

static bool
is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Text
text_trim(Text text)
{
	while (text.length > 0 && is_blank(text.data[0]))
		text = text_after(text, 1);
	while (text.length > 0 && is_blank(text.data[text.length - 1]))
		text.length--;
	return text;
}

size_t
text_count(Text text, char c)
{
	size_t count = 0;
	const char *found;

	while (text.length > 0 && (found = memchr(text.data, c, text.length)) != NULL)
	{
		text = text_after(text, (size_t) (found - text.data) + 1);
		count++;
	}
	return count;
}

void
buffer_grow(Buffer *buffer, size_t more)
{
	buffer->capacity = MAX(buffer->length + more + 1, 2 * buffer->capacity);
	buffer->data = g_realloc(buffer->data, buffer->capacity);
}

void
buffer_free(Buffer *buffer)
{
	g_free(buffer->data);
	*buffer = (Buffer){0};
}

void
buffer_pack(Buffer *buffer, Text text)
{
	buffer_add(buffer, &text.length, sizeof(text.length));
	buffer_add_text(buffer, text);
}

Text
text_unpack(Text *packed)
{
	Text text = {packed->data + sizeof(text.length), 0};

	memcpy(&text.length, packed->data, sizeof(text.length));
	*packed = text_after(*packed, sizeof(text.length) + text.length);
	return text;
}
