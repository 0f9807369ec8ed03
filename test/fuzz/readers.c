/*
 * The libFuzzer target for the client's readers. Content tells the format, so one program serves them
 * all, and each folder of seeds steers it to one reader.
 *
 * Besides the sanitizers' checks, it aborts if a span is one that the server would refuse, or if a
 * failure gives no cause.
 */
#include "ingest/formats/formats.h"

#include "span_checks.h"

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
