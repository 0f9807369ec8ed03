#include "engine/plan/registry.h"

#include <stdio.h>

#include "engine/plan/executors.h"
#include "engine/plan/plan.h"
#include "engine/stages/masks.h"
#include "engine/stages/trace_intake.h"
#include "engine/support/watchdog.h"

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static Job *jobs; /* newest first */
static bool is_closed;
static atomic_uint_fast64_t last_generation;
static atomic_size_t job_count;

static bool
is_valid(const JobRequest *request)
{
	return request->kind < JOB_KIND_COUNT && request->executor <= EXECUTOR_CPU &&
		   request->max_rows_per_pass > 0 && plan_is_valid(request) &&
		   (!(request->is_parallel && request->is_packed) || (request->stages & STAGES_TAKING_TRACES));
}

static void
destroy(Job *job)
{
	plan_free(job);
	if (job->held_job)
		job_release(job->held_job);
	for (size_t i = 0; i < job->chunks.count; i++)
		cache_unpin(((Chunk **) job->chunks.items)[i]);
	vector_free(&job->chunks);
	masks_free(job);
	if (job->resident_baseline)
		baseline_release(job->resident_baseline);
	else
		vector_free(&job->baseline);
	vector_free(&job->current);
	vector_free(&job->bounds);
	vector_free(&job->groups_seen);
	commands_free(&job->commands);
	key_space_release(job->keys);
	pthread_mutex_destroy(&job->lock);
	memory_free(job);
}

static bool
find_held_job(Job *job)
{
	pthread_mutex_lock(&registry_lock);

	Job *held = jobs;

	while (held && held->generation != job->request.held_generation)
		held = held->next;
	if (held && held->is_held && memcmp(&held->request.owner, &job->request.owner, sizeof(Owner)) == 0 &&
		held->request.measure == job->request.measure && held->executor == job->executor)
	{
		held->is_held = false;
		held->references++;
		job->held_job = held;
	}
	pthread_mutex_unlock(&registry_lock);
	return job->held_job || FAIL(ERROR_NO_JOB, "The engine no longer has the current window's profiles.");
}

static bool
register_job(Job *job)
{
	pthread_mutex_lock(&registry_lock);

	bool is_open = !is_closed;

	if (is_open)
	{
		job->generation = ++last_generation;
		job->references = 1;
		job->next = jobs;
		jobs = job;
		job_count++;
	}
	pthread_mutex_unlock(&registry_lock);
	return is_open || FAIL(ERROR_OLD_ENGINE, "the engine is leaving, because a new build is installed");
}

Job *
job_begin(const JobRequest *request)
{
	if (!is_valid(request))
	{
		failure_record(ERROR_PROTOCOL, "a job's request is malformed");
		return NULL;
	}

	if (watchdog_device_is_lost())
	{
		failure_record(ERROR_OLD_ENGINE, "the engine is leaving, because its device was lost");
		return NULL;
	}

	Executor *executor = executor_choose(request->executor, request->settings.device);
	Job *job = executor ? memory_allocate_zeroed(1, sizeof(*job)) : NULL;

	if (!job)
		return NULL;
	pthread_mutex_init(&job->lock, NULL);
	job->request = *request;
	job->request.max_upload_spans = intake_max_upload_spans();
	job->needs = plan_needs(request->stages);
	job->failure = (ErrorReport){ERROR_CANCELLED, "The job was dropped."};
	job->started_ms = clock_ms();
	job->executor = job->commands.executor = executor;
	job->result.executor = executor->kind;
	(void) snprintf(job->result.device, sizeof(job->result.device), "%s", executor->name);
	job_find_baseline(job);
	if (!job->keys)
		job->keys = key_space_private();
	if (!job->keys || ((request->stages & STAGE(VERDICTS)) && !find_held_job(job)) || !register_job(job))
	{
		destroy(job);
		return NULL;
	}
	return job;
}

Job *
job_attach(const AttachRequest *request)
{
	pthread_mutex_lock(&registry_lock);

	Job *job = jobs;

	/* A job that has failed is still found, so that the worker reports the cause. */
	while (job && job->generation != request->generation)
		job = job->next;
	if (job && job->request.is_parallel && job->phase == PHASE_READING &&
		memcmp(&job->request.owner, &request->leader, sizeof(Owner)) == 0)
		job->references++;
	else
		job = NULL;
	pthread_mutex_unlock(&registry_lock);
	if (!job)
		failure_record(ERROR_NO_JOB, "The engine no longer has the job that a parallel worker came to join.");
	return job;
}

void
job_release(Job *job)
{
	Job **link = &jobs;

	pthread_mutex_lock(&registry_lock);

	bool is_unused = --job->references == 0;

	while (is_unused && *link != job)
		link = &(*link)->next;
	if (is_unused)
		*link = job->next;
	pthread_mutex_unlock(&registry_lock);
	if (is_unused)
	{
		destroy(job);
		job_count--;
	}
}

bool
job_lock(Job *job, Connection *connection)
{
	pthread_mutex_lock(&job->lock);
	job->connection = connection;
	job->locked_at_ms = clock_ms();
	if (job->is_over)
		*last_failure() = job->failure;
	return !job->is_over;
}

void
job_unlock(Job *job)
{
	job->result.engine_ms += clock_ms() - job->locked_at_ms;
	job->connection = NULL;
	pthread_mutex_unlock(&job->lock);
}

bool
jobs_close_if_idle(void)
{
	pthread_mutex_lock(&registry_lock);

	bool is_idle = is_closed = jobs == NULL;

	pthread_mutex_unlock(&registry_lock);
	return is_idle;
}

uint64_t
jobs_begun(void)
{
	return last_generation;
}

size_t
jobs_count(void)
{
	return job_count;
}

bool
jobs_report(Vector *reports)
{
	bool is_done = true;

	pthread_mutex_lock(&registry_lock);
	for (const Job *job = jobs; job && is_done; job = job->next)
	{
		JobReport report = {.generation = job->generation,
							.spans_read = job->spans_read,
							.spans_done = job->spans_done,
							.passes = job->passes,
							.elapsed_ms = clock_ms() - job->started_ms,
							.owner = job->request.owner,
							.kind = job->request.kind,
							.phase = job->phase,
							.executor = job->executor->kind};

		is_done = job->is_over || VECTOR_PUSH(reports, report);
	}
	pthread_mutex_unlock(&registry_lock);
	return is_done;
}
