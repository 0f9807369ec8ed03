/*
 * One function for each output format. Each writes to standard output.
 */
#ifndef GPUTRACE_CLI_WRITERS_H
#define GPUTRACE_CLI_WRITERS_H

#include "cli/render/document.h"

void write_text(const Document *document, const char *trace_url);
void write_markdown(const Document *document, const char *trace_url);
void write_json(const Document *document, const char *trace_url);
void write_html(const Document *document, const char *trace_url);

#endif
