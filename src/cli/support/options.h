/*
 * Command lines, from tables that also give the help. Options come in groups, so that commands can
 * share one; each group fills a structure of the caller's. getopt_long reads them, because GLib's parser
 * refuses what psql takes, such as -dmydb.
 */
#ifndef GPUTRACE_CLI_OPTIONS_H
#define GPUTRACE_CLI_OPTIONS_H

#include <stddef.h>

#include "ingest/base/failure.h"

typedef struct Option
{
	const char *name;       /* NULL ends a table */
	char letter;            /* or 0 */
	const char *value_name; /* NULL for a flag */
	const char *help;
	size_t offset; /* of the field that it sets */
	bool (*set)(const struct Option *option, void *field, const char *value, Failure *failure);
} Option;

typedef struct OptionGroup
{
	const char *title;
	const Option *options;
	void *target;
} OptionGroup;

typedef struct Usage
{
	const char *before; /* the synopsis and description */
	const char *after;  /* the examples */
	const OptionGroup *groups;
	size_t group_count;
} Usage;

/* For a bool, for a string, and for an enum that counts the choices in value_name ("a|b") from 1. */
bool option_set_flag(const Option *option, void *field, const char *value, Failure *failure);
bool option_set_string(const Option *option, void *field, const char *value, Failure *failure);
bool option_set_choice(const Option *option, void *field, const char *value, Failure *failure);

/*
 * Reads a command's arguments, of which the first is its name, and moves the operands to the end, from
 * *first_operand on. --help and --version print and exit.
 */
bool options_parse(const Usage *usage, int argc, char **argv, int *first_operand, Failure *failure);

void print_version(void);

#endif
