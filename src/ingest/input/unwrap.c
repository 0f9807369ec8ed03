#include "ingest/input/unwrap.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>
#include <zstd.h>

#include "ingest/base/bounds.h"

#define GZIP_MAGIC TEXT("\x1F\x8B")
#define ZSTD_MAGIC TEXT("\x28\xB5\x2F\xFD")
#define PREFIX_BYTES 4
#define MAX_LAYERS 4

/* One call of a decoder: what it was given, and what it did. */
typedef struct Step
{
	Text input;
	char *output;
	size_t room;
	size_t consumed;
	size_t produced;
} Step;

typedef struct Layer
{
	const char *name;
	const char *(*decode)(struct Layer *layer, Step *step); /* returns what is wrong, or NULL */
	bool midway; /* within a frame or message, where the input may not end */
	uint64_t produced;

	z_stream gzip;
	ZSTD_DStream *zstd;
	size_t message_left;
} Layer;

static const char *
decode_gzip(Layer *layer, Step *step)
{
	z_stream *gzip = &layer->gzip;

	/* Block devices and tar pad with zeros, which gzip itself passes over. */
	while (!layer->midway && step->consumed < step->input.length && step->input.data[step->consumed] == '\0')
		step->consumed++;
	if (step->consumed > 0)
		return NULL;

	gzip->next_in = (const Bytef *) step->input.data;
	gzip->avail_in = (uInt) step->input.length;
	gzip->next_out = (Bytef *) step->output;
	gzip->avail_out = (uInt) step->room;

	int status = inflate(gzip, Z_NO_FLUSH);

	step->consumed = step->input.length - gzip->avail_in;
	step->produced = step->room - gzip->avail_out;
	layer->midway = status != Z_STREAM_END;
	if (status == Z_STREAM_END)
		status = inflateReset(gzip);
	if (status == Z_OK || status == Z_BUF_ERROR)
		return NULL;
	return gzip->msg != NULL ? gzip->msg : zError(status);
}

static const char *
decode_zstd(Layer *layer, Step *step)
{
	ZSTD_inBuffer input = {step->input.data, step->input.length, 0};
	ZSTD_outBuffer output = {step->output, step->room, 0};
	size_t status = ZSTD_decompressStream(layer->zstd, &output, &input);

	step->consumed = input.pos;
	step->produced = output.pos;
	layer->midway = status != 0;
	return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

/* Messages joined end to end are still valid, be they protobuf, JSON or zstd frames. */
static const char *
decode_prefixed(Layer *layer, Step *step)
{
	if (layer->message_left > 0)
	{
		size_t count = step->input.length < step->room ? step->input.length : step->room;

		step->consumed = step->produced = count < layer->message_left ? count : layer->message_left;
		memcpy(step->output, step->input.data, step->produced);
		layer->message_left -= step->produced;
	}
	else if (step->input.length >= PREFIX_BYTES)
		for (; step->consumed < PREFIX_BYTES; step->consumed++)
			layer->message_left = layer->message_left << 8 | (unsigned char) step->input.data[step->consumed];
	layer->midway = layer->message_left > 0;
	return NULL;
}

/* Measured against the file itself, so that layers cannot multiply the limit. */
static bool
expands_too_far(const Stream *stream, uint64_t produced)
{
	while (stream->source != NULL)
		stream = stream->source;
	return !stream->may_expand && produced > EXPANSION_GRACE_MIB * MIB &&
		   produced / MAX_EXPANSION > stream->offset;
}

static bool
decode_some(Stream *stream, Step *step, bool *ended)
{
	Layer *layer = stream->state;

	if (!stream_peek(stream->source, PREFIX_BYTES, &step->input))
		return false;
	*ended = step->input.length == 0 && !layer->midway;
	if (*ended)
		return true;

	const char *problem = layer->decode(layer, step);

	stream_consume(stream->source, step->consumed);
	layer->produced += step->produced;
	if (problem != NULL)
		return fail(stream->failure, "could not decode the %s data: %s", layer->name, problem);
	if (step->consumed == 0 && step->produced == 0)
		return fail(stream->failure, "the %s data is cut short", layer->name);
	if (expands_too_far(stream, layer->produced))
	{
		failure_set_cause(stream->failure,
						  "the data decompresses to more than the limit of %d times its size", MAX_EXPANSION);
		return fail_hint(stream->failure, "If you trust the file, decompress it into a pipe and load \"-\".");
	}
	return true;
}

static bool
fill_from_layer(Stream *stream, char *to, size_t room, size_t *count)
{
	bool ended = false;

	for (*count = 0; *count == 0 && !ended;)
	{
		Step step = {.room = room};

		step.output = to;
		if (!decode_some(stream, &step, &ended))
		{
			failure_set_place(stream->failure, "byte %" PRIu64 "%s", stream->source->offset,
							  stream_offset_note(stream->source));
			return false;
		}
		*count = step.produced;
	}
	return true;
}

static void
release_layer(void *state)
{
	Layer *layer = state;

	if (layer->decode == decode_gzip)
		inflateEnd(&layer->gzip);
	ZSTD_freeDStream(layer->zstd);
}

static Layer *
push_layer(Stream **stream, const char *name, const char *(*decode)(Layer *, Step *) )
{
	static const StreamKind kind = {.fill = fill_from_layer, .release = release_layer};
	Layer *layer = g_new0(Layer, 1);

	layer->name = name;
	layer->decode = decode;
	*stream = stream_create(&kind, layer, *stream, (*stream)->failure);
	return layer;
}

void
stream_gunzip(Stream **stream)
{
	/* The 32 has zlib tell gzip's header from its own. */
	if (inflateInit2(&push_layer(stream, "gzip", decode_gzip)->gzip, 32 + MAX_WBITS) != Z_OK)
		g_error("out of memory");
}

void
stream_unzstd(Stream **stream)
{
	Layer *layer = push_layer(stream, "zstd", decode_zstd);

	layer->zstd = ZSTD_createDStream();
	if (layer->zstd == NULL)
		g_error("out of memory");
}

static bool
is_zstd(Text head)
{
	/* pzstd starts with a skippable frame, whose first byte is 0x50 to 0x5F. */
	return text_starts_with(head, ZSTD_MAGIC) ||
		   (text_starts_with(text_after(head, 1), TEXT("\x2A\x4D\x18")) && (head.data[0] & 0xF0) == 0x50);
}

/* No text starts with a byte below 8, except big-endian UTF-16 and UTF-32, whose fifth byte is 0. */
static bool
is_prefixed(Text head)
{
	while (text_starts_with(head, TEXT("\0\0\0\0")))
		head = text_after(head, PREFIX_BYTES);

	Text message = text_after(head, PREFIX_BYTES);

	return message.length > 0 && (unsigned char) head.data[0] < 8 &&
		   (message.data[0] == '\n' || message.data[0] == '{' || is_zstd(message));
}

bool
stream_unwrap(Stream **stream)
{
	for (int layers = 0; layers <= MAX_LAYERS; layers++)
	{
		Text head;

		if (!stream_peek(*stream, KIB, &head))
			return false;
		if (text_starts_with(head, GZIP_MAGIC))
			stream_gunzip(stream);
		else if (is_zstd(head))
			stream_unzstd(stream);
		else if (is_prefixed(head))
			push_layer(stream, "length-prefixed", decode_prefixed);
		else
			return true;
	}
	return fail((*stream)->failure, "the data is wrapped in more than the limit of %d layers", MAX_LAYERS);
}
