#include "pg/functions/pooling.h"

#include <math.h>

#include "pg/support/keys.h"
#include "pg/support/host.h"
#include "pg/types/sketch_type.h"

#include "core/format/sketch_pool.h"

typedef struct Pool
{
	int64 count;
	int64 invalid_count;
	double errors;
	double min;
	double max;

	/* The mean is its distance from the first row's, so that means which barely differ lose no digits. */
	double origin;
	double mean;
	double squares; /* of the spans' distances from the mean */

	SketchPool sketches;
	bool lacks_sketch;
} Pool;

typedef struct Pooling
{
	KeyTable keys;
	GroupArray pools;
	Workspace space;
	uint64 invalid_rows;
	uint32 first_invalid_group;
} Pooling;

typedef struct Part
{
	int64 count;
	int64 invalid_count;
	double mean;
	double stddev;
	double error_rate;
} Part;

static bool
is_duration(double value)
{
	return value >= 0 && isfinite((float) value);
}

/* False if the row is no valid group. */
static bool
read_part(const Row *row, Part *part)
{
	*part = (Part){.mean = row_double(row, COLUMN_DURATION_MEAN),
				   .stddev = row_double(row, COLUMN_DURATION_STDDEV),
				   .error_rate = row_double(row, COLUMN_ERROR_RATE)};
	if (!row_count(row, COLUMN_SPAN_COUNT, &part->count) || part->count < 0)
		return false;
	if (!row_is_null(row, COLUMN_INVALID_COUNT) &&
		(!row_count(row, COLUMN_INVALID_COUNT, &part->invalid_count) || part->invalid_count < 0))
		return false;

	/* SQL's stddev() of one value is NULL. */
	if (part->count == 1 && row_is_null(row, COLUMN_DURATION_STDDEV))
		part->stddev = 0;
	return part->count == 0 || (is_duration(part->mean) && part->error_rate >= 0 && part->error_rate <= 1 &&
								(is_duration(part->stddev) || row_is_null(row, COLUMN_DURATION_STDDEV)));
}

static int64
sum_of_counts(int64 a, int64 b)
{
	if ((uint64) a + (uint64) b > MAX_SKETCH_COUNT)
		refuse_pooled_count();
	return a + b;
}

/* Chan, Golub and LeVeque's update, which subtracts no large sums. */
static void
add_moments(Pool *pool, const Part *part)
{
	double count = (double) part->count;
	double errors = part->error_rate * count;
	double total = (double) pool->count + count;
	double distance = part->mean - pool->origin - pool->mean;

	pool->squares +=
		part->stddev * part->stddev * count + distance * distance * ((double) pool->count * count / total);
	pool->mean += distance * (count / total);

	/* A rate that came from a whole number of errors gives that number back. */
	pool->errors += rint(errors) / count == part->error_rate ? rint(errors) : errors;
	pool->count = sum_of_counts(pool->count, part->count);
}

static void
add_distribution(Pooling *pooling, Pool *pool, const Row *row)
{
	double min = row_double(row, COLUMN_DURATION_MIN);
	double max = row_double(row, COLUMN_DURATION_MAX);

	pool->lacks_sketch |= row_is_null(row, COLUMN_DURATION_SKETCH);
	if (!row_is_null(row, COLUMN_DURATION_SKETCH))
	{
		Sketch sketch = sketch_from_datum(row_datum(row, COLUMN_DURATION_SKETCH));

		sketch_pool_add(&pool->sketches, (ScaledSketch){sketch, 1}, &pooling->space);
		if (isnan(min) && sketch.size > SKETCH_HEADER_BYTES)
			min = real_of(sketch_min(sketch));
		if (isnan(max) && sketch.size > SKETCH_HEADER_BYTES)
			max = real_of(sketch_max(sketch));
	}
	if (isnan(min) || min < pool->min)
		pool->min = min;
	if (isnan(max) || max > pool->max)
		pool->max = max;
}

static void
visit_row(void *context, Row *row)
{
	Pooling *pooling = context;
	uint32 group =
		keys_intern(&pooling->keys, row_text(row, COLUMN_SERVICE), row_text(row, COLUMN_OPERATION));
	Pool *pool = group_array_at(&pooling->pools, group, sizeof(*pool));
	Part part;

	if (!read_part(row, &part))
	{
		if (pooling->invalid_rows++ == 0)
			pooling->first_invalid_group = group;
		return;
	}
	pool->invalid_count = sum_of_counts(pool->invalid_count, part.invalid_count);
	if (part.count == 0)
		return;
	if (pool->count == 0)
		*pool = (Pool){
			.invalid_count = pool->invalid_count, .min = INFINITY, .max = -INFINITY, .origin = part.mean};
	add_moments(pool, &part);
	add_distribution(pooling, pool, row);
}

static Aggregate
aggregate_of(Pooling *pooling, Pool *pool, bool has_sketches)
{
	double count = pool->count > 0 ? (double) pool->count : NAN;
	Aggregate group = {.row = {.count = (uint64) pool->count,
							   .invalid_count = (uint64) pool->invalid_count,
							   .mean = pool->count > 0 ? pool->origin + pool->mean : NAN,
							   .stddev = sqrt(pool->squares / count),
							   .error_rate = pool->errors / count}};

	if (has_sketches && !pool->lacks_sketch)
	{
		Sketch sketch = sketch_pool_merge(&pool->sketches, 1, &pooling->space).sketch;

		if (pool->sketches.is_overfull)
			refuse_pooled_count();
		group.sketch = sketch.bytes;
		group.row.sketch_size = (uint32) sketch.size;
		sketch_usual_percentiles(sketch, sketch_count(sketch), group.row.percentiles);
	}
	return group;
}

void
pool_groups(const Source *source, PooledVisitor visit)
{
	ColumnSet columns =
		source_choose(source, WITH(OPERATION) | WITH(SPAN_COUNT) | WITH(DURATION_MEAN) | WITH(ERROR_RATE),
					  WITH(SERVICE) | WITH(INVALID_COUNT) | WITH(DURATION_STDDEV) | WITH(DURATION_MIN) |
						  WITH(DURATION_MAX) | WITH(DURATION_SKETCH));
	Pooling *pooling = palloc0(sizeof(*pooling));

	pooling->pools.context = CurrentMemoryContext;
	pooling->space = workspace_create(backend_host());
	keys_init(&pooling->keys);
	source_scan(source, columns, visit_row, pooling);
	if (pooling->invalid_rows > 0)
		source_omit(source, "an invalid count, mean, deviation or rate", pooling->invalid_rows, "row",
					key_label(pooling->keys.keys[pooling->first_invalid_group]));

	const uint32 *order = keys_in_order(&pooling->keys);

	for (uint32 i = 0; i < pooling->keys.count; i++)
	{
		Pool *pool = (Pool *) pooling->pools.items + order[i];
		Aggregate group = aggregate_of(pooling, pool, columns & WITH(DURATION_SKETCH));

		group.key = pooling->keys.keys[order[i]];
		visit(source->call, &group, pool->count > 0 ? pool->min : NAN, pool->count > 0 ? pool->max : NAN);
	}
}
