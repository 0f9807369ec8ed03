#include "pg/functions/span_profiles.h"

#include "pg/chunks/coded_column.h"
#include "pg/chunks/packed_keys.h"
#include "pg/client/stored_traces.h"
#include "pg/client/transient_traces.h"
#include "pg/support/keys.h"
#include "nodes/value.h"

#include "pg/types/stored_type.h"

#define OPTIONAL_COLUMNS (DETAIL_COLUMNS | WITH(COUNTED))

struct SpanProfiler
{
	const Source *source;
	SentKeys keys;
	ChunkStore *store; /* of a packed source, once it is listed: the chunks that hold whole traces */
	List *loose;       /* its other StoredChunks */
	Deal *deal;        /* those chunks' spans, or the rows, once they have been dealt */

	Listener results;
	ProfileVisitor visitor;
	uint8 *arriving; /* the profile whose pieces are coming */
	size_t arrived;
	size_t size;
};

SpanProfiler *
span_profiler_create(const Source *source)
{
	SpanProfiler *profiler = palloc(sizeof(*profiler));

	*profiler = (SpanProfiler){.source = source};
	return profiler;
}

bool
span_profiler_has_columns(const SpanProfiler *profiler)
{
	for (int column = 0; profiler->source->kind != SOURCE_PACKED && column < COLUMN_COUNT; column++)
		if ((TRACE_COLUMNS & COLUMN_BIT(column)) && !source_has(profiler->source, column))
			return false;
	return true;
}

static bool
lacks_whole_traces(const StoredChunk *chunk, const void *unused)
{
	return chunk->header.version == 1;
}

static void
list_chunks(SpanProfiler *profiler)
{
	if (profiler->store || profiler->source->kind != SOURCE_PACKED)
		return;
	profiler->store =
		chunk_store_read(profiler->source, source_choose_spans(profiler->source, 0, OPTIONAL_COLUMNS));
	profiler->loose = chunk_store_take_out(profiler->store, lacks_whole_traces, NULL);
}

static void
require_keys(SpanProfiler *profiler, const List *names)
{
	ListCell *cell;

	foreach (cell, names)
		if (source_find_column(profiler->source, strVal(lfirst(cell))))
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot explain packed spans by their table's column \"%s\"", strVal(lfirst(cell))),
				errhint("Name it in gputrace_pack's argument \"attributes\", or explain the rows."));
	list_chunks(profiler);
	foreach (cell, profiler->loose)
		chunk_require_keys(profiler->store, lfirst(cell), names);
	for (size_t i = 0; i < chunk_store_count(profiler->store); i++)
		chunk_require_keys(profiler->store, chunk_store_at(profiler->store, i), names);
}

SpanProfiler *
span_profiler_for_explaining(Source *source, int attributes_argument)
{
	SpanProfiler *profiler = span_profiler_create(source);
	bool is_listed = !call_argument_is_null(source->call, attributes_argument);
	List *names = is_listed ? attribute_names(source->call, attributes_argument) : NIL;

	source_choose_spans(source, 0, 0);
	profiler->keys = names != NIL || source->kind == SOURCE_PACKED ? SENT_ALL : SENT_AUTOMATIC;
	if (names != NIL && source->kind == SOURCE_PACKED)
		require_keys(profiler, names);
	else if (names != NIL)
		attributes_select(source, names, false);
	return profiler;
}

static bool
has_loose_spans(const SpanProfiler *profiler)
{
	return !profiler->store || profiler->loose != NIL;
}

static void
deal_loose_spans(SpanProfiler *profiler)
{
	if (profiler->deal || !has_loose_spans(profiler))
		return;

	ColumnSet columns = source_choose_spans(profiler->source, TRACE_COLUMNS, OPTIONAL_COLUMNS);

	profiler->deal = deal_spans((SpanFeed){profiler->source, columns, profiler->store, profiler->loose},
								sent_keys_purpose(profiler->keys));
}

bool
span_profiler_has_ids(SpanProfiler *profiler, uint8 flag)
{
	if (!span_profiler_has_columns(profiler))
		return false;
	list_chunks(profiler);

	size_t chunk_count = profiler->store ? chunk_store_count(profiler->store) : 0;

	for (size_t i = 0; i < chunk_count; i++)
		if (chunk_store_at(profiler->store, i)->header.flags & flag)
			return true;
	deal_loose_spans(profiler);
	if (profiler->deal && profiler->deal->span_count > 0)
		return profiler->deal->id_flags & flag;
	return chunk_count == 0;
}

/* Spans inherit attributes whatever is measured. */
static bool
needs_whole_traces(const SpanProfiler *profiler, const JobRequest *request)
{
	return profiler->keys == SENT_TRAITS ? request->measure == MEASURE_OWN_TIME
										 : span_profiler_has_columns(profiler);
}

