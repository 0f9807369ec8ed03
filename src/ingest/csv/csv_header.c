#include "ingest/csv/csv_header.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "ingest/base/bounds.h"

#define SAMPLE_BYTES (64 * KIB)
#define MAX_TITLE_ROWS 50
#define LONGEST_NAME 64
#define NO_MATCH INT_MAX

/* In lower case with only letters and digits left, and the likeliest first. */
static const char *const known_names[FIELD_COUNT] = {
	[FIELD_OPERATION] =
		"operation|operationname|spanname|name|op|resourcename|transactionname|endpoint|route",
	/* Beside another of these, as in JMeter's files, a latency is only the wait for the first byte. */
	[FIELD_DURATION] = "duration|spanduration|dur|elapsed|elapsedtime|responsetime|timetaken|latency",
	[FIELD_START] = "starttime|start|starttimestamp|startedat|spanstart|begin|timestamp|datetime|time|ts",
	[FIELD_END] = "endtime|end|endtimestamp|endedat|spanend|finishtime|finishedat",
	[FIELD_SERVICE] =
		"service|servicename|resourceservicename|processservicename|application|app|podname|pod",
	[FIELD_TRACE_ID] = "traceid|contexttraceid|tracetraceid|trace",
	[FIELD_SPAN_ID] = "spanid|contextspanid|tracespanid|id",
	[FIELD_PARENT_SPAN_ID] = "parentspanid|parentid|traceparentid|parent",
	[FIELD_KIND] = "kind|spankind",
	[FIELD_IS_ERROR] = "iserror|haserror|error|failed",
	[FIELD_STATUS] = "otelstatuscode|statuscode|spanstatus|status",
	[FIELD_SUCCESS] = "success|succeeded",
};

/*
 * Application Insights calls a whole trace an operation, so its "operation_Name" is the request's name
 * and not the span's. In its exports these names are tried before those above.
 */
static const char *const application_insights_names[FIELD_COUNT] = {
	[FIELD_OPERATION] = "name",
	[FIELD_SERVICE] = "cloudrolename|approlename",
	[FIELD_TRACE_ID] = "operationid",
	[FIELD_PARENT_SPAN_ID] = "operationparentid",
};

static const char *const unit_names[] = {
	[UNIT_NS] = "ns|nsec|nano|nanos|nanosecond|nanoseconds",
	/* With the micro sign in UTF-8 and in Windows-1252, and with mu. */
	[UNIT_US] = "us|usec|\xC2\xB5s|\xB5s|\xCE\xBCs|micro|micros|microsecond|microseconds",
	[UNIT_MS] = "ms|msec|milli|millis|millisecond|milliseconds",
	[UNIT_S] = "s|sec|secs|second|seconds",
};

/* The best header so far. */
typedef struct Search
{
	const ReadOptions *options;
	char separator;
	int rows;
	Layout layout;
	int score;
	Buffer names; /* its cells, for a message */
} Search;

Unit
unit_named(Text word)
{
	for (int unit = UNIT_NS; unit <= UNIT_S; unit++)
		if (text_is_one_of(word, unit_names[unit]))
			return (Unit) unit;
	return UNIT_UNKNOWN;
}

/* "Trace ID", "trace_id" and "traceId" are one name. Empty if it is too long to be a known one. */
static Text
simplify(Text header, char room[LONGEST_NAME])
{
	size_t length = 0;

	for (size_t i = 0; i < header.length && header.length <= LONGEST_NAME; i++)
		if (is_letter(header.data[i]) || is_digit(header.data[i]) || (unsigned char) header.data[i] >= 0x80)
			room[length++] = ascii_lower(header.data[i]);
	return (Text){room, length};
}

bool
is_status_message_header(Text header)
{
	char room[LONGEST_NAME];

	return text_is_one_of(simplify(header, room),
						  "statusmessage|statusdescription|otelstatusmessage|otelstatusdescription");
}

bool
is_attributes_header(Text header)
{
	char room[LONGEST_NAME];

	return text_is_one_of(simplify(header, room), "attributes|spanattributes|resourceattributes|tags");
}

/* Splits "starttimeunixnano" into "starttime" and its unit. */
static Unit
take_unit(Text *name, const char *stems)
{
	static const Text fillers[] = {TEXT_INIT("unix"), TEXT_INIT("epoch"), TEXT_INIT("in")};

	for (size_t length = name->length; length-- > 1;)
	{
		Text suffix = text_after(*name, length);

		for (size_t i = 0; i < G_N_ELEMENTS(fillers); i++)
			if (text_starts_with(suffix, fillers[i]))
				suffix = text_after(suffix, fillers[i].length);

		Unit unit = unit_named(suffix);

		if (unit != UNIT_UNKNOWN && text_is_one_of((Text){name->data, length}, stems))
		{
			name->length = length;
			return unit;
		}
	}
	return UNIT_UNKNOWN;
}

