#include "engine/server/session.h"

#include <unistd.h>

#include "engine/plan/executors.h"
#include "engine/plan/plan.h"
#include "engine/plan/registry.h"
#include "engine/plan/input.h"
#include "engine/plan/mask_input.h"
#include "engine/plan/trace_input.h"
#include "engine/stages/breakdown.h"
#include "engine/stages/saved_totals.h"
#include "engine/support/pool.h"
#include "engine/executor/vulkan/vulkan.h"

typedef struct Session
{
	Connection connection;
	Job *job;
	bool leads_job;
	JobInput input;
	TraceInput traces;
	MaskInput masks;
} Session;

static uint64_t engine_restarts;
static atomic_uint_fast64_t session_count;
static atomic_bool saw_newer_backend;

/*
 * Frees memory, starting with what is cheapest to get back: empty slabs, saved totals, resident baselines,
 * then resident chunks.
 */
static bool
reclaim(Budget *budget)
{
	return arenas_trim(budget, 0) || (budget == &host_budget && saved_totals_evict()) ||
		   baselines_evict(budget) || cache_evict(budget);
}

void
sessions_init(uint64_t restarts)
{
	engine_restarts = restarts;
	memory_init(reclaim);
}

bool
sessions_saw_newer_backend(void)
{
	return saw_newer_backend;
}

static void
shrink_to_limit(Budget *budget)
{
	while (budget && budget->used > budget_limit(budget) && reclaim(budget))
		;
}

/* Settings come with each request, so the engine needs no signal to learn of a reload. */
static void
apply_settings(Settings *settings)
{
	settings->device[sizeof(settings->device) - 1] = '\0';
	pool_set_threads(MIN(settings->cpu_threads, MAX_CPU_THREADS));
	memory_set_limit(settings->memory_limit);
	shrink_to_limit(vulkan_budget());
	shrink_to_limit(&host_budget);
}

static bool
take_payload(const Session *session, void *into, size_t size)
{
	if (session->connection.payload.count != size)
		return FAIL(ERROR_PROTOCOL, "a request has the wrong size");
	memcpy(into, session->connection.payload.items, size);
	return true;
}

static void
leave_job(Session *session)
{
	if (!session->job)
		return;
	if (session->leads_job)
		session->job->is_over = true;
	input_free(&session->input);
	trace_input_free(&session->traces);
	mask_input_free(&session->masks);
	job_release(session->job);
	session->job = NULL;
	working_for = NULL;
}

static bool
join_job(Session *session, Job *job, bool leads)
{
	session->job = job;
	session->leads_job = leads;
	if (!job || !connection_reserve_slots(&session->connection, job->request.slots_have_times))
		return false;
	session->connection.generation = job->generation;
	return connection_reply(&session->connection, &job->request, sizeof(job->request));
}

static bool serve_within_job(Session *session);

/* Serves the requests that the names at the end of a REQUEST_BEGIN stand for. */
static bool
serve_names(Session *session)
{
	Connection *connection = &session->connection;
	Vector *payload = &connection->payload;

	payload->count -= sizeof(JobRequest);
	memmove(payload->items, (const uint8_t *) payload->items + sizeof(JobRequest), payload->count);
	connection->request.type = REQUEST_CHUNKS;
	if (!serve_within_job(session))
		return false;
	if (session->input.taken < session->input.names.count)
		return true;
	connection->request.type = REQUEST_FINISH;
	return serve_within_job(session);
}

static bool
serve_begin(Session *session)
{
	const Vector *payload = &session->connection.payload;
	JobRequest request;

	if (payload->count < sizeof(request))
		return FAIL(ERROR_PROTOCOL, "a request has the wrong size");
	memcpy(&request, payload->items, sizeof(request));

	bool has_names = payload->count > sizeof(request);

	if (has_names && !may_begin_with_names(&request))
		return FAIL(ERROR_PROTOCOL, "a request has the wrong size");
	apply_settings(&request.settings);
	working_for = account_of(request.owner.role);

	Job *job = working_for ? job_begin(&request) : NULL;

	if (!job)
		return false;
	job->request.took_names = has_names && (job->request.has_baseline || !(request.stages & STAGE(SCORE)));
	return join_job(session, job, true) && (!job->request.took_names || serve_names(session));
}

static bool
serve_attach(Session *session)
{
	AttachRequest request;

	if (!take_payload(session, &request, sizeof(request)))
		return false;
	working_for = account_of(request.leader.role);
	return working_for && join_job(session, job_attach(&request), false);
}

static bool
reply_with_list(Session *session, bool (*report)(Vector *reports), size_t item_size)
{
	Vector reports = {0};
	bool is_sent =
		report(&reports) && connection_reply(&session->connection, reports.items,
											 MIN(reports.count, MAX_PAYLOAD_BYTES / item_size) * item_size);

	vector_free(&reports);
	return is_sent;
}

static bool
serve_status(Session *session)
{
	const Budget *device = vulkan_budget();
	StatusReport report = {.pid = (uint64_t) getpid(),
						   .host_memory = host_budget.used,
						   .host_memory_limit = budget_limit(&host_budget),
						   .device_memory = device ? device->used : 0,
						   .device_memory_limit = device ? budget_limit(device) : 0,
						   .jobs = jobs_count(),
						   .connections = session_count,
						   .restarts = engine_restarts};

	cache_report(&report);
	return connection_reply(&session->connection, &report, sizeof(report));
}