static bool
is_too_large(const StoredChunk *chunk, const void *job)
{
	return chunk->header.span_count > ((const Job *) job)->request.max_upload_spans;
}

/* Each chunk is dealt alone, so that a trace that lies in two is as broken as when they go by name. */
static void
send_large_chunks(const SpanProfiler *profiler, const Job *job)
{
	List *chunks = chunk_store_take_out(profiler->store, is_too_large, job);
	ListCell *chunk;

	foreach (chunk, chunks)
	{
		MemoryContext context =
			AllocSetContextCreate(CurrentMemoryContext, "gputrace large chunk", ALLOCSET_DEFAULT_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(context);
		SpanFeed feed = {profiler->source, source_choose_spans(profiler->source, 0, OPTIONAL_COLUMNS),
						 profiler->store, list_make1(lfirst(chunk))};

		if (needs_whole_traces(profiler, &job->request))
			send_dealt_traces(job, deal_spans(feed, sent_keys_purpose(profiler->keys)), profiler->keys);
		else
			send_lone_spans(job, feed, profiler->keys);
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(context);
	}
}

/* A start_time that is no timestamp fails no call that measures durations. */
static void
send_spans(const SpanProfiler *profiler, const Job *job)
{
	const Source *source = profiler->source;

	if (profiler->deal)
		send_dealt_traces(job, profiler->deal, profiler->keys);
	else if (has_loose_spans(profiler))
	{
		ColumnSet times = source_has_usable(source, COLUMN_START_TIME) ? WITH(START_TIME) : 0;
		ColumnSet columns = source_choose_spans(source, 0, WITH(TRACE_ID) | times | OPTIONAL_COLUMNS);

		send_lone_spans(job, (SpanFeed){source, columns, profiler->store, profiler->loose}, profiler->keys);
	}
	if (profiler->store)
	{
		send_large_chunks(profiler, job);
		send_stored_traces(job, profiler->store, profiler->keys != SENT_TRAITS);
	}
}

static void
take_piece(void *context, MessageType type, Payload *payload)
{
	SpanProfiler *profiler = context;
	ProfilePiece piece;

	EXPECT_OF_ENGINE(type == RESULT_PROFILES);
	PAYLOAD_TAKE(payload, &piece);

	const uint8 *key = payload_key(payload);

	if (!profiler->arriving)
	{
		profiler->size = piece.total_size;
		profiler->arrived = 0;
		profiler->arriving = palloc(profiler->size);
	}
	EXPECT_OF_ENGINE(piece.offset == profiler->arrived && piece.size <= profiler->size - profiler->arrived);
	memcpy(profiler->arriving + piece.offset, payload_bytes(payload, piece.size), piece.size);
	profiler->arrived += piece.size;
	if (profiler->arrived < profiler->size)
		return;
	profiler->visitor.visit(profiler->visitor.context, stored_key_to_server(key),
							(ProfileBytes){profiler->arriving, profiler->size});
	profiler->arriving = NULL;
}

static void
warn_of_weights(const Source *source, Payload *payload)
{
	uint64 count;

	PAYLOAD_TAKE(payload, &count);
	call_omit(source->call,
			  "In %s, a sample_weight that is no positive number was taken for 1: %llu span%s, as in %s.",
			  source_label(source), (unsigned long long) count, count == 1 ? "" : "s",
			  key_label(stored_key_to_server(payload_key(payload))));
}

static void
on_result(void *context, MessageType type, Payload *payload)
{
	SpanProfiler *profiler = context;

	if (type == RESULT_INVALID_WEIGHTS)
		warn_of_weights(profiler->source, payload);
	else
		profiler->results.on_result(profiler->results.context, type, payload);
}

Job *
span_profiler_begin_job(SpanProfiler *profiler, JobRequest request)
{
	list_chunks(profiler);
	if (needs_whole_traces(profiler, &request))
		deal_loose_spans(profiler);

	Job *job = job_begin(profiler->source->call, request, profiler->source, 0);

	send_spans(profiler, job);
	if (profiler->store)
		chunk_store_close(profiler->store);
	return job;
}

uint64
span_profiler_run_job(SpanProfiler *profiler, JobRequest request, Listener results)
{
	Job *job = span_profiler_begin_job(profiler, request);
	uint64 generation = connection_generation(job->connection);

	profiler->results = results;
	job_finish(job, (Listener){on_result, profiler});
	return generation;
}

void
span_profiler_run(SpanProfiler *profiler, Measure measure, bool wants_first_version, ProfileVisitor visitor)
{
	JobRequest request = job_request(JOB_PROFILE);

	request.measure = (uint8) measure;
	request.wants_first_version = wants_first_version;
	profiler->visitor = visitor;
	span_profiler_run_job(profiler, request, (Listener){take_piece, profiler});
	EXPECT_OF_ENGINE(!profiler->arriving);
}