/* The unit that ends a header of the user's own choosing, as its last word: "wait (ms)", "wait_ms". */
static Unit
last_word_unit(Text header)
{
	while (header.length > 0 && !is_letter(header.data[header.length - 1]))
		header.length--;

	size_t start = header.length;

	while (start > 0 && (is_letter(header.data[start - 1]) || (unsigned char) header.data[start - 1] >= 0x80))
		start--;
	return unit_named(text_after(header, start));
}

/* How well a header names the field: 0 is best. */
static int
rank_header(Text header, Field field, const char *chosen, Unit *unit)
{
	char room[LONGEST_NAME];
	char chosen_room[LONGEST_NAME];
	Text name = simplify(header, room);
	Text stem = name;
	bool is_time = field == FIELD_DURATION || field == FIELD_START || field == FIELD_END;

	if (is_time && text_ends_with(stem, TEXT("utc")))
		stem.length -= strlen("utc");

	/* A plural such as "durations" does not mean seconds. */
	*unit = is_time ? take_unit(&stem, known_names[field]) : UNIT_UNKNOWN;
	if (*unit == UNIT_S && name.length == stem.length + 1 && last_word_unit(header) != UNIT_S)
		*unit = UNIT_UNKNOWN;
	if (chosen == NULL)
	{
		int position = text_position_in(stem, known_names[field]);

		/* "time_ms" may as well be a duration, and is left to the user. */
		return position < 0 || (text_is(stem, "time") && *unit != UNIT_UNKNOWN) ? NO_MATCH : position;
	}
	if (is_time && *unit == UNIT_UNKNOWN)
		*unit = last_word_unit(header);
	if (chosen[0] != '\0' && text_is(text_trim(header), chosen))
		return 0;
	return name.length > 0 && text_equal(name, simplify(text_of(chosen), chosen_room)) ? 1 : NO_MATCH;
}

bool
layout_uses(const Layout *layout, size_t column)
{
	for (int field = 0; field < FIELD_COUNT; field++)
		if (layout->column[field] == column)
			return true;
	return false;
}

static void
assign_column(Layout *layout, const Row *row, Field field, const char *chosen)
{
	int best = NO_MATCH;

	for (size_t column = 0; column < row->count; column++)
	{
		Unit unit;
		int rank = rank_header(row->cells[column], field, chosen, &unit);

		if (rank < best && (chosen != NULL || !layout_uses(layout, column)))
		{
			best = rank;
			layout->column[field] = column;
			layout->unit[field] = unit;
		}
	}
}

/* The Collector's ClickHouse exporter keeps "Duration" in nanoseconds. Its names have no underscores. */
static bool
is_clickhouse(const Row *row)
{
	const unsigned all = (1U << 6) - 1;
	unsigned found = 0;

	for (size_t column = 0; column < row->count; column++)
	{
		int position = text_position_in(text_trim(row->cells[column]),
										"timestamp|traceid|spanid|spanname|servicename|duration");

		found |= position >= 0 ? 1U << position : 0;
	}
	return found == all;
}

/* The first column that has one of these simplified names and holds no field yet, or NO_COLUMN. */
static size_t
find_unused_column(const Layout *layout, const Row *row, const char *names)
{
	char room[LONGEST_NAME];

	for (size_t column = 0; column < row->count; column++)
		if (text_is_one_of(simplify(row->cells[column], room), names) && !layout_uses(layout, column))
			return column;
	return NO_COLUMN;
}

/* "operationId" alone is not enough: OpenAPI names its endpoints so. */
static bool
is_application_insights(const Layout *empty, const Row *row)
{
	return find_unused_column(empty, row, "operationid") != NO_COLUMN &&
		   find_unused_column(empty, row, "operationparentid|operationname|cloudrolename|approlename") !=
			   NO_COLUMN;
}

static Layout
layout_of(const Search *search, const Row *row)
{
	const char *const *chosen = search->options->headers;
	Layout layout = {.separator = search->separator, .header_line = row->line};

	for (int field = 0; field < FIELD_COUNT; field++)
		layout.column[field] = NO_COLUMN;
	layout.is_application_insights = is_application_insights(&layout, row);
	for (int field = 0; field < FIELD_COUNT; field++)
		if (chosen[field] != NULL)
			assign_column(&layout, row, (Field) field, chosen[field]);
	for (int field = 0; field < FIELD_COUNT && layout.is_application_insights; field++)
		if (chosen[field] == NULL && application_insights_names[field] != NULL)
			layout.column[field] = find_unused_column(&layout, row, application_insights_names[field]);
	for (int field = 0; field < FIELD_COUNT; field++)
		if (chosen[field] == NULL && !layout_has(&layout, (Field) field))
			assign_column(&layout, row, (Field) field, NULL);
	if (layout.unit[FIELD_DURATION] == UNIT_UNKNOWN && chosen[FIELD_DURATION] == NULL && is_clickhouse(row))
		layout.unit[FIELD_DURATION] = UNIT_NS;
	return layout;
}

