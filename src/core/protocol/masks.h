/*
 * How a backend has the engine make masks, which it must do before it names any chunk.
 *
 * REQUEST_MASKS lists chunks that share a filter. The mask of each needs a column for every condition, and
 * then its times. The reply counts how many of all those columns the engine has, or does not need. The
 * backend uploads the next with REQUEST_COLUMN, until the engine has them all.
 */
#ifndef GPUTRACE_PROTOCOL_MASKS_H
#define GPUTRACE_PROTOCOL_MASKS_H

#include "core/base/host.h"
#include "core/protocol/protocol.h"

#define MAX_MASKS_PER_REQUEST 4096
#define MAX_FILTER_BYTES (MAX_PAYLOAD_BYTES / 2)

/* It is followed by the MaskedChunks, and then by the MaskConditions. */
typedef struct MasksRequest
{
	uint32_t chunk_count;
	uint32_t condition_count;
} MasksRequest;

typedef struct MaskedChunk
{
	ChunkName name;
	uint64_t number; /* among all that the job will name */
} MaskedChunk;

/* It is followed by its values, as a TextList. */
typedef struct MaskCondition
{
	uint64_t column; /* a hash of what it looks at */
	uint32_t value_count;
	uint32_t values_size;
	uint32_t matches_null;
	uint32_t excludes;
} MaskCondition;

/*
 * It is followed by a number for each span, and then by a TextList of values in bytewise order. A number is 0
 * for no value, else the value's place plus one. Times have no values, and their numbers are time_order()'s.
 */
typedef struct ColumnHeader
{
	uint32_t width;
	uint32_t value_count;
} ColumnHeader;

/*
 * The profile kernel reads a group's records together, so for its jobs a column and a mask have the spans in
 * the order of their groups. Each lookup then lies next to the last.
 */
static inline bool
masks_go_by_group(StageSet stages)
{
	return stages & STAGE(PROFILE);
}

/* Each span's place in that order. The groups may have GROUP_ERROR, and are below their count. */
static inline uint32_t *
places_by_group(const uint32_t *groups, uint32_t count, uint32_t group_count, const Host *host)
{
	uint32_t *next = host_allocate_zeroed(host, ((size_t) group_count + 1) * sizeof(*next));
	uint32_t *places = host_allocate(host, count * sizeof(*places));

	for (uint32_t row = 0; row < count; row++)
		next[(groups[row] & GROUP_MASK) + 1]++;
	for (uint32_t group = 0; group < group_count; group++)
		next[group + 1] += next[group];
	for (uint32_t row = 0; row < count; row++)
		places[row] = next[groups[row] & GROUP_MASK]++;
	host_release(host, next);
	return places;
}

/* Puts NULL below -infinity, so that every window is one range of numbers. */
static inline int64_t
time_order(int64_t time)
{
	return time == TIME_NULL ? TIME_PAST : time == TIME_PAST ? TIME_NULL : time;
}

#endif
