#include "ingest/input/stream.h"

#include <errno.h>
#include <unistd.h>

#include "ingest/base/bounds.h"

Stream *
stream_create(const StreamKind *kind, void *state, Stream *source, Failure *failure)
{
	Stream *stream = g_new0(Stream, 1);

	*stream = (Stream){.kind = kind, .state = state, .source = source, .failure = failure};
	return stream;
}

void
stream_close(Stream *stream)
{
	while (stream != NULL)
	{
		Stream *source = stream->source;

		if (stream->kind->release != NULL)
			stream->kind->release(stream->state);
		g_free(stream->state);
		buffer_free(&stream->held);
		g_free(stream);
		stream = source;
	}
}

bool
stream_peek(Stream *stream, size_t wanted, Text *bytes)
{
	Buffer *held = &stream->held;

	while (held->length - stream->start < wanted && !stream->ended)
	{
		size_t count = 0;

		if (stream->start > 0)
		{
			held->length -= stream->start;
			memmove(held->data, held->data + stream->start, held->length);
			stream->start = 0;
		}
		if (!stream->kind->fill(stream, buffer_reserve(held, CHUNK_BYTES), CHUNK_BYTES, &count))
			return false;
		held->length += count;
		stream->ended = count == 0;
	}
	*bytes = text_after(buffer_text(held), stream->start);
	return true;
}

void
stream_consume(Stream *stream, size_t count)
{
	stream->start += count;
	stream->offset += count;
}

char *
stream_writable(Stream *stream)
{
	return stream->held.data + stream->start;
}

const char *
stream_offset_note(const Stream *stream)
{
	return stream->source != NULL ? " after decoding" : "";
}

typedef struct FileState
{
	int file;
	ReadObserver observe;
	void *context;
} FileState;

static bool
fill_from_file(Stream *stream, char *to, size_t room, size_t *count)
{
	const FileState *state = stream->state;
	ssize_t got;

	do
	{
		got = read(state->file, to, room);
		if (got < 0 && errno != EINTR)
			return fail(stream->failure, "could not read: %s", strerror(errno));
		*count = got < 0 ? 0 : (size_t) got;
		if (!state->observe(state->context, *count))
			return false;
	} while (got < 0);
	return true;
}

Stream *
stream_from_file(int file, ReadObserver observe, void *context, Failure *failure)
{
	static const StreamKind kind = {.fill = fill_from_file};
	FileState *state = g_new0(FileState, 1);

	*state = (FileState){.file = file, .observe = observe, .context = context};
	return stream_create(&kind, state, NULL, failure);
}

static bool
fill_from_text(Stream *stream, char *to, size_t room, size_t *count)
{
	Text *rest = stream->state;

	*count = rest->length < room ? rest->length : room;
	if (*count > 0)
		memcpy(to, rest->data, *count);
	*rest = text_after(*rest, *count);
	return true;
}

Stream *
stream_from_text(Text text, Failure *failure)
{
	static const StreamKind kind = {.fill = fill_from_text};
	Text *rest = g_new0(Text, 1);

	*rest = text;
	return stream_create(&kind, rest, NULL, failure);
}
