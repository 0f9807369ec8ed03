/*
 * A Text is a view of bytes that someone else owns, with no terminator. A Buffer owns bytes and grows.
 * A zeroed Buffer is empty, and a Text taken from one lasts until it next grows. It is no GString, because
 * spans are written a few bytes at a time, and a call into GLib for each would slow a load.
 */
#ifndef GPUTRACE_INGEST_TEXT_H
#define GPUTRACE_INGEST_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct Text
{
	const char *data;
	size_t length;
} Text;

typedef struct Buffer
{
	char *data;
	size_t length;
	size_t capacity;
} Buffer;

#define TEXT_INIT(literal)                                                                                   \
	{                                                                                                        \
		literal, sizeof(literal) - 1                                                                         \
	}
#define TEXT(literal) ((Text) TEXT_INIT(literal))

/* The arguments for "%.*s" that show the start of a value in a message. */
#define TEXT_SHOWN(text) (int) ((text).length < 80 ? (text).length : 80), ((text).length ? (text).data : "")

static inline Text
text_of(const char *string)
{
	return (Text){string, strlen(string)};
}

static inline bool
text_equal(Text a, Text b)
{
	return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool
text_is(Text text, const char *string)
{
	return text_equal(text, text_of(string));
}

static inline Text
text_after(Text text, size_t count)
{
	return count < text.length ? (Text){text.data + count, text.length - count} : TEXT("");
}

static inline bool
text_starts_with(Text text, Text prefix)
{
	return text.length >= prefix.length && text_equal((Text){text.data, prefix.length}, prefix);
}

static inline bool
text_ends_with(Text text, Text suffix)
{
	return text.length >= suffix.length && text_equal(text_after(text, text.length - suffix.length), suffix);
}

static inline bool
text_contains(Text text, char c)
{
	return text.length > 0 && memchr(text.data, c, text.length) != NULL;
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline char
ascii_lower(char c)
{
	return (char) (c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool
is_letter(char c)
{
	return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

/* How many bytes at the start belong. */
static inline size_t
text_run_length(Text text, bool (*belongs)(char))
{
	size_t length = 0;

	while (length < text.length && belongs(text.data[length]))
		length++;
	return length;
}

/* The position of a word, in any letter case, in a lower-case list such as "yes|no"; -1 if absent. */
int text_position_in(Text word, const char *list);

static inline bool
text_is_one_of(Text word, const char *list)
{
	return text_position_in(word, list) >= 0;
}

Text text_trim(Text text);
size_t text_count(Text text, char c);

void buffer_grow(Buffer *buffer, size_t more);
void buffer_free(Buffer *buffer);

/* Lets a buffer be declared as g_auto(Buffer), which frees it when its scope ends. */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_free)

/* Makes room for more bytes, and returns where they go. */
static inline __attribute__((returns_nonnull)) char *
buffer_reserve(Buffer *buffer, size_t more)
{
	if (buffer->data == NULL || more > buffer->capacity - buffer->length)
		buffer_grow(buffer, more);
	return buffer->data + buffer->length;
}

static inline void
buffer_add(Buffer *buffer, const void *bytes, size_t count)
{
	if (count == 0)
		return;
	memcpy(buffer_reserve(buffer, count), bytes, count);
	buffer->length += count;
}

static inline void
buffer_add_text(Buffer *buffer, Text text)
{
	buffer_add(buffer, text.data, text.length);
}

static inline void
buffer_add_char(Buffer *buffer, char c)
{
	buffer_add(buffer, &c, 1);
}

static inline Text
buffer_text(const Buffer *buffer)
{
	return buffer->length > 0 ? (Text){buffer->data, buffer->length} : TEXT("");
}

/* Several texts in one: pack appends one with its length, and unpack takes the next off the front. */
void buffer_pack(Buffer *buffer, Text text);
Text text_unpack(Text *packed);

#endif
