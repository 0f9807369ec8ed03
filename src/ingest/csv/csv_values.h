/*
 * Reads numbers and dates as people and spreadsheets write them. 1,234 and 01/02/2026 each have two
 * readings; a value with only one settles the convention for the whole file.
 */
#ifndef GPUTRACE_INGEST_CSV_VALUES_H
#define GPUTRACE_INGEST_CSV_VALUES_H

#include "ingest/span/reading.h"

typedef struct Conventions
{
	DateOrder date_order;
	DecimalMark decimal_mark;
	bool order_was_given; /* by the user, which a year of two digits needs */
	bool point_is_usual;  /* with nothing to say otherwise, 1.234 is a fraction */
} Conventions;

typedef enum Parsed
{
	PARSED_OK,
	PARSED_INVALID,
	PARSED_CONTRARY, /* valid only under the other convention */
	PARSED_UNSETTLED /* needs a convention that is not known yet */
} Parsed;

/* A number in plain notation, for decimal_parse, and the unit written after it. */
typedef struct Quantity
{
	char digits[80];
	size_t length;
	Unit unit;
} Quantity;

Parsed quantity_parse(Text cell, Conventions *conventions, Quantity *quantity);

/* A spreadsheet's days are counted from its epoch, and come out as a time since 1970. */
Nanos quantity_nanos(const Quantity *quantity, Unit unit);

/* A duration in several units, or in one above seconds: "1m30s", "2.5 min", "1 day 02:00:00", "0:01:30". */
Parsed duration_parse_parts(Text cell, Conventions *conventions, Nanos *duration);

/* Takes h:mm[:ss[.fraction]] off the front of the text. */
bool clock_take(Text *text, Nanos *time);

/* A date without a zone is read as UTC. */
Parsed date_parse(Text cell, Conventions *conventions, Nanos *time, bool *has_zone);

#endif
