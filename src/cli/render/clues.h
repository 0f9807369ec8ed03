/*
 * What the spans say of each regression beyond its verdict: where it lies, what is new in its service, when
 * it began, and its example trace.
 */
#ifndef GPUTRACE_CLI_CLUES_H
#define GPUTRACE_CLI_CLUES_H

#include "cli/render/document.h"

/*
 * Fills a Document's clues from a query, as queries/clues.sql describes, and if asked its waterfalls. If the
 * server fails, the Document says why in their place, and the transaction is of no more use. Only an
 * interrupt is a failure.
 */
bool read_clues(Document *document, const Extension *extension, const char *query, int count,
				const char *const *parameters, bool wants_waterfalls, Failure *failure);

/* A group's row of the clues. If it has none, every column is NULL. */
Row clues_of(const Document *document, Row group);

/* The spans of a group's example trace, for waterfall_open(), or NULL. */
const PGresult *example_of(const Document *document, Row group);

/* How a format marks up a line of clues. */
typedef struct ClueStyle
{
	const char *before_label;
	const char *after_label;
	const char *after_line;
	void (*print_name)(const char *name);
	void (*print_prose)(const char *text);
} ClueStyle;

/* Prints a line for each of a group's clues, other than its example trace. */
void print_clues(const ClueStyle *style, const Document *document, Row group);

#endif
