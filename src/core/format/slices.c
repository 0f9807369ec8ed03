#include "core/format/slices.h"

Slices
slices_between(int64_t first_start, int64_t last_start)
{
	int shift = slices_shift(first_start, last_start);

	return (Slices){first_start, last_start, shift,
					(int) ((last_start >> shift) - (first_start >> shift)) + 1, NULL};
}

/* The slices hold the part's times. */
static void
add_covered(Slices *slices, const Slices *part)
{
	for (int i = 0; i < part->count; i++)
	{
		int64_t number = ((part->first_start >> part->shift) + i) >> (slices->shift - part->shift);

		sums_add(slices->sums[number - (slices->first_start >> slices->shift)], part->sums[i], SLICE_SUMS);
	}
}

void
slices_cover(Slices *slices, int64_t first_start, int64_t last_start, const Host *host)
{
	if (slices->count > 0)
	{
		first_start = slices->first_start < first_start ? slices->first_start : first_start;
		last_start = slices->last_start > last_start ? slices->last_start : last_start;
		if ((last_start >> slices->shift) - (first_start >> slices->shift) < slices->count)
		{
			slices->first_start = first_start;
			slices->last_start = last_start;
			return;
		}
	}

	Slices wider = slices_between(first_start, last_start);

	wider.sums = host_allocate_zeroed(host, wider.count * sizeof(*wider.sums));
	add_covered(&wider, slices);
	host_release(host, slices->sums);
	*slices = wider;
}

void
slices_add(Slices *slices, const Slices *part, const Host *host)
{
	if (part->count == 0)
		return;
	slices_cover(slices, part->first_start, part->last_start, host);
	add_covered(slices, part);
}

uint8_t *
slices_store(uint8_t *to, const Slices *slices)
{
	*to++ = (uint8_t) slices->count;
	if (slices->count == 0)
		return to;
	store_uint(to, (uint64_t) slices->first_start, sizeof(int64_t));
	store_uint(to + sizeof(int64_t), (uint64_t) slices->last_start, sizeof(int64_t));
	to += 2 * sizeof(int64_t);
	for (int i = 0; i < slices->count; i++)
		to = sums_store(to, slices->sums[i], SLICE_SUMS);
	return to;
}

const uint8_t *
slices_load(const uint8_t *from, const uint8_t *end, Slices *slices, Sum room[][SLICE_SUMS])
{
	*slices = (Slices){0};
	if (from == end)
		return NULL;

	int count = *from++;

	if (count == 0)
		return from;
	if ((size_t) (end - from) < 2 * sizeof(int64_t))
		return NULL;

	int64_t first_start = (int64_t) load_u64(from);
	int64_t last_start = (int64_t) load_u64(from + sizeof(int64_t));

	if (first_start > last_start || slices_between(first_start, last_start).count != count)
		return NULL;
	from += 2 * sizeof(int64_t);
	for (int i = 0; i < count; i++)
		from = sums_load(from, end, room[i], SLICE_SUMS);
	if (from)
	{
		*slices = slices_between(first_start, last_start);
		slices->sums = room;
	}
	return from;
}
