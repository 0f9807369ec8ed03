/*
 * The formats, and the options that choose one. Each format writes to standard output.
 */
#ifndef GPUTRACE_CLI_OUTPUT_H
#define GPUTRACE_CLI_OUTPUT_H

#include "cli/render/document.h"

typedef enum OutputFormat
{
	OUTPUT_TEXT = 1,
	OUTPUT_MARKDOWN,
	OUTPUT_JSON,
	OUTPUT_HTML
} OutputFormat;

typedef struct OutputOptions
{
	OutputFormat format;
	const char *trace_url; /* a template, or NULL */
} OutputOptions;

OptionGroup output_option_group(OutputOptions *options);

/* Returns the exit status. */
int output_document(const Document *document, const OutputOptions *options);

void write_text(const Document *document, const char *trace_url);
void write_markdown(const Document *document, const char *trace_url);
void write_json(const Document *document, const char *trace_url);
void write_html(const Document *document, const char *trace_url);

/*
 * The link to a group's example trace, which the caller frees, or NULL. Of the characters that mean
 * something in HTML or Markdown, it holds only the ampersand.
 */
char *trace_link(const char *trace_url, Row group);

#endif
