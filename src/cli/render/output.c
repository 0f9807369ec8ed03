#include "cli/render/output.h"

#include "ingest/base/text.h"

#define PLACEHOLDER "{trace_id}"

static bool
set_trace_url(const Option *option, void *field, const char *value, Failure *failure)
{
	Text url = text_of(value);

	if ((text_starts_with(url, TEXT("http://")) || text_starts_with(url, TEXT("https://"))) &&
		strstr(value, PLACEHOLDER) != NULL)
		return option_set_string(option, field, value, failure);
	failure_set_cause(failure, "--%s takes an http or https URL that holds %s, not \"%s\"", option->name,
					  PLACEHOLDER, value);
	return fail_hint(failure, "For Jaeger: http://localhost:16686/trace/%s", PLACEHOLDER);
}

OptionGroup
output_option_group(OutputOptions *options)
{
	static const Option table[] = {
		{"format", 'f', "text|markdown|json|html", "what to print (default: text)",
		 offsetof(OutputOptions, format), option_set_choice},
		{"trace-url", 0, "URL", "links example traces; " PLACEHOLDER " stands for the id",
		 offsetof(OutputOptions, trace_url), set_trace_url},
		{0},
	};

	return (OptionGroup){"Output", table, options};
}

static void
add_encoded(Buffer *to, char c, const char *also_plain)
{
	char escape[4];

	if (is_letter(c) || is_digit(c) || strchr("-._~", c) != NULL || strchr(also_plain, c) != NULL)
		buffer_add_char(to, c);
	else
		buffer_add(to, escape, snprintf(escape, sizeof(escape), "%%%02X", (unsigned char) c));
}

char *
trace_link(const char *trace_url, Row group)
{
	const char *id = row_text(group, "example_trace_id");
	Buffer link = {0};

	if (trace_url == NULL || id == NULL)
		return NULL;
	for (const char *at = trace_url; *at != '\0'; at++)
		if (strncmp(at, PLACEHOLDER, strlen(PLACEHOLDER)) == 0)
		{
			for (const char *c = id; *c != '\0'; c++)
				add_encoded(&link, *c, "");
			at += strlen(PLACEHOLDER) - 1;
		}
		else
			add_encoded(&link, *at, ":/?#[]@!$&+,;=%");
	buffer_add_char(&link, '\0');
	return link.data;
}

int
output_document(const Document *document, const OutputOptions *options)
{
	static void (*const writers[])(const Document *, const char *) = {[OUTPUT_TEXT] = write_text,
																	  [OUTPUT_MARKDOWN] = write_markdown,
																	  [OUTPUT_JSON] = write_json,
																	  [OUTPUT_HTML] = write_html};

	writers[options->format](document, options->trace_url);
	return document_exit_status(document);
}