void
layout_count_oddities(const Layout *layout, const Row *header, Reading *reading)
{
	static const struct
	{
		Field field;
		Oddity when_missing;
	} ids[] = {{FIELD_TRACE_ID, ODD_NO_TRACE_COLUMN},
			   {FIELD_SPAN_ID, ODD_NO_SPAN_COLUMN},
			   {FIELD_PARENT_SPAN_ID, ODD_NO_PARENT_COLUMN}};
	const char *const *chosen = reading->options->headers;
	bool has_ids = false;

	/* A span's place in its trace takes all three ids, so a file with some is likely to have the rest. */
	for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
		has_ids |= layout_has(layout, ids[i].field);
	for (size_t i = 0; i < G_N_ELEMENTS(ids) && has_ids; i++)
		if (!layout_has(layout, ids[i].field) && chosen[ids[i].field] == NULL)
			reading->oddities[ids[i].when_missing]++;

	if (chosen[FIELD_OPERATION] == NULL && find_unused_column(layout, header, "spanname|name") != NO_COLUMN)
		reading->oddities[ODD_NAME_COLUMN_UNUSED]++;
	if (!layout_has(layout, FIELD_IS_ERROR) && !layout_has(layout, FIELD_STATUS) &&
		!layout_has(layout, FIELD_SUCCESS))
		reading->oddities[ODD_NO_ERROR_COLUMN]++;
}

static bool
gives_durations(const Layout *layout)
{
	return layout_has(layout, FIELD_DURATION) ||
		   (layout_has(layout, FIELD_START) && layout_has(layout, FIELD_END));
}

static bool
consider_row(void *context, const Row *row)
{
	Search *search = context;
	Layout layout = layout_of(search, row);
	bool is_enough = layout_has(&layout, FIELD_OPERATION) && gives_durations(&layout);
	int score = is_enough ? FIELD_COUNT : 0;

	for (int field = 0; field < FIELD_COUNT; field++)
		score += layout_has(&layout, (Field) field);
	if (score > search->score && row->count > 1)
	{
		search->score = score;
		search->layout = layout;
		search->names.length = 0;
		for (size_t column = 0; column < row->count; column++)
		{
			buffer_add_text(&search->names, column > 0 ? TEXT(", ") : TEXT(""));
			buffer_add_text(&search->names, row->cells[column]);
		}
	}
	return !is_enough && ++search->rows <= MAX_TITLE_ROWS;
}

static bool
fail_for_column(Reading *reading, const Search *search, const char *what, const char *option)
{
	Text names = buffer_text(&search->names);

	failure_set_place(reading->failure, "line %" PRIu64, search->layout.header_line);
	failure_set_cause(reading->failure, "the header has no column %s; its columns are %.*s", what,
					  (int) (names.length < 600 ? names.length : 600), names.data);
	return fail_hint(reading->failure, "Name one with --column %s=HEADER.", option);
}

static bool
check_layout(Reading *reading, const Search *search)
{
	const Layout *layout = &search->layout;

	if (search->score == 0)
	{
		failure_set_hint(reading->failure,
						 "The formats are OTLP, Jaeger, Zipkin v2, Chrome trace events and CSV. For CSV, "
						 "name the columns with --column operation=HEADER --column duration=HEADER.");
		return reading_refuse(reading, NULL);
	}
	for (int field = 0; field < FIELD_COUNT; field++)
	{
		const char *chosen = reading->options->headers[field];
		char quoted[128];

		if (chosen == NULL || chosen[0] == '\0' || layout_has(layout, (Field) field))
			continue;
		snprintf(quoted, sizeof(quoted), "\"%s\"", chosen);
		return fail_for_column(reading, search, quoted, "NAME");
	}

	/* One known word among a text's commas does not make it a table of spans. */
	reading->holds_no_trace = search->score == 1;
	if (!layout_has(layout, FIELD_OPERATION))
		return fail_for_column(reading, search, "for the operation", "operation");
	return gives_durations(layout) ||
		   fail_for_column(reading, search, "for the duration, nor a start and an end", "duration");
}

bool
csv_find_layout(Reading *reading, Stream *stream, Layout *layout)
{
	Search search = {.options = reading->options};
	Text sample;

	if (!stream_peek(stream, SAMPLE_BYTES, &sample))
		return false;
	if (sample.length > SAMPLE_BYTES)
		sample.length = SAMPLE_BYTES;
	for (const char *separator = ",;\t|"; *separator != '\0'; separator++)
	{
		Failure ignored = {0}; /* a wrong separator may well fail, and the sample ends anywhere */
		Stream *trial = stream_from_text(sample, &ignored);

		search.separator = *separator;
		search.rows = 0;
		csv_split(trial, *separator, consider_row, &search);
		stream_close(trial);
	}
	*layout = search.layout;

	bool ok = check_layout(reading, &search);

	buffer_free(&search.names);
	return ok;
}
