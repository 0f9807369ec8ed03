#include "cli/support/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "ingest/base/text.h"

#define HELP_COLUMN 34

/* What getopt_long returns for long options, clear of every letter. */
enum
{
	CODE_HELP = 256,
	CODE_VERSION,
	CODE_FIRST_OPTION
};

bool
option_set_flag(const Option *option, void *field, const char *value, Failure *failure)
{
	(void) option, (void) value, (void) failure;
	*(bool *) field = true;
	return true;
}

bool
option_set_string(const Option *option, void *field, const char *value, Failure *failure)
{
	(void) option, (void) failure;
	*(const char **) field = value;
	return true;
}

bool
option_set_choice(const Option *option, void *field, const char *value, Failure *failure)
{
	int choice = text_position_in(text_of(value), option->value_name) + 1;

	memcpy(field, &choice, sizeof(choice));
	return choice > 0 || fail(failure, "--%s takes %s, not \"%s\"", option->name, option->value_name, value);
}

void
print_version(void)
{
	puts("gputrace " GPUTRACE_VERSION);
}

static void
print_option(const Option *option)
{
	int width = option->letter != 0 ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s %s", option->name, option->value_name != NULL ? option->value_name : "");
	if (width >= HELP_COLUMN)
	{
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void
print_help(const Usage *usage)
{
	fputs(usage->before, stdout);
	for (size_t i = 0; i < usage->group_count; i++)
	{
		printf("\n%s:\n", usage->groups[i].title);
		for (const Option *option = usage->groups[i].options; option->name != NULL; option++)
			print_option(option);
	}
	printf("\n%s", usage->after);
}

static void
add_long_option(Buffer *long_options, const char *name, bool has_value, int code)
{
	struct option entry = {name, has_value ? required_argument : no_argument, NULL, code};

	buffer_add(long_options, &entry, sizeof(entry));
}

static void
describe_to_getopt(const Usage *usage, Buffer *letters, Buffer *long_options)
{
	int code = CODE_FIRST_OPTION;

	buffer_add_char(letters, ':');
	for (size_t i = 0; i < usage->group_count; i++)
		for (const Option *option = usage->groups[i].options; option->name != NULL; option++)
		{
			add_long_option(long_options, option->name, option->value_name != NULL, code++);
			if (option->letter != 0)
				buffer_add(letters, (char[]){option->letter, ':'}, option->value_name != NULL ? 2 : 1);
		}
	buffer_add_char(letters, '\0');
	add_long_option(long_options, "help", false, CODE_HELP);
	add_long_option(long_options, "version", false, CODE_VERSION);
	add_long_option(long_options, NULL, false, 0);
}

static bool
apply(const Usage *usage, int wanted, char **argv, Failure *failure)
{
	int code = CODE_FIRST_OPTION;

	for (size_t i = 0; i < usage->group_count; i++)
		for (const Option *option = usage->groups[i].options; option->name != NULL; option++)
			if (code++ == wanted || option->letter == wanted)
				return option->set(option, (char *) usage->groups[i].target + option->offset, optarg,
								   failure);

	/* What follows an equals sign is not repeated, since it may be a secret. */
	const char *word = argv[optind - 1];
	int name_length = (int) strcspn(word, "=");

	/* As in psql, -h is the host and -? the help. */
	if (wanted == CODE_HELP || (wanted == '?' && optopt == '?'))
		print_help(usage);
	else if (wanted == CODE_VERSION)
		print_version();
	else if (wanted == ':')
		return fail(failure, "option %s needs a value", word);
	else if (optopt >= CODE_HELP)
		return fail(failure, "option %.*s takes no value", name_length, word);
	else if (optopt != 0)
		return fail(failure, "unknown option -%c", optopt);
	else
		return fail(failure, "unknown option %.*s", name_length, word);
	exit(EXIT_SUCCESS);
}

bool
options_parse(const Usage *usage, int argc, char **argv, int *first_operand, Failure *failure)
{
	g_auto(Buffer) letters = {0};
	g_auto(Buffer) long_options = {0};
	bool ok = true;
	int code;

	describe_to_getopt(usage, &letters, &long_options);
	while (ok && (code = getopt_long(argc, argv, letters.data, (const void *) long_options.data, NULL)) != -1)
		ok = apply(usage, code, argv, failure);
	*first_operand = optind;
	return ok || fail_hint(failure, "Try \"gputrace %s --help\".", argv[0]);
}
