#include "ingest/span/sampling.h"

#include <stdint.h>

#include "ingest/span/span.h"

#define THRESHOLD_DIGITS 14
#define THRESHOLD_RANGE (UINT64_C(1) << 4 * THRESHOLD_DIGITS)

/* What follows the prefix in the first member of the list that starts with it. */
static Text
value_in(Text list, char separator, Text prefix)
{
	while (list.length > 0)
	{
		const char *end = memchr(list.data, separator, list.length);
		size_t length = end != NULL ? (size_t) (end - list.data) : list.length;
		Text member = text_trim((Text){list.data, length});

		if (text_starts_with(member, prefix))
			return text_after(member, prefix.length);
		list = text_after(list, length + 1);
	}
	return TEXT("");
}

double
sample_weight_of(Text trace_state)
{
	Text digits = value_in(value_in(trace_state, ',', TEXT("ot=")), ';', TEXT("th:"));
	uint64_t threshold = 0;

	if (digits.length == 0 || digits.length > THRESHOLD_DIGITS || !text_is_hex(digits))
		return 0;
	/* Trailing zeros are left out. */
	for (size_t i = 0; i < THRESHOLD_DIGITS; i++)
		threshold =
			threshold << 4 | (i < digits.length ? (uint64_t) g_ascii_xdigit_value(digits.data[i]) : 0);
	return (double) THRESHOLD_RANGE / (double) (THRESHOLD_RANGE - threshold);
}
