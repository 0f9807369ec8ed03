/* gputrace_pack, gputrace_unpack and gputrace_spans. */
#include "pg/support/pg.h"

#include "parser/parse_func.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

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

/* The form with attributes came later, and must not get round what was revoked on the first. */
static void
require_first_form(const Call *call)
{
	Oid own = call->fcinfo->flinfo->fn_oid;
	char *schema = get_namespace_name(get_func_namespace(own));
	Oid first = LookupFuncName(list_make2(makeString(schema), makeString("gputrace_pack")), 1,
							   (Oid[]){TEXTOID}, false);

	if (!DatumGetBool(DirectFunctionCall2(has_function_privilege_id, ObjectIdGetDatum(first),
										  CStringGetTextDatum("EXECUTE"))))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, "gputrace_pack");
}

SET_FUNCTION(gputrace_pack, 2)
{
	if (call->fcinfo->nargs > 1)
		require_first_form(call);

	Source *source = source_open(call, 0);
	ChunkRows rows = {{put_chunk}, call};
	PackedKeys *keys = palloc(sizeof(*keys));
	ColumnSet columns = packed_keys_choose(keys, source, 1, TRACE_COLUMNS);

	pack_spans(source, columns, keys, &rows.output);
}

SET_FUNCTION(gputrace_unpack, 1)
{
	const Source *source = source_open(call, 0);

	read_spans_in_order(source, source_choose(source, WITH(CHUNK), WITH(DURING) | WITH(FILTER)),
						span_rows_create(call));
}

SET_FUNCTION(gputrace_spans, 1)
{
	const Source *source = source_open(call, 0);

	read_spans_in_order(source,
						source_choose(source, WITH(CHUNK), WITH(DURING) | WITH(FILTER)) | WITH(ATTRIBUTES),
						span_rows_create_detailed(call));
}
