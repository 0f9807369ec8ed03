#include "pg/source/columns.h"

#include <float.h>
#include <math.h>

#include "access/detoast.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#define TIME_TYPES "timestamptz or timestamp"
#define NUMBER_TYPES "a number"
#define DURATION_TYPES "a number or an interval"

const ColumnRule column_rules[COLUMN_COUNT] = {
	[COLUMN_TRACE_ID] = {"trace_id", KIND_TEXT, NULL, "trace"},
	[COLUMN_SPAN_ID] = {"span_id", KIND_TEXT, NULL, "id"},
	[COLUMN_PARENT_SPAN_ID] = {"parent_span_id", KIND_TEXT, NULL, "parent_id"},
	[COLUMN_SERVICE] = {"service", KIND_TEXT, NULL, "service_name"},
	[COLUMN_OPERATION] = {"operation", KIND_TEXT, NULL, "name"},
	[COLUMN_START_TIME] = {"start_time", KIND_TIME, TIME_TYPES, "to_timestamp(start_ms / 1000.0)"},
	[COLUMN_END_TIME] = {"end_time", KIND_TIME, TIME_TYPES, "to_timestamp(end_ms / 1000.0)"},
	[COLUMN_DURATION] = {"duration", KIND_DURATION, DURATION_TYPES, "elapsed_ms"},
	[COLUMN_IS_ERROR] = {"is_error", KIND_TRUTH, "boolean or an integer", "status = 'ERROR'"},
	[COLUMN_KIND] = {"kind", KIND_TEXT, NULL, "span_kind"},
	[COLUMN_ATTRIBUTES] = {"attributes", KIND_JSON, "jsonb or json", "tags"},
	[COLUMN_SAMPLE_WEIGHT] = {"sample_weight", KIND_NUMBER, NUMBER_TYPES, "1 / sampling_rate"},
	[COLUMN_COUNTED] = {"gputrace_counted", KIND_TRUTH, "boolean", "true"},
	[COLUMN_SPAN_COUNT] = {"span_count", KIND_NUMBER, NUMBER_TYPES, "calls"},
	[COLUMN_INVALID_COUNT] = {"invalid_count", KIND_NUMBER, NUMBER_TYPES, "0"},
	[COLUMN_DURATION_MEAN] = {"duration_mean", KIND_DURATION, DURATION_TYPES, "mean"},
	[COLUMN_DURATION_STDDEV] = {"duration_stddev", KIND_DURATION, DURATION_TYPES, "stddev"},
	[COLUMN_ERROR_RATE] = {"error_rate", KIND_NUMBER, NUMBER_TYPES, "errors::float8 / calls"},
	[COLUMN_DURATION_MIN] = {"duration_min", KIND_DURATION, DURATION_TYPES, "fastest"},
	[COLUMN_DURATION_MAX] = {"duration_max", KIND_DURATION, DURATION_TYPES, "slowest"},
	[COLUMN_DURATION_SKETCH] = {"duration_sketch", KIND_OWN_TYPE, "gputrace_sketch", "sketch"},
	[COLUMN_CHUNK] = {"chunk", KIND_OWN_TYPE, "gputrace_chunk", "packed"},
	[COLUMN_DURING] = {"during", KIND_RANGE, "tstzrange", "tstzrange(since, until)"},
	[COLUMN_FILTER] = {"gputrace_filter", KIND_JSON, "jsonb", "NULL::jsonb"},
	[COLUMN_STORE] = {"gputrace_store", KIND_TEXT, NULL, "NULL::text"},
	[COLUMN_PROFILE] = {"profile", KIND_OWN_TYPE, "gputrace_group_profile", "stored"},
};

static bool
is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static bool
is_number(Oid type)
{
	return is_integer(type) || type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
}

bool
kind_reads(ColumnKind kind, Oid type)
{
	switch (kind)
	{
		case KIND_TEXT:
			return type == TEXTOID || type == VARCHAROID || type == UUIDOID || type == BYTEAOID ||
				   is_integer(type);
		case KIND_TIME:
			return type == TIMESTAMPTZOID;
		case KIND_DURATION:
			return is_number(type) || type == INTERVALOID;
		case KIND_NUMBER:
			return is_number(type);
		case KIND_TRUTH:
			return type == BOOLOID || is_integer(type);
		case KIND_RANGE:
			return type == TSTZRANGEOID;
		case KIND_JSON:
			return type == JSONBOID || type == JSONOID;
		default:
			return false;
	}
}

