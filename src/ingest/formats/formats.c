#include "ingest/formats/formats.h"

#include "ingest/base/bounds.h"
#include "ingest/input/encoding.h"
#include "ingest/input/unwrap.h"
#include "ingest/csv/csv.h"
#include "ingest/formats/json_formats.h"
#include "ingest/otlp/otlp_protobuf.h"

#define HEAD_BYTES (4 * KIB)

/* Files that people try, which deserve to be refused by name. */
static const struct
{
	size_t offset;
	Text magic;
	const char *detail;
} foreign_files[] = {
	{0, TEXT_INIT("PK\3\4"), "it is a zip archive or a workbook; unpack it, or save it as CSV"},
	{0, TEXT_INIT("\xD0\xCF\x11\xE0"), "it is a workbook; save it as CSV"},
	{0, TEXT_INIT("\3757zXZ"), "it is compressed with xz; pipe it through xz -dc and load \"-\""},
	{4, TEXT_INIT("1AY&SY"), "it is compressed with bzip2; pipe it through bzip2 -dc and load \"-\""},
	{257, TEXT_INIT("ustar\0"), "it is a tar archive; unpack it and load the folder"},
	{257, TEXT_INIT("ustar  \0"), "it is a tar archive; unpack it and load the folder"},
	{0, TEXT_INIT("PAR1\x15"), "it is a Parquet file; export it as CSV"},
	{0, TEXT_INIT("version https://git-lfs"), "it is a Git LFS pointer; fetch the file with git lfs pull"},
	{0, TEXT_INIT("HTTP/"), "it starts with HTTP headers; save the response's body alone"},
	{0, TEXT_INIT("\0\0\0\0\0\0\0\0"),
	 "it starts with NUL bytes, as if it was truncated while being written"},
	{0, TEXT_INIT("<"), "it is HTML or XML, perhaps a login or error page"},
};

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
read_text(Reading *reading, Stream *stream)
{
	Text head;

	if (!stream_peek(stream, HEAD_BYTES, &head))
		return false;

	Text content = text_trim(head);

	if (content.length == 0 && head.length < HEAD_BYTES)
		return reading_refuse(reading, "it is empty");
	if (is_fenced_json(content))
		return fail(reading->failure, "the JSON is inside a Markdown code fence; delete the ``` lines");
	return content.length == 0 || is_json(content) ? read_json(reading, stream) : read_csv(reading, stream);
}

static bool
read_content(Reading *reading, Stream **stream)
{
	Text head;

	if (!stream_unwrap(stream) || !stream_peek(*stream, HEAD_BYTES, &head))
		return false;
	if (is_protobuf(head))
		return read_otlp_protobuf(reading, *stream);
	for (size_t i = 0; i < G_N_ELEMENTS(foreign_files); i++)
		if (text_starts_with(text_after(head, foreign_files[i].offset), foreign_files[i].magic))
			return reading_refuse(reading, foreign_files[i].detail);
	return stream_decode_text(stream, reading->options->encoding) && read_text(reading, *stream);
}

bool
read_trace(Reading *reading, Stream *stream)
{
	bool ok = read_content(reading, &stream);

	stream_close(stream);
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