static bool
serve_outside_job(Session *session)
{
	MessageType type = session->connection.request.type;
	Settings settings;

	if (type == REQUEST_BEGIN)
		return serve_begin(session);
	if (type == REQUEST_ATTACH)
		return serve_attach(session);
	if (type != REQUEST_DEVICES && type != REQUEST_STATUS && type != REQUEST_JOBS)
		return FAIL(ERROR_PROTOCOL, "request %d is unknown, or needs a job", type);
	if (!take_payload(session, &settings, sizeof(settings)))
		return false;

	/* Running jobs keep the settings that they came with. */
	if (jobs_count() == 0 && type != REQUEST_JOBS)
		apply_settings(&settings);
	if (type == REQUEST_STATUS)
		return serve_status(session);
	return type == REQUEST_DEVICES ? reply_with_list(session, executors_report, sizeof(DeviceReport))
								   : reply_with_list(session, jobs_report, sizeof(JobReport));
}

static bool
work_on_job(Session *session, Progress *progress)
{
	Job *job = session->job;
	MessageType type = session->connection.request.type;

	if (type == REQUEST_KEYS)
		return input_keys(job, &session->input);
	if (type == REQUEST_BLOCK)
		return input_block(job, &session->input, progress);
	if (type == REQUEST_TRACES)
		return trace_input_part(job, &session->traces);
	if (!session->leads_job)
		return FAIL(ERROR_PROTOCOL, "a worker may send only keys, blocks and traces");
	switch (type)
	{
		case REQUEST_BASELINE:
			return input_groups(job, &job->baseline);
		case REQUEST_CURRENT:
			return input_groups(job, &job->current);
		case REQUEST_BOUNDS:
			return input_bounds(job);
		case REQUEST_READY:
			return true;
		case REQUEST_MASKS:
			return mask_input_masks(job, &session->masks, progress);
		case REQUEST_COLUMN:
			return mask_input_column(job, &session->masks, progress);
		case REQUEST_CHUNKS:
			return job->request.stages & STAGES_TAKING_TRACES ? trace_input_chunks(job, &session->traces)
															  : input_chunks(job, &session->input, progress);
		case REQUEST_QUESTION:
			return plan_open(job) && breakdown_take_question(job);
		case REQUEST_ANSWER:
			return trace_input_finish(&session->traces) && plan_open(job) && breakdown_answer(job);
		case REQUEST_FINISH:
			return input_finish(job, &session->input) && trace_input_finish(&session->traces) &&
				   plan_finish(job);
		default:
			return FAIL(ERROR_PROTOCOL, "request %d is unknown, or has no place in a job", type);
	}
}

/* The job is gone before the backend hears, so that its next call finds the memory free. */
static bool
reply_with_result(Session *session)
{
	const Job *job = session->job;
	uint64_t problem = job->result.spans.first_problem;
	const uint8_t *key = problem ? key_space_key(job->keys, problem >> FLAG_COUNT & GROUP_MASK) : NULL;
	uint8_t *room =
		connection_result(&session->connection, REPLY_DONE, sizeof(JobResult) + (key ? key_size(key) : 0));

	if (!room)
		return false;
	memcpy(room, &job->result, sizeof(JobResult));
	if (key)
		memcpy(room + sizeof(JobResult), key, key_size(key));
	if (stages_are_held(job->request.stages))
		session->job->is_held = true;
	else
		leave_job(session);
	return connection_send(&session->connection);
}

static bool
serve_within_job(Session *session)
{
	Job *job = session->job;
	MessageType type = session->connection.request.type;
	Progress progress = {0};
	bool is_uploaded =
		connection_take_slots(&session->connection) &&
		(type != REQUEST_BLOCK || input_upload(job, &session->connection, &session->input)) &&
		(type != REQUEST_TRACES || trace_input_receive(job, &session->connection, &session->traces));
	bool is_done = job_lock(job, &session->connection) && is_uploaded && work_on_job(session, &progress);

	/* A failed step leaves the job half changed, so no other connection may go on with it. */
	if (!is_done && !job->is_over)
		job->failure = *last_failure();
	if (!is_done || type == REQUEST_FINISH)
		job->is_over = true;
	job_unlock(job);
	if (is_done && type == REQUEST_FINISH)
		return reply_with_result(session);
	if (is_done &&
		(type == REQUEST_READY || type == REQUEST_BLOCK || type == REQUEST_CHUNKS || type == REQUEST_TRACES ||
		 type == REQUEST_MASKS || type == REQUEST_COLUMN || type == REQUEST_ANSWER))
		return connection_reply(&session->connection, &progress, sizeof(progress));
	return is_done;
}

void
session_serve(int socket)
{
	Session session = {.connection = connection_open(socket)};

	session_count++;
	while (connection_receive(&session.connection) &&
		   (session.job ? serve_within_job(&session) : serve_outside_job(&session)))
		if (!session.job)
			connection_rest(&session.connection);
	if (session.connection.request.version > PROTOCOL_VERSION)
		saw_newer_backend = true;
	leave_job(&session);
	connection_reply_failure(&session.connection);
	connection_close(&session.connection);
	session_count--;
}
