/* The type gputrace_sketch, and its percentiles. */
#include "pg/types/stored_type.h"

#include "utils/float.h"

#include "core/format/sketch.h"

static const char *
check_sketch(const uint8 *bytes, size_t size)
{
	return sketch_check((Sketch){bytes, size});
}

STORED_TYPE(gputrace_sketch, check_sketch);

PG_FUNCTION_INFO_V1(gputrace_percentile);
Datum
gputrace_percentile(PG_FUNCTION_ARGS)
{
	const bytea *value = PG_GETARG_BYTEA_PP(0);
	Sketch sketch = {(const uint8 *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
	double fraction = PG_GETARG_FLOAT8(1);
	uint64 count = sketch_count(sketch);
	double percentile;

	if (!(fraction >= 0 && fraction <= 1))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("fraction must be between 0 and 1"),
				errdetail("It is %s.", float8out_internal(fraction)));
	if (count == 0)
		PG_RETURN_NULL();
	sketch_percentiles(sketch, count, &fraction, 1, &percentile);
	PG_RETURN_FLOAT8(percentile);
}
