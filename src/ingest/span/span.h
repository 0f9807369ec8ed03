/*
 * A span on its way from a file to a table. Its texts belong to whoever hands it on, and last for that
 * call only.
 */
#ifndef GPUTRACE_INGEST_SPAN_H
#define GPUTRACE_INGEST_SPAN_H

#include "ingest/base/number.h"
#include "ingest/base/text.h"

#define TRACE_ID_BYTES ((size_t) 16)
#define SPAN_ID_BYTES ((size_t) 8)

/* Numbered as in OTLP. */
typedef enum SpanKind
{
	KIND_UNKNOWN,
	KIND_INTERNAL,
	KIND_SERVER,
	KIND_CLIENT,
	KIND_PRODUCER,
	KIND_CONSUMER
} SpanKind;

typedef struct Span
{
	Text trace_id; /* an empty id is NULL */
	Text span_id;
	Text parent_span_id;
	Text service;
	Text operation;
	Text resource_attributes; /* the members of a JSON object, without braces */
	Text attributes;          /* likewise; they win over the resource's */
	Nanos start;              /* since 1970, or NANOS_UNKNOWN */
	Nanos duration;           /* or NANOS_UNKNOWN */
	double sample_weight;     /* how many spans it stands for, or 0 if that is not known */
	SpanKind kind;
	bool is_error;
} Span;

/* Takes 2, "server" or "SPAN_KIND_SERVER". */
SpanKind span_kind_parse(Text text);

/* Empty for KIND_UNKNOWN. */
Text span_kind_name(SpanKind kind);

/* Whether an OpenTelemetry status, in any of its spellings, is the error status. */
bool span_status_is_error(Text status);

/* Sets start and duration from OTLP's two times, in which 0 means unknown. */
void span_set_otlp_times(Span *span, Nanos start, Nanos end);

/* Writes two digits for each byte. */
Text hex_encode(Text bytes, char *digits);
bool text_is_hex(Text text);

/* The digits without their leading zeros. */
Text hex_significant(Text digits);

/* Appends the span as one record. The texts of an unpacked span point into the record. */
void span_pack(Buffer *to, const Span *span);
Span span_unpack(Text record);

#endif
