/* The functions that show what the engine has and does. */
#include "pg/support/call.h"

#include "catalog/pg_authid.h"
#include "utils/acl.h"

#include "pg/client/connection.h"
#include "pg/support/settings.h"

/* The reply lies in the connection, which lasts as long as the call. */
static Payload
ask_engine(MessageType type)
{
	Settings settings = engine_settings();
	Payload reply;

	connection_release(connection_open(type, &settings, sizeof(settings), 0, &reply));
	return reply;
}

/* Even a count of spans says something of the rows that a role has read. */
static bool
may_see_work_of(Oid role)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) || has_privs_of_role(GetUserId(), role);
}

/* A figure that follows what all roles have read. */
static void
put_shared_count(Call *call, uint64 count)
{
	put_datum(call, Int64GetDatum((int64) count), !may_see_work_of(ROLE_PG_READ_ALL_STATS));
}

/* A driver's words are in no known encoding. Empty is NULL. */
static void
put_ascii(Call *call, char *text, size_t capacity)
{
	size_t length = strnlen(text, capacity);

	for (size_t i = 0; i < length; i++)
		if (IS_HIGHBIT_SET(text[i]))
			text[i] = '?';
	put_bytes(call, length > 0 ? text : NULL, length);
}

SET_FUNCTION(gputrace_devices, 0)
{
	Payload reply = ask_engine(REQUEST_DEVICES);
	DeviceReport device;

	while (reply.size > 0)
	{
		PAYLOAD_TAKE(&reply, &device);
		put_ascii(call, device.name, sizeof(device.name));
		put_ascii(call, device.kind, sizeof(device.kind));
		put_ascii(call, device.driver, sizeof(device.driver));
		put_count(call, device.memory);
		put_bool(call, device.is_usable);
		put_ascii(call, device.problem, sizeof(device.problem));
		put_string(call, executor_name(device.executor));
		put_row(call);
	}
}

SET_FUNCTION(gputrace_last_run, 0)
{
	if (last_run.job_count == 0 || !may_see_work_of(last_run.role))
		return;
	put_string(call, executor_name(last_run.jobs.executor));
	put_ascii(call, last_run.jobs.device, sizeof(last_run.jobs.device));
	put_count(call, last_run.jobs.span_count);
	put_count(call, last_run.jobs.passes);
	put_count(call, last_run.jobs.chunks_uploaded);
	put_count(call, last_run.jobs.chunks_resident);
	put_double(call, last_run.read_ms, false);
	put_double(call, last_run.jobs.engine_ms, false);
	put_row(call);
}

SET_FUNCTION(gputrace_status, 0)
{
	Payload reply = ask_engine(REQUEST_STATUS);
	StatusReport status;

	PAYLOAD_TAKE(&reply, &status);
	put_int32(call, (int32) status.pid);
	put_shared_count(call, status.host_memory);
	put_count(call, status.host_memory_limit);
	put_shared_count(call, status.device_memory);
	put_count(call, status.device_memory_limit);
	put_shared_count(call, status.resident_chunks);
	put_shared_count(call, status.resident_bytes);
	put_shared_count(call, status.cache_hits);
	put_shared_count(call, status.cache_misses);
	put_shared_count(call, status.cache_evictions);
	put_count(call, status.jobs);
	put_count(call, status.connections);
	put_count(call, status.restarts);
	put_row(call);
}

static void
put_job_progress(Call *call, const JobReport *job)
{
	static const char *const phases[] = {"reading", "computing", "returning"};

	EXPECT_OF_ENGINE(job->kind < JOB_KIND_COUNT && job->phase < lengthof(phases));
	put_string(call, job_kinds[job->kind].name);
	put_string(call, executor_name(job->executor));
	put_string(call, phases[job->phase]);
	put_count(call, job->spans_read);
	put_count(call, job->spans_done);
	put_count(call, job->passes);
	put_double(call, job->elapsed_ms, false);
}

#define PROGRESS_COLUMNS 7

SET_FUNCTION(gputrace_jobs, 0)
{
	Payload reply = ask_engine(REQUEST_JOBS);
	JobReport job;

	while (reply.size > 0)
	{
		PAYLOAD_TAKE(&reply, &job);
		put_int32(call, (int32) job.owner.pid);
		put_datum(call, ObjectIdGetDatum(job.owner.database), false);
		put_datum(call, ObjectIdGetDatum(job.owner.role), false);
		if (may_see_work_of(job.owner.role))
			put_job_progress(call, &job);
		else
			put_nulls(call, PROGRESS_COLUMNS);
		put_row(call);
	}
}
