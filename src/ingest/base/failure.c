#include "ingest/base/failure.h"

#include <stdarg.h>
#include <stdio.h>

#define FORMAT_IF_EMPTY(field, format)                                                                       \
	do                                                                                                       \
	{                                                                                                        \
		va_list arguments;                                                                                   \
		va_start(arguments, format);                                                                         \
		if ((field)[0] == '\0')                                                                              \
			vsnprintf(field, sizeof(field), format, arguments);                                              \
		va_end(arguments);                                                                                   \
	} while (0)

void
failure_set_cause(Failure *failure, const char *format, ...)
{
	FORMAT_IF_EMPTY(failure->cause, format);
}

void
failure_set_hint(Failure *failure, const char *format, ...)
{
	FORMAT_IF_EMPTY(failure->hint, format);
}

void
failure_set_place(Failure *failure, const char *format, ...)
{
	FORMAT_IF_EMPTY(failure->place, format);
}

void
failure_set_file(Failure *failure, const char *name)
{
	snprintf(failure->file, sizeof(failure->file), "%s", name);
}
