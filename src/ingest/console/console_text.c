#include "ingest/console/console_text.h"

/* Enough to see a record's first key. */
#define LOOKAHEAD_BYTES ((size_t) 64)
#define LONGEST_OUTPUT sizeof("\"-Infinity\"")

#define FIRST_KEY(key) "\\{\\s*+\"" key "\"\\s*+:\\s*+"
#define STRING "\"(?:[^\"\\\\]++|\\\\.)*+\""

/* Not after a tab, a comma or a quote, where it would be a cell of a table. */
#define IN_PROSE "(?<![^ \\r\\n])"

#define PYTHON_OR_GO_SPAN                                                                                    \
	IN_PROSE FIRST_KEY("[nN]ame") STRING                                                                     \
		"\\s*+,\\s*+\"(?:context|SpanContext)\"\\s*+:\\s*+" FIRST_KEY("(?:trace_id|TraceID)")
#define RESOURCE_SPANS FIRST_KEY("resource(?:Spans)?") "[[{]"
#define JSON_DOCUMENT "\\A[[\\s]*+[{/]"

typedef struct Filter
{
	uint64_t *other_lines;
	size_t depth; /* of braces; 0 between records */
	bool is_in_string;
	bool is_escaped;
	bool is_in_line;     /* past its first byte */
	bool line_has_words; /* outside a record */
	bool line_has_record;
} Filter;

static bool
matches(const char *pattern, Text text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

	return g_regex_match_full(regex, text.data, (gssize) text.length, 0, 0, NULL, NULL);
}

/* Ordinary OTLP has the same objects as Java's lines, but deep within a document. */
bool
is_console_text(Text head)
{
	return head.length > 0 &&
		   (matches(PYTHON_OR_GO_SPAN, head) || matches("\\A\\s*+" FIRST_KEY("resource") "\\{", head) ||
			(!matches(JSON_DOCUMENT, head) && matches(IN_PROSE RESOURCE_SPANS, head)));
}

/* Within a line only an exporter's first keys count, since a program's own messages may hold any brace. */
static bool
starts_record(const Filter *filter, Text rest)
{
	static const Text first_keys[] = {TEXT_INIT("\"name\""), TEXT_INIT("\"Name\""), TEXT_INIT("\"resource")};

	if (rest.data[0] != '{')
		return false;

	Text inside = text_trim((Text){rest.data + 1, MIN(rest.length, LOOKAHEAD_BYTES) - 1});

	for (size_t i = 0; i < G_N_ELEMENTS(first_keys); i++)
		if (text_starts_with(inside, first_keys[i]))
			return true;
	return !filter->is_in_line && text_starts_with(inside, TEXT("\""));
}

/* Python prints these numbers as bare words, which JSON lacks. Returns the length of the word, or 0. */
static size_t
unquoted_word_length(Text rest)
{
	static const Text words[] = {TEXT_INIT("NaN"), TEXT_INIT("Infinity"), TEXT_INIT("-Infinity")};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (rest.data[0] == words[i].data[0] && text_starts_with(rest, words[i]))
			return words[i].length;
	return 0;
}

static void
follow_record(Filter *filter, char byte)
{
	filter->line_has_record = true;
	if (filter->is_escaped)
		filter->is_escaped = false;
	else if (byte == '"')
		filter->is_in_string = !filter->is_in_string;
	else if (filter->is_in_string)
		filter->is_escaped = byte == '\\';
	else
		filter->depth += (size_t) (byte == '{') - (size_t) (byte == '}');
}

static void
end_line(Filter *filter)
{
	*filter->other_lines += filter->line_has_words && !filter->line_has_record;
	filter->is_in_line = filter->line_has_words = filter->line_has_record = false;
}

/* Takes a byte or a word off the input, and returns the new end of the output. */
static char *
filter_next(Filter *filter, Text *rest, char *to)
{
	char byte = rest->data[0];
	bool is_kept = filter->depth > 0 || starts_record(filter, *rest);
	size_t word_length = is_kept && !filter->is_in_string ? unquoted_word_length(*rest) : 0;

	if (word_length > 0)
	{
		*to++ = '"';
		to = mempcpy(to, rest->data, word_length);
		*to++ = '"';
		*rest = text_after(*rest, word_length);
		return to;
	}
	if (is_kept)
		follow_record(filter, byte);
	else
		filter->line_has_words |= is_letter(byte) || is_digit(byte) || (unsigned char) byte > 127;
	filter->is_in_line = true;
	if (byte == '\n')
		end_line(filter);
	*to++ = (char) (is_kept || byte == '\n' ? byte : ' ');
	*rest = text_after(*rest, 1);
	return to;
}

static bool
fill_with_records(Stream *stream, char *to, size_t room, size_t *count)
{
	Text input;

	if (!stream_peek(stream->source, 2 * LOOKAHEAD_BYTES, &input))
		return false;

	size_t left_for_later = stream->source->ended ? 0 : LOOKAHEAD_BYTES;
	Text rest = input;
	char *end = to;

	while (rest.length > left_for_later && (size_t) (end - to) + LONGEST_OUTPUT < room)
		end = filter_next(stream->state, &rest, end);
	if (input.length == 0)
		end_line(stream->state);
	stream_consume(stream->source, input.length - rest.length);
	*count = (size_t) (end - to);
	return true;
}

void
stream_keep_records(Stream **stream, uint64_t *other_lines)
{
	static const StreamKind kind = {.fill = fill_with_records};
	Filter *filter = g_new0(Filter, 1);

	filter->other_lines = other_lines;
	*stream = stream_create(&kind, filter, *stream, (*stream)->failure);
}
