/* Deriving a chunk takes longer than uploading it, so each large upload gets a thread, and the backend goes
 * on. */
#include "engine/stages/profile.h"

#include "engine/support/pool.h"

/* Host memory that deriving takes for each span, with ordinary numbers of labels. */
#define DERIVING_BYTES_PER_SPAN 256

/* Deriving may take this part of the host's limit, and traces that are not resident this part of the
 * device's. */
#define DERIVING_SHARE 4
#define HELD_SHARE 8
#define MAX_HELD_BYTES (1024 * MEBIBYTE)

/* Starting a thread would take longer than this much does. */
#define MIN_THREAD_BYTES ((size_t) 64 * 1024)

/* Traces that the job holds: in the cache if there is a chunk, and else on its own. */
typedef struct HeldTraces
{
	JobTraces traces;
	Chunk *chunk;
} HeldTraces;

typedef struct ProfileStage
{
	ProfileSums sums;
	Vector pinned; /* the Chunks whose traces have been added up */
	uint64_t invalid_weights;
	uint8_t *invalid_weight_key;

	/* Shared with the deriving threads. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	atomic_bool is_dropped;
	unsigned threads;
	size_t deriving_bytes;
	Vector waiting; /* HeldTraces that are yet to be added up */
	size_t owned_bytes;
	bool has_failed;
	ErrorReport failure;
} ProfileStage;

typedef struct Derivation
{
	ProfileStage *stage;
	Account *account;
	ChunkIdentity identity;
	bool is_stored;
	uint64_t mask;
	Measure measure;
	uint8_t *bytes;
	size_t size;
	size_t cost;
} Derivation;

uint32_t
profile_max_upload_spans(void)
{
	return (uint32_t) MIN(budget_limit(&host_budget) / DERIVING_SHARE / DERIVING_BYTES_PER_SPAN,
						  MAX_CHUNK_SPANS);
}

const ProfileSums *
profile_sums_of(const Job *job)
{
	return &((const ProfileStage *) job->stages[STAGE_PROFILE])->sums;
}

static ChunkIdentity
identity_of(const Job *job, const ChunkName *name)
{
	return cache_part_identity(job->executor, &job->request.owner, name->digest, PART_TRACES,
							   job->request.measure);
}

static void
let_go(const HeldTraces *held)
{
	if (held->chunk)
		cache_unpin(held->chunk);
	else
		derived_free((void *) held->traces.derived);
}

/* Under the stage's lock. */
static bool
hold(ProfileStage *stage, HeldTraces held)
{
	if (!VECTOR_PUSH(&stage->waiting, held))
	{
		let_go(&held);
		return false;
	}
	stage->owned_bytes +=
		held.chunk ? 0 : held.traces.derived->records->size + held.traces.derived->host_bytes;
	return true;
}

static bool
count_spans(Job *job, uint32_t spans)
{
	job->spans_read += spans;
	return job->spans_read <= MAX_SPANS ||
		   FAIL(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %llu spans",
				(unsigned long long) MAX_SPANS);
}

bool
profile_take_resident(Job *job, const ChunkName *name, uint64_t mask, bool *was_resident)
{
	ProfileStage *stage = job->stages[STAGE_PROFILE];
	ChunkIdentity identity = identity_of(job, name);
	Chunk *chunk = cache_pin(&identity, false);

	*was_resident = chunk != NULL;
	if (!chunk)
		return true;

	const Derived *derived = chunk->part;

	if (derived->span_count != name->span_count)
	{
		cache_unpin(chunk);
		return FAIL(ERROR_PROTOCOL, "a chunk's name is malformed");
	}
	pthread_mutex_lock(&stage->lock);

	bool is_held = hold(stage, (HeldTraces){{derived, mask}, chunk});

	pthread_mutex_unlock(&stage->lock);
	return is_held && count_spans(job, name->span_count);
}

static void *
derive(void *argument)
{
	Derivation work = *(Derivation *) argument;
	ProfileStage *stage = work.stage;

	working_for = work.account;
	memory_free(argument);

	Derived *derived =
		derived_create(work.identity.executor, work.bytes, work.size, work.measure, &stage->is_dropped);
	Chunk *chunk = derived && work.is_stored
					   ? cache_keep_part(&work.identity, derived, derived->records->size, derived->host_bytes,
										 derived_free)
					   : NULL;

	memory_free(work.bytes);
	pthread_mutex_lock(&stage->lock);
	if (!(derived && hold(stage, (HeldTraces){{derived, work.mask}, chunk})) && !stage->has_failed)
	{
		stage->has_failed = true;
		stage->failure = *last_failure();
	}
	stage->threads--;
	stage->deriving_bytes -= work.cost;
	pthread_cond_broadcast(&stage->changed);
	pthread_mutex_unlock(&stage->lock);
	return NULL;
}

/* Waits until at most so many threads are deriving, and their memory leaves room for so much more. */
static bool
await_threads(ProfileStage *stage, unsigned threads, size_t bytes)
{
	pthread_mutex_lock(&stage->lock);
	while (
		stage->threads > threads ||
		(stage->threads > 0 && stage->deriving_bytes + bytes > budget_limit(&host_budget) / DERIVING_SHARE))
		pthread_cond_wait(&stage->changed, &stage->lock);

	bool has_failed = stage->has_failed;

	if (has_failed)
		*last_failure() = stage->failure;
	pthread_mutex_unlock(&stage->lock);
	return !has_failed;
}

