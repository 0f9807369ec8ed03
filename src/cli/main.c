/*
 * gputrace, the command-line client.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/commands.h"
#include "cli/support/interrupt.h"
#include "cli/support/options.h"
#include "cli/support/terminal.h"

static const struct
{
	const char *name;
	const char *summary;
	int (*run)(int argc, char **argv, Failure *failure);
} commands[] = {
	{"load", "load trace files into a table", load_command},
	{"receive", "take spans over OTLP into a table", receive_command},
	{"check", "print the regressions between two tables, queries or trace files", check_command},
	{"report", "print the latest run of a scheduled report", report_command},
	{"trace", "print one trace as a waterfall", trace_command},
	{"watch", "run stores and reports, and send their findings as alerts", watch_command},
};

static void
print_help(void)
{
	puts("Usage: gputrace COMMAND [OPTION]... [ARGUMENT]...\n\n"
		 "The command-line client of gputrace, which scores and compares tracing spans in PostgreSQL.\n\n"
		 "Commands:");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		printf("  %-11s%s\n", commands[i].name, commands[i].summary);
	puts("\nOptions:\n"
		 "  --help     show this help, or after a command its own\n"
		 "  --version  show the version\n\n"
		 "Example:\n"
		 "  gputrace load -d mydb traces.json");
}

static int
run(int argc, char **argv, Failure *failure)
{
	const char *word = argc > 1 ? argv[1] : "";

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (strcmp(word, commands[i].name) == 0)
			return commands[i].run(argc - 1, argv + 1, failure);

	if (strcmp(word, "--help") == 0 || strcmp(word, "-?") == 0 || strcmp(word, "-h") == 0 ||
		strcmp(word, "help") == 0)
		print_help();
	else if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
		print_version();
	else
	{
		if (argc > 1)
			failure_set_cause(failure, "\"%.*s\" is not a command; the command comes first",
							  (int) strcspn(word, "="), word);
		failure_set_cause(failure, "no command given");
		failure_set_hint(failure, "Try \"gputrace --help\".");
		return EXIT_TROUBLE;
	}
	return EXIT_SUCCESS;
}

/* GLib's fatal errors are failures to allocate. The server rolls back whatever was under way. */
static void
log_from_glib(const char *domain, GLogLevelFlags level, const char *message, void *context)
{
	if ((level & G_LOG_LEVEL_ERROR) != 0)
	{
		fputs("gputrace: error: out of memory\n", stderr);
		exit(EXIT_TROUBLE);
	}
	g_log_default_handler(domain, level, message, context);
}

int
main(int argc, char **argv)
{
	Failure failure = {0};

	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	g_log_set_default_handler(log_from_glib, NULL);

	int status = run(argc, argv, &failure);

	if (fflush(stdout) != 0)
	{
		failure_set_cause(&failure, "could not write the output: %s", strerror(errno));
		status = EXIT_TROUBLE;
	}
	if (has_failed(&failure))
	{
		print_failure(&failure);
		interrupt_exit_if_noted();
	}
	return status;
}
