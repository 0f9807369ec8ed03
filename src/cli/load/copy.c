#include "cli/load/copy.h"

#include <endian.h>
#include <stdlib.h>

#include "ingest/base/bounds.h"

/* Well below a socket's buffer, so that the server works on some rows while the next are being read. */
#define SEND_BYTES (64 * KIB)
#define MICROS_FROM_1970_TO_2000 INT64_C(946684800000000)
#define JSONB_VERSION "\1"

int64_t
copy_start_micros(const Span *span)
{
	int64_t nanos = (int64_t) span->start;

	return nanos / 1000 - (nanos % 1000 < 0);
}

double
copy_duration_millis(const Span *span)
{
	return (double) (int64_t) span->duration / 1e6;
}

static void
add_int16(Buffer *to, int16_t value)
{
	uint16_t bytes = htobe16((uint16_t) value);

	buffer_add(to, &bytes, sizeof(bytes));
}

static void
add_length(Buffer *to, int32_t length)
{
	uint32_t bytes = htobe32((uint32_t) length);

	buffer_add(to, &bytes, sizeof(bytes));
}

static void
add_value(Buffer *to, Text value, bool is_null)
{
	add_length(to, is_null ? -1 : (int32_t) value.length);
	if (!is_null)
		buffer_add_text(to, value);
}

static void
add_unless_empty(Buffer *to, Text value)
{
	add_value(to, value, value.length == 0);
}

static void
add_word(Buffer *to, uint64_t word, bool is_null)
{
	word = htobe64(word);
	add_value(to, (Text){(const char *) &word, sizeof(word)}, is_null);
}

/* Of two members with one key jsonb keeps the later, the span's own. */
static void
add_attributes(Buffer *to, const Span *span)
{
	bool has_both = span->resource_attributes.length > 0 && span->attributes.length > 0;
	const Text parts[] = {TEXT(JSONB_VERSION "{"), span->resource_attributes, has_both ? TEXT(",") : TEXT(""),
						  span->attributes, TEXT("}")};
	size_t length = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		length += parts[i].length;
	add_length(to, (int32_t) length);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		buffer_add_text(to, parts[i]);
}

static void
add_row(Copy *copy, const Span *span)
{
	Buffer *to = &copy->pending;
	double duration = copy_duration_millis(span);
	uint64_t duration_bits;
	const WeightColumn *weight = &copy->table->weight;
	char room[WEIGHT_BYTES];

	memcpy(&duration_bits, &duration, sizeof(duration_bits));
	add_int16(to, SPAN_COLUMN_COUNT + (weight->type != WEIGHT_ABSENT));
	add_unless_empty(to, span->trace_id);
	add_unless_empty(to, span->span_id);
	add_unless_empty(to, span->parent_span_id);
	add_value(to, span->service, false);
	add_value(to, span->operation, false);
	add_unless_empty(to, span_kind_name(span->kind));
	add_word(to, (uint64_t) (copy_start_micros(span) - MICROS_FROM_1970_TO_2000),
			 span->start == NANOS_UNKNOWN);
	add_word(to, duration_bits, span->duration == NANOS_UNKNOWN);
	add_value(to, span->is_error ? TEXT("\1") : TEXT("\0"), false);
	if (copy->no_attributes)
		add_length(to, -1);
	else
		add_attributes(to, span);
	add_value(to, text_of(copy->label != NULL ? copy->label : ""), copy->label == NULL);
	if (weight->type != WEIGHT_ABSENT)
		add_unless_empty(to, weight_column_value(weight, span->sample_weight, room));
}

static bool
send_pending(Copy *copy, Failure *failure)
{
	int status = PQputCopyData(copy->connection, copy->pending.data, (int) copy->pending.length);

	copy->pending.length = 0;
	return status == 1 || connection_fail(copy->connection, NULL, failure);
}

bool
copy_begin(Copy *copy, const SpanTable *table, Failure *failure)
{
	g_autofree char *statement = span_table_copy_statement(table);

	copy->table = table;
	copy->refusal[0] = '\0';
	copy->pending.length = 0;
	copy->is_open = connection_run(copy->connection, statement, 0, NULL, failure);

	/* The signature, no flags and no extension. */
	buffer_add_text(&copy->pending, TEXT("PGCOPY\n\377\r\n\0"));
	add_length(&copy->pending, 0);
	add_length(&copy->pending, 0);
	return copy->is_open;
}

bool
copy_add(Copy *copy, const Span *span, Text *row, Failure *failure)
{
	if (copy->pending.length >= SEND_BYTES && !send_pending(copy, failure))
		return false;

	size_t start = copy->pending.length;

	add_row(copy, span);
	*row = text_after(buffer_text(&copy->pending), start);
	return true;
}

/* The server's context says "COPY spans, line 7", and each of its lines is one span. */
static void
name_refused_span(const PGresult *result, Failure *failure)
{
	const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
	const char *copy = context != NULL ? strstr(context, "COPY ") : NULL;
	const char *line = copy != NULL ? strstr(copy, ", line ") : NULL;

	if (line != NULL)
		failure_set_place(failure, "span %llu", strtoull(line + strlen(", line "), NULL, 10));
}

/* By the class of the SQLSTATE: bad data, a constraint, a limit such as an index's, or a trigger's RAISE. */
static bool
is_refusal_of_row(const PGresult *result)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

	return state != NULL && text_is_one_of((Text){state, 2}, "22|23|54|p0");
}

static bool
close_copy(Copy *copy, const char *reason_to_abandon, Failure *failure)
{
	bool ok = PQputCopyEnd(copy->connection, reason_to_abandon) == 1 ||
			  connection_fail(copy->connection, NULL, failure);
	PGresult *result;

	copy->is_open = false;
	while (ok && (result = PQgetResult(copy->connection)) != NULL)
	{
		ok = PQresultStatus(result) == PGRES_COMMAND_OK || connection_fail(copy->connection, result, failure);
		name_refused_span(result, failure);
		if (is_refusal_of_row(result))
			g_strlcpy(copy->refusal, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
					  sizeof(copy->refusal));
		PQclear(result);
	}
	return ok;
}

bool
copy_end(Copy *copy, Failure *failure)
{
	add_int16(&copy->pending, -1);
	return send_pending(copy, failure) && close_copy(copy, NULL, failure);
}

void
copy_free(Copy *copy)
{
	Failure expected = {0};

	if (copy->is_open)
		close_copy(copy, "gputrace gave up the load", &expected);
	buffer_free(&copy->pending);
}
