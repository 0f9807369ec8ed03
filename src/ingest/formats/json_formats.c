#include "ingest/formats/json_formats.h"

#include "ingest/chrome/chrome.h"
#include "ingest/console/console_spans.h"
#include "ingest/jaeger/jaeger.h"
#include "ingest/otlp/otlp_json.h"
#include "ingest/zipkin/zipkin.h"

static bool
has_entered_member(const JsonValue *object)
{
	for (const JsonValue *member = object->first; member != NULL; member = member->next)
		if (member->type == JSON_ENTERED)
			return true;
	return false;
}

/* Jaeger's query API lists what it could not return beside what it could. */
static void
note_jaeger_errors(JsonReader *reader, const JsonValue *errors)
{
	for (const JsonValue *error = json_first(errors); error != NULL; error = error->next)
		reader->reading->oddities[ODD_QUERY_ERROR] += json_member(error, "msg") != NULL;
}

static bool
is_other_signal(const JsonValue *document)
{
	static const char *const keys[] = {"resourceLogs", "resourceMetrics", "scopeLogs", "scopeMetrics",
									   "ScopeMetrics"};

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		if (json_member(document, keys[i]) != NULL)
			return true;
	return false;
}

static bool
finish_document(void *context, const JsonValue *document)
{
	JsonReader *reader = context;
	uint64_t *oddities = reader->reading->oddities;

	if (json_member(document, "scopeSpans") != NULL ||
		json_member(document, "instrumentationLibrarySpans") != NULL)
		return otlp_finish_bare_resource_spans(reader, document);
	if (json_member(document, "spans") != NULL)
		return jaeger_finish_trace(reader, document);
	if (json_member(document, "traceEvents") != NULL)
		return chrome_take_document(reader, document);
	if (json_member(document, "ph") != NULL)
		return chrome_take_event(reader, document);
	if (json_member(document, "traceId") != NULL && json_member(document, "id") != NULL)
		return zipkin_take_span(reader, document);
	if (json_member(json_member(document, "context"), "span_id") != NULL &&
		json_member(document, "status") != NULL)
		return python_take_span(reader, document);
	if (json_member(json_member(document, "SpanContext"), "SpanID") != NULL)
		return go_take_span(reader, document);

	note_jaeger_errors(reader, json_member(document, "errors"));
	if (is_other_signal(document))
		oddities[ODD_OTHER_SIGNAL]++;
	else if (!has_entered_member(document))
		oddities[ODD_UNKNOWN_RECORD]++;
	return true;
}

static bool
finish_search_hit(void *reader, const JsonValue *hit)
{
	((JsonReader *) reader)->is_search_result |= hit->first != NULL;
	return true;
}

static const JsonShape ignored_shape = {.rules = (const JsonRule[]){RULES_END}};

static const JsonShape search_hit_shape = {
	.rules = (const JsonRule[]){RULE_KEEP("rootServiceName"), RULE_KEEP("rootTraceName"), RULES_END},
	.finish = finish_search_hit,
};

static const JsonShape query_error_shape = {.rules = (const JsonRule[]){RULE_KEEP("msg"), RULES_END}};

static const JsonShape document_shape;

static const JsonRule document_rules[] = {
	CHROME_RULES,
	ZIPKIN_RULES,
	RULE_ENTER("resourceSpans", &otlp_resource_spans_shape),
	RULE_ENTER("batches", &otlp_resource_spans_shape),
	RULE_ENTER("resourceLogs", &ignored_shape),
	RULE_ENTER("resourceMetrics", &ignored_shape),
	RULE_ENTER("result", &document_shape),
	RULE_ENTER("trace", &document_shape),
	RULE_ENTER("data", &document_shape),
	RULE_ENTER("traces", &search_hit_shape),
	RULE_ENTER("spans", &jaeger_span_shape),
	RULE_KEEP("traceID"),
	RULE_KEEP("processes"),
	RULE_KEEP_PART("errors", &query_error_shape),
	RULE_ENTER("traceEvents", &chrome_event_shape),
	RULE_KEEP("baseTimeNanoseconds"),
	PYTHON_RULES,
	GO_RULES,
	RULE_ENTER("scopeSpans", &otlp_scope_spans_shape),
	RULE_ENTER("instrumentationLibrarySpans", &otlp_scope_spans_shape),
	RULE_ENTER("scopeLogs", &ignored_shape),
	RULE_ENTER("scopeMetrics", &ignored_shape),
	RULE_ENTER("ScopeMetrics", &ignored_shape),
	RULES_END,
};

static const JsonShape document_shape = {.rules = document_rules, .finish = finish_document};

/* Chrome's format allows it, so that a program that crashes still leaves a trace. */
static bool
allows_open_array(void *reader)
{
	return ((JsonReader *) reader)->chrome != NULL;
}

bool
read_json(Reading *reading, Stream *stream)
{
	JsonReader reader = {.reading = reading,
						 .failure = reading->failure,
						 .wants_attributes = !reading->options->no_attributes};
	JsonWalk walk = {.shape = &document_shape,
					 .context = &reader,
					 .skip_attributes = !reader.wants_attributes,
					 .allows_open_array = allows_open_array};
	bool ok = json_walk(&walk, stream) && chrome_emit_spans(&reader);

	if (ok && reader.is_search_result && reading->span_count == 0)
		ok = reading_refuse(reading, "it is a Tempo search result, which lists only the spans that matched; "
									 "fetch each trace by its id");
	chrome_free(reader.chrome);
	json_reader_free(&reader);
	return ok;
}
