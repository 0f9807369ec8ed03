/*
 * The stage that judges the profiles of an earlier job, which is being held for that, against this job's. It
 * does what a backend would do with both sets of profiles, but on every thread, and without sending them.
 */
#include "core/verdict/rows.h"
#include "engine/stages/profile.h"
#include "engine/support/pool.h"

/* Fewer groups than this are judged faster than another thread can get ready. */
#define MIN_GROUPS_PER_PART 32
#define MAX_PARTS 32

typedef struct Part
{
	Scratch scratch;
	uint8_t *rows;
	size_t row_bytes;
} Part;

typedef struct VerdictStage
{
	Crew crew;
	Job *job;
	Scratch scratch;
	Part parts[MAX_PARTS];
	CrewWork work;
	void *context;
	Verdicts verdicts;
} VerdictStage;

typedef struct PartWork
{
	VerdictStage *stage;
	uint32_t part;
} PartWork;

static void
do_part(void *context)
{
	const PartWork *work = context;

	work->stage->work(work->stage->context, work->part, &work->stage->parts[work->part].scratch.host);
}

static bool
run_part(void *context, size_t part)
{
	VerdictStage *stage = context;

	return scratch_run(do_part, &(PartWork){stage, (uint32_t) part}, &stage->job->is_over);
}

static void
run_crew(Crew *crew, CrewWork work, void *context)
{
	VerdictStage *stage = (VerdictStage *) crew;

	stage->work = work;
	stage->context = context;
	if (!pool_run(run_part, stage, crew->parts))
		scratch_fail();
}

static void
number_keys(const ProfileSums *sums, KeyTable *keys)
{
	for (const Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
		for (uint32_t i = 0; i < share->keys.count; i++)
			key_table_intern(keys, share->keys.keys[i], key_size(share->keys.keys[i]));
}

static const Profile *const *
list_profiles(const ProfileSums *sums, Window window, size_t count, const Host *host)
{
	const Profile **profiles = host_allocate(host, count * sizeof(Profile *));
	size_t next = 0;

	for (const Share *share = sums->shares; share < sums->shares + GROUP_SHARES; share++)
		for (size_t i = 0; i < share->keys.count; i++)
		{
			const FinishedProfile *finished = &share->finished[i * WINDOWS + window];

			profiles[next++] = finished->stored.bytes ? &finished->profile : NULL;
		}
	return profiles;
}

static void
write_rows(void *context, uint32_t number, const Host *host)
{
	VerdictStage *stage = context;
	Part *part = &stage->parts[number];
	uint8_t *room = host_allocate(host, MAX_VERDICT_ROW_BYTES);
	size_t capacity = 0;

	for (uint32_t i = crew_share(&stage->crew, number, stage->verdicts.count);
		 i < crew_share(&stage->crew, number + 1, stage->verdicts.count); i++)
	{
		size_t size = verdict_row_write(room, stage->verdicts.findings[i]);

		host_step(host, i);
		if (part->row_bytes + sizeof(uint32_t) + size > capacity)
		{
			capacity = 2 * (part->row_bytes + sizeof(uint32_t) + size);
			part->rows = host_grow(host, part->rows, part->row_bytes, capacity);
		}
		store_u32(part->rows + part->row_bytes, (uint32_t) size);
		memcpy(part->rows + part->row_bytes + sizeof(uint32_t), room, size);
		part->row_bytes += sizeof(uint32_t) + size;
	}
	host_release(host, room);
}

static void
reach_verdicts(void *context)
{
	VerdictStage *stage = context;
	const Host *host = &stage->scratch.host;
	const ProfileSums *sums = profile_sums_of(stage->job);
	KeyTable keys;

	key_table_init(&keys, host->memory, host->seed);
	number_keys(sums, &keys);
	stage->crew =
		(Crew){run_crew, MAX(MIN(MIN(keys.count / MIN_GROUPS_PER_PART, 2 * pool_threads()), MAX_PARTS), 1)};
	for (uint32_t part = 0; part < stage->crew.parts; part++)
		scratch_init(&stage->parts[part].scratch);

	Windows windows = {
		&keys,
		{list_profiles(sums, CURRENT, keys.count, host), list_profiles(sums, BASELINE, keys.count, host)},
		&stage->crew};

	stage->verdicts = verdicts_reach(&windows, stage->job->request.sensitivity, (CalleeVisitor){0}, host);
	verdicts_sort_by_cost(&stage->verdicts, host);
	run_crew(&stage->crew, write_rows, stage);
}

static bool
send_census(Connection *connection, const Census *census)
{
	static const uint8_t no_key[KEY_HEADER_BYTES];

	return connection_keyed_result(connection, RESULT_CENSUS, &census->counts, sizeof(census->counts),
								   census->first_invalid_key ? census->first_invalid_key : no_key);
}

static bool
send_rows(Connection *connection, const Part *part)
{
	for (size_t at = 0; at < part->row_bytes; at += sizeof(uint32_t) + load_u32(part->rows + at))
	{
		void *room = connection_result(connection, RESULT_VERDICTS, load_u32(part->rows + at));

		if (!room)
			return false;
		memcpy(room, part->rows + at + sizeof(uint32_t), load_u32(part->rows + at));
		if (!connection_drain(connection))
			return false;
	}
	return true;
}

static bool
verdicts_finish(Job *job, void *state)
{
	VerdictStage *stage = state;

	stage->job = job;
	scratch_init(&stage->scratch);
	if (!scratch_run(reach_verdicts, stage, &job->is_over))
		return false;
	for (Window window = 0; window < WINDOWS; window++)
		if (!send_census(job->connection, &stage->verdicts.census[window]))
			return false;
	for (uint32_t part = 0; part < stage->crew.parts; part++)
		if (!send_rows(job->connection, &stage->parts[part]))
			return false;
	return true;
}

static void
verdicts_close(void *state)
{
	VerdictStage *stage = state;

	scratch_free(&stage->scratch);
	for (uint32_t part = 0; part < MAX_PARTS; part++)
		scratch_free(&stage->parts[part].scratch);
}

const StageType verdicts_stage = {
	.after = STAGE(PROFILE),
	.state_size = sizeof(VerdictStage),
	.finish = verdicts_finish,
	.close = verdicts_close,
};
