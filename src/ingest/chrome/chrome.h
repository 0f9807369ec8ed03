/*
 * Chrome's trace events, which PyTorch, clang, Bazel, TypeScript and DevTools write. They have no ids,
 * so each outermost span is made a trace.
 */
#ifndef GPUTRACE_INGEST_CHROME_H
#define GPUTRACE_INGEST_CHROME_H

#include "ingest/json/json_reader.h"

extern const JsonShape chrome_event_shape;

/* An event may stand where a whole document could, so the shape of a document includes these rules. */
#define CHROME_RULES                                                                                         \
	RULE_KEEP("ph"), RULE_KEEP("name"), RULE_KEEP("ts"), RULE_KEEP("dur"), RULE_KEEP("pid"),                 \
		RULE_KEEP("tid"), RULE_KEEP("cat"), RULE_KEEP("args"), RULE_KEEP("id"), RULE_KEEP("id2"),            \
		RULE_KEEP("scope")

bool chrome_take_event(void *reader, const JsonValue *event);
bool chrome_take_document(JsonReader *reader, const JsonValue *document);

/* Events come in any order, so they become spans only when the whole file has been read. */
bool chrome_emit_spans(JsonReader *reader);
void chrome_free(struct ChromeTrace *trace);

#endif
