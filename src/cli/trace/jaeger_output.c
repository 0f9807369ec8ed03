#include "cli/trace/jaeger_output.h"

#include <math.h>

#include "cli/render/json_members.h"

/* OpenTelemetry's name for a service that has none. */
#define UNKNOWN_SERVICE "unknown_service"

typedef struct Export
{
	const Waterfall *waterfall;
	Buffer json;
	GPtrArray *services;   /* each a process, numbered from 1 */
	GHashTable *processes; /* from a service to that number */
	double *starts;        /* by span, in microseconds since 1970 */
} Export;

/* References need ids that are unique. A span whose id is missing or taken gets one from its place. */
static char *
unique_id(const Waterfall *waterfall, int place)
{
	const char *id = row_text(waterfall->spans[place].row, "span_id");

	if (id != NULL && id[0] != '\0' &&
		GPOINTER_TO_INT(g_hash_table_lookup(waterfall->span_ids, id)) == place + 1)
		return g_strdup(id);
	for (guint attempt = 0;; attempt++)
	{
		char *made = g_strdup_printf("%08x%08x", G_MAXUINT32 - attempt, place);

		if (!g_hash_table_contains(waterfall->span_ids, made))
			return made;
		g_free(made);
	}
}

/* An orphan keeps its reference, for Jaeger to warn of. A cycle is broken, or none of it would be shown. */
static void
add_references(Export *export, const TimedSpan *span)
{
	const Waterfall *waterfall = export->waterfall;
	g_autofree char *parent = span->parent >= 0 ? unique_id(waterfall, span->parent)
							  : waterfall_is_in_cycle(waterfall, span)
								  ? NULL
								  : g_strdup(waterfall_lost_parent(span));

	json_begin_array(&export->json, "references");
	if (parent != NULL)
	{
		buffer_add_char(&export->json, '{');
		json_add_string(&export->json, "refType", "CHILD_OF");
		json_add_string(&export->json, "traceID", waterfall->trace_id);
		json_add_string(&export->json, "spanID", parent);
		buffer_add_char(&export->json, '}');
	}
	buffer_add_char(&export->json, ']');
}

/* The value is JSON already. */
static void
add_tag(Buffer *to, const char *key, const char *type, const char *value)
{
	json_write_comma(to);
	buffer_add_char(to, '{');
	json_add_string(to, "key", key);
	json_add_string(to, "type", type);
	json_write_key(to, TEXT("value"));
	buffer_add_text(to, text_of(value));
	buffer_add_char(to, '}');
}

static void
add_tags(Buffer *to, Row row)
{
	const char *attributes = row_text(row, "tags");

	json_begin_array(to, "tags");
	if (attributes != NULL)
		buffer_add(to, attributes + 1, strlen(attributes) - 2);
	if (row_text(row, "kind") != NULL)
		add_tag(to, "span.kind", "string", phrase("\"%s\"", row_text(row, "kind")).text);
	if (row_flag(row, "is_error"))
		add_tag(to, "error", "bool", "true");
	if (isfinite(row_number(row, "own_time")))
		add_tag(to, "gputrace.own_time_ms", "float64", row_text(row, "own_time"));
	if (isfinite(row_number(row, "usual_own_time")))
		add_tag(to, "gputrace.usual_own_time_ms", "float64", row_text(row, "usual_own_time"));
	if (row_flag(row, "on_critical_path"))
		add_tag(to, "gputrace.on_critical_path", "bool", "true");
	buffer_add_char(to, ']');
}

static guint
process_of(Export *export, Row row)
{
	char *service = (char *) (row_text(row, "service") != NULL ? row_text(row, "service") : UNKNOWN_SERVICE);

	if (!g_hash_table_contains(export->processes, service))
	{
		g_ptr_array_add(export->services, service);
		g_hash_table_insert(export->processes, service, GUINT_TO_POINTER(export->services->len));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(export->processes, service));
}

static void
add_microseconds(Buffer *to, const char *key, double microseconds)
{
	json_write_key(to, text_of(key));
	json_write_number(to, text_of(phrase("%.0f", microseconds).text));
}

/* Jaeger drops a span that starts at 0 or has no start, so such a span gets its parent's, or else 1. */
static void
add_span(Export *export, int place)
{
	const TimedSpan *span = &export->waterfall->spans[place];
	const char *operation = row_text(span->row, "operation");
	double start = row_number(span->row, "start");
	g_autofree char *id = unique_id(export->waterfall, place);
	Buffer *to = &export->json;

	export->starts[place] = !isnan(start) && start != 0 ? start
							: span->parent >= 0         ? export->starts[span->parent]
														: 1;
	json_write_comma(to);
	buffer_add_char(to, '{');
	json_add_string(to, "traceID", export->waterfall->trace_id);
	json_add_string(to, "spanID", id);
	json_add_string(to, "operationName", operation != NULL ? operation : "");
	add_references(export, span);
	add_microseconds(to, "startTime", export->starts[place]);
	add_microseconds(to, "duration", 1000 * fmax(span->duration, 0));
	add_tags(to, span->row);
	json_add_string(to, "processID", phrase("p%u", process_of(export, span->row)).text);
	json_begin_array(to, "logs");
	buffer_add_text(to, TEXT("]}"));
}

static void
add_processes(Export *export)
{
	Buffer *to = &export->json;

	json_write_key(to, TEXT("processes"));
	buffer_add_char(to, '{');
	for (guint i = 0; i < export->services->len; i++)
	{
		json_write_key(to, text_of(phrase("p%u", i + 1).text));
		buffer_add_char(to, '{');
		json_add_string(to, "serviceName", export->services->pdata[i]);
		json_begin_array(to, "tags");
		buffer_add_text(to, TEXT("]}"));
	}
	buffer_add_char(to, '}');
}

void
write_jaeger(const Waterfall *waterfall)
{
	g_autoptr(GPtrArray) services = g_ptr_array_new();
	g_autoptr(GHashTable) processes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree double *starts = g_new0(double, waterfall->span_count);
	Export export = {.waterfall = waterfall, .services = services, .processes = processes, .starts = starts};

	buffer_add_text(&export.json, TEXT("{\"data\":[{"));
	json_add_string(&export.json, "traceID", waterfall->trace_id);
	json_begin_array(&export.json, "spans");
	for (int place = 0; place < waterfall->span_count; place++)
		add_span(&export, place);
	buffer_add_char(&export.json, ']');
	add_processes(&export);
	buffer_add_text(&export.json, TEXT("}]}"));
	json_print(&export.json);
	buffer_free(&export.json);
}
