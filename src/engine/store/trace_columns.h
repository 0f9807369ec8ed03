/* Decodes and checks the whole traces that a backend uploads. TracesPart in protocol.h says what it sends. */
#ifndef GPUTRACE_TRACE_COLUMNS_H
#define GPUTRACE_TRACE_COLUMNS_H

#include "core/format/chunk_extras.h"
#include "engine/support/scratch.h"

typedef struct TraceColumns
{
	const struct Decoder *decoder;
	Forest forest;
	const uint32_t *weights;       /* a real's bits; NULL if no span has one */
	const uint32_t *trace_numbers; /* a place in trace_ids plus one, or 0 */
	TextList trace_ids;            /* encoded */
	size_t trace_ids_size;
	const uint32_t *trait_numbers; /* a place in traits, once those are added */
	const Text *traits;
	uint32_t trait_count;
} TraceColumns;

/* Runs within scratch_run(), which it fails if the bytes are malformed. The result may point into them. */
TraceColumns trace_columns_decode(const uint8_t *bytes, size_t size, const Host *host);

/* These run there too. The first is for an upload for profiles. */
void trace_columns_add_traits(TraceColumns *columns);

/* A list that the upload lacks is empty. */
TextList trace_columns_list(const TraceColumns *columns, ExtraType type, uint32_t key, size_t *size);

/* A key's code for each span, which the caller may change and release. */
uint32_t *trace_columns_codes(const TraceColumns *columns, uint32_t key, uint32_t value_count);

#endif
