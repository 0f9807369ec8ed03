#include "cli/render/json_members.h"

#include <math.h>
#include <stdio.h>

#include "ingest/base/utf8.h"

void
json_add_string(Buffer *to, const char *key, const char *value)
{
	json_write_key(to, text_of(key));
	if (value != NULL)
		json_write_string(to, text_of(value));
	else
		buffer_add_text(to, TEXT("null"));
}

void
json_add_number(Buffer *to, const char *key, double value)
{
	json_write_key(to, text_of(key));
	if (isfinite(value))
		json_write_double(to, value);
	else
		buffer_add_text(to, TEXT("null"));
}

void
json_begin_array(Buffer *to, const char *key)
{
	json_write_key(to, text_of(key));
	buffer_add_char(to, '[');
}

/* JSON lets DEL and the C1 controls stand as they are, but a terminal would obey them. */
static void
print_without_controls(Text json)
{
	const unsigned char *bytes = (const unsigned char *) json.data;

	for (size_t i = 0; i < json.length; i++)
		if (bytes[i] == 0xC2 && bytes[i + 1] < 0xA0)
			printf("\\u%04x", bytes[++i]);
		else if (bytes[i] == 0x7F)
			fputs("\\u007f", stdout);
		else
			putchar(bytes[i]);
	putchar('\n');
}

void
json_print(const Buffer *json)
{
	g_auto(Buffer) cleaned = {0};

	/* A file's name need not be UTF-8. */
	utf8_add_cleaned(&cleaned, buffer_text(json));
	print_without_controls(buffer_text(&cleaned));
}
