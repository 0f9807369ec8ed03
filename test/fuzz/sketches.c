/*
 * The libFuzzer target for stored sketches. An input is two of them, after a byte that gives the first one's
 * size.
 *
 * Besides the sanitizers' checks, it aborts if a sketch that passes the check has a second encoding, or
 * percentiles that fall or lie outside it, or merges into one that does not pass or has lost a span.
 */
#include "core/format/sketch.h"

#include "input.h"

static SketchBuilder builder;

static void
require_percentiles(Sketch sketch, uint64_t count)
{
	static const double fractions[] = {0, 1e-9, 0.5, 0.99, 1 - 1e-16, 1};
	double values[6];

	sketch_percentiles(sketch, count, fractions, 6, values);
	REQUIRE(values[0] == real_of(sketch_min(sketch)));
	REQUIRE(count == 1 || values[5] == real_of(sketch_max(sketch)));
	for (int i = 1; i < 6; i++)
		REQUIRE(values[i] >= values[i - 1]);
}

static bool
passes(Sketch sketch)
{
	if (sketch_check(sketch))
		return false;

	uint64_t count = sketch_builder_merge(&builder, sketch, 1);
	Sketch again = sketch_builder_encode(&builder, sketch_min(sketch), sketch_max(sketch));

	REQUIRE(count == sketch_count(sketch));
	REQUIRE(again.size == sketch.size && memcmp(again.bytes, sketch.bytes, sketch.size) == 0);
	if (count > 0)
		require_percentiles(sketch, count);
	return true;
}

static void
merge(Sketch a, Sketch b)
{
	uint64_t count = sketch_builder_merge(&builder, a, 1) + sketch_builder_merge(&builder, b, 1);
	Sketch merged = sketch_builder_encode(&builder, sketch_min(sketch_min(a) < sketch_min(b) ? a : b),
										  sketch_max(sketch_max(a) > sketch_max(b) ? a : b));

	REQUIRE(sketch_count(merged) == count);
	REQUIRE((sketch_check(merged) == NULL) == (count <= MAX_SKETCH_COUNT));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Input input = {data, size};
	Text text = take_up_to(&input, take_byte(&input));
	Sketch first = {(const uint8_t *) text.data, text.length};
	Sketch second = {input.at, input.left};
	bool first_passes = passes(first);

	if (passes(second) && first_passes && sketch_count(first) > 0 && sketch_count(second) > 0)
		merge(first, second);
	return 0;
}
