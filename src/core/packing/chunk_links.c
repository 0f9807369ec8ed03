#include "core/packing/chunk_links.h"

#include "core/analysis/trace_tree.h"
#include "core/base/byte_buffer.h"
#include "core/format/chunk_extras.h"

/* A batch ends with the first trace that brings it to this many spans. */
#define BATCH_SPANS 512

typedef struct Linking
{
	const ChunkContent *content;
	const ChunkLinks *links;
	const Host *host;
	ByteBuffer spans;
	ByteBuffer spelt;
} Linking;

/* The rows, by trace and then in order. Those of no trace come first. */
static uint32_t *
rows_by_trace(const ChunkLinks *links, uint32_t span_count, const Host *host)
{
	uint32_t *next = host_allocate_zeroed(host, ((size_t) links->trace_count + 2) * sizeof(*next));
	uint32_t *rows = host_allocate(host, span_count * sizeof(*rows));

	for (uint32_t row = 0; row < span_count; row++)
		next[links->traces[row] + 1]++;
	for (uint32_t trace = 1; trace <= links->trace_count; trace++)
		next[trace] += next[trace - 1];
	for (uint32_t row = 0; row < span_count; row++)
	{
		host_step(host, row);
		rows[next[links->traces[row]]++] = row;
	}
	host_release(host, next);
	return rows;
}

/*
 * Sets only what linking reads. A trace's number stands for its id. The other ids are spelt out, since their
 * order as text breaks ties.
 */
static char *
describe_span(const Linking *linking, uint32_t row, TraceSpan *span, char *spelt)
{
	const ChunkContent *content = linking->content;
	const uint8_t *end = content->ids + content->id_offsets[row + 1];
	const uint8_t *at = content->ids + content->id_offsets[row];

	span->ids[ID_TRACE] = (Text){(const char *) &linking->links->traces[row], sizeof(uint32_t)};
	span->start = content->times[row];
	span->duration = content->durations[row];
	span->group = content->groups[row];
	span->kind = linking->links->flags[row] & SPAN_KIND_MASK;
	for (int i = ID_SPAN; i < IDS_PER_SPAN; i++)
	{
		at = id_decode_to(at, end, &span->ids[i], spelt);
		if (span->ids[i].data == spelt)
			spelt += span->ids[i].length;
	}
	return spelt;
}

static void
link_batch(Linking *linking, const uint32_t *rows, uint32_t count)
{
	const Host *host = linking->host;
	TraceSpan *spans = (TraceSpan *) byte_buffer_room(&linking->spans, host, count * sizeof(*spans));
	char *spelt = (char *) byte_buffer_room(&linking->spelt, host, (size_t) count * 2 * MAX_SPELT_ID_BYTES);

	host->check_for_cancel();
	for (uint32_t i = 0; i < count; i++)
	{
		host_step(host, i);
		spelt = describe_span(linking, rows[i], &spans[i], spelt);
	}

	Forest forest = trace_tree_build(
		&(Traces){spans, count, linking->content->group_count, linking->content->keys, host});

	for (uint32_t i = 0; i < count; i++)
	{
		host_step(host, i);
		linking->links->flags[rows[i]] |= forest.flags[i];
		linking->links->parents[rows[i]] =
			forest.parents[i] == NO_SPAN ? 0 : chunk_stored_parent(rows[forest.parents[i]], rows[i]);
	}
	trace_tree_release(&forest, host);
}

void
chunk_link(const ChunkContent *content, const ChunkLinks *links, const Host *host)
{
	Linking linking = {.content = content, .links = links, .host = host};
	uint32_t count = content->span_count;
	uint32_t *rows = rows_by_trace(links, count, host);
	uint32_t first = 0;

	for (; first < count && links->traces[rows[first]] == 0; first++)
		links->parents[rows[first]] = 0;
	for (uint32_t end; first < count; first = end)
	{
		end = count - first < BATCH_SPANS ? count : first + BATCH_SPANS;
		while (end < count && links->traces[rows[end]] == links->traces[rows[end - 1]])
			end++;
		link_batch(&linking, rows + first, end - first);
	}
	byte_buffer_clear(&linking.spans, host);
	byte_buffer_clear(&linking.spelt, host);
	host_release(host, rows);
}
