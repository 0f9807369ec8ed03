/* What part a span plays in a call, as OpenTelemetry has it. */
#ifndef GPUTRACE_SPAN_KIND_H
#define GPUTRACE_SPAN_KIND_H

#include "core/base/key.h"

/* The numbers are OTLP's, and are stored. */
typedef enum SpanKind
{
	SPAN_KIND_UNKNOWN,
	SPAN_KIND_INTERNAL,
	SPAN_KIND_SERVER,
	SPAN_KIND_CLIENT,
	SPAN_KIND_PRODUCER,
	SPAN_KIND_CONSUMER,
	SPAN_KINDS
} SpanKind;

/* In lower case. NULL for an unknown kind. */
const char *span_kind_name(SpanKind kind);

/* Takes a name in any letter case, also after SPAN_KIND_ or SpanKind., or OTLP's number. */
SpanKind span_kind_parse(Text text);

#endif
