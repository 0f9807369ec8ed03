#include "core/format/profile.h"

#include <math.h>

const char *
measure_name(Measure measure)
{
	return measure == MEASURE_OWN_TIME ? "own time" : measure == MEASURE_DURATION ? "duration" : "auto";
}

static bool
counts_fit(const Profile *profile)
{
	for (int i = 0; i < SUM_TIME; i++)
		if (profile->sums[i] > MAX_SKETCH_COUNT)
			return false;
	return true;
}

bool
profile_add_sums(Profile *profile, const Profile *other)
{
	for (int i = 0; i < PROFILE_SUMS; i++)
		sum_add(&profile->sums[i], other->sums[i]);
	return counts_fit(profile);
}

bool
example_is_better(Example example, Example than)
{
	if (!example.trace_id.data || !than.trace_id.data)
		return example.trace_id.data != NULL;
	if (example.rank != than.rank)
		return example.rank > than.rank;
	return text_compare(example.trace_id, than.trace_id) < 0;
}

size_t
profile_size_bound(const Profile *profile)
{
	size_t size = 2 + PROFILE_SUMS * SUM_MAX_BYTES + profile->sketch.size;

	for (int i = 0; i < PROFILE_EXAMPLES; i++)
		size += VARINT_MAX_BYTES + sizeof(uint32_t) + profile->examples[i].trace_id.length;
	return size;
}

/* A varint of up to 126 bits. */
static uint8_t *
store_sum(uint8_t *to, Sum sum)
{
	for (; sum >> 63 != 0; sum >>= 7)
		*to++ = (uint8_t) (sum | 0x80);
	return store_varint(to, (uint64_t) sum);
}

static inline const uint8_t *
load_sum(const uint8_t *from, const uint8_t *end, Sum *sum)
{
	uint64_t low;
	uint64_t high;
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

size_t
profile_write(uint8_t *to, const Profile *profile)
{
	uint8_t *at = to;

	*at++ = PROFILE_VERSION;
	*at++ = (uint8_t) profile->measure;
	for (int i = 0; i < PROFILE_SUMS; i++)
		at = store_sum(at, profile->sums[i]);
	for (int i = 0; i < PROFILE_EXAMPLES; i++)
	{
		Text id = profile->examples[i].trace_id;

		at = store_varint(at, id.data ? id.length + 1 : 0);
		if (!id.data)
			continue;
		store_u32(at, profile->examples[i].rank);
		memcpy(at + sizeof(uint32_t), id.data, id.length);
		at += sizeof(uint32_t) + id.length;
	}
	memcpy(at, profile->sketch.bytes, profile->sketch.size);
	return (size_t) (at - to) + profile->sketch.size;
}

static const uint8_t *
load_example(const uint8_t *at, const uint8_t *end, Example *example)
{
	uint64_t length;

	at = load_varint(at, end, &length);
	if (!at || length-- == 0)
		return at;
	if (length > MAX_TEXT_BYTES || sizeof(uint32_t) + length > (size_t) (end - at))
		return NULL;
	*example = (Example){{(const char *) at + sizeof(uint32_t), (uint32_t) length}, load_u32(at)};
	return at + sizeof(uint32_t) + length;
}

const char *
profile_read(const uint8_t *bytes, size_t size, Profile *profile)
{
	const uint8_t *end = bytes + size;

	if (size < 2)
		return "It is shorter than its header.";
	if (bytes[0] != PROFILE_VERSION)
		return "Its format version is not one that this release reads.";
	if (bytes[1] != MEASURE_DURATION && bytes[1] != MEASURE_OWN_TIME)
		return "Its measure is unknown.";
	profile->measure = bytes[1];

	const uint8_t *at = bytes + 2;

	for (int i = 0; at && i < PROFILE_SUMS; i++)
		at = load_sum(at, end, &profile->sums[i]);
	if (!at)
		return "Its sums are malformed.";
	for (int i = 0; at && i < PROFILE_EXAMPLES; i++)
		at = load_example(at, end, &profile->examples[i]);
	if (!at)
		return "Its example traces are malformed.";
	profile->sketch = (Sketch){at, (size_t) (end - at)};
	return NULL;
}

const char *
profile_check(const uint8_t *bytes, size_t size, bool (*is_valid_text)(Text text))
{
	Profile profile = {0};
	const Sum *sums = profile.sums;
	const char *problem = profile_read(bytes, size, &profile);

	if (problem)
		return problem;
	if (sketch_check(profile.sketch))
		return "Its sketch is malformed.";
	if (!counts_fit(&profile))
		return "It counts too many spans.";
	if (sums[SUM_SPANS] != sketch_count(profile.sketch) || sums[SUM_ERRORS] > sums[SUM_SPANS] ||
		sums[SUM_DEEPEST_ERRORS] > sums[SUM_ERRORS] || sums[SUM_ORPHANS] > sums[SUM_SPANS])
		return "Its counts contradict each other.";
	for (int i = 0; i < PROFILE_EXAMPLES; i++)
		if (profile.examples[i].trace_id.data && !is_valid_text(profile.examples[i].trace_id))
			return "An example's trace id is not valid text.";
	return NULL;
}

static double
mean_of_sketch(Sketch sketch, double count)
{
	double mean = 0;

	for (SketchCursor cursor = sketch_cursor(sketch); sketch_next(&cursor);)
		mean += sketch_bucket_value(sketch, cursor.bucket) * ((double) cursor.count / count);
	return mean;
}

double
profile_mean(const Profile *profile, ProfileSum sum)
{
	if (sum == SUM_TIME && profile->sums[sum] == SUM_LARGEST)
		return mean_of_sketch(profile->sketch, profile_count(profile, SUM_SPANS));
	return (double) profile->sums[sum] / profile_count(profile, SUM_SPANS) /
		   (sum < SUM_TIME ? 1 : TIME_SCALE);
}

Moments
profile_log_whole(const Profile *profile)
{
	double count = profile_count(profile, SUM_SPANS);
	double mean = (double) profile->sums[SUM_LOG_WHOLE] / count / LOG_SCALE;
	double square = (double) profile->sums[SUM_LOG_WHOLE_SQUARES] / count / (LOG_SCALE * LOG_SCALE);

	return (Moments){mean, fmax(square - mean * mean, 0)};
}
