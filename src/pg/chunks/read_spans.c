#include "pg/chunks/read_spans.h"

#include "access/detoast.h"

#include "pg/chunks/unpacker.h"
#include "pg/source/reader.h"
#include "pg/support/settings.h"

typedef struct UnpackPlan
{
	SinkSpec spec;
	ColumnSet columns;
	SpanSink *sink; /* the leader's, and of no use to a worker */
	ToastedChunk chunks[];
} UnpackPlan;

void
read_spans_in_order(const Source *source, ColumnSet columns, SpanSink *sink)
{
	if (source->kind == SOURCE_PACKED)
	{
		unpack_source(source, columns, sink);
		sink->finish(sink);
	}
	else
		read_rows_in_order(source, columns, sink);
}

void
read_spans(const Source *source, ColumnSet columns, SpanSink *sink, SinkSpec spec, RecordSink *output)
{
	if (source->kind == SOURCE_PACKED)
		read_spans_in_order(source, columns, sink);
	else
		read_rows(source, columns, sink, spec, output);
}

/* Without a store, the chunk's value is a TOAST pointer. */
static void
fetch_and_unpack(ChunkStore *store, const StoredChunk *chunk, ColumnSet columns, SpanSink *sink)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace unpacking", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	size_t size = chunk_sections(&chunk->header).end;
	uint8 *bytes = store ? palloc(size) : (uint8 *) VARDATA(detoast_attr(chunk->value));

	if (store)
		chunk_store_copy(store, chunk, 0, size, bytes);
	unpack_spans(chunk, bytes, columns, sink);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* A sink's finish may put records, so a worker has one only if it has a task to put them under. */
void
unpack_loop(void *plan, Tasks *tasks, RecordSink *output)
{
	UnpackPlan *unpacking = plan;
	bool is_leader = unpacking->spec.leader.pid == (uint32) MyProcPid;
	SpanSink *sink = is_leader ? unpacking->sink : NULL;

	for (uint32 task; tasks_take(tasks, &task);)
	{
		if (!sink)
			sink = worker_sink(&unpacking->spec, output);
		fetch_and_unpack(NULL, toasted_chunk_open(&unpacking->chunks[task]), unpacking->columns, sink);
	}
	if (sink)
		sink->finish(sink);
}

void
feed_spans(SpanFeed feed, SpanSink *sink, SinkSpec spec, RecordSink *output)
{
	if (!feed.store)
	{
		read_spans(feed.source, feed.columns, sink, spec, output);
		return;
	}

	UnpackPlan *plan = palloc(sizeof(*plan) + list_length(feed.chunks) * sizeof(ToastedChunk));
	uint32 count = 0;
	uint64 size = 0;
	ListCell *cell;

	*plan = (UnpackPlan){spec, feed.columns, sink};
	plan->spec.leader = current_owner();
	foreach (cell, feed.chunks)
	{
		const StoredChunk *chunk = lfirst(cell);

		if (!toasted_chunk_make(&plan->chunks[count], chunk))
		{
			fetch_and_unpack(feed.store, chunk, feed.columns, sink);
			continue;
		}
		count++;
		size += chunk_sections(&chunk->header).end;
	}
	tasks_run(TASKS_UNPACK, plan, sizeof(*plan) + count * sizeof(ToastedChunk), count,
			  tasks_workers(count, size), output);
}
