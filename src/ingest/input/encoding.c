#include "ingest/input/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "ingest/base/utf8.h"

/* More than any encoding's longest character or shift sequence. */
#define LONGEST_CHARACTER 16

typedef struct Converter
{
	iconv_t iconv;
	const char *encoding;
} Converter;

static const struct
{
	Text bytes;
	const char *encoding;
} byte_order_marks[] = {
	{TEXT_INIT("\xEF\xBB\xBF"), NULL},       {TEXT_INIT("\xFF\xFE\0\0"), "UTF-32LE"},
	{TEXT_INIT("\0\0\xFE\xFF"), "UTF-32BE"}, {TEXT_INIT("\xFF\xFE"), "UTF-16LE"},
	{TEXT_INIT("\xFE\xFF"), "UTF-16BE"},
};

static bool
open_iconv(const char *encoding, iconv_t *opened)
{
	*opened = iconv_open("UTF-8", encoding);
	return (intptr_t) *opened != -1;
}

bool
encoding_is_known(const char *name)
{
	iconv_t opened;

	return name[0] != '\0' && open_iconv(name, &opened) && iconv_close(opened) == 0;
}

static bool
fill_from_converter(Stream *stream, char *to, size_t room, size_t *count)
{
	const Converter *converter = stream->state;
	Text input;

	for (*count = 0; *count == 0;)
	{
		if (!stream_peek(stream->source, LONGEST_CHARACTER, &input))
			return false;
		if (input.length == 0)
			break;

		char *from = stream_writable(stream->source);
		size_t input_left = input.length;
		size_t room_left = room;

		iconv(converter->iconv, &from, &input_left, &to, &room_left);
		stream_consume(stream->source, input.length - input_left);
		*count = room - room_left;
		if (input_left == input.length && *count == 0)
		{
			failure_set_place(stream->failure, "byte %" PRIu64 "%s", stream->source->offset,
							  stream_offset_note(stream->source));
			failure_set_cause(stream->failure, "the text is not valid %s", converter->encoding);
			return fail_hint(stream->failure, "Name the file's encoding with --encoding.");
		}
	}
	return true;
}

static void
release_converter(void *state)
{
	iconv_close(((Converter *) state)->iconv);
}

static bool
push_converter(Stream **stream, const char *encoding)
{
	static const StreamKind kind = {.fill = fill_from_converter, .release = release_converter};
	iconv_t opened;

	if (!open_iconv(encoding, &opened))
		return fail((*stream)->failure, "could not convert from %s: %s", encoding, strerror(errno));

	Converter *converter = g_new0(Converter, 1);

	*converter = (Converter){.iconv = opened, .encoding = encoding};
	*stream = stream_create(&kind, converter, *stream, (*stream)->failure);
	return true;
}

static const char *
unmarked_utf16(Text head)
{
	size_t even = 0;
	size_t odd = 0;

	if (head.length < LONGEST_CHARACTER)
		return NULL;
	for (size_t i = 0; i < LONGEST_CHARACTER; i += 2)
	{
		even += head.data[i] == '\0';
		odd += head.data[i + 1] == '\0';
	}
	if (even + odd != LONGEST_CHARACTER / 2 || (even > 0 && odd > 0))
		return NULL;
	return odd > 0 ? "UTF-16LE" : "UTF-16BE";
}

bool
stream_decode_text(Stream **stream, const char *encoding)
{
	Text head;

	if (!stream_peek(*stream, LONGEST_CHARACTER, &head))
		return false;
	if (encoding == NULL)
		encoding = unmarked_utf16(head);
	for (size_t i = 0; i < G_N_ELEMENTS(byte_order_marks); i++)
		if (text_starts_with(head, byte_order_marks[i].bytes))
		{
			stream_consume(*stream, byte_order_marks[i].bytes.length);
			encoding = byte_order_marks[i].encoding;
			break;
		}
	return encoding == NULL || push_converter(stream, encoding);
}

static void
add_windows_1252(Buffer *to, char byte)
{
	static iconv_t converter; /* kept open, since a file may have millions of such bytes */
	char character[LONGEST_CHARACTER];
	char *from = &byte;
	char *end = character;
	size_t input_left = 1;
	size_t room = sizeof(character);

	if (converter == NULL && !open_iconv("WINDOWS-1252", &converter))
		converter = NULL;
	if (converter != NULL && iconv(converter, &from, &input_left, &end, &room) == 0)
		buffer_add(to, character, sizeof(character) - room);
	else
		buffer_add_char(to, byte);
}

void
encoding_add_repaired(Buffer *to, Text text)
{
	for (size_t clean; (clean = utf8_clean_length(text)) < text.length; text = text_after(text, clean + 1))
	{
		buffer_add(to, text.data, clean);
		add_windows_1252(to, text.data[clean]);
	}
	buffer_add_text(to, text);
}
