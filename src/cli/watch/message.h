/*
 * A message, in the form that each kind of destination takes. Names, explanations and errors are users'
 * text, and stay text in every form.
 */
#ifndef GPUTRACE_CLI_MESSAGE_H
#define GPUTRACE_CLI_MESSAGE_H

#include "cli/render/rows.h"
#include "ingest/base/text.h"

/* The query whose rows are messages, given a call of a function that returns them as JSON. */
#define MESSAGES_FROM(call)                                                                                  \
	"SELECT json, m.* FROM " call " json, pg_catalog.jsonb_to_record(json) m (id text, status text,"         \
	" kind text, database text, role text, report text, store text, finding_id text, service text,"          \
	" operation text, summary text, verdict text, explanation text, whereabouts text, new_in_service text,"  \
	" example_trace_id text, since text, resolved_at text, resolution text)"

/* One line, such as "Resolved (recovered): shop pay: slower". The caller frees it. */
char *message_headline(Row message);

/* Each appends to the buffer. trace_url may be NULL. */
void message_write_alert(Buffer *to, Row message, const char *trace_url); /* one of Alertmanager's array */
void message_write_slack(Buffer *to, Row message, const char *trace_url);
void message_write_json(Buffer *to, Row message, const char *trace_url);
void message_write_text(Buffer *to, Row message, const char *trace_url);

#endif