static bool
note_invalid_weights(ProfileStage *stage, const Derived *derived)
{
	const uint8_t *key = derived->text + derived->invalid_weight_key;

	stage->invalid_weights += derived->invalid_weights;
	if (derived->invalid_weights == 0 ||
		(stage->invalid_weight_key && key_compare(stage->invalid_weight_key, key) <= 0))
		return true;
	memory_free(stage->invalid_weight_key);
	stage->invalid_weight_key = memory_allocate(key_size(key));
	return stage->invalid_weight_key && memcpy(stage->invalid_weight_key, key, key_size(key));
}

/* Resident chunks stay pinned until the job ends, so that its later ones cannot push them out. */
static bool
add_up_waiting(Job *job, ProfileStage *stage)
{
	pthread_mutex_lock(&stage->lock);

	Vector taken = stage->waiting;

	stage->waiting = (Vector){0};
	stage->owned_bytes = 0;
	pthread_mutex_unlock(&stage->lock);

	const HeldTraces *held = taken.items;
	JobTraces *traces = memory_allocate(taken.count * sizeof(*traces));
	bool is_done = traces != NULL;

	for (size_t i = 0; is_done && i < taken.count; i++)
	{
		traces[i] = held[i].traces;
		is_done = note_invalid_weights(stage, traces[i].derived);
	}
	is_done = is_done && profile_sums_add(job, &stage->sums, traces, taken.count);
	for (size_t i = 0; i < taken.count; i++)
		if (!held[i].chunk ||
			!vector_append(&stage->pinned, (const void *) &held[i].chunk, 1, sizeof(Chunk *)))
			let_go(&held[i]);
	memory_free(traces);
	vector_free(&taken);
	return is_done;
}

static bool
make_room(Job *job, ProfileStage *stage, size_t cost)
{
	if (!await_threads(stage, pool_threads() - 1, cost))
		return false;
	pthread_mutex_lock(&stage->lock);

	size_t owned = stage->owned_bytes;

	pthread_mutex_unlock(&stage->lock);
	return owned <
			   MIN(MIN(budget_limit(job->executor->device->budget), budget_limit(&host_budget)) / HELD_SHARE,
				   MAX_HELD_BYTES) ||
		   add_up_waiting(job, stage);
}

bool
profile_take_upload(Job *job, uint8_t *bytes, size_t size, const ChunkName *name, uint64_t mask)
{
	ProfileStage *stage = job->stages[STAGE_PROFILE];
	uint32_t spans = size >= sizeof(ChunkHeader) ? load_u32(bytes + offsetof(ChunkHeader, span_count)) : 0;
	size_t cost = (size_t) spans * DERIVING_BYTES_PER_SPAN;

	/* A mask has as many bits as the name has spans. */
	bool is_sound =
		!name || name->span_count == spans || FAIL(ERROR_PROTOCOL, "a chunk is not the one that was named");
	Derivation *work = is_sound && count_spans(job, spans) && make_room(job, stage, cost)
						   ? memory_allocate(sizeof(*work))
						   : NULL;

	if (!work)
	{
		memory_free(bytes);
		return false;
	}
	*work = (Derivation){
		stage,        working_for, name ? identity_of(job, name) : (ChunkIdentity){.executor = job->executor},
		name != NULL, mask,        job->request.measure,
		bytes,        size,        cost};
	pthread_mutex_lock(&stage->lock);
	stage->threads++;
	stage->deriving_bytes += cost;
	pthread_mutex_unlock(&stage->lock);
	if (size < MIN_THREAD_BYTES || !thread_start(derive, work))
		derive(work);
	return true;
}

static bool
profile_open(Job *job, void *state)
{
	ProfileStage *stage = state;

	stage->lock = (pthread_mutex_t) PTHREAD_MUTEX_INITIALIZER;
	stage->changed = (pthread_cond_t) PTHREAD_COND_INITIALIZER;
	return job->request.measure == MEASURE_DURATION || job->request.measure == MEASURE_OWN_TIME ||
		   FAIL(ERROR_PROTOCOL, "a job's measure is unknown");
}

static bool
profile_consume(Job *job, void *state, bool is_last)
{
	if (!is_last)
		return true;
	if (!await_threads(state, 0, 0) || !add_up_waiting(job, state))
		return false;
	job->spans_read = job->spans_done;
	return true;
}

static bool
profile_finish(Job *job, void *state)
{
	ProfileStage *stage = state;

	return profile_sums_finish(job, &stage->sums) &&
		   (stage->invalid_weights == 0 ||
			connection_keyed_result(job->connection, RESULT_INVALID_WEIGHTS, &stage->invalid_weights,
									sizeof(stage->invalid_weights), stage->invalid_weight_key));
}

static void
profile_close(void *state)
{
	ProfileStage *stage = state;

	stage->is_dropped = true;
	pthread_mutex_lock(&stage->lock);
	while (stage->threads > 0)
		pthread_cond_wait(&stage->changed, &stage->lock);
	pthread_mutex_unlock(&stage->lock);
	for (size_t i = 0; i < stage->waiting.count; i++)
		let_go((const HeldTraces *) stage->waiting.items + i);
	for (size_t i = 0; i < stage->pinned.count; i++)
		cache_unpin(((Chunk **) stage->pinned.items)[i]);
	vector_free(&stage->waiting);
	vector_free(&stage->pinned);
	memory_free(stage->invalid_weight_key);
	profile_sums_free(&stage->sums);
}

const StageType profile_stage = {
	.state_size = sizeof(ProfileStage),
	.open = profile_open,
	.consume = profile_consume,
	.finish = profile_finish,
	.close = profile_close,
};
