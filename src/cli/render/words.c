#include "cli/render/words.h"

#include <math.h>
#include <stdarg.h>

#include "ingest/base/text.h"
#include "cli/support/terminal.h"

Phrase
phrase(const char *format, ...)
{
	Phrase result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

Phrase
phrase_count(double count)
{
	Phrase digits = phrase("%.0f", count);
	Phrase result = {{0}};
	size_t length = 0;

	if (!(count < 1e18))
		return isnan(count) ? phrase("-") : phrase("%.3g", count);
	for (size_t i = 0, left = strlen(digits.text); left > 0; i++, left--)
	{
		if (i > 0 && left % 3 == 0)
			result.text[length++] = ',';
		result.text[length++] = digits.text[i];
	}
	return result;
}

/* Three digits, or all those before the point. */
static Phrase
figure(double value, const char *unit)
{
	if (isnan(value))
		return phrase("-");
	return value >= 999 ? phrase("%s%s", phrase_count(value).text, unit) : phrase("%.3g%s", value, unit);
}

Phrase
phrase_time(double ms)
{
	return figure(ms, " ms");
}

Phrase
phrase_share(double share)
{
	return figure(100 * share, "%");
}

Phrase
phrase_counted(double count, const char *noun)
{
	return phrase("%s %s%s", phrase_count(count).text, noun, count == 1 ? "" : "s");
}

Phrase
phrase_extent(const Document *document)
{
	if (!(document->span_count > 0) || document->measure == NULL)
		return phrase("no spans");
	return phrase("%s of %s, by %s", phrase_counted(document->span_count, "span").text,
				  phrase_counted(document->group_count, "operation").text,
				  strcmp(document->measure, "duration") == 0 ? "duration" : "own time");
}

Phrase
phrase_finding(Row group)
{
	double id = row_number(group, "finding_id");
	const char *since = row_text(group, "since");

	if (isnan(id) || since == NULL)
		return (Phrase){{0}};
	if (row_is(group, "state", "new"))
		return phrase("finding %.0f, new", id);
	if (row_is(group, "state", "ongoing"))
		return phrase("finding %.0f, %s since %s", id,
					  row_flag(group, "is_regression") ? "ongoing" : "still open", since);
	return phrase("finding %.0f, %s, opened %s", id,
				  row_is(group, "resolution", "accepted") ? "accepted" : "resolved", since);
}

Phrase
phrase_cause(const Cause *cause)
{
	Phrase time = phrase_time(cause->added_time);
	Phrase errors = phrase_share(cause->added_error_rate);
	const char *state = row_flag(cause->group, "is_muted")               ? ", muted"
						: row_is(cause->group, "resolution", "accepted") ? ", accepted"
																		 : "";

	if (!(cause->added_error_rate > 0))
		return phrase("adds %s to a request%s", time.text, state);
	/* A request that retries can gain more than one. */
	if (cause->added_error_rate > 1 && cause->added_time > 0)
		return phrase("adds %s and %.1f errors to a request%s", time.text, cause->added_error_rate, state);
	if (cause->added_error_rate > 1)
		return phrase("adds %.1f errors to a request%s", cause->added_error_rate, state);
	if (!(cause->added_time > 0))
		return phrase("adds errors to %s of requests%s", errors.text, state);
	return phrase("adds %s to a request, and errors to %s%s", time.text, errors.text, state);
}

/* Cut rather than rounded, so that a near miss never reads as the threshold itself. */
Phrase
phrase_near_miss(const Document *document, Row group)
{
	double z = greatest_z(group);
	const char *test = z == row_number(group, "z_slow")   ? "slower"
					   : z == row_number(group, "z_tail") ? "a slower tail"
														  : "failing";

	return phrase("z %.1f for %s, of the %g needed", floor(10 * z) / 10, test, document->threshold);
}

static Phrase
test_result(Row group, const char *column)
{
	double z = row_number(group, column);

	return isnan(z) ? phrase("-") : phrase("%.1f", z);
}

Phrase
phrase_tests(Row group)
{
	return phrase("z slow %s, tail %s, errors %s", test_result(group, "z_slow").text,
				  test_result(group, "z_tail").text, test_result(group, "z_error").text);
}

Phrase
phrase_call_change(Row call)
{
	if (row_is(call, "verdict", "unchanged"))
		return (Phrase){{0}};
	return phrase("%s to %s for each span (%s)", figure(row_number(call, "baseline_calls"), "").text,
				  figure(row_number(call, "current_calls"), "").text, row_text(call, "verdict"));
}

int
shown_of(int count)
{
	return count < MAX_SHOWN ? count : MAX_SHOWN;
}

Phrase
phrase_rest(int count)
{
	return count > MAX_SHOWN
			   ? phrase("And %s more, which the JSON format lists.", phrase_count(count - MAX_SHOWN).text)
			   : (Phrase){{0}};
}

void
list_facts(const Document *document, const Phrase *extent, Fact facts[MAX_FACTS])
{
	bool is_check = document->report == NULL;
	const char *error = document_run_text(document, "error");

	if (!is_check)
	{
		*facts++ = (Fact){"Report", document->report, true};
		*facts++ = (Fact){"Window", document_run_text(document, "period"), false};
	}
	*facts++ = (Fact){is_check ? "Current" : "Source", document->current, true};
	*facts++ = (Fact){"Baseline", document->baseline, is_check};
	*facts++ = error != NULL ? (Fact){"Error", error, true} : (Fact){"Read", extent->text, false};
	*facts = (Fact){0};
}

void
list_measurements(Row group, Measurement measurements[MEASUREMENTS])
{
	static const struct
	{
		const char *label;
		const char *column;
		Phrase (*show)(double);
	} kinds[MEASUREMENTS] = {{"Mean", "mean", phrase_time},
							 {"p50", "p50", phrase_time},
							 {"p95", "p95", phrase_time},
							 {"Errors", "error_rate", phrase_share},
							 {"Spans", "count", phrase_count}};

	for (int i = 0; i < MEASUREMENTS; i++)
		measurements[i] = (Measurement){
			kinds[i].label, kinds[i].show(row_number(group, phrase("baseline_%s", kinds[i].column).text)),
			kinds[i].show(row_number(group, phrase("current_%s", kinds[i].column).text))};
}

const char *
section_title(const Document *document, Section section)
{
	static const char *const titles[] = {
		[SECTION_REGRESSIONS] = "Regressions", [SECTION_MUTED] = "Muted",
		[SECTION_RESOLVED] = "Resolved",       [SECTION_GAPS] = "Missing spans",
		[SECTION_NEAR_MISSES] = "Near misses", [SECTION_NOTES] = "Notes",
		[SECTION_CHANGES] = "Other changes"};

	return section == SECTION_REGRESSIONS && document->entry_count > 0 ? "Other regressions"
																	   : titles[section];
}

char *
visible_name(const char *name)
{
	return escape_controls(name == NULL ? "(none)" : name[0] == '\0' ? "(empty)" : name);
}

char *
trace_link(const char *trace_url, Row group)
{
	const char *id = row_text(group, "example_trace_id");

	if (trace_url == NULL || id == NULL)
		return NULL;

	g_autofree char *escaped_id = g_uri_escape_string(id, NULL, false);
	g_autoptr(GString) link = g_string_new(trace_url);

	g_string_replace(link, TRACE_ID_PLACEHOLDER, escaped_id, 0);
	return g_uri_escape_string(link->str, ":/?#[]@!$&+,;=%", false);
}
