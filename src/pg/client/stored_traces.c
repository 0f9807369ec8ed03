#include "pg/client/stored_traces.h"

#include "pg/client/mask_sender.h"
#include "pg/client/trace_sender.h"
#include "pg/client/uploader.h"

/* One process fetches chunks as fast as about a dozen of the engine's threads derive them. */
#define MAX_UPLOADING_WORKERS 3

/* About what is sent of a span. */
#define UPLOADED_BYTES_PER_SPAN 16

typedef struct MissingChunk
{
	ToastedChunk toasted;
	uint64 number; /* as in a TracesPart */
} MissingChunk;

typedef struct UploadPlan
{
	JobAddress job;
	bool sends_all_keys;
	MissingChunk chunks[];
} UploadPlan;

typedef struct Naming
{
	ChunkStore *store;
	size_t first;  /* of the request in hand */
	List *missing; /* StoredChunks */
} Naming;

static void
note_missing(void *context, MessageType type, Payload *payload)
{
	Naming *naming = context;
	uint32 place;

	PAYLOAD_TAKE(payload, &place);
	EXPECT_OF_ENGINE(type == RESULT_MISSING && naming->first + place < chunk_store_count(naming->store));
	naming->missing = lappend(naming->missing, (void *) chunk_store_at(naming->store, naming->first + place));
}

static List *
find_missing(Connection *connection, ChunkStore *store)
{
	Naming naming = {.store = store};

	for (; naming.first < chunk_store_count(store); naming.first += MAX_CHUNKS_PER_REQUEST)
	{
		send_chunk_names(connection, store, naming.first);
		connection_await(connection, (Listener){note_missing, &naming});
	}
	return naming.missing;
}

void
upload_traces_loop(void *plan, Tasks *tasks, RecordSink *output)
{
	UploadPlan *uploads = plan;
	Connection *connection = NULL;
	ChunkStore *store = chunk_store_create();

	for (uint32 task; tasks_take(tasks, &task);)
	{
		MissingChunk *chunk = &uploads->chunks[task];

		if (!connection)
			connection = job_address_connect(&uploads->job);
		send_missing_traces(connection, store, toasted_chunk_open(&chunk->toasted), chunk->number,
							uploads->sends_all_keys);
	}
	chunk_store_close(store);
}

void
send_stored_traces(const Job *job, ChunkStore *store, bool sends_all_keys)
{
	send_masks(job->connection, job->request.stages, store);

	List *missing = find_missing(job->connection, store);
	UploadPlan *plan = palloc(sizeof(*plan) + list_length(missing) * sizeof(MissingChunk));
	uint32 count = 0;
	uint64 bytes = 0;
	ListCell *cell;

	*plan = (UploadPlan){job_address(job), sends_all_keys};
	foreach (cell, missing)
	{
		const StoredChunk *chunk = lfirst(cell);
		uint64 number = (uint64) foreach_current_index(cell) + 1;

		if (!toasted_chunk_make(&plan->chunks[count].toasted, chunk))
		{
			send_missing_traces(job->connection, store, chunk, number, sends_all_keys);
			continue;
		}
		plan->chunks[count++].number = number;
		bytes += (uint64) chunk->header.span_count * UPLOADED_BYTES_PER_SPAN;
	}
	tasks_run(TASKS_UPLOAD_TRACES, plan, sizeof(*plan) + count * sizeof(MissingChunk), count,
			  Min(tasks_workers(count, bytes), MAX_UPLOADING_WORKERS), NULL);
}
