/*
 * The spans that Python's ConsoleSpanExporter and Go's stdouttrace print. Each is one object, with its
 * resource inside.
 */
#ifndef GPUTRACE_INGEST_CONSOLE_SPANS_H
#define GPUTRACE_INGEST_CONSOLE_SPANS_H

#include "ingest/json/json_reader.h"

/* For the shape of a document. Python's "name", "kind" and "parent_id" are among other formats' rules. */
#define PYTHON_RULES                                                                                         \
	RULE_KEEP("context"), RULE_KEEP("startTime"), RULE_KEEP("endTime"), RULE_KEEP("status"),                 \
		RULE_KEEP("resource"), RULE_KEEP_ATTRIBUTES("attributes"), RULE_KEEP_ATTRIBUTES("events")

#define GO_RULES                                                                                             \
	RULE_KEEP("Name"), RULE_KEEP("SpanContext"), RULE_KEEP("Parent"), RULE_KEEP("SpanKind"),                 \
		RULE_KEEP("StartTime"), RULE_KEEP("EndTime"), RULE_KEEP("Status"), RULE_KEEP("Resource"),            \
		RULE_KEEP_ATTRIBUTES("Attributes"), RULE_KEEP_ATTRIBUTES("Events")

bool python_take_span(JsonReader *reader, const JsonValue *object);
bool go_take_span(JsonReader *reader, const JsonValue *object);

#endif
