#include <time.h>

#include "ingest/csv/csv_values.h"

#define MONTHS "january|february|march|april|may|june|july|august|september|october|november|december"
#define SHORT_MONTHS "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
#define FILLERS                                                                                              \
	"t|at|st|nd|rd|th|mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|saturday|sunday"
#define NANOS_PER_MINUTE ((Nanos) 60 * NANOS_PER_SECOND)
#define NANOS_PER_HOUR (60 * NANOS_PER_MINUTE)

/* What a date says, before its numbers are put in order. */
typedef struct DateParts
{
	int number[3];
	size_t digits[3];
	int count;
	int named_month; /* from 1; 0 if none */
	bool has_dots;
	bool has_clock;
	bool has_zone;
	Nanos clock;
	Nanos zone_offset;
} DateParts;

/* The caller has made sure of the digits. */
static int
take_number(Text *text, size_t digits)
{
	int number = 0;

	for (size_t i = 0; i < digits; i++)
		number = number * 10 + (text->data[i] - '0');
	*text = text_after(*text, digits);
	return number;
}

static bool
take_sixtieths(Text *text, int *number)
{
	if (!text_starts_with(*text, TEXT(":")) || text_run_length(text_after(*text, 1), is_digit) != 2)
		return false;
	*text = text_after(*text, 1);
	*number = take_number(text, 2);
	return true;
}

static bool
finish_clock(Text *text, int hours, int minutes, int seconds, Nanos *time)
{
	size_t digits = text_run_length(text_after(*text, 1), is_digit);
	Nanos fraction = 0;

	if (digits > 0 && (text->data[0] == '.' || text->data[0] == ','))
	{
		size_t kept = digits < POWER_S ? digits : POWER_S;

		decimal_parse((Text){text->data + 1, kept}, POWER_S - (int) kept, &fraction);
		*text = text_after(*text, 1 + digits);
	}
	*time =
		hours * NANOS_PER_HOUR + minutes * NANOS_PER_MINUTE + (Nanos) seconds * NANOS_PER_SECOND + fraction;
	return minutes < 60 && seconds <= 60;
}

bool
clock_take(Text *text, Nanos *time)
{
	size_t digits = text_run_length(*text, is_digit);
	int minutes;
	int seconds = 0;

	if (digits < 1 || digits > 2)
		return false;

	int hours = take_number(text, digits);

	if (!take_sixtieths(text, &minutes))
		return false;

	/* A spreadsheet cuts a time down to mm:ss.f, which must not pass for hours and minutes. */
	Text nothing = TEXT("");
	Text *fraction = take_sixtieths(text, &seconds) ? text : &nothing;

	return finish_clock(fraction, hours, minutes, seconds, time);
}

static void
add_number(DateParts *parts, Text *text, size_t digits)
{
	parts->digits[parts->count] = digits;
	parts->number[parts->count++] = take_number(text, digits);
}

static bool
take_digits(DateParts *parts, Text *text)
{
	size_t digits = text_run_length(*text, is_digit);
	bool has_date = parts->count + (parts->named_month > 0) >= 3;

	if (!parts->has_clock && digits <= 2 && text_starts_with(text_after(*text, digits), TEXT(":")))
		return (parts->has_clock = clock_take(text, &parts->clock));
	if (!parts->has_clock && has_date && digits == 6)
	{
		int hhmmss = take_number(text, digits);

		return (parts->has_clock =
					finish_clock(text, hhmmss / 10000, hhmmss / 100 % 100, hhmmss % 100, &parts->clock));
	}
	if (parts->count == 0 && digits == 8)
	{
		add_number(parts, text, 4);
		add_number(parts, text, 2);
		add_number(parts, text, 2);
		return true;
	}
	if (has_date || digits > 4)
		return false;
	add_number(parts, text, digits);
	parts->has_dots |= parts->count == 1 && text_starts_with(*text, TEXT("."));
	return true;
}

/* From 0; -1 for any other word. */
static int
month_named(Text word)
{
	if (text_is_one_of(word, "sept"))
		word.length--;
	return text_position_in(word, word.length > 3 ? MONTHS : SHORT_MONTHS);
}

static bool
take_word(DateParts *parts, Text *text)
{
	Text word = {text->data, text_run_length(*text, is_letter)};
	int month = month_named(word);
	int half = text_position_in(word, "am|pm");

	*text = text_after(*text, word.length);
	if (month >= 0 && parts->named_month == 0)
		parts->named_month = month + 1;
	else if (half >= 0 && parts->has_clock && parts->clock < 13 * NANOS_PER_HOUR)
		parts->clock = parts->clock % (12 * NANOS_PER_HOUR) + 12 * NANOS_PER_HOUR * half;
	else if (text_is_one_of(word, "z|utc|gmt"))
		parts->has_zone = true;
	else
		return text_is_one_of(word, FILLERS);
	return true;
}

