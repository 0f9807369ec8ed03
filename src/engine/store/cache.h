/*
 * The resident chunks. A chunk is found by its content, within a key space that belongs to one database and
 * role, so nothing is ever out of date and no role can tell what another has cached.
 *
 * A job's arrays have a place for every key of its key space, used or not. So a role has several key spaces,
 * and a job takes one whose size is in proportion to its own groups, even if its chunks must be uploaded
 * again.
 *
 * A job pins each chunk that it names until it ends. The least recently used of the others make way for new
 * ones; when only pinned ones are left, further chunks stream through. So a scan larger than the cache keeps
 * its first part resident, where plain LRU would keep nothing of use.
 */
#ifndef GPUTRACE_CACHE_H
#define GPUTRACE_CACHE_H

#include "engine/store/block.h"
#include "engine/store/key_space.h"

/* What a cache entry holds of its chunk. */
typedef enum PartKind
{
	PART_BLOCKS,  /* durations and groups, for scoring and aggregating */
	PART_TIMES,   /* a MaskColumn, for windows */
	PART_CODES,   /* a MaskColumn, for filters; its variant says of what */
	PART_TRACES,  /* a Derived; its variant is the measure */
	PART_OUTCOMES /* Outcomes, likewise */
} PartKind;

/* Identities are compared as bytes, so this has no padding. */
typedef struct ChunkIdentity
{
	Executor *executor;
	KeySpace *keys;
	ChunkName name;

	/* All zeroes for blocks, whose key space has an owner. Other parts have no key space, and only a digest
	 * for a name. */
	uint32_t database;
	uint32_t role;
	uint64_t kind;
	uint64_t variant;
} ChunkIdentity;

typedef struct Chunk
{
	/* Written by the uploader before it publishes the chunk, and constant after. */
	ChunkIdentity identity;
	bool has_times;
	Block *blocks[MAX_CHUNK_SPANS / BLOCK_SPANS];
	uint32_t block_count;
	Vector extremes; /* for each group that has spans or a key in it */
	void *part;      /* in place of all that, for any other kind than PART_BLOCKS */
	void (*free_part)(void *part);

	/* The cache's own. */
	size_t bytes;
	unsigned pins;
	bool is_published;
	struct Chunk *next_in_bucket;
	struct Chunk *older, *newer;
} Chunk;

/*
 * The shared key space that best suits a job, retained, or NULL if none does. The job has met own_keys keys
 * so far, and these are the first chunks that it names.
 */
KeySpace *cache_choose_keys(Executor *executor, const Owner *owner, uint32_t own_keys, const ChunkName *names,
							size_t count);

/* NULL if it is not resident. */
Chunk *cache_pin(const ChunkIdentity *identity, bool needs_times);

/* An empty, pinned chunk with room set aside for it, or NULL if there is no room. */
Chunk *cache_admit(const ChunkIdentity *identity, bool has_times);

/* Lets other jobs find an admitted chunk, now that it is whole. */
void cache_publish(Chunk *chunk);

ChunkIdentity cache_part_identity(Executor *executor, const Owner *owner,
								  const uint8_t digest[CHUNK_DIGEST_BYTES], PartKind kind, uint64_t variant);

/* Makes a part resident, and returns it pinned. If there is no room it returns NULL, and the part stays the
 * caller's. */
Chunk *cache_keep_part(const ChunkIdentity *identity, void *part, size_t device_bytes, size_t host_bytes,
					   void (*free_part)(void *part));

void cache_unpin(Chunk *chunk);

/* Evicts a chunk that weighs on the budget. False if there is none. */
bool cache_evict(const Budget *budget);

/* For gputrace_status(), which counts hits and misses. */
void cache_count_use(bool was_resident);
void cache_report(StatusReport *report);

#endif
