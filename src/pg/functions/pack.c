/* gputrace_pack and gputrace_unpack. */
#include "pg/chunks/packer.h"
#include "pg/chunks/read_spans.h"
#include "pg/functions/span_rows.h"

typedef struct ChunkRows
{
	RecordSink output;
	Call *call;
} ChunkRows;

static void
put_chunk(RecordSink *sink, const void *chunk, size_t size)
{
	Call *call = ((ChunkRows *) sink)->call;
	const ChunkHeader *header = chunk;

	put_time(call, header->first_start);
	put_time(call, header->last_start);
	put_int32(call, (int32) header->span_count);
	put_bytes(call, chunk, size);
	put_row(call);
}

SET_FUNCTION(gputrace_pack, 1)
{
	const Source *source = source_open(call, 0);
	ChunkRows rows = {{put_chunk}, call};

	read_spans(source, source_choose_spans(source, 0, TRACE_COLUMNS | DETAIL_COLUMNS),
			   packer_create(&rows.output), (SinkSpec){.kind = SINK_PACKER}, &rows.output);
}

SET_FUNCTION(gputrace_unpack, 1)
{
	const Source *source = source_open(call, 0);

	read_spans_in_order(source, source_choose(source, WITH(CHUNK), WITH(DURING)), span_rows_create(call));
}
