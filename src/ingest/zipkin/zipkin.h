/*
 * Zipkin's v2 JSON.
 */
#ifndef GPUTRACE_INGEST_ZIPKIN_H
#define GPUTRACE_INGEST_ZIPKIN_H

#include "ingest/json/json_reader.h"

extern const JsonShape zipkin_annotation_shape;

/* A span may stand where a whole document could, so the shape of a document includes these rules. */
#define ZIPKIN_RULES                                                                                         \
	RULE_KEEP("traceId"), RULE_KEEP("parentId"), RULE_KEEP("kind"), RULE_KEEP("timestamp"),                  \
		RULE_KEEP("duration"), RULE_KEEP("localEndpoint"), RULE_KEEP("tags"),                                \
		RULE_KEEP("binaryAnnotations"), RULE_KEEP_PART("annotations", &zipkin_annotation_shape)

bool zipkin_take_span(JsonReader *reader, const JsonValue *object);

#endif
