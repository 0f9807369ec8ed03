/*
 * A set of traces is an ascending bigint[] of their ids' hashes. A store keeps one beside each chunk, to find
 * the chunks that a trace lies in. Two ids with one hash only cost some needless work.
 */
#include "pg/support/pg.h"

#include "common/hashfn.h"
#include "lib/qunique.h"
#include "utils/array.h"

#include "pg/chunks/stored_chunks.h"
#include "pg/types/chunk_type.h"

#include "core/format/extras_view.h"

static int64
hash_of(Text utf8)
{
	return (int64) hash_bytes_extended((const unsigned char *) utf8.data, (int) utf8.length, 0);
}

PG_FUNCTION_INFO_V1(gputrace_trace_hash);
Datum
gputrace_trace_hash(PG_FUNCTION_ARGS)
{
	const text *id = PG_GETARG_TEXT_PP(0);

	PG_RETURN_INT64(hash_of(stored_text_from_server((Text){VARDATA_ANY(id), VARSIZE_ANY_EXHDR(id)})));
}

static int
compare_hashes(const void *a, const void *b)
{
	int64 first = DatumGetInt64(*(const Datum *) a);
	int64 second = DatumGetInt64(*(const Datum *) b);

	return (first > second) - (first < second);
}

PG_FUNCTION_INFO_V1(gputrace_chunk_traces);
Datum
gputrace_chunk_traces(PG_FUNCTION_ARGS)
{
	const bytea *value = PG_GETARG_BYTEA_P(0);
	const uint8 *bytes = (const uint8 *) VARDATA(value);
	size_t size = VARSIZE(value) - VARHDRSZ;
	ChunkHeader header;
	ExtrasView extras;

	stored_type_check_version(&gputrace_chunk_type, bytes, size);
	if (size < sizeof(header))
		reject_chunk("It is shorter than its header.");
	memcpy(&header, bytes, sizeof(header));

	const char *fault = chunk_check_header(&header, size);

	if (fault || (fault = extras_view_open(&extras, bytes, &header)) != NULL)
		reject_chunk(fault);

	Datum *hashes = palloc(header.span_count * sizeof(*hashes));
	size_t count = 0;

	for (uint32 row = 0; row < header.span_count; row++)
	{
		SpanIds ids;

		CHECK_FOR_INTERRUPTS();
		if (!chunk_ids(bytes, &header, &extras, row, &ids))
			reject_chunk("Its ids are malformed.");
		if (!ids.ids[ID_TRACE].data)
			continue;
		hashes[count] = Int64GetDatum(hash_of(ids.ids[ID_TRACE]));
		count += count == 0 || hashes[count] != hashes[count - 1];
	}
	qsort(hashes, count, sizeof(*hashes), compare_hashes);
	count = qunique(hashes, count, sizeof(*hashes), compare_hashes);
	PG_RETURN_ARRAYTYPE_P(
		construct_array(hashes, (int) count, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

typedef struct TraceSet
{
	const int64 *next;
	const int64 *end;
} TraceSet;

static TraceSet
set_of(ArrayType *array)
{
	const int64 *first = (const int64 *) ARR_DATA_PTR(array);

	if (array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a set of traces must not hold a NULL"));
	return (TraceSet){first, first + ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))};
}

/* The operator && would compare every pair. */
PG_FUNCTION_INFO_V1(gputrace_share_a_trace);
Datum
gputrace_share_a_trace(PG_FUNCTION_ARGS)
{
	TraceSet a = set_of(PG_GETARG_ARRAYTYPE_P(0));
	TraceSet b = set_of(PG_GETARG_ARRAYTYPE_P(1));

	while (a.next < a.end && b.next < b.end)
	{
		if (*a.next == *b.next)
			PG_RETURN_BOOL(true);
		if (*a.next < *b.next)
			a.next++;
		else
			b.next++;
	}
	PG_RETURN_BOOL(false);
}
