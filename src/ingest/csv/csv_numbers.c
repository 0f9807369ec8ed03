#include "ingest/csv/csv_header.h"
#include "ingest/csv/csv_values.h"

/* 1970-01-01, in a spreadsheet's days. */
#define SERIAL_OF_1970 25569
#define NANOS_PER_MILLI 1000000

/* In bytes. It also keeps the sum of a duration's parts from overflowing. */
#define LONGEST_DURATION 80

/* Besides a point or a comma: a space, plain, no-break, narrow or thin, and the Swiss apostrophes. */
static const Text group_marks[] = {
	TEXT_INIT(" "), TEXT_INIT("\xC2\xA0"),    TEXT_INIT("\xE2\x80\xAF"), TEXT_INIT("\xE2\x80\x89"),
	TEXT_INIT("'"), TEXT_INIT("\xE2\x80\x99")};

static size_t
group_mark_length(Text text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(group_marks); i++)
		if (text_starts_with(text, group_marks[i]))
			return group_marks[i].length;
	return 0;
}

static bool
take_unit(Text *cell, Unit *unit)
{
	size_t end = cell->length;

	while (end > 0 && !is_digit(cell->data[end - 1]))
		end--;

	Text word = text_after(*cell, end);

	word = text_after(word, group_mark_length(word));
	cell->length = end;
	*unit = word.length > 0 ? unit_named(word) : UNIT_UNKNOWN;
	return word.length == 0 || *unit != UNIT_UNKNOWN;
}

/* Writes the number plainly, if it is well formed with this decimal mark and the other for thousands. */
static bool
read_with_mark(Text cell, DecimalMark mark, Quantity *quantity)
{
	char decimal = mark == MARK_POINT ? '.' : ',';
	char thousands = mark == MARK_POINT ? ',' : '.';
	size_t sign = cell.data[0] == '-' || cell.data[0] == '+';
	size_t first = text_run_length(text_after(cell, sign), is_digit);
	bool may_group = first >= 1 && first <= 3 && cell.data[sign] != '0';
	Nanos ignored;

	quantity->length = sign + first;
	memcpy(quantity->digits, cell.data, quantity->length);
	cell = text_after(cell, quantity->length);
	while (may_group && cell.length > 0)
	{
		size_t gap = cell.data[0] == thousands ? 1 : group_mark_length(cell);

		if (gap == 0 || text_run_length(text_after(cell, gap), is_digit) != 3)
			break;
		memcpy(quantity->digits + quantity->length, cell.data + gap, 3);
		quantity->length += 3;
		cell = text_after(cell, gap + 3);
	}

	/* Nobody groups the digits before an exponent. */
	if (text_contains(cell, thousands) ||
		(quantity->length > sign + first && cell.length > 0 && cell.data[0] != decimal))
		return false;
	for (size_t i = 0; i < cell.length; i++)
		quantity->digits[quantity->length++] = (char) (cell.data[i] == decimal ? '.' : cell.data[i]);
	return decimal_parse((Text){quantity->digits, quantity->length}, 0, &ignored);
}

Parsed
quantity_parse(Text cell, Conventions *conventions, Quantity *quantity)
{
	if (!take_unit(&cell, &quantity->unit) || cell.length == 0 || cell.length > sizeof(quantity->digits))
		return PARSED_INVALID;
	if (!text_contains(cell, '.') && !text_contains(cell, ','))
		return read_with_mark(cell, MARK_POINT, quantity) ? PARSED_OK : PARSED_INVALID;
	if (conventions->decimal_mark != MARK_UNKNOWN &&
		read_with_mark(cell, conventions->decimal_mark, quantity))
		return PARSED_OK;

	bool fits_comma = read_with_mark(cell, MARK_COMMA, quantity);
	bool fits_point = read_with_mark(cell, MARK_POINT, quantity);

	if (!fits_comma && !fits_point)
		return PARSED_INVALID;
	if (conventions->decimal_mark != MARK_UNKNOWN)
		return PARSED_CONTRARY;
	if (fits_comma && fits_point)
		return conventions->point_is_usual && text_contains(cell, '.') ? PARSED_OK : PARSED_UNSETTLED;
	conventions->decimal_mark = fits_point ? MARK_POINT : MARK_COMMA;
	read_with_mark(cell, conventions->decimal_mark, quantity);
	return PARSED_OK;
}

Nanos
quantity_nanos(const Quantity *quantity, Unit unit)
{
	static const int powers[] = {[UNIT_NS] = POWER_NS,
								 [UNIT_US] = POWER_US,
								 [UNIT_MS] = POWER_MS,
								 [UNIT_S] = POWER_S,
								 [UNIT_SERIAL] = 12};
	Nanos value = 0;

	decimal_parse((Text){quantity->digits, quantity->length}, powers[unit], &value);
	if (unit != UNIT_SERIAL)
		return value;

	/* Spreadsheets keep time to the millisecond; further digits are rounding. */
	Nanos since_its_epoch = value * 864 / 10;

	return (since_its_epoch + NANOS_PER_MILLI / 2) / NANOS_PER_MILLI * NANOS_PER_MILLI -
		   (Nanos) SERIAL_OF_1970 * 86400 * NANOS_PER_SECOND;
}

static bool
is_in_number(char c)
{
	return is_digit(c) || c == '.' || c == ',';
}

static bool
is_in_word(char c)
{
	return is_letter(c) || (unsigned char) c >= 0x80;
}

static Text
take_run(Text *text, bool (*belongs)(char))
{
	Text run = {text->data, text_run_length(*text, belongs)};

	*text = text_trim(text_after(*text, run.length));
	return run;
}

/* 0 if the word is no unit. */
static int
seconds_in(Text word)
{
	if (text_is_one_of(word, "m|min|mins|minute|minutes"))
		return 60;
	if (text_is_one_of(word, "h|hr|hrs|hour|hours"))
		return 3600;
	return text_is_one_of(word, "d|day|days") ? 86400 : 0;
}

Parsed
duration_parse_parts(Text cell, Conventions *conventions, Nanos *duration)
{
	*duration = 0;
	if (cell.length > LONGEST_DURATION)
		return PARSED_INVALID;
	while (cell.length > 0)
	{
		Text after_clock = cell;
		Quantity quantity;
		Nanos clock;

		/* With one colon, it could be hours and minutes or minutes and seconds. */
		if (text_count(cell, ':') == 2 && clock_take(&after_clock, &clock) && after_clock.length == 0)
		{
			*duration += clock;
			break;
		}

		Text number = take_run(&cell, is_in_number);
		Text word = take_run(&cell, is_in_word);
		Unit unit = unit_named(word);

		if (unit == UNIT_UNKNOWN && seconds_in(word) == 0)
			return PARSED_INVALID;

		Parsed parsed = quantity_parse(number, conventions, &quantity);

		if (parsed != PARSED_OK)
			return parsed;
		*duration += unit != UNIT_UNKNOWN ? quantity_nanos(&quantity, unit)
										  : quantity_nanos(&quantity, UNIT_S) * seconds_in(word);
		if (text_starts_with(cell, TEXT(",")))
			cell = text_trim(text_after(cell, 1));
	}
	return PARSED_OK;
}
