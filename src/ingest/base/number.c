#include "ingest/base/number.h"

#define CEILING ((Nanos) INT64_C(1000000000000000) * INT64_C(1000000000000000))
#define EXPONENT_CEILING 100000000

static Text
take_digits(Text *text)
{
	Text digits = {text->data, text_run_length(*text, is_digit)};

	*text = text_after(*text, digits.length);
	return digits;
}

static bool
take(Text *text, char c)
{
	if (text->length == 0 || ascii_lower(text->data[0]) != c)
		return false;
	*text = text_after(*text, 1);
	return true;
}

static bool
take_minus(Text *text)
{
	return !take(text, '+') && take(text, '-');
}

static bool
take_exponent(Text *text, int64_t *exponent)
{
	*exponent = 0;
	if (!take(text, 'e'))
		return true;

	bool negative = take_minus(text);
	Text digits = take_digits(text);

	for (size_t i = 0; i < digits.length && *exponent < EXPONENT_CEILING; i++)
		*exponent = *exponent * 10 + (digits.data[i] - '0');
	if (negative)
		*exponent = -*exponent;
	return digits.length > 0;
}

static int
digit_at(Text whole, Text fraction, size_t index)
{
	if (index < whole.length)
		return whole.data[index] - '0';
	return index - whole.length < fraction.length ? fraction.data[index - whole.length] - '0' : 0;
}

/* The first count digits as a number, rounded by the next one. */
static Nanos
leading_digits(Text whole, Text fraction, size_t count)
{
	size_t written = whole.length + fraction.length;
	Nanos value = 0;

	for (size_t i = 0; i < count && value < CEILING && (i < written || value > 0); i++)
		value = value * 10 + digit_at(whole, fraction, i);
	return value < CEILING ? value + (digit_at(whole, fraction, count) >= 5) : CEILING;
}

bool
decimal_parse(Text text, int power, Nanos *value)
{
	bool negative = take_minus(&text);
	Text whole = take_digits(&text);
	Text fraction = take(&text, '.') ? take_digits(&text) : TEXT("");
	int64_t exponent;

	if (whole.length + fraction.length == 0 || !take_exponent(&text, &exponent) || text.length > 0)
		return false;

	int64_t count = (int64_t) whole.length + exponent + power;

	*value = count < 0 ? 0 : leading_digits(whole, fraction, (size_t) count);
	if (negative)
		*value = -*value;
	return true;
}

Text
without_zero_fraction(Text text)
{
	if (text_ends_with(text, TEXT(".0")) && text_run_length(text, is_digit) == text.length - 2)
		text.length -= 2;
	return text;
}