void
row_bind(Row *row, ColumnSet columns, const Oid *types)
{
	int place = 0;

	for (int column = 0; column < COLUMN_COUNT; column++)
	{
		row->places[column] = columns & COLUMN_BIT(column) ? place++ : -1;
		row->types[column] = row->places[column] < 0 ? InvalidOid : getBaseType(types[row->places[column]]);
		if (row->types[column] == VARCHAROID)
			row->types[column] = TEXTOID;
	}
}

static inline int64
integer_of(Datum value, Oid type)
{
	if (type == INT8OID)
		return DatumGetInt64(value);
	return type == INT4OID ? DatumGetInt32(value) : DatumGetInt16(value);
}

void
check_text_size(Column column, size_t size)
{
	if (size > MAX_TEXT_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a value of column \"%s\" has %zu bytes, and a key or an id can have at most %d",
					   column_rules[column].name, size, MAX_TEXT_BYTES));
}

static Text
spell_uuid(char *to, const pg_uuid_t *uuid)
{
	static const int part_bytes[] = {4, 2, 2, 2, 6};
	const char *from = (const char *) uuid->data;
	uint32 length = 0;

	for (size_t part = 0; part < lengthof(part_bytes); from += part_bytes[part++])
	{
		length += (uint32) hex_encode(from, part_bytes[part], to + length);
		to[length++] = '-';
	}
	return (Text){to, length - 1};
}

Text
row_spell(Row *row, Column column)
{
	Datum value = row_datum(row, column);
	Oid type = row->types[column];
	char *spelt = row->spelt[column];

	if (is_integer(type))
		return (Text){spelt, (uint32) pg_lltoa(integer_of(value, type), spelt)};
	if (type == UUIDOID)
		return spell_uuid(spelt, DatumGetUUIDP(value));

	size_t size = toast_raw_datum_size(value) - VARHDRSZ;
	size_t length = type == BYTEAOID ? 2 + 2 * size : size;

	check_text_size(column, length);

	const struct varlena *whole = PG_DETOAST_DATUM_PACKED(value);

	if (type == TEXTOID)
		return (Text){VARDATA_ANY(whole), (uint32) length};
	if (length > sizeof(row->spelt[column]))
		spelt = palloc(length);
	spelt[0] = '\\';
	spelt[1] = 'x';
	hex_encode(VARDATA_ANY(whole), size, spelt + 2);
	return (Text){spelt, (uint32) length};
}

/* As extract(epoch FROM ...) counts its days and months. */
static long double
milliseconds_in(const Interval *interval)
{
	int years = interval->month / MONTHS_PER_YEAR;
	long double days = years * (long double) DAYS_PER_YEAR +
					   interval->month % MONTHS_PER_YEAR * DAYS_PER_MONTH + interval->day;

#ifdef INTERVAL_NOT_FINITE
	if (INTERVAL_NOT_FINITE(interval))
		return INTERVAL_IS_NOEND(interval) ? INFINITY : -INFINITY;
#endif
	return (days * USECS_PER_DAY + interval->time) / 1000;
}

static const char *
digits_of(Datum numeric)
{
	return DatumGetCString(DirectFunctionCall1(numeric_out, numeric));
}

/* Rounding would make a tiny negative number valid. */
static inline float
keep_sign(float rounded, bool is_negative)
{
	if (rounded == 0)
		return is_negative ? -FLT_TRUE_MIN : 0;
	return rounded;
}

static inline float
real_of_datum(Datum value, Oid type)
{
	if (type == FLOAT8OID)
		return keep_sign((float) DatumGetFloat8(value), DatumGetFloat8(value) < 0);
	if (type == FLOAT4OID)
		return keep_sign(DatumGetFloat4(value), false);
	if (type == INTERVALOID)
		return (float) milliseconds_in(DatumGetIntervalP(value));
	if (type != NUMERICOID)
		return (float) integer_of(value, type);

	const char *digits = digits_of(value);

	return keep_sign(strtof(digits, NULL), digits[0] == '-');
}

float
row_real(const Row *row, Column column)
{
	return row_is_null(row, column) ? NAN : real_of_datum(row_datum(row, column), row->types[column]);
}

