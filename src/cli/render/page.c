#include "cli/render/page.h"

#include <string.h>

#include "cli/support/embed.h"
#include "cli/render/words.h"

EMBED(page_css, "render/page.css");

/* The policy is a second guard behind escaping. The empty icon saves the browser asking for one. */
static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\""
	" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta name=\"referrer\" content=\"no-referrer\">\n<link rel=\"icon\" href=\"data:,\">\n";

void
print_escaped(const char *before, const char *value, const char *after)
{
	g_autofree char *text = visible_name(value);

	fputs(before, stdout);
	for (const char *c = text; *c != '\0'; c++)
		if (strchr("&<>\"'", *c) != NULL)
			printf("&#%d;", *c);
		else
			putchar(*c);
	fputs(after, stdout);
}

void
page_begin(const char *title, const char *subtitle)
{
	fputs(head, stdout);
	print_escaped("<title>", title, " - ");
	print_escaped("", subtitle, "</title>\n");
	printf("<style>\n%s</style>\n</head>\n<body>\n<main>\n", page_css);
}

void
page_end(void)
{
	puts("</main>\n</body>\n</html>");
}
