/* Deriving a chunk takes longer than uploading it, so each large upload gets a thread, and the backend goes
 * on. */
#include "engine/stages/trace_intake.h"

#include "engine/support/pool.h"

/* Host memory that deriving takes for each span, with ordinary numbers of labels. */
#define DERIVING_BYTES_PER_SPAN 256

/* The labels' part of that, which stops growing once spans mostly repeat them. */
#define LABEL_BYTES_PER_SPAN 40
#define SPANS_WITH_NEW_LABELS 200000

/* Deriving may take this part of the host's limit, and traces that are not resident this part of the
 * device's. */
#define DERIVING_SHARE 4
#define HELD_SHARE 8
#define MAX_HELD_BYTES (1024 * MEBIBYTE)

/* Starting a thread would take longer than this much does. */
#define MIN_THREAD_BYTES ((size_t) 64 * 1024)

typedef struct MissingChunk
{
	ChunkName name;
	uint64_t mask;
	bool is_uploaded;
} MissingChunk;

typedef struct Derivation
{
	TraceIntake *intake;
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
intake_max_upload_spans(void)
{
	return (uint32_t) MIN(budget_limit(&host_budget) / DERIVING_SHARE / DERIVING_BYTES_PER_SPAN,
						  MAX_CHUNK_SPANS);
}

static TraceIntake *
intake_of(const Job *job)
{
	return job->stages[job->request.stages & STAGE(PROFILE) ? STAGE_PROFILE : STAGE_BREAKDOWN];
}

static ChunkIdentity
identity_of(const Job *job, const ChunkName *name)
{
	return cache_part_identity(job->executor, &job->request.owner, name->digest, intake_of(job)->form->part,
							   job->request.measure);
}

void
intake_let_go(const TraceIntake *intake, const HeldTraces *held)
{
	if (held->chunk)
		cache_unpin(held->chunk);
	else
		intake->form->free(held->traces);
}

/* Under the intake's lock. */
static bool
hold(TraceIntake *intake, HeldTraces held)
{
	if (!VECTOR_PUSH(&intake->waiting, held))
	{
		intake_let_go(intake, &held);
		return false;
	}
	intake->owned_bytes += held.chunk ? 0 : held.traces->records->size + held.traces->host_bytes;
	return true;
}

static bool
count_spans(Job *job, uint32_t spans)
{
	if (intake_of(job)->is_closed)
		return FAIL(ERROR_PROTOCOL, "some traces came after the last");
	job->spans_read += spans;
	return job->spans_read <= MAX_SPANS ||
		   FAIL(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %llu spans",
				(unsigned long long) MAX_SPANS);
}

bool
intake_take_name(Job *job, const ChunkName *name, uint64_t mask, bool *was_resident)
{
	TraceIntake *intake = intake_of(job);
	ChunkIdentity identity = identity_of(job, name);
	Chunk *chunk = cache_pin(&identity, false);

	*was_resident = chunk != NULL;
	if (!chunk)
	{
		MissingChunk missing = {*name, mask, false};

		return VECTOR_PUSH(&intake->missing, missing);
	}

	ResidentTraces *derived = chunk->part;

	if (derived->span_count != name->span_count)
	{
		cache_unpin(chunk);
		return FAIL(ERROR_PROTOCOL, "a chunk's name is malformed");
	}
	pthread_mutex_lock(&intake->lock);

	bool is_held = hold(intake, (HeldTraces){derived, mask, chunk});

	pthread_mutex_unlock(&intake->lock);
	return is_held && count_spans(job, name->span_count);
}

static void *
derive(void *argument)
{
	Derivation work = *(Derivation *) argument;
	TraceIntake *intake = work.intake;

	working_for = work.account;
	memory_free(argument);

	ResidentTraces *derived = intake->form->create(work.identity.executor, work.bytes, work.size,
												   work.measure, &intake->is_dropped);
	Chunk *chunk = derived && work.is_stored
					   ? cache_keep_part(&work.identity, derived, derived->records->size, derived->host_bytes,
										 intake->form->free)
					   : NULL;

	passing_memory.release(work.bytes);
	pthread_mutex_lock(&intake->lock);
	if (!(derived && hold(intake, (HeldTraces){derived, work.mask, chunk})) && !intake->has_failed)
	{
		intake->has_failed = true;
		intake->failure = *last_failure();
	}
	intake->threads--;
	intake->deriving_bytes -= work.cost;
	pthread_cond_broadcast(&intake->changed);
	pthread_mutex_unlock(&intake->lock);
	return NULL;
}

/* Waits until at most so many threads are deriving, and their memory leaves room for so much more. */
static bool
await_threads(TraceIntake *intake, unsigned threads, size_t bytes)
{
	pthread_mutex_lock(&intake->lock);
	while (
		intake->threads > threads ||
		(intake->threads > 0 && intake->deriving_bytes + bytes > budget_limit(&host_budget) / DERIVING_SHARE))
		pthread_cond_wait(&intake->changed, &intake->lock);

	bool has_failed = intake->has_failed;

	if (has_failed)
		*last_failure() = intake->failure;
	pthread_mutex_unlock(&intake->lock);
	return !has_failed;
}

static bool
make_room(Job *job, TraceIntake *intake, size_t cost)
{
	if (!await_threads(intake, pool_threads() - 1, cost))
		return false;
	pthread_mutex_lock(&intake->lock);

	size_t owned = intake->owned_bytes;

	pthread_mutex_unlock(&intake->lock);
	return !intake->drain ||
		   owned <
			   MIN(MIN(budget_limit(job->executor->device->budget), budget_limit(&host_budget)) / HELD_SHARE,
				   MAX_HELD_BYTES) ||
		   intake->drain(job, intake);
}

/* A mask has as many bits as the name has spans. */
static bool
claim_missing(TraceIntake *intake, uint64_t number, uint32_t spans, MissingChunk **claimed)
{
	MissingChunk *chunk =
		number <= intake->missing.count ? (MissingChunk *) intake->missing.items + (number - 1) : NULL;

	if (!chunk || chunk->is_uploaded || chunk->name.span_count != spans)
		return FAIL(ERROR_PROTOCOL, "a chunk is not the one that was named");
	chunk->is_uploaded = true;
	intake->missing_uploaded++;
	*claimed = chunk;
	return true;
}

bool
intake_take_upload(Job *job, uint8_t *bytes, size_t size, uint64_t missing)
{
	TraceIntake *intake = intake_of(job);
	uint32_t spans = size >= sizeof(ChunkHeader) ? load_u32(bytes + offsetof(ChunkHeader, span_count)) : 0;
	size_t cost = (size_t) spans * (DERIVING_BYTES_PER_SPAN - LABEL_BYTES_PER_SPAN) +
				  (size_t) MIN(spans, SPANS_WITH_NEW_LABELS) * LABEL_BYTES_PER_SPAN;
	MissingChunk *stored = NULL;
	bool is_sound = missing == 0 || claim_missing(intake, missing, spans, &stored);
	Derivation *work = is_sound && count_spans(job, spans) && make_room(job, intake, cost)
						   ? memory_allocate(sizeof(*work))
						   : NULL;

	if (!work)
	{
		passing_memory.release(bytes);
		return false;
	}
	*work =
		(Derivation){intake,
					 working_for,
					 stored ? identity_of(job, &stored->name) : (ChunkIdentity){.executor = job->executor},
					 stored != NULL,
					 stored ? stored->mask : 0,
					 job->request.measure,
					 bytes,
					 size,
					 cost};
	pthread_mutex_lock(&intake->lock);
	intake->threads++;
	intake->deriving_bytes += cost;
	pthread_mutex_unlock(&intake->lock);
	if (size < MIN_THREAD_BYTES || !thread_start(derive, work))
		derive(work);
	return true;
}

bool
intake_open(const Job *job, TraceIntake *intake)
{
	intake->lock = (pthread_mutex_t) PTHREAD_MUTEX_INITIALIZER;
	intake->changed = (pthread_cond_t) PTHREAD_COND_INITIALIZER;
	return job->request.measure == MEASURE_DURATION || job->request.measure == MEASURE_OWN_TIME ||
		   FAIL(ERROR_PROTOCOL, "a job's measure is unknown");
}

bool
intake_finish(TraceIntake *intake)
{
	intake->is_closed = true;
	if (intake->missing_uploaded < intake->missing.count)
		return FAIL(ERROR_PROTOCOL, "a chunk that was named was not uploaded");
	return await_threads(intake, 0, 0);
}

Vector
intake_collect(TraceIntake *intake)
{
	pthread_mutex_lock(&intake->lock);

	Vector taken = intake->waiting;

	intake->waiting = (Vector){0};
	intake->owned_bytes = 0;
	pthread_mutex_unlock(&intake->lock);
	return taken;
}

void
intake_close(TraceIntake *intake)
{
	intake->is_dropped = true;
	pthread_mutex_lock(&intake->lock);
	while (intake->threads > 0)
		pthread_cond_wait(&intake->changed, &intake->lock);
	pthread_mutex_unlock(&intake->lock);
	for (size_t i = 0; i < intake->waiting.count; i++)
		intake_let_go(intake, (const HeldTraces *) intake->waiting.items + i);
	vector_free(&intake->waiting);
	vector_free(&intake->missing);
}
