/*
 * The options that choose an output format, and the printing of a Document in that format.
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

/* For an Option whose value is a link to traces. */
bool option_set_trace_url(const Option *option, void *field, const char *value, Failure *failure);

/* Returns the exit status. */
int output_document(const Document *document, const OutputOptions *options);

#endif