double
row_double(const Row *row, Column column)
{
	if (row_is_null(row, column))
		return NAN;

	Datum value = row_datum(row, column);

	switch (row->types[column])
	{
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case INTERVALOID:
			return (double) milliseconds_in(DatumGetIntervalP(value));
		case NUMERICOID:
			return strtod(digits_of(value), NULL);
		default:
			return (double) integer_of(value, row->types[column]);
	}
}

bool
row_count(const Row *row, Column column, int64 *count)
{
	if (row_is_null(row, column))
		return false;
	if (is_integer(row->types[column]))
	{
		*count = integer_of(row_datum(row, column), row->types[column]);
		return true;
	}

	/* A long double holds every bigint. */
	long double value = row->types[column] == NUMERICOID
							? roundl(strtold(digits_of(row_datum(row, column)), NULL))
							: rintl(row_double(row, column));

	if (!(fabsl(value) < 0x1p63L))
		return false;
	*count = (int64) value;
	return true;
}

static inline int64
time_of(const Row *row, Column column)
{
	return row_is_null(row, column) ? TIME_NULL : DatumGetTimestampTz(row_datum(row, column));
}

static inline uint32
duration_of(const Row *row, int64 start)
{
	if (!row_is_null(row, COLUMN_DURATION))
	{
		float duration = real_of_datum(row_datum(row, COLUMN_DURATION), row->types[COLUMN_DURATION]);

		return bits_of(isnan(duration) ? NAN : duration);
	}

	int64 end = time_of(row, COLUMN_END_TIME);

	if (start == TIME_NULL || end == TIME_NULL)
		return DURATION_NULL;
	if (TIMESTAMP_NOT_FINITE(start) || TIMESTAMP_NOT_FINITE(end))
		return bits_of(end < start ? -INFINITY : INFINITY);
	return bits_of((float) (((long double) end - start) / 1000));
}

static SpanKind
kind_of(const Row *row)
{
	Datum value = row_datum(row, COLUMN_KIND);
	Oid type = row->types[COLUMN_KIND];

	if (is_integer(type))
		return integer_of(value, type) > 0 && integer_of(value, type) < SPAN_KINDS ? integer_of(value, type)
																				   : SPAN_KIND_UNKNOWN;
	if (type != TEXTOID || toast_raw_datum_size(value) > NAMEDATALEN)
		return SPAN_KIND_UNKNOWN;

	const struct varlena *text = PG_DETOAST_DATUM_PACKED(value);

	return span_kind_parse((Text){VARDATA_ANY(text), VARSIZE_ANY_EXHDR(text)});
}

/* A weight that is no positive number is kept as a NaN, so that it can be warned of. */
static uint32
weight_of(const Row *row)
{
	float weight = row_real(row, COLUMN_SAMPLE_WEIGHT);

	return bits_of(weight > 0 && isfinite(weight) ? weight : NAN);
}

void
row_span(Row *row, Span *span)
{
	span->ids[ID_TRACE] = row_text(row, COLUMN_TRACE_ID);
	span->ids[ID_SPAN] = row_text(row, COLUMN_SPAN_ID);
	span->ids[ID_PARENT] = row_text(row, COLUMN_PARENT_SPAN_ID);
	span->service = row_text(row, COLUMN_SERVICE);
	span->operation = row_text(row, COLUMN_OPERATION);
	span->start_time = time_of(row, COLUMN_START_TIME);
	span->duration = duration_of(row, span->start_time);
	span->kind = row_is_null(row, COLUMN_KIND) ? SPAN_KIND_UNKNOWN : kind_of(row);
	span->weight = row_is_null(row, COLUMN_SAMPLE_WEIGHT) ? 0 : weight_of(row);
	span->attributes =
		row_is_null(row, COLUMN_ATTRIBUTES)
			? NULL
			: attributes_from_datum(row_datum(row, COLUMN_ATTRIBUTES), row->types[COLUMN_ATTRIBUTES]);
	span->is_uncounted = row->places[COLUMN_COUNTED] >= 0 &&
						 (row_is_null(row, COLUMN_COUNTED) || !DatumGetBool(row_datum(row, COLUMN_COUNTED)));
	if (row_is_null(row, COLUMN_IS_ERROR))
		span->is_error = false;
	else if (row->types[COLUMN_IS_ERROR] == BOOLOID)
		span->is_error = DatumGetBool(row_datum(row, COLUMN_IS_ERROR));
	else
		span->is_error = integer_of(row_datum(row, COLUMN_IS_ERROR), row->types[COLUMN_IS_ERROR]) != 0;
}
