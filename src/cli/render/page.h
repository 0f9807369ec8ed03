/*
 * A page of HTML that needs no other file and no script, written to standard output.
 */
#ifndef GPUTRACE_CLI_PAGE_H
#define GPUTRACE_CLI_PAGE_H

/* Both parts of the title may be users' text. */
void page_begin(const char *title, const char *subtitle);
void page_end(void);

/* Prints users' text between two pieces of markup. It stays text in an element and in a quoted attribute. */
void print_escaped(const char *before, const char *value, const char *after);

#endif
