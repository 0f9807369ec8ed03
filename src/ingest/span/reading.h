/*
 * The reading of one file or request: what the user asked for, where spans go, and what was found. Every
 * format's reader hands its spans to reading_emit, which applies the rules that all formats share.
 */
#ifndef GPUTRACE_INGEST_READING_H
#define GPUTRACE_INGEST_READING_H

#include "ingest/base/failure.h"
#include "ingest/span/oddities.h"
#include "ingest/span/span.h"

/* What a column of a CSV file can mean. */
typedef enum Field
{
	FIELD_OPERATION,
	FIELD_DURATION,
	FIELD_START,
	FIELD_END,
	FIELD_SERVICE,
	FIELD_TRACE_ID,
	FIELD_SPAN_ID,
	FIELD_PARENT_SPAN_ID,
	FIELD_KIND,
	FIELD_IS_ERROR,
	FIELD_STATUS,
	FIELD_SUCCESS,
	FIELD_COUNT
} Field;

/* In each of these enums 0 means "not said", and the names list the rest in order. */
#define DURATION_UNIT_NAMES "ns|us|ms|s"
#define TIME_UNIT_NAMES DURATION_UNIT_NAMES "|serial"
typedef enum Unit
{
	UNIT_UNKNOWN,
	UNIT_NS,
	UNIT_US,
	UNIT_MS,
	UNIT_S,
	UNIT_SERIAL /* a spreadsheet's days */
} Unit;

#define DATE_ORDER_NAMES "dmy|mdy|ymd"
typedef enum DateOrder
{
	ORDER_UNKNOWN,
	ORDER_DMY,
	ORDER_MDY,
	ORDER_YMD
} DateOrder;

#define DECIMAL_MARK_NAMES "point|comma"
typedef enum DecimalMark
{
	MARK_UNKNOWN,
	MARK_POINT,
	MARK_COMMA
} DecimalMark;

/* Zeroed, these are the defaults. */
typedef struct ReadOptions
{
	const char *service; /* replaces every span's */
	const char *encoding;
	bool no_attributes;

	const char *headers[FIELD_COUNT]; /* an empty one means that the file has no such column */
	Unit duration_unit;
	Unit time_unit;
	DateOrder date_order;
	DecimalMark decimal_mark;
} ReadOptions;

/*
 * Is given each span, and stops the reading by returning false. The span's texts are valid UTF-8 with no
 * NUL, its hex ids are padded and in lower case, and its times fit 64 bits or are unknown.
 */
typedef bool (*SpanHandler)(void *context, const Span *span);

/* Spans that were left out, and why the first was. */
typedef struct Rejections
{
	uint64_t count;
	char first_cause[256];
} Rejections;

void rejections_add(Rejections *rejections, const char *cause);

typedef struct Reading
{
	const ReadOptions *options;
	SpanHandler handler;
	void *handler_context;
	Failure *failure;

	/* If set, a span that cannot be read is counted here and passed over, instead of ending the reading. */
	Rejections *rejections;

	uint64_t span_count;
	uint64_t oddities[ODDITY_COUNT];
	bool holds_no_trace; /* it failed as some other kind of file, not as a damaged trace */

	Buffer cleaned[7]; /* one for each text of a span */
} Reading;

bool reading_emit(Reading *reading, Span span);
void reading_free(Reading *reading);

/* For a failure that concerns one span alone. True if the reading goes on, and the failure is then cleared.
 */
bool reading_reject_span(Reading *reading);

/* Fails for a file that holds no trace. The detail may be NULL. */
bool reading_refuse(Reading *reading, const char *detail);

#endif
