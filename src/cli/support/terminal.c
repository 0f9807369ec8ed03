#include "cli/support/terminal.h"

#include <glib.h>

char *
escape_controls(const char *text)
{
	GString *escaped = g_string_new(NULL);

	while (*text != '\0')
	{
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && !g_unichar_iscntrl(character))
		{
			g_string_append_unichar(escaped, character);
			text = g_utf8_next_char(text);
		}
		else
			g_string_append_printf(escaped, "\\x%02x", (unsigned char) *text++);
	}
	return g_string_free(escaped, false);
}

void
print_safely(FILE *to, const char *text)
{
	g_autofree char *escaped = escape_controls(text);

	fputs(escaped, to);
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
	flockfile(stderr); /* so that two threads' lines do not mix */
	fprintf(stderr, "gputrace: %s: ", level);
	print_part(text, "\n");
	funlockfile(stderr);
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
