/*
 * One JSON object on one line. Its members may be added to, but never change.
 */
#include "cli/render/clues.h"
#include "cli/render/json_members.h"
#include "cli/render/words.h"
#include "cli/render/writers.h"

/* From pg_type, whose header is the server's. */
#define BOOL_OID 16
#define TEXT_OID 25
#define JSONB_OID 3802

static void
add_cell(Buffer *to, Row row, int column)
{
	const char *name = PQfname(row.result, column);
	const char *value = row_text(row, name);
	Oid type = PQftype(row.result, column);

	if (value == NULL || type == TEXT_OID)
	{
		json_add_string(to, name, value);
		return;
	}
	json_write_key(to, text_of(name));
	if (type == BOOL_OID)
		json_write_boolean(to, row_flag(row, name));
	else if (type == JSONB_OID)
		buffer_add_text(to, text_of(value));
	else
		json_write_number(to, text_of(value));
}

/* Leaves the object open for more members. */
static void
begin_row(Buffer *to, Row row)
{
	json_write_comma(to);
	buffer_add_char(to, '{');
	for (int column = 0; column < PQnfields(row.result); column++)
		if (strcmp(PQfname(row.result, column), "since") != 0 &&
			strcmp(PQfname(row.result, column), "part") != 0)
			add_cell(to, row, column);
}

static void
add_group(Buffer *to, const Document *document, Row group, const char *trace_url)
{
	g_autofree char *link = trace_link(trace_url, group);
	RowList calls = document_calls_of(document, group);
	Row clues = clues_of(document, group);
	const char *places = row_text(clues, "places");

	begin_row(to, group);
	json_add_string(to, "example_trace_url", link);
	json_add_string(to, "began", row_text(clues, "began"));
	json_write_key(to, TEXT("where"));
	buffer_add_text(to, text_of(places != NULL ? places : "[]"));
	json_begin_array(to, "calls");
	for (int i = 0; i < calls.count; i++)
	{
		begin_row(to, calls.rows[i]);
		buffer_add_char(to, '}');
	}
	buffer_add_text(to, TEXT("]}"));
}

static void
add_groups(Buffer *to, const Document *document, const char *trace_url)
{
	json_begin_array(to, "groups");
	for (Row group = {document->groups, 0}; group.index < PQntuples(group.result); group.index++)
		if (document->lists_all || is_notable(group))
			add_group(to, document, group, trace_url);
	buffer_add_char(to, ']');
}

static void
add_near_misses(Buffer *to, const Document *document, const char *trace_url)
{
	RowList list = document->sections[SECTION_NEAR_MISSES];

	json_begin_array(to, "near_misses");
	for (int i = 0; i < list.count; i++)
		add_group(to, document, list.rows[i], trace_url);
	buffer_add_char(to, ']');
}

static void
add_entry_points(Buffer *to, const Document *document)
{
	json_begin_array(to, "entry_points");
	for (Row entry = {document->entry_points, 0}; entry.index < PQntuples(entry.result); entry.index++)
		if (document->lists_all || row_flag(entry, "is_worse"))
		{
			begin_row(to, entry);
			buffer_add_char(to, '}');
		}
	buffer_add_char(to, ']');
}

static void
add_services(Buffer *to, const Document *document)
{
	json_begin_array(to, "services");
	for (int i = 0; i < document->service_count; i++)
	{
		json_write_comma(to);
		buffer_add_char(to, '{');
		json_add_string(to, "service", document->services[i].name);
		json_add_number(to, "cost", document->services[i].cost);
		json_add_number(to, "regression_count", document->services[i].regression_count);
		buffer_add_char(to, '}');
	}
	buffer_add_char(to, ']');
}

void
write_json(const Document *document, const char *trace_url)
{
	g_auto(Buffer) json = {0};

	buffer_add_char(&json, '{');
	json_add_string(&json, "status", document->status);
	json_add_string(&json, "summary", document->headline);
	if (document->report != NULL)
	{
		json_add_string(&json, "report", document->report);
		json_add_string(&json, "window_start", document_run_text(document, "window_start"));
		json_add_string(&json, "window_end", document_run_text(document, "window_end"));
		json_add_string(&json, "error", document_run_text(document, "error"));
		json_write_key(&json, TEXT("is_overdue"));
		json_write_boolean(&json, document->caveat != NULL);
	}
	json_add_string(&json, "current", document->current);
	json_add_string(&json, "baseline", document->baseline);
	json_add_string(&json, "measure", document->measure);
	json_add_number(&json, "span_count", document->span_count);
	json_add_number(&json, "group_count", document->group_count);
	json_add_number(&json, "regression_count", document->sections[SECTION_REGRESSIONS].count);
	json_add_string(&json, "missing_clues", document->missing_clues);
	add_entry_points(&json, document);
	add_services(&json, document);
	add_groups(&json, document, trace_url);
	add_near_misses(&json, document, trace_url);
	buffer_add_char(&json, '}');
	json_print(&json);
}
