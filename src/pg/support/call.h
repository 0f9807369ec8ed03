/*
 * One call of a set-returning function: its arguments, the rows that it returns and its one warning.
 *
 * The body runs in a memory context of its own, which is deleted as soon as it ends, by an error or not.
 * Whatever else must be released is tied to that context.
 */
#ifndef GPUTRACE_CALL_H
#define GPUTRACE_CALL_H

#include "pg/support/pg.h"

#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#define MAX_RESULT_COLUMNS 64

/* What gputrace_last_run() shows: the sum of a call's jobs. */
typedef struct Run
{
	JobResult jobs;
	int job_count;
	double read_ms;
	Oid role;
} Run;

typedef struct Call
{
	FunctionCallInfo fcinfo;
	MemoryContext context;
	Run run;
	StringInfoData omissions;

	MemoryContext row_context; /* reset by put_row() */
	int column;
	Datum values[MAX_RESULT_COLUMNS];
	bool nulls[MAX_RESULT_COLUMNS];
	char short_values[MAX_RESULT_COLUMNS][VARATT_SHORT_MAX + 1];
} Call;

extern Run last_run;

Datum call_run(FunctionCallInfo fcinfo, int argument_count, void (*body)(Call *call));

/*
 * The library and the SQL that declares its functions are upgraded at different moments. This raises an error
 * if a function was declared with more arguments than the library knows of, which it would otherwise ignore.
 */
void call_check_arguments(FunctionCallInfo fcinfo, int argument_count);

/* Starts the definition of a set-returning function, whose body has "call". */
#define SET_FUNCTION(name, argument_count)                                                                   \
	PG_FUNCTION_INFO_V1(name);                                                                               \
	static void name##_body(Call *call);                                                                     \
	Datum name(PG_FUNCTION_ARGS)                                                                             \
	{                                                                                                        \
		return call_run(fcinfo, argument_count, name##_body);                                                \
	}                                                                                                        \
	static void name##_body(Call *call)

/* The argument's name, as the function was declared. */
const char *call_argument_name(const Call *call, int argument);

/* An argument that an earlier release's SQL does not declare counts as NULL. */
static inline bool
call_argument_is_null(const Call *call, int argument)
{
	return argument >= call->fcinfo->nargs || call->fcinfo->args[argument].isnull;
}

/* Raises an error if it is NULL, or not declared. */
Datum call_argument(const Call *call, int argument);

/* One of the extension's own types. */
Oid call_type(const Call *call, const char *name);

/* Adds a sentence to the warning about bad data that the rows do not show. */
void call_omit(Call *call, const char *format, ...) pg_attribute_printf(2, 3);

/* Each of these fills the next column. */
static inline void
put_datum(Call *call, Datum value, bool is_null)
{
	call->values[call->column] = value;
	call->nulls[call->column++] = is_null;
}

static inline void
put_nulls(Call *call, int count)
{
	for (int i = 0; i < count; i++)
		put_datum(call, 0, true);
}

static inline void
put_bool(Call *call, bool value)
{
	put_datum(call, BoolGetDatum(value), false);
}

static inline void
put_int32(Call *call, int32 value)
{
	put_datum(call, Int32GetDatum(value), false);
}

static inline void
put_int64(Call *call, int64 value)
{
	put_datum(call, Int64GetDatum(value), false);
}

static inline void
put_count(Call *call, uint64 value)
{
	put_int64(call, (int64) value);
}

static inline void
put_real(Call *call, float value, bool is_null)
{
	put_datum(call, Float4GetDatum(value), is_null);
}

static inline void
put_double(Call *call, double value, bool is_null)
{
	put_datum(call, Float8GetDatum(value), is_null);
}

static inline void
put_duration(Call *call, uint32 bits)
{
	put_real(call, real_of(bits), bits == DURATION_NULL);
}

static inline void
put_time(Call *call, int64 time)
{
	put_datum(call, TimestampTzGetDatum(time), time == TIME_NULL);
}

/* For text and any other type that is a run of bytes. NULL if the bytes are. */
void put_bytes(Call *call, const void *bytes, size_t size);

static inline void
put_text(Call *call, Text value)
{
	put_bytes(call, value.data, value.length);
}

static inline void
put_string(Call *call, const char *value)
{
	put_bytes(call, value, value ? strlen(value) : 0);
}

/* Service and operation. */
static inline void
put_key(Call *call, const uint8 *key)
{
	put_text(call, key_service(key));
	put_text(call, key_operation(key));
}

/* Returns the row. */
void put_row(Call *call);

#endif
