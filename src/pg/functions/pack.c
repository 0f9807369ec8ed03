/* gputrace_pack and gputrace_unpack. */
#include "pg/chunks/packer.h"
#include "pg/source/span_rows.h"

typedef struct ChunkRows
{
	Outlet outlet;
	Call *call;
} ChunkRows;

static void
put_chunk(Outlet *outlet, const void *chunk, size_t size)
{
	Call *call = ((ChunkRows *) outlet)->call;
	const ChunkHeader *header = chunk;

	put_time(call, header->first_start);
	put_time(call, header->last_start);
	put_int32(call, (int32) header->span_count);
	put_bytes(call, chunk, size);
	put_row(call);
}

SET_FUNCTION(gputrace_pack)
{
	const Source *source = source_open(call, 0);
	ChunkRows rows = {{put_chunk}, call};

	read_spans(source, source_choose_spans(source, 0, SHOWN_COLUMNS), packer_create(&rows.outlet),
			   (SinkRecipe){.kind = SINK_PACKER}, &rows.outlet);
}

SET_FUNCTION(gputrace_unpack)
{
	const Source *source = source_open(call, 0);

	read_spans_in_order(source, source_choose(source, WITH(CHUNK), WITH(DURING)), span_rows_create(call));
}
