/* The type gputrace_sketch, and its percentiles. */
#include "pg/types/sketch_type.h"

#include "utils/float.h"

#include "pg/support/call.h"

static const char *
check_sketch(const uint8 *bytes, size_t size)
{
	return sketch_check((Sketch){bytes, size});
}

STORED_TYPE(gputrace_sketch, 0, SKETCH_VERSION, check_sketch);

void
sketch_require_readable(Sketch sketch)
{
	stored_type_check_version(&gputrace_sketch_type, sketch.bytes, sketch.size);
	if (sketch.size < SKETCH_HEADER_BYTES)
		stored_type_reject(&gputrace_sketch_type, sketch_check(sketch));
}

void
refuse_pooled_count(void)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("a group can pool at most 2^62 spans"));
}

Sketch
sketch_from_datum(Datum datum)
{
	const bytea *value = DatumGetByteaPP(datum);
	Sketch sketch = {(const uint8 *) VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};

	sketch_require_readable(sketch);
	return sketch;
}

PG_FUNCTION_INFO_V1(gputrace_percentile);
Datum
gputrace_percentile(PG_FUNCTION_ARGS)
{
	call_check_arguments(fcinfo, 2);

	Sketch sketch = sketch_from_datum(PG_GETARG_DATUM(0));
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
