/* gputrace_window, which writes the query for a source's spans within a time. */
#include "pg/functions/narrowing.h"

#include "utils/datetime.h"
#include "utils/json.h"

enum
{
	ARG_SOURCE,
	ARG_SINCE,
	ARG_UNTIL
};

/* In ISO 8601 and UTC, so that no setting changes its meaning. NULL is no bound. */
static const char *
literal_of(NullableDatum time)
{
	static const int utc = 0;

	if (time.isnull)
		return "NULL";
	return psprintf("'%s'::pg_catalog.timestamptz",
					JsonEncodeDateTime(NULL, time.value, TIMESTAMPTZOID, &utc));
}

static void
write_rows_window(StringInfo query, const Source *source, NullableDatum since, NullableDatum until)
{
	source_choose(source, WITH(START_TIME), 0);

	const char *start_time = source->known[COLUMN_START_TIME]->reference;

	append_columns(query, source, NULL);
	appendStringInfo(query, " FROM %s", source->from);
	if (!since.isnull)
		appendStringInfo(query, " WHERE %s OPERATOR(pg_catalog.>=) %s", start_time, literal_of(since));
	if (!until.isnull)
		appendStringInfo(query, " %s %s OPERATOR(pg_catalog.<) %s", since.isnull ? "WHERE" : "AND",
						 start_time, literal_of(until));
}

static const char *
range_of(NullableDatum since, NullableDatum until)
{
	if (since.isnull && until.isnull)
		return "NULL::pg_catalog.tstzrange";
	if (!since.isnull && !until.isnull && DatumGetTimestampTz(since.value) > DatumGetTimestampTz(until.value))
		return "'empty'::pg_catalog.tstzrange";
	return psprintf("pg_catalog.tstzrange(%s, %s)", literal_of(since), literal_of(until));
}

static void
write_packed_window(StringInfo query, const Source *source, NullableDatum since, NullableDatum until)
{
	const char *range = range_of(since, until);

	if (source_choose(source, WITH(CHUNK), WITH(DURING)) & WITH(DURING))
	{
		const char *during = source->known[COLUMN_DURING]->reference;

		range = psprintf("COALESCE(%s OPERATOR(pg_catalog.*) %s, %s, %s)", during, range, during, range);
	}
	append_columns(query, source, source->known[COLUMN_DURING]);
	appendStringInfo(query, ", %s AS during FROM %s", range, source->from);
}

static NullableDatum
bound_argument(const Call *call, int argument)
{
	return call_argument_is_null(call, argument) ? (NullableDatum){.isnull = true}
												 : call->fcinfo->args[argument];
}

PG_FUNCTION_INFO_V1(gputrace_window);
Datum
gputrace_window(PG_FUNCTION_ARGS)
{
	Call call = {.fcinfo = fcinfo};

	call_check_arguments(fcinfo, 3);

	const Source *source = source_open(&call, ARG_SOURCE);
	NullableDatum since = bound_argument(&call, ARG_SINCE);
	NullableDatum until = bound_argument(&call, ARG_UNTIL);
	StringInfoData query;

	initStringInfo(&query);
	if (source->kind == SOURCE_PACKED)
		write_packed_window(&query, source, since, until);
	else
		write_rows_window(&query, source, since, until);
	PG_RETURN_TEXT_P(cstring_to_text(query.data));
}
