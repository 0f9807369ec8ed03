#include "core/format/sketch.h"

#include <math.h>

uint32_t
sketch_min(Sketch sketch)
{
	return load_u32(sketch.bytes + 1);
}

uint32_t
sketch_max(Sketch sketch)
{
	return load_u32(sketch.bytes + 5);
}

void
sketch_set_extremes(uint8_t *bytes, uint32_t min, uint32_t max)
{
	store_u32(bytes + 1, min);
	store_u32(bytes + 5, max);
}

SketchCursor
sketch_cursor(Sketch sketch)
{
	return (SketchCursor){sketch.bytes + SKETCH_HEADER_BYTES, sketch.bytes + sketch.size, UINT32_MAX, 0};
}

/* Each number counts the next bucket, except that a 0 is followed by how many buckets are empty. */
static inline bool
advance(SketchCursor *cursor)
{
	uint64_t skip = 0;
	const uint8_t *at = load_varint(cursor->next, cursor->end, &cursor->count);

	if (at && cursor->count == 0)
	{
		at = load_varint(at, cursor->end, &skip);
		if (!at || skip == 0 || skip >= SKETCH_BUCKETS)
			return false;
		at = load_varint(at, cursor->end, &cursor->count);
	}
	if (!at || cursor->count == 0)
		return false;
	cursor->next = at;
	cursor->bucket += (uint32_t) skip + 1;
	return cursor->bucket < SKETCH_BUCKETS;
}

bool
sketch_next(SketchCursor *cursor)
{
	return advance(cursor);
}

const char *
sketch_check(Sketch sketch)
{
	if (sketch.size < SKETCH_HEADER_BYTES)
		return "It is shorter than its header.";
	if (sketch.bytes[0] != SKETCH_VERSION)
		return "Its format version is not one that this release reads.";

	SketchCursor cursor = sketch_cursor(sketch);
	uint32_t min = sketch_min(sketch);
	uint32_t max = sketch_max(sketch);
	uint64_t total = 0;

	while (cursor.next < cursor.end)
	{
		if (!advance(&cursor))
			return "Its buckets are malformed.";
		if (total == 0 && cursor.bucket != min >> SKETCH_SHIFT)
			return "Its least duration is not in its first bucket.";
		total += cursor.count;
		if (total > MAX_SKETCH_COUNT)
			return "It counts too many spans.";
	}
	if (min > max || (total == 0 ? max != 0 : cursor.bucket != max >> SKETCH_SHIFT))
		return "Its greatest duration is not in its last bucket.";
	return NULL;
}

uint64_t
sketch_count(Sketch sketch)
{
	uint64_t total = 0;

	for (SketchCursor cursor = sketch_cursor(sketch); advance(&cursor);)
		total += cursor.count;
	return total;
}

double
sketch_bucket_value(Sketch sketch, uint32_t bucket)
{
	uint32_t bits = sketch_bucket_middle(bucket);

	if (bits < sketch_min(sketch))
		bits = sketch_min(sketch);
	if (bits > sketch_max(sketch))
		bits = sketch_max(sketch);
	return real_of(bits);
}

void
sketch_percentiles(Sketch sketch, uint64_t count, const double *fractions, int fraction_count, double *values)
{
	SketchCursor cursor = sketch_cursor(sketch);
	uint64_t seen = 0;

	for (int i = 0; i < fraction_count; i++)
	{
		/* A double may round the count down. */
		uint64_t position = fractions[i] == 1 ? count : (uint64_t) ceil(fractions[i] * (double) count);

		if (position <= 1)
			values[i] = real_of(sketch_min(sketch));
		else if (position >= count)
			values[i] = real_of(sketch_max(sketch));
		else
		{
			while (seen < position && advance(&cursor))
				seen += cursor.count;
			values[i] = sketch_bucket_value(sketch, cursor.bucket);
		}
	}
}

void
sketch_usual_percentiles(Sketch sketch, uint64_t count, double values[USUAL_PERCENTILES])
{
	static const double fractions[USUAL_PERCENTILES] = {0.5, 0.95, 0.99};

	if (count > 0)
		sketch_percentiles(sketch, count, fractions, USUAL_PERCENTILES, values);
	else
		values[0] = values[1] = values[2] = NAN;
}

