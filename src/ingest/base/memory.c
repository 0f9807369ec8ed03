#include "ingest/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ingest/base/failure.h"

void
out_of_memory(void)
{
	fputs("gputrace: error: out of memory\n", stderr);
	exit(EXIT_TROUBLE);
}

void *
allocate_zeroed(size_t size)
{
	void *block = calloc(1, size > 0 ? size : 1);

	if (block == NULL)
		out_of_memory();
	return block;
}

void *
reallocate(void *block, size_t size)
{
	void *moved = realloc(block, size > 0 ? size : 1);

	if (moved == NULL)
		out_of_memory();
	return moved;
}

char *
string_printf(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	int length = vasprintf(&string, format, arguments);
	va_end(arguments);
	if (length < 0)
		out_of_memory();
	return string;
}
