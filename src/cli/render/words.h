/*
 * The words and figures that text, Markdown and HTML share.
 */
#ifndef GPUTRACE_CLI_WORDS_H
#define GPUTRACE_CLI_WORDS_H

#include "cli/render/document.h"

/* Returned by value, so that several can be arguments of one call. It holds no name. */
typedef struct Phrase
{
	char text[160];
} Phrase;

Phrase phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each gives a dash for NaN. */
Phrase phrase_count(double count);
Phrase phrase_time(double ms);
Phrase phrase_share(double share);

Phrase phrase_counted(double count, const char *noun);

/* "1,200 spans of 3 operations, by own time". */
Phrase phrase_extent(const Document *document);

/* "finding 7, ongoing since ..."; empty if the group has no finding. */
Phrase phrase_finding(Row group);

/* "adds 30 ms and 12% errors to its calls", said of an entry point. */
Phrase phrase_cause(const Cause *cause);

/* "z 3.4 of the 5 needed". */
Phrase phrase_near_miss(const Document *document, Row group);

/* "z_slow 1.2, z_tail 0.4, z_error -". */
Phrase phrase_tests(Row group);

/* "1 to 8 for each span", for a row of gputrace_calls; empty if the calls have not changed. */
Phrase phrase_call_change(Row call);

/* What a section does not show; empty if it shows all. */
Phrase phrase_rest(int count);

/* A line about the whole document. Its value may be users' text. */
typedef struct Fact
{
	const char *label;
	const char *value;
	bool is_users;
} Fact;

/* The Facts end with one that has no label, and point into the document and the Phrase. */
#define MAX_FACTS 6
void list_facts(const Document *document, const Phrase *extent, Fact facts[MAX_FACTS]);

/* A line of the table of a group's figures. */
typedef struct Measurement
{
	const char *label;
	Phrase baseline;
	Phrase current;
} Measurement;

#define MEASUREMENTS 5
void list_measurements(Row group, Measurement measurements[MEASUREMENTS]);

#define ENTRY_POINTS_TITLE "Entry points that got worse"
#define ALL_GROUPS_TITLE "All operations"
#define NO_CAUSE "No single operation below it passes a test."

const char *section_title(const Document *document, Section section);

/* How many of a list are shown. */
int shown_of(int count);

/* The name as it is shown, with escapes for its control characters. The caller frees it. */
char *visible_name(const char *name);

#define TRACE_ID_PLACEHOLDER "{trace_id}"

/*
 * The link to a group's example trace, which the caller frees, or NULL. Of the characters that mean
 * something in HTML or Markdown, it holds only the ampersand.
 */
char *trace_link(const char *trace_url, Row group);

#endif