/* Gaps come at random, so the two loops below take them without a branch, as counts of 0. */
typedef struct Numbers
{
	const uint8_t *at;
	const uint8_t *end;
	uint64_t gap_mask;
	uint64_t next_bucket; /* wide enough that no gap can wrap it round */
} Numbers;

/* Returns the count of the bucket that was next. */
static inline uint64_t
take_number(Numbers *numbers)
{
	const uint8_t *at = numbers->at;
	uint64_t number = *at;

	if (number < 0x80)
		at++;
	else if (at + 1 < numbers->end && at[1] < 0x80)
	{
		number = (number & 0x7F) | (uint64_t) at[1] << 7;
		at += 2;
	}
	else
	{
		uint64_t long_number;

		at = load_varint(at, numbers->end, &long_number);
		at = at ? at : numbers->end;
		number = long_number;
	}

	uint64_t count = number & ~numbers->gap_mask;

	numbers->at = at;
	numbers->next_bucket += (number & numbers->gap_mask) + (count != 0);
	numbers->gap_mask = -(uint64_t) (number == 0);
	return count;
}

size_t
sketch_steps(Sketch sketch, uint32_t end_bucket, SketchStep *steps)
{
	Numbers numbers = {sketch.bytes + SKETCH_HEADER_BYTES, sketch.bytes + sketch.size, 0, 0};
	uint64_t reached = 0;
	size_t step = 0;

	while (numbers.at < numbers.end && numbers.next_bucket < end_bucket)
	{
		uint32_t bucket = (uint32_t) numbers.next_bucket;
		uint64_t count = take_number(&numbers);

		reached += count;
		steps[step] = (SketchStep){reached, bucket};
		step += count != 0;
	}
	return step;
}

/* Pooling spends its time here. Marking each bucket as used would make every step wait for the one before. */
uint64_t
sketch_builder_merge(SketchBuilder *builder, Sketch sketch, uint32_t times)
{
	Numbers numbers = {sketch.bytes + SKETCH_HEADER_BYTES, sketch.bytes + sketch.size, 0, 0};
	uint64_t total = 0;
	uint64_t used = 0;
	uint32_t word = 0;

	while (numbers.at < numbers.end && numbers.next_bucket < SKETCH_BUCKETS)
	{
		uint32_t bucket = (uint32_t) numbers.next_bucket;
		uint64_t count = take_number(&numbers);

		if (bucket / 64 != word)
		{
			builder->used[word] |= used;
			word = bucket / 64;
			used = 0;
		}
		builder->counts[bucket] += count * times;
		used |= (uint64_t) (count != 0) << (bucket % 64);
		total += count;
	}
	builder->used[word] |= used;
	return total;
}

bool
sketch_builder_divide(SketchBuilder *builder, uint32_t divisor)
{
	uint64_t all_bits = 0;

	for (uint32_t word = 0; word < SKETCH_BUCKETS / 64; word++)
		for (uint64_t used = builder->used[word]; used != 0; used &= used - 1)
			all_bits |= builder->counts[word * 64 + (uint32_t) __builtin_ctzll(used)];
	if (all_bits % divisor != 0)
		return false;
	for (uint32_t word = 0; word < SKETCH_BUCKETS / 64; word++)
		for (uint64_t used = builder->used[word]; used != 0; used &= used - 1)
			builder->counts[word * 64 + (uint32_t) __builtin_ctzll(used)] >>= __builtin_ctz(divisor);
	return true;
}

Sketch
sketch_writer_finish(const SketchWriter *writer, uint32_t min, uint32_t max)
{
	writer->start[0] = SKETCH_VERSION;
	sketch_set_extremes(writer->start, writer->next_bucket > 0 ? min : 0, writer->next_bucket > 0 ? max : 0);
	return (Sketch){writer->start, (size_t) (writer->at - writer->start)};
}

Sketch
sketch_builder_encode(SketchBuilder *builder, uint32_t min, uint32_t max)
{
	SketchWriter writer = sketch_writer(builder->encoded);

	for (uint32_t word = 0; word < SKETCH_BUCKETS / 64; word++)
	{
		for (uint64_t used = builder->used[word]; used != 0; used &= used - 1)
		{
			uint32_t bucket = word * 64 + (uint32_t) __builtin_ctzll(used);

			sketch_writer_add(&writer, bucket, builder->counts[bucket]);
			builder->counts[bucket] = 0;
		}
		builder->used[word] = 0;
	}
	return sketch_writer_finish(&writer, min, max);
}
