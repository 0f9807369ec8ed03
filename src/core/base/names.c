#include "core/base/names.h"

#define UUID_LENGTH 36

/* Outside a path, shorter numbers tend to be part of the name, as in "phase 2". */
#define MIN_LOOSE_DIGITS 3
#define MIN_HEX_LENGTH 8

/* A word this long, with so many digits, is a token such as a ULID rather than an identifier. */
#define MIN_TOKEN_LENGTH 16
#define MIN_TOKEN_DIGITS 4

#define MAX_WORDS 32

/* The C library's tests follow the locale, and gputrace_fold_name is immutable. */
static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline char
lowered(char c)
{
	return (char) (c | 0x20);
}

static inline bool
is_hex(char c)
{
	return is_digit(c) || (lowered(c) >= 'a' && lowered(c) <= 'f');
}

static inline bool
is_in_word(char c)
{
	return is_digit(c) || (lowered(c) >= 'a' && lowered(c) <= 'z') || (c & 0x80);
}

static const char *
end_of_word(const char *at, const char *end)
{
	while (at < end && is_in_word(*at))
		at++;
	return at;
}

static bool
starts_with_uuid(const char *at, const char *end)
{
	if (end - at < UUID_LENGTH || (end - at > UUID_LENGTH && is_in_word(at[UUID_LENGTH])))
		return false;
	for (int i = 0; i < UUID_LENGTH; i++)
		if (i == 8 || i == 13 || i == 18 || i == 23 ? at[i] != '-' : !is_hex(at[i]))
			return false;
	return true;
}

/* As in /users/7 and ?page=7, but not in HTTP/1.1. */
static bool
is_path_value(Text name, const char *word, const char *after)
{
	const char *end = name.data + name.length;

	return word > name.data && (word[-1] == '/' || word[-1] == '=') &&
		   !(end - after > 1 && after[0] == '.' && is_digit(after[1]));
}

static bool
is_id(Text name, const char *word, const char *after)
{
	ptrdiff_t length = after - word;
	ptrdiff_t digits = 0;
	ptrdiff_t hex = 0;

	for (const char *at = word; at < after; at++)
	{
		if (*at & 0x80)
			return false;
		digits += is_digit(*at);
		hex += is_hex(*at);
	}
	if (digits == length)
		return length >= MIN_LOOSE_DIGITS || is_path_value(name, word, after);
	if (hex == length)
		return length >= MIN_HEX_LENGTH && digits > 0;
	return length >= MIN_TOKEN_LENGTH && digits >= MIN_TOKEN_DIGITS;
}

Text
name_fold(char *to, Text name)
{
	if (!name.data)
		return name;

	const char *end = name.data + name.length;
	char *out = to;
	bool has_id = false;

	for (const char *at = name.data; at < end;)
	{
		if (!is_in_word(*at))
		{
			*out++ = *at++;
			continue;
		}

		bool is_uuid = starts_with_uuid(at, end);
		const char *after = is_uuid ? at + UUID_LENGTH : end_of_word(at, end);
		bool is_folded = is_uuid || is_id(name, at, after);
		Text word = is_folded ? (Text){"{id}", 4} : (Text){at, (uint32_t) (after - at)};

		text_copy((uint8_t *) out, word);
		out += word.length;
		has_id |= is_folded;
		at = after;
	}
	return has_id ? (Text){to, (uint32_t) (out - to)} : name;
}

/* Returns "at" if no literal or placeholder starts there. A quote that is doubled stays within its string. */
static const char *
end_of_literal(const char *at, const char *end)
{
	if (*at == '?')
		return at + 1;
	if (is_digit(*at) || (*at == '$' && end - at > 1 && is_digit(at[1])))
	{
		for (at++; at < end && (is_in_word(*at) || *at == '.');)
			at++;
		return at;
	}
	while (at < end && *at == '\'')
	{
		const char *closing = memchr(at + 1, '\'', (size_t) (end - at - 1));

		at = closing ? closing + 1 : end;
	}
	return at;
}

/* A list of values is as long as the data makes it, so "?, ?" becomes "?". */
static char *
append_placeholder(const char *start, char *out)
{
	char *before = out;

	while (before > start && (before[-1] == ' ' || before[-1] == ','))
		before--;
	if (before > start && before[-1] == '?')
		return before;
	*out = '?';
	return out + 1;
}

Text
statement_fold(char *to, Text statement)
{
	if (!statement.data)
		return statement;

	const char *end = statement.data + statement.length;
	char *out = to;

	for (const char *at = statement.data; at < end;)
	{
		const char *after = end_of_literal(at, end);

		if (after > at)
		{
			out = append_placeholder(to, out);
			at = after;
		}
		else if (is_in_word(*at) || *at == '_')
		{
			while (at < end && (is_in_word(*at) || *at == '_'))
				*out++ = *at++;
		}
		else if ((unsigned char) *at > ' ')
			*out++ = *at++;
		else if (at++, out > to && out[-1] != ' ')
			*out++ = ' ';
	}
	return (Text){to, (uint32_t) (out - to)};
}

static int
split_words(Text name, Text words[MAX_WORDS])
{
	int count = 0;

	for (uint32_t at = 0; at < name.length && count < MAX_WORDS; at++)
	{
		uint32_t length = (uint32_t) (end_of_word(name.data + at, name.data + name.length) - name.data) - at;

		if (length > 0)
			words[count++] = (Text){name.data + at, length};
		at += length;
	}
	return count;
}

static bool
has_word(const Text *words, int count, Text word)
{
	for (int i = 0; i < count; i++)
	{
		uint32_t same = 0;

		while (words[i].length == word.length && same < word.length &&
			   lowered(words[i].data[same]) == lowered(word.data[same]))
			same++;
		if (same == word.length)
			return true;
	}
	return false;
}

double
names_likeness(Text a, Text b)
{
	Text words[2][MAX_WORDS];
	int counts[2] = {split_words(a, words[0]), split_words(b, words[1])};
	int shorter = counts[1] < counts[0];

	for (int i = 0; i < counts[shorter]; i++)
		if (!has_word(words[!shorter], counts[!shorter], words[shorter][i]))
			return 0;
	return counts[shorter] == 0 ? 0 : (double) counts[shorter] / counts[!shorter];
}
