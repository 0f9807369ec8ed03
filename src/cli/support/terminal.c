#include "cli/support/terminal.h"

#include "ingest/base/utf8.h"

static bool
is_control(Text text)
{
	const unsigned char *bytes = (const unsigned char *) text.data;

	return bytes[0] < 0x20 || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

void
print_safely(FILE *to, const char *text)
{
	for (Text rest = text_of(text); rest.length > 0;)
	{
		size_t length = utf8_character_length(rest);

		if (length == 0 || is_control(rest))
		{
			fprintf(to, "\\x%02x", (unsigned char) rest.data[0]);
			length = 1;
		}
		else
			fwrite(rest.data, 1, length, to);
		rest = text_after(rest, length);
	}
}

static void
print_part(const char *part, const char *after)
{
	if (part[0] == '\0')
		return;
	print_safely(stderr, part);
	fputs(after, stderr);
}

void
print_message(const char *level, const char *text)
{
	fprintf(stderr, "gputrace: %s: ", level);
	print_part(text, "\n");
}

void
print_failure(const Failure *failure)
{
	fputs("gputrace: error: ", stderr);
	print_part(failure->file, ": ");
	print_part(failure->place, ": ");
	print_part(failure->cause, "\n");
	if (failure->hint[0] != '\0')
		print_message("hint", failure->hint);
}
