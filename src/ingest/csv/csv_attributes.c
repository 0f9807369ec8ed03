/*
 * A row's other columns as attributes. A column that holds a whole map, in JSON or as ClickHouse
 * writes one, gives its members.
 */
#include "ingest/base/json_writer.h"
#include "ingest/csv/csv_table.h"
#include "ingest/json/json_walk.h"
#include "ingest/span/error_details.h"

static bool
write_object(void *to, const JsonValue *object)
{
	json_write_members_of(to, object);
	return true;
}

static bool
write_json_map(Buffer *to, Text cell)
{
	static const JsonShape whole = {.what = "an object", .finish = write_object};
	JsonWalk walk = {.shape = &whole, .context = to};
	Failure ignored = {0};
	Stream *stream = stream_from_text(cell, &ignored);
	bool ok = json_walk(&walk, stream);

	stream_close(stream);
	return ok;
}

static char
unescaped(char c)
{
	static const char letters[] = "bfnrt0";
	const char *letter = memchr(letters, c, sizeof(letters) - 1);

	return (char) (letter != NULL ? "\b\f\n\r\t\0"[letter - letters] : c);
}

/* Takes a string in single quotes off the text, and the one character that follows it. */
static bool
take_quoted(Text *text, Buffer *string, char *after)
{
	*text = text_trim(*text);
	string->length = 0;
	if (!text_starts_with(*text, TEXT("'")))
		return false;
	for (size_t i = 1; i + 1 < text->length; i++)
	{
		if (text->data[i] == '\'')
		{
			*after = text->data[i + 1];
			*text = text_after(*text, i + 2);
			return true;
		}
		if (text->data[i] == '\\')
			buffer_add_char(string, unescaped(text->data[++i]));
		else
			buffer_add_char(string, text->data[i]);
	}
	return false;
}

static bool
write_clickhouse_map(Buffer *to, Text cell)
{
	g_auto(Buffer) string = {0};
	char after = ',';
	bool ok = true;

	cell = text_after(cell, 1);
	while (ok && after == ',')
	{
		ok = take_quoted(&cell, &string, &after) && after == ':';
		json_write_key(to, buffer_text(&string));
		ok = ok && take_quoted(&cell, &string, &after);
		json_write_string(to, buffer_text(&string));
	}
	return ok && after == '}' && cell.length == 0;
}

static bool
write_map(Buffer *to, Text cell)
{
	g_auto(Buffer) members = {0};
	bool ok = text_starts_with(cell, TEXT("{'")) ? write_clickhouse_map(&members, cell)
												 : write_json_map(&members, cell);

	if (ok)
		json_write_members(to, buffer_text(&members));
	return ok;
}

static ErrorDetails
read_error_details(const Table *table, const Row *row)
{
	ErrorDetails details = {TEXT(""), TEXT(""), TEXT("")};

	for (size_t column = 0; column < row->count && column < table->header.count; column++)
		if (!cell_is_missing(text_trim(row->cells[column])) &&
			is_status_message_header(table->header.cells[column]))
			details.status_message = text_trim(row->cells[column]);
	return details;
}

void
csv_write_attributes(const Table *table, const Row *row, Buffer *to)
{
	error_details_write(to, read_error_details(table, row));
	for (size_t column = 0; column < row->count && column < table->header.count; column++)
	{
		Text name = text_trim(table->header.cells[column]);
		Text cell = row->cells[column];

		if (cell.length == 0 || name.length == 0 || layout_uses(&table->layout, column))
			continue;
		if (cell.data[0] == '{' && is_attributes_header(name) && write_map(to, cell))
			continue;
		json_write_key(to, name);
		json_write_string(to, cell);
	}
}
