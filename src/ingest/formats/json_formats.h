/*
 * What the JSON formats share. One walk serves them all, because the key that tells the format may
 * come anywhere in a document. A JsonReader is the context of every shape here.
 */
#ifndef GPUTRACE_CLI_JSON_FORMATS_H
#define GPUTRACE_CLI_JSON_FORMATS_H

#include "ingest/base/spool.h"
#include "ingest/json/json_walk.h"
#include "ingest/span/reading.h"

typedef struct JsonReader
{
	Reading *reading;
	Failure *failure;
	bool wants_attributes;

	Buffer attributes; /* of the span at hand */
	Buffer resource_attributes;
	Buffer service; /* of the OTLP resource at hand */
	bool has_resource;

	Spool waiting; /* spans whose resource or process comes later in the file */
	Buffer record;

	struct ChromeTrace *chrome; /* NULL before the first event */
	bool is_search_result;
} JsonReader;

/* Puts a span aside in "waiting", from which span_unpack reads it. */
bool json_reader_hold(JsonReader *reader, const Span *span);

extern const JsonShape otlp_resource_spans_shape;

extern const JsonShape jaeger_span_shape;
bool jaeger_finish_trace(JsonReader *reader, const JsonValue *trace);

/* Zipkin's spans and Chrome's events stand where a document could, so a document keeps their keys. */
extern const JsonShape zipkin_annotation_shape;
#define ZIPKIN_RULES                                                                                         \
	RULE_KEEP("traceId"), RULE_KEEP("parentId"), RULE_KEEP("kind"), RULE_KEEP("timestamp"),                  \
		RULE_KEEP("duration"), RULE_KEEP("localEndpoint"), RULE_KEEP("tags"),                                \
		RULE_KEEP("binaryAnnotations"), RULE_KEEP_PART("annotations", &zipkin_annotation_shape)
bool zipkin_take_span(JsonReader *reader, const JsonValue *object);

extern const JsonShape chrome_event_shape;
#define CHROME_RULES                                                                                         \
	RULE_KEEP("ph"), RULE_KEEP("name"), RULE_KEEP("ts"), RULE_KEEP("dur"), RULE_KEEP("pid"),                 \
		RULE_KEEP("tid"), RULE_KEEP("cat"), RULE_KEEP("args"), RULE_KEEP("id"), RULE_KEEP("id2"),            \
		RULE_KEEP("scope")
bool chrome_take_event(void *reader, const JsonValue *event);
bool chrome_take_document(JsonReader *reader, const JsonValue *document);
bool chrome_emit_spans(JsonReader *reader);
void chrome_free(struct ChromeTrace *trace);

#endif
