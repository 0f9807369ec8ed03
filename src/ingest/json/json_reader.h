/*
 * The state that the readers of the JSON formats share. The key that tells a file's format may come
 * anywhere in a document, so one walk serves them all, and passes a JsonReader to each of their callbacks.
 */
#ifndef GPUTRACE_INGEST_JSON_READER_H
#define GPUTRACE_INGEST_JSON_READER_H

#include "ingest/base/spool.h"
#include "ingest/json/json_walk.h"
#include "ingest/span/reading.h"

typedef struct JsonReader
{
	Reading *reading;
	Failure *failure;
	bool wants_attributes;

	Buffer attributes; /* of the span at hand */
	Buffer resource_attributes;
	Buffer service; /* of the OTLP resource at hand */
	bool has_resource;

	Spool waiting; /* spans whose resource or process comes later in the file */
	Buffer record;

	struct ChromeTrace *chrome; /* NULL before the first event */
	bool is_search_result;
} JsonReader;

/* Puts a span aside in "waiting", from which span_unpack reads it. */
static inline bool
json_reader_hold(JsonReader *reader, const Span *span)
{
	reader->record.length = 0;
	span_pack(&reader->record, span);
	return spool_add(&reader->waiting, buffer_text(&reader->record), reader->failure);
}

/* Frees all but the Chrome trace. */
static inline void
json_reader_free(JsonReader *reader)
{
	spool_free(&reader->waiting);
	buffer_free(&reader->record);
	buffer_free(&reader->service);
	buffer_free(&reader->resource_attributes);
	buffer_free(&reader->attributes);
}

#endif
