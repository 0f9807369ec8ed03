#include "ingest/formats/formats.h"

#include "ingest/base/bounds.h"
#include "ingest/input/encoding.h"
#include "ingest/input/unwrap.h"
#include "ingest/csv/csv.h"
#include "ingest/console/console_text.h"
#include "ingest/formats/foreign.h"
#include "ingest/formats/json_formats.h"
#include "ingest/otlp/otlp_protobuf.h"

#define HEAD_BYTES (4 * KIB)

/* A program may print much before its first span. */
#define CONSOLE_HEAD_BYTES (256 * KIB)

static Text
first_bytes(Text text, size_t count)
{
	return (Text){text.data, text.length < count ? text.length : count};
}

/* A request's first tag is also a newline. The tag of a second field is a byte that text never has. */
static bool
is_protobuf(Text head)
{
	return text_starts_with(head, TEXT("\n")) && text_contains(first_bytes(head, HEAD_BYTES), '\x12');
}

static bool
is_json(Text head)
{
	if (text_starts_with(head, TEXT("[")))
	{
		/* Not a CSV file with a title or a header in square brackets. */
		Text inside = text_trim(text_after(head, 1));

		return inside.length == 0 || !is_letter(inside.data[0]) || text_starts_with(inside, TEXT("null"));
	}
	return text_starts_with(head, TEXT("{")) || text_starts_with(head, TEXT("//")) ||
		   text_starts_with(head, TEXT("/*"));
}

static bool
is_fenced_json(Text head)
{
	const char *line_end = text_starts_with(head, TEXT("```")) ? memchr(head.data, '\n', head.length) : NULL;

	return line_end != NULL && is_json(text_trim(text_after(head, (size_t) (line_end - head.data))));
}

static bool
read_text(Reading *reading, Stream **stream, const Foreign **suspect)
{
	Text head;

	if (!stream_peek(*stream, CONSOLE_HEAD_BYTES, &head))
		return false;

	Text content = text_trim(head);

	*suspect = foreign_by_words(content);
	if (content.length == 0 && head.length < CONSOLE_HEAD_BYTES)
		return reading_refuse(reading, "it is empty");
	if (is_fenced_json(content))
		return fail(reading->failure, "the JSON is inside a Markdown code fence; delete the ``` lines");
	if (is_console_text(content))
		stream_keep_records(stream, &reading->oddities[ODD_OTHER_LINE]);
	else if (content.length > 0 && !is_json(content))
		return read_csv(reading, *stream);
	return read_json(reading, *stream);
}

static bool
read_content(Reading *reading, Stream **stream, const Foreign **suspect)
{
	Text head;

	if (!stream_unwrap(stream) || !stream_peek(*stream, HEAD_BYTES, &head))
		return false;
	if (is_protobuf(head))
		return read_otlp_protobuf(reading, *stream);

	const Foreign *foreign = foreign_by_magic(head);

	if (foreign != NULL)
		return foreign_refuse(reading, foreign);
	return stream_decode_text(stream, reading->options->encoding) && read_text(reading, stream, suspect);
}

bool
read_trace(Reading *reading, Stream *stream)
{
	const Foreign *suspect = NULL;
	bool ok = read_content(reading, &stream, &suspect);

	stream_close(stream);
	if (reading->span_count == 0 && suspect != NULL)
		return foreign_refuse(reading, suspect);
	if (!ok || reading->span_count > 0)
		return ok;
	if (reading->oddities[ODD_QUERY_ERROR] > 0)
		return reading_refuse(reading, "Jaeger answered with an error; see \"errors\" in the file");
	if (reading->oddities[ODD_LEGACY_EVENT] > 0)
		return reading_refuse(reading, "its events are of the deprecated phases S and F, which are not read");
	if (reading->oddities[ODD_OTHER_SIGNAL] > 0)
		return reading_refuse(reading, "it has only log or metric records");
	return reading_refuse(reading, reading->oddities[ODD_UNKNOWN_RECORD] > 0 ? NULL : "it has no spans");
}
