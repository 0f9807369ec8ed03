#include "core/format/sums.h"

uint8_t *
sums_store(uint8_t *to, const Sum *sums, int count)
{
	for (int i = 0; i < count; i++)
	{
		Sum sum = sums[i];

		for (; sum >> 63 != 0; sum >>= 7)
			*to++ = (uint8_t) (sum | 0x80);
		to = store_varint(to, (uint64_t) sum);
	}
	return to;
}

/* A varint of up to 126 bits, read as two of 63. */
static inline const uint8_t *
load_sum(const uint8_t *from, const uint8_t *end, Sum *sum)
{
	uint64_t low;
	uint64_t high;

	if (from < end && *from < 0x80)
	{
		*sum = *from;
		return from + 1;
	}

	const uint8_t *after = load_varint(from, end, &low);

	*sum = low;
	if (after || end - from <= SUM_MAX_BYTES / 2)
		return after;
	for (int i = 0; i < SUM_MAX_BYTES / 2; i++)
		if (from[i] < 0x80)
			return NULL;
	after = load_varint(from + SUM_MAX_BYTES / 2, end, &high);
	*sum |= (Sum) high << 63;
	return high == 0 ? NULL : after;
}

const uint8_t *
sums_load(const uint8_t *from, const uint8_t *end, Sum *sums, int count)
{
	for (int i = 0; from && i < count; i++)
		from = load_sum(from, end, &sums[i]);
	return from;
}
