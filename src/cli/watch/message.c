#include "cli/watch/message.h"

#include "cli/render/words.h"
#include "cli/support/terminal.h"
#include "ingest/base/json_writer.h"
#include "ingest/base/utf8.h"

/* Slack refuses a block with a longer text, and Alertmanager passes its texts on to such places. */
#define MAX_TEXT_BYTES 3000
#define ELLIPSIS "\xE2\x80\xA6"

static bool
is_resolved(Row message)
{
	return row_is(message, "status", "resolved");
}

char *
message_headline(Row message)
{
	const char *summary = row_text(message, "summary");
	const char *resolution = row_text(message, "resolution");

	if (!is_resolved(message))
		return g_strconcat("Alert: ", summary, NULL);
	return resolution != NULL ? g_strdup_printf("Resolved (%s): %s", resolution, summary)
							  : g_strconcat("Resolved: ", summary, NULL);
}

/* "Where: pod = a. New in its service: version = 42.", or NULL if neither is known. The caller frees it. */
static char *
clues_of(Row message)
{
	const char *whereabouts = row_text(message, "whereabouts");
	const char *new_values = row_text(message, "new_in_service");
	GString *text = g_string_new(NULL);

	if (whereabouts != NULL)
		g_string_append_printf(text, "Where: %s.", whereabouts);
	if (new_values != NULL)
		g_string_append_printf(text, "%sNew in its service: %s.", text->len > 0 ? " " : "", new_values);
	return g_string_free(text, text->len == 0);
}

/* What happened, and where it lies. The caller frees it. */
static char *
description_of(Row message)
{
	g_autofree char *clues = clues_of(message);

	return g_strjoin(" ", row_text(message, "explanation"), clues, NULL);
}

/* What a reader needs to look a finding up or to mute it. The caller frees it. */
static char *
reference_of(Row message)
{
	GString *text = g_string_new(NULL);

	if (row_text(message, "finding_id") != NULL)
		g_string_append_printf(text, "Finding %s of report \"%s\", in ", row_text(message, "finding_id"),
							   row_text(message, "report"));
	else
		g_string_append(text, "In ");
	g_string_append_printf(text, "database \"%s\".", row_text(message, "database"));
	if (row_text(message, "example_trace_id") != NULL)
		g_string_append_printf(text, " Example trace: %s", row_text(message, "example_trace_id"));
	return g_string_free(text, false);
}

/* Slack reads &, < and > as markup, such as the mention <!channel>, and decodes no other entity. */
static const char *
slack_entity(char c)
{
	return c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : NULL;
}

/* A text fit to be shown, cut between characters if it is too long. The caller frees it. */
static char *
shown(const char *text, bool is_for_slack)
{
	g_autofree char *visible = escape_controls(text);
	GString *result = g_string_new(NULL);

	for (const char *at = visible; *at != '\0'; at = g_utf8_next_char(at))
	{
		const char *entity = is_for_slack ? slack_entity(*at) : NULL;
		Text next = entity != NULL ? text_of(entity) : (Text){at, (size_t) (g_utf8_next_char(at) - at)};

		if (result->len + next.length + strlen(ELLIPSIS) > MAX_TEXT_BYTES)
		{
			g_string_append(result, ELLIPSIS);
			break;
		}
		g_string_append_len(result, next.data, (gssize) next.length);
	}
	return g_string_free(result, false);
}

static void
write_raw(Buffer *to, const char *json)
{
	buffer_add_text(to, text_of(json));
}

/* Leaves out a member whose value is NULL or empty. */
static void
write_member(Buffer *to, const char *key, const char *value)
{
	if (value == NULL || value[0] == '\0')
		return;
	json_write_key(to, text_of(key));
	json_write_string(to, text_of(value));
}

static void
write_shown(Buffer *to, const char *key, const char *value)
{
	g_autofree char *text = value != NULL ? shown(value, false) : NULL;

	write_member(to, key, text);
}

static const char *
alert_name(Row message)
{
	return row_is(message, "kind", "regression")      ? "GputraceRegression"
		   : row_is(message, "kind", "no data")       ? "GputraceNoData"
		   : row_is(message, "kind", "report failed") ? "GputraceReportFailed"
													  : "GputraceStoreFailed";
}