static bool
take_zone_offset(DateParts *parts, Text *text)
{
	int sign = text->data[0] == '-' ? -1 : 1;
	int minutes = 0;

	*text = text_after(*text, 1);

	size_t digits = text_run_length(*text, is_digit);

	if (digits != 1 && digits != 2 && digits != 4)
		return false;

	int hours = take_number(text, digits == 4 ? 2 : digits);

	if (digits == 4)
		minutes = take_number(text, 2);
	else
		take_sixtieths(text, &minutes);
	parts->zone_offset = sign * (hours * NANOS_PER_HOUR + minutes * NANOS_PER_MINUTE);
	parts->has_zone = true;

	/* Once the offset is known, the zone's name after it adds nothing: "+0100 CET", "+01:00[Europe/Paris]".
	 */
	Text rest = text_trim(*text);

	if (rest.length > 0 && !is_digit(rest.data[0]) && !text_is_one_of(rest, "am|pm"))
		text->length = 0;
	return hours <= 15 && minutes < 60;
}

static bool
take_parts(DateParts *parts, Text text)
{
	bool ok = true;

	while (ok && text.length > 0)
	{
		char c = text.data[0];

		if (is_digit(c))
			ok = take_digits(parts, &text);
		else if (is_letter(c))
			ok = take_word(parts, &text);
		else if (parts->has_clock && (c == '+' || c == '-'))
			ok = take_zone_offset(parts, &text);
		else if (text_contains(TEXT(" -/.,:@_"), c))
			text = text_after(text, 1);
		else if (text_starts_with(text, TEXT("\xE2\x80\xAF"))) /* the narrow space before AM */
			text = text_after(text, 3);
		else
			ok = false;
	}
	return ok && parts->count + (parts->named_month > 0) == 3 && parts->clock <= 24 * NANOS_PER_HOUR;
}

static Parsed
find_order(const DateParts *parts, Conventions *conventions, DateOrder *order)
{
	const int *number = parts->number;
	DateOrder known = conventions->date_order;

	*order = known;
	if (parts->digits[0] == 4)
		*order = ORDER_YMD;
	else if (parts->named_month > 0)
		*order = known == ORDER_YMD && parts->digits[1] != 4 ? ORDER_YMD : ORDER_DMY;
	else if (parts->digits[2] != 4)
		return conventions->order_was_given ? PARSED_OK : PARSED_UNSETTLED;
	else if (known == ORDER_YMD)
		return PARSED_CONTRARY;
	else if (number[0] > 12 || number[1] > 12)
	{
		*order = number[0] > 12 ? ORDER_DMY : ORDER_MDY;
		if (number[0] > 12 && number[1] > 12)
			return PARSED_INVALID;
		if (known != ORDER_UNKNOWN && known != *order)
			return PARSED_CONTRARY;
		conventions->date_order = *order;
	}
	else if (known == ORDER_UNKNOWN)
	{
		/* Everywhere that dates have dots, the day comes first. */
		*order = ORDER_DMY;
		return parts->has_dots || number[0] == number[1] ? PARSED_OK : PARSED_UNSETTLED;
	}
	return PARSED_OK;
}

static struct tm
calendar_date(const DateParts *parts, DateOrder order)
{
	int last = parts->count - 1;
	int year_at = order == ORDER_YMD ? 0 : last;
	int day_at = order == ORDER_YMD ? last : order == ORDER_MDY;
	int month = parts->named_month > 0 ? parts->named_month : parts->number[order != ORDER_MDY];
	int year = parts->number[year_at] + (parts->digits[year_at] <= 2 ? 2000 : 0);

	return (struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = parts->number[day_at]};
}

Parsed
date_parse(Text cell, Conventions *conventions, Nanos *time, bool *has_zone)
{
	DateParts parts = {0};
	DateOrder order;

	if (!take_parts(&parts, cell))
		return PARSED_INVALID;

	Parsed parsed = find_order(&parts, conventions, &order);

	if (parsed != PARSED_OK)
		return parsed;

	struct tm written = calendar_date(&parts, order);
	struct tm normal = written;
	time_t midnight = timegm(&normal);

	if (normal.tm_mon != written.tm_mon || normal.tm_mday != written.tm_mday)
		return PARSED_INVALID;
	*time = (Nanos) midnight * NANOS_PER_SECOND + parts.clock - parts.zone_offset;
	*has_zone = parts.has_zone;
	return PARSED_OK;
}
