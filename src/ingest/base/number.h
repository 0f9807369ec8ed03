/*
 * Exact decimal arithmetic for times. A double resolves today's clock to 256 ns only, so times are
 * read as integers, wide enough that no difference between two of them overflows.
 */
#ifndef GPUTRACE_INGEST_NUMBER_H
#define GPUTRACE_INGEST_NUMBER_H

#include <stdint.h>

#include "ingest/base/text.h"

typedef __int128 Nanos;

/* Stands for a time or duration that is not known; below anything that decimal_parse gives. */
#define NANOS_UNKNOWN (-((Nanos) 1 << 120))

/* The powers of ten that turn each unit into nanoseconds. */
#define POWER_NS 0
#define POWER_US 3
#define POWER_MS 6
#define POWER_S 9

#define NANOS_PER_SECOND INT64_C(1000000000)

/*
 * Reads a number such as -12.5e3, times ten to the power, rounded to a whole. Magnitudes stop growing
 * at about 10^30. False if the text is no number.
 */
bool decimal_parse(Text text, int power, Nanos *value);

/* Tools that hold every number as a float write the code or id 12 as 12.0. */
Text without_zero_fraction(Text text);

#endif