/* Labels are an alert's identity, so what can change, such as the verdict, is an annotation. */
void
message_write_alert(Buffer *to, Row message, const char *trace_url)
{
	static const char *const labels[] = {"database",   "role",    "report",   "store",
										 "finding_id", "service", "operation"};
	static const char *const annotations[] = {"summary",        "verdict",          "whereabouts",
											  "new_in_service", "example_trace_id", "resolution"};
	g_autofree char *description = description_of(message);
	g_autofree char *link = trace_link(trace_url, message);

	write_raw(to, "{\"labels\":{");
	write_member(to, "alertname", alert_name(message));
	for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
		write_shown(to, labels[i], row_text(message, labels[i]));

	write_raw(to, "},\"annotations\":{");
	write_shown(to, "description", description);
	for (size_t i = 0; i < G_N_ELEMENTS(annotations); i++)
		write_shown(to, annotations[i], row_text(message, annotations[i]));
	write_member(to, "trace_url", link);
	write_raw(to, "}");

	/* Without endsAt, an alert lasts for Alertmanager's resolve_timeout after it was last heard. */
	write_member(to, "startsAt", row_text(message, "since"));
	write_member(to, "endsAt", row_text(message, "resolved_at"));
	write_member(to, "generatorURL", link);
	write_raw(to, "}");
}

/* In plain_text, a name's * or _ is not formatting, nor its :x: an emoji. */
static void
write_plain_text(Buffer *to, const char *text)
{
	g_autofree char *escaped = shown(text, true);

	write_raw(to, "{\"type\":\"plain_text\",\"emoji\":false");
	write_member(to, "text", escaped);
	write_raw(to, "}");
}

static void
write_section(Buffer *to, const char *text)
{
	if (text == NULL || text[0] == '\0')
		return;
	write_raw(to, "{\"type\":\"section\",\"text\":");
	write_plain_text(to, text);
	write_raw(to, "},");
}

static void
write_slack_link(Buffer *to, const char *link)
{
	g_autofree char *escaped = shown(link, true);
	g_autofree char *markup = g_strdup_printf("<%s|Open the trace>", escaped);

	if (strlen(markup) > MAX_TEXT_BYTES)
		return;
	write_raw(to, ",{\"type\":\"mrkdwn\",\"verbatim\":true");
	write_member(to, "text", markup);
	write_raw(to, "}");
}

/* The blocks are what the channel shows, and "text" what a notification does. */
void
message_write_slack(Buffer *to, Row message, const char *trace_url)
{
	g_autofree char *headline = message_headline(message);
	g_autofree char *description = description_of(message);
	g_autofree char *clues = clues_of(message);
	g_autofree char *reference = reference_of(message);
	g_autofree char *link = trace_link(trace_url, message);
	g_autofree char *whole = g_strconcat(headline, ". ", description, NULL);
	g_autofree char *notification = shown(whole, true);

	write_raw(to, "{\"mrkdwn\":false,\"unfurl_links\":false,\"unfurl_media\":false");
	write_member(to, "text", notification);
	write_raw(to, ",\"blocks\":[");
	write_section(to, headline);
	write_section(to, row_text(message, "explanation"));
	write_section(to, clues);
	write_raw(to, "{\"type\":\"context\",\"elements\":[");
	write_plain_text(to, reference);
	if (link != NULL)
		write_slack_link(to, link);
	write_raw(to, "]}]}");
}

void
message_write_json(Buffer *to, Row message, const char *trace_url)
{
	g_autofree char *link = trace_link(trace_url, message);

	write_raw(to, "{");
	write_member(to, "trace_url", link);
	json_write_comma(to);
	utf8_add_cleaned(to, text_after(text_of(row_text(message, "json")), strlen("{")));
}

static void
write_line(Buffer *to, const char *indent, const char *text)
{
	if (text == NULL)
		return;

	g_autofree char *line = shown(text, false);

	write_raw(to, indent);
	write_raw(to, line);
	write_raw(to, "\n");
}

void
message_write_text(Buffer *to, Row message, const char *trace_url)
{
	g_autofree char *headline = message_headline(message);
	g_autofree char *clues = clues_of(message);
	g_autofree char *reference = reference_of(message);
	g_autofree char *link = trace_link(trace_url, message);

	write_line(to, "", headline);
	write_line(to, "  ", row_text(message, "explanation"));
	write_line(to, "  ", clues);
	write_line(to, "  ", reference);
	write_line(to, "  ", link);
}
