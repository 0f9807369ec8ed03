#include "cli/render/output.h"

#include "cli/render/words.h"
#include "cli/render/writers.h"
#include "ingest/base/text.h"

bool
option_set_trace_url(const Option *option, void *field, const char *value, Failure *failure)
{
	Text url = text_of(value);

	if ((text_starts_with(url, TEXT("http://")) || text_starts_with(url, TEXT("https://"))) &&
		strstr(value, TRACE_ID_PLACEHOLDER) != NULL)
		return option_set_string(option, field, value, failure);
	failure_set_cause(failure, "--%s takes an http or https URL that holds %s, not \"%s\"", option->name,
					  TRACE_ID_PLACEHOLDER, value);
	return fail_hint(failure, "For Jaeger: http://localhost:16686/trace/%s", TRACE_ID_PLACEHOLDER);
}

OptionGroup
output_option_group(OutputOptions *options)
{
	static const Option table[] = {
		{"format", 'f', "text|markdown|json|html", "what to print (default: text)",
		 offsetof(OutputOptions, format), option_set_choice},
		{"trace-url", 0, "URL", "links example traces; " TRACE_ID_PLACEHOLDER " stands for the id",
		 offsetof(OutputOptions, trace_url), option_set_trace_url},
		{0},
	};

	return (OptionGroup){"Output", table, options};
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
