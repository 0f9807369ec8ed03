#include "engine/support/failure.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local ErrorReport failure;

void
failure_record(ErrorKind kind, const char *format, ...)
{
	ErrorReport report = {.kind = kind};
	va_list arguments;

	/* Built aside, because a new message may quote the last one. */
	va_start(arguments, format);
	(void) vsnprintf(report.message, sizeof(report.message), format, arguments);
	va_end(arguments);
	failure = report;
}

ErrorReport *
last_failure(void)
{
	return &failure;
}

void
engine_log(const char *format, ...)
{
	char line[4096];
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	(void) fprintf(stderr, "gputrace-engine: %s\n", line);
}
