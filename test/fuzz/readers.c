/*
 * The libFuzzer target for the client's readers. Content tells the format, so one program serves them
 * all, and each folder of seeds steers it to one reader.
 *
 * Besides the sanitizers' checks, it aborts if a span is one that the server would refuse, or if a
 * failure gives no cause.
 */
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "ingest/base/utf8.h"
#include "ingest/formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
require(bool condition)
{
	if (!condition)
		abort();
}

/* Without it yajl would convert each number, and refuse those that only numeric can hold. */
static int
accept_number(void *context, const char *digits, size_t length)
{
	(void) context, (void) digits;
	return length > 0;
}

static bool
are_json_members(Text members)
{
	static const yajl_callbacks callbacks = {.yajl_number = accept_number};
	yajl_handle parser = yajl_alloc(&callbacks, NULL, NULL);
	bool ok = yajl_parse(parser, (const unsigned char *) "{", 1) == yajl_status_ok &&
			  (members.length == 0 ||
			   yajl_parse(parser, (const unsigned char *) members.data, members.length) == yajl_status_ok) &&
			  yajl_parse(parser, (const unsigned char *) "}", 1) == yajl_status_ok &&
			  yajl_complete_parse(parser) == yajl_status_ok;

	yajl_free(parser);
	return ok;
}

static bool
check_span(void *context, const Span *span)
{
	(void) context;
	require(utf8_is_clean(span->trace_id) && utf8_is_clean(span->span_id) &&
			utf8_is_clean(span->parent_span_id));
	require(utf8_is_clean(span->service) && span->service.length > 0 && utf8_is_clean(span->operation));
	require(utf8_is_clean(span->attributes) && are_json_members(span->attributes));
	require(utf8_is_clean(span->resource_attributes) && are_json_members(span->resource_attributes));
	require(span->duration == NANOS_UNKNOWN || (span->duration >= 0 && span->duration <= INT64_MAX));
	require(span->start == NANOS_UNKNOWN || (span->start >= INT64_MIN && span->start <= INT64_MAX));
	require(span->kind <= KIND_CONSUMER);
	return true;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The size picks the options, so that seeds stay ordinary files. */
	static const ReadOptions choices[] = {
		{0},
		{.no_attributes = true, .service = "named"},
		{.duration_unit = UNIT_MS,
		 .time_unit = UNIT_SERIAL,
		 .date_order = ORDER_MDY,
		 .decimal_mark = MARK_COMMA},
		{.duration_unit = UNIT_S,
		 .time_unit = UNIT_S,
		 .date_order = ORDER_YMD,
		 .headers = {[FIELD_KIND] = ""}},
	};
	Failure failure = {0};
	Reading reading = {.options = &choices[size % 4], .handler = check_span, .failure = &failure};
	bool ok = read_trace(&reading, stream_from_text((Text){(const char *) data, size}, &failure));

	require(ok != has_failed(&failure));
	require(!ok || reading.span_count > 0);
	reading_free(&reading);
	return 0;
}
