#include "engine/store/cache.h"

#define BUCKETS 65536

/* A job's key space may have this many keys, which cost it next to nothing, and so many for each of its own.
 */
#define FREE_KEYS 4096
#define KEYS_PER_OWN_KEY 4

/* How many of a role's key spaces a job chooses among. */
#define MAX_CHOICES 16

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Chunk *buckets[BUCKETS];

/* The chunks that no job has pinned, queued from the least recently used to the most. */
static Chunk *oldest;
static Chunk *newest;

static uint64_t resident_chunks;
static uint64_t resident_bytes;
static uint64_t evictions;
static atomic_uint_fast64_t hits;
static atomic_uint_fast64_t misses;

static Budget *
budget_of(const ChunkIdentity *identity)
{
	return identity->executor->device->budget;
}

/*
 * How much of a budget resident chunks may fill. The rest is for running jobs, and for the unused ends of
 * slabs, which weigh more when the limit is small.
 */
static size_t
cache_limit(const Budget *budget)
{
	size_t limit = budget_limit(budget);

	return budget_share(budget) / 4 * (limit < 64 * MEBIBYTE ? 1 : limit < 256 * MEBIBYTE ? 2 : 3);
}

static Chunk **
bucket_of(const ChunkName *name)
{
	return &buckets[load_u32(name->digest) % BUCKETS];
}

static Chunk *
find(const ChunkIdentity *identity, bool needs_times)
{
	Chunk *chunk = *bucket_of(&identity->name);

	while (chunk &&
		   (memcmp(&chunk->identity, identity, sizeof(*identity)) != 0 || chunk->has_times < needs_times))
		chunk = chunk->next_in_bucket;
	return chunk;
}

static void
leave_queue(Chunk *chunk)
{
	*(chunk->older ? &chunk->older->newer : &oldest) = chunk->newer;
	*(chunk->newer ? &chunk->newer->older : &newest) = chunk->older;
}

static void
join_queue(Chunk *chunk)
{
	chunk->older = newest;
	chunk->newer = NULL;
	*(newest ? &newest->newer : &oldest) = chunk;
	newest = chunk;
}

static void
unpublish(Chunk *chunk)
{
	Chunk **link = bucket_of(&chunk->identity.name);

	while (*link != chunk)
		link = &(*link)->next_in_bucket;
	*link = chunk->next_in_bucket;
	chunk->is_published = false;
	resident_chunks--;
	resident_bytes -= chunk->bytes;
	if (chunk->pins == 0)
		leave_queue(chunk);
}

static void
destroy(Chunk *chunk)
{
	budget_of(&chunk->identity)->cached -= chunk->bytes;
	for (uint32_t i = 0; i < chunk->block_count; i++)
		block_free(chunk->blocks[i]);
	vector_free(&chunk->extremes);
	if (chunk->part)
		chunk->free_part(chunk->part);
	if (chunk->identity.keys)
		key_space_release(chunk->identity.keys);
	memory_free(chunk);
}

/* The most keys that a job's key space may have. Chunks' groups are added up, though many will be the same.
 */
static uint64_t
tolerable_keys(uint64_t own_keys, const ChunkName *names, size_t count)
{
	/* More names may follow, of any number of groups. */
	if (count >= MAX_CHUNKS_PER_REQUEST)
		return UINT64_MAX;
	for (size_t i = 0; i < count; i++)
		own_keys += names[i].group_count;
	return FREE_KEYS + KEYS_PER_OWN_KEY * own_keys;
}

static uint64_t
count_resident_spans(Executor *executor, KeySpace *keys, const ChunkName *names, size_t count)
{
	uint64_t spans = 0;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < count; i++)
		if (find(&(ChunkIdentity){.executor = executor, .keys = keys, .name = names[i]}, false))
			spans += names[i].span_count;
	pthread_mutex_unlock(&lock);
	return spans;
}

/* The best has the most of the job's spans resident, and then the most keys, which leaves small ones small.
 */
KeySpace *
cache_choose_keys(Executor *executor, const Owner *owner, uint32_t own_keys, const ChunkName *names,
				  size_t count)
{
	uint64_t max_keys = tolerable_keys(own_keys, names, count);
	KeySpace *choices[MAX_CHOICES];
	size_t choice_count = key_spaces_find(owner, max_keys, choices, MAX_CHOICES);
	KeySpace *best = NULL;
	uint64_t best_spans = 0;

	for (size_t i = 0; i < choice_count; i++)
	{
		uint64_t spans = count_resident_spans(executor, choices[i], names, count);
		uint32_t keys = key_space_count(choices[i]);

		/* A job moves in only where there is room to grow, or it would soon have to move again. */
		if (spans == 0 && keys > max_keys / 2)
			continue;
		if (!best || spans > best_spans || (spans == best_spans && keys > key_space_count(best)))
		{
			best = choices[i];
			best_spans = spans;
		}
	}
	for (size_t i = 0; i < choice_count; i++)
		if (choices[i] != best)
			key_space_release(choices[i]);
	return best;
}

