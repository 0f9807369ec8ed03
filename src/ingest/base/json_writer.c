#include "ingest/base/json_writer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Well within numeric's range, and beyond any double. */
#define MAX_NUMBER_LENGTH 400
#define MAX_EXPONENT_DIGITS 3

void
json_write_comma(Buffer *to)
{
	if (to->length > 0 && to->data[to->length - 1] != '{' && to->data[to->length - 1] != '[')
		buffer_add_char(to, ',');
}

void
json_write_key(Buffer *to, Text key)
{
	json_write_comma(to);
	json_write_string(to, key);
	buffer_add_char(to, ':');
}

void
json_write_members(Buffer *to, Text members)
{
	if (members.length > 0)
		json_write_comma(to);
	buffer_add_text(to, members);
}

static void
write_escape(Buffer *to, unsigned char c)
{
	char escape[8];

	if (c >= ' ')
		snprintf(escape, sizeof(escape), "\\%c", c);
	else if (c == '\0')
		snprintf(escape, sizeof(escape), "\xEF\xBF\xBD"); /* jsonb refuses NUL, even escaped */
	else
		snprintf(escape, sizeof(escape), "\\u%04x", c);
	buffer_add_text(to, text_of(escape));
}

void
json_write_string(Buffer *to, Text text)
{
	size_t plain = 0;

	buffer_add_char(to, '"');
	for (size_t i = 0; i < text.length; i++)
	{
		unsigned char c = (unsigned char) text.data[i];

		if (c >= ' ' && c != '"' && c != '\\')
			continue;
		buffer_add(to, text.data + plain, i - plain);
		write_escape(to, c);
		plain = i + 1;
	}
	buffer_add_text(to, text_after(text, plain));
	buffer_add_char(to, '"');
}

static size_t
skip_digits(Text text, size_t *at)
{
	size_t count = text_run_length(text_after(text, *at), is_digit);

	*at += count;
	return count;
}

static bool
skip_one_of(Text text, size_t *at, char a, char b)
{
	bool found = *at < text.length && (text.data[*at] == a || text.data[*at] == b);

	*at += found;
	return found;
}

static bool
is_storable_number(Text text)
{
	size_t at = 0;

	skip_one_of(text, &at, '-', '-');
	if (!skip_one_of(text, &at, '0', '0') && skip_digits(text, &at) == 0)
		return false;
	if (skip_one_of(text, &at, '.', '.') && skip_digits(text, &at) == 0)
		return false;
	if (skip_one_of(text, &at, 'e', 'E'))
	{
		skip_one_of(text, &at, '+', '-');

		size_t digits = skip_digits(text, &at);

		if (digits == 0 || digits > MAX_EXPONENT_DIGITS)
			return false;
	}
	return at == text.length && at <= MAX_NUMBER_LENGTH;
}

void
json_write_number(Buffer *to, Text text)
{
	if (is_storable_number(text))
		buffer_add_text(to, text);
	else
		json_write_string(to, text);
}

void
json_write_integer(Buffer *to, long long value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%lld", value);
	buffer_add_text(to, text_of(digits));
}

void
json_write_double(Buffer *to, double value)
{
	char digits[32];

	if (!isfinite(value))
	{
		json_write_string(to, text_of(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity"));
		return;
	}
	/* jsonb keeps every digit that it is given, so give the fewest that are exact. */
	for (int precision = 15; precision <= 17; precision++)
	{
		snprintf(digits, sizeof(digits), "%.*g", precision, value);
		if (strtod(digits, NULL) == value)
			break;
	}
	buffer_add_text(to, text_of(digits));
}

void
json_write_boolean(Buffer *to, bool value)
{
	buffer_add_text(to, value ? TEXT("true") : TEXT("false"));
}
