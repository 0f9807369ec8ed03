#include "ingest/span/oddities.h"

#include <glib.h>
#include <inttypes.h>

/* Each reads on from its count, in the singular and the plural alike. */
static const struct
{
	const char *noun;
	const char *rest;
} wording[ODDITY_COUNT] = {
	[ODD_NO_DURATION] = {"span", "with no duration, loaded with NULL"},
	[ODD_BAD_DURATION] = {"span", "with a negative or impossibly long duration, loaded with NULL"},
	[ODD_NO_START] = {"span", "with no usable start time, loaded with NULL"},
	[ODD_EARLY_START] = {"span",
						 "with a start in 1970 or before: the clock is relative, or the unit is wrong"},
	[ODD_NO_ZONE] = {"span", "with no time zone, read as UTC"},
	[ODD_NO_SERVICE] = {"span", "with no service, loaded as unknown_service; --service names one"},
	[ODD_NO_OPERATION] = {"span", "with no operation name"},
	[ODD_PID_AS_SERVICE] =
		{"span", "with a process id as service, which may differ between runs; --service names one"},
	[ODD_ID_NOT_HEX] = {"id", "not in hexadecimal, kept as written"},
	[ODD_BAD_TEXT] = {"text",
					  "with NUL or invalid UTF-8, replaced by U+FFFD; --encoding names another encoding"},
	[ODD_NOT_UTF8] =
		{"row", "with bytes that are not UTF-8, read as Windows-1252; --encoding names another encoding"},
	[ODD_REPEAT] = {"exact repeat", "of another span, loaded too"},
	[ODD_OTHER_SIGNAL] = {"log or metric record", "skipped"},
	[ODD_UNKNOWN_RECORD] = {"JSON record", "of no known trace format, skipped"},
	[ODD_OTHER_LINE] = {"line", "of other output, skipped"},
	[ODD_QUERY_ERROR] = {"error", "in Jaeger's answer, so traces may be missing; see \"errors\" in the file"},
	[ODD_SURPLUS_END] = {"end event", "with no begin, dropped"},
	[ODD_LEGACY_EVENT] = {"asynchronous event", "of the deprecated phases S and F, skipped"},
	[ODD_NO_ERROR_COLUMN] =
		{"file", "with no error column, so no span in it is an error; --column is_error=HEADER names one"},
	[ODD_NO_TRACE_COLUMN] = {"file", "with ids but no trace id column; --column trace_id=HEADER names one"},
	[ODD_NO_SPAN_COLUMN] = {"file", "with ids but no span id column; --column span_id=HEADER names one"},
	[ODD_NO_PARENT_COLUMN] = {"file", "with ids but no parent column, so every span in it is a root; "
									  "--column parent_span_id=HEADER names one"},
	[ODD_NAME_COLUMN_UNUSED] = {"file", "with a name column that was not taken as the operation; "
										"--column operation=HEADER chooses one"},
	[ODD_UNKNOWN_STATUS] = {"span", "with a status other than OpenTelemetry's, not counted as an error"},
	[ODD_DURATION_DISAGREES] =
		{"span",
		 "whose duration column is not end minus start, which was used; --duration-unit uses the column"},
	[ODD_ROW_SKIPPED] = {"row", "of totals, units, rules or comments, skipped"},
	[ODD_TOTAL_KEPT] = {"row", "named like a total, loaded as a span"},
	[ODD_FILE_SKIPPED] = {"file", "with no trace, found in a folder and skipped"},
	[ODD_OVERLAP] = {"file", "with spans that the table already had under this label, loaded again"},
	[ODD_UNCHECKED] = {"file",
					   "not checked against earlier loads, which needs a real table and SELECT on it"},
	[ODD_WEIGHT_DROPPED] = {"sampled span",
							"loaded with no weight; a column \"sample_weight real\" would keep it"},
};

void
oddities_add(Oddities *oddities, Oddity oddity, uint64_t count, const char *file)
{
	if (count > 0 && oddities->count[oddity] == 0 && file != NULL)
		oddities->first_file[oddity] = g_strdup(file);
	oddities->count[oddity] += count;
}

void
oddities_free(Oddities *oddities)
{
	for (int i = 0; i < ODDITY_COUNT; i++)
		g_free(oddities->first_file[i]);
	*oddities = (Oddities){0};
}

char *
oddity_describe(const Oddities *oddities, Oddity oddity)
{
	uint64_t count = oddities->count[oddity];
	const char *file = oddities->first_file[oddity];

	return g_strdup_printf("%" PRIu64 " %s%s %s%s%s%s", count, wording[oddity].noun, count == 1 ? "" : "s",
						   wording[oddity].rest, file != NULL ? " (first: " : "", file != NULL ? file : "",
						   file != NULL ? ")" : "");
}