Chunk *
cache_pin(const ChunkIdentity *identity, bool needs_times)
{
	pthread_mutex_lock(&lock);

	Chunk *chunk = find(identity, needs_times);

	if (chunk && chunk->pins++ == 0)
		leave_queue(chunk);
	pthread_mutex_unlock(&lock);
	return chunk;
}

void
cache_unpin(Chunk *chunk)
{
	pthread_mutex_lock(&lock);

	bool is_unpinned = --chunk->pins == 0;
	bool is_orphan = is_unpinned && !chunk->is_published;

	if (is_unpinned && chunk->is_published)
		join_queue(chunk);
	pthread_mutex_unlock(&lock);
	if (is_orphan)
		destroy(chunk);
}

/* Evicts the least recently used chunk that is charged to the budget, or to any if that is NULL. */
static bool
evict_from(const Budget *budget)
{
	pthread_mutex_lock(&lock);

	Chunk *chunk = oldest;

	while (chunk && budget && budget_of(&chunk->identity) != budget)
		chunk = chunk->newer;
	if (chunk)
	{
		unpublish(chunk);
		evictions++;
	}
	pthread_mutex_unlock(&lock);
	if (chunk)
		destroy(chunk);
	return chunk != NULL;
}

bool
cache_evict(const Budget *budget)
{
	/* A chunk on a GPU has its keys and extremes on the host. */
	return evict_from(budget) || (budget == &host_budget && evict_from(NULL));
}

/* Counts the bytes towards the cache's limit, evicting until they fit. */
static bool
set_aside(Budget *budget, size_t bytes)
{
	if (bytes > cache_limit(budget))
		return false;
	while (atomic_fetch_add(&budget->cached, bytes) + bytes > cache_limit(budget))
	{
		budget->cached -= bytes;
		if (!evict_from(budget))
			return false;
	}
	return true;
}

/* Pinned chunks on a GPU must not take the host memory that their job needs to finish. */
static bool
host_has_room(void)
{
	while (host_budget.used > budget_limit(&host_budget) / 4 * 3)
		if (!budget_reclaim(&host_budget))
			return false;
	return true;
}

static Chunk *
admit(const ChunkIdentity *identity, size_t bytes)
{
	Budget *budget = budget_of(identity);

	if ((budget != &host_budget && !host_has_room()) || !set_aside(budget, bytes))
		return NULL;

	Chunk *chunk = memory_allocate(sizeof(*chunk));

	if (!chunk)
	{
		budget->cached -= bytes;
		return NULL;
	}
	*chunk = (Chunk){.identity = *identity, .bytes = bytes, .pins = 1};
	return chunk;
}

Chunk *
cache_admit(const ChunkIdentity *identity, bool has_times)
{
	Chunk *chunk = admit(identity, sizeof(Chunk) + block_bytes(identity->name.span_count, has_times));

	if (!chunk)
		return NULL;
	chunk->has_times = has_times;
	key_space_retain(identity->keys);
	return chunk;
}

ChunkIdentity
cache_part_identity(Executor *executor, const Owner *owner, const uint8_t digest[CHUNK_DIGEST_BYTES],
					PartKind kind, uint64_t variant)
{
	ChunkIdentity identity = {.executor = executor,
							  .database = owner->database,
							  .role = owner->role,
							  .kind = kind,
							  .variant = variant};

	memcpy(identity.name.digest, digest, CHUNK_DIGEST_BYTES);
	return identity;
}

Chunk *
cache_keep_part(const ChunkIdentity *identity, void *part, size_t device_bytes, size_t host_bytes,
				void (*free_part)(void *part))
{
	Chunk *chunk = admit(identity, sizeof(Chunk) + device_bytes +
									   (budget_of(identity) == &host_budget ? host_bytes : 0));

	if (!chunk)
		return NULL;
	chunk->part = part;
	chunk->free_part = free_part;
	cache_publish(chunk);
	return chunk;
}

void
cache_publish(Chunk *chunk)
{
	Chunk **bucket = bucket_of(&chunk->identity.name);

	if (budget_of(&chunk->identity) == &host_budget)
	{
		chunk->bytes += chunk->extremes.capacity * sizeof(Extremes);
		host_budget.cached += chunk->extremes.capacity * sizeof(Extremes);
	}
	pthread_mutex_lock(&lock);

	/* It replaces a copy without times, or one that another job uploaded meanwhile. */
	Chunk *replaced = find(&chunk->identity, false);

	if (replaced)
		unpublish(replaced);
	if (replaced && replaced->pins > 0)
		replaced = NULL;
	chunk->next_in_bucket = *bucket;
	*bucket = chunk;
	chunk->is_published = true;
	resident_chunks++;
	resident_bytes += chunk->bytes;
	pthread_mutex_unlock(&lock);
	if (replaced)
		destroy(replaced);
}

void
cache_count_use(bool was_resident)
{
	atomic_fetch_add_explicit(was_resident ? &hits : &misses, 1, memory_order_relaxed);
}

void
cache_report(StatusReport *report)
{
	pthread_mutex_lock(&lock);
	report->resident_chunks = resident_chunks;
	report->resident_bytes = resident_bytes;
	report->cache_evictions = evictions;
	pthread_mutex_unlock(&lock);
	report->cache_hits = hits;
	report->cache_misses = misses;
}
