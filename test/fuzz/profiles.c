/*
 * The libFuzzer target for stored profiles. An input is two of them, after a byte that gives the first one's
 * size.
 *
 * Besides the sanitizers' checks, it aborts if a profile that passes the check has a second encoding, pools
 * into one that does not pass, or leads to a cost that is no number or a sentence that is cut short.
 */
#include <math.h>

#include "core/analysis/explanation.h"

#include "input.h"

static bool
has_no_zero_byte(Text text)
{
	return memchr(text.data, 0, text.length) == NULL;
}

/* Judging allocates once. */
static void *
allocate(size_t size)
{
	static double memory[SKETCH_BUCKETS];

	REQUIRE(size <= sizeof(memory));
	return memory;
}

static void
never_cancel(void)
{
}

static uint8_t *
encode(const Profile *profile, size_t *size)
{
	uint8_t *bytes = malloc(profile_size_bound(profile));

	*size = profile_write(bytes, profile);
	return bytes;
}

static bool
read_checked(const uint8_t *bytes, size_t size, Profile *profile)
{
	size_t size_again;

	if (profile_check(bytes, size, has_no_zero_byte))
		return false;
	*profile = (Profile){0};
	profile_read(bytes, size, profile);

	uint8_t *again = encode(profile, &size_again);

	REQUIRE(size_again == size && memcmp(again, bytes, size) == 0);
	free(again);
	return true;
}

static void
pool(Profile sum, const Profile *other)
{
	static SketchBuilder builder;
	const Sketch sketches[] = {sum.sketch, other->sketch};
	uint32_t min = REAL_LARGEST;
	uint32_t max = 0;
	size_t size;

	if (!profile_add_sums(&sum, other))
		return;
	for (int i = 0; i < PROFILE_EXAMPLES; i++)
		if (example_is_better(other->examples[i], sum.examples[i]))
			sum.examples[i] = other->examples[i];
	for (int i = 0; i < 2; i++)
	{
		sketch_builder_merge(&builder, sketches[i]);
		if (sketch_count(sketches[i]) > 0 && sketch_min(sketches[i]) < min)
			min = sketch_min(sketches[i]);
		if (sketch_max(sketches[i]) > max)
			max = sketch_max(sketches[i]);
	}
	sum.sketch = sketch_builder_encode(&builder, min, max);

	uint8_t *bytes = encode(&sum, &size);

	REQUIRE(profile_check(bytes, size, has_no_zero_byte) == NULL);
	free(bytes);
}

static void
judge(const Profile *current, const Profile *baseline)
{
	static const uint8_t key[KEY_HEADER_BYTES];
	Host host = {.allocate = allocate, .check_for_cancel = never_cancel};
	Finding finding = {.key = key, .current.profile = current, .baseline.profile = baseline};
	Explanation explanation;

	verdicts_reach(&finding, 1, (Sensitivity){.drift = 0.05, .threshold = 5}, &host);
	explanation_write(&explanation, &finding);
	REQUIRE(isfinite(finding.cost) && finding.cost >= 0 && finding_verdict(&finding));
	REQUIRE(finding_is_regression(&finding) || finding.cost == 0);
	REQUIRE(explanation.text[explanation.length - 1] == '.' && !strstr(explanation.text, "nan"));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Profile first;
	Profile second;

	if (size == 0 || data[0] >= size || !read_checked(data + 1, data[0], &first))
		return 0;
	judge(&first, NULL);
	judge(NULL, &first);
	if (!read_checked(data + 1 + data[0], size - 1 - data[0], &second) || first.measure != second.measure)
		return 0;
	pool(first, &second);
	judge(&first, &second);
	judge(&second, &first);
	return 0;
}
