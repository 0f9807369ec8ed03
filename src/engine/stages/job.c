#include "engine/stages/job.h"

bool
job_count_group(Job *job, uint32_t group)
{
	if (!vector_cover(&job->groups_seen, group / 64 + 1, sizeof(uint64_t)))
		return false;

	uint64_t *word = (uint64_t *) job->groups_seen.items + group / 64;

	job->group_count += !(*word >> (group % 64) & 1);
	*word |= UINT64_C(1) << (group % 64);
	return job->group_count <= MAX_GROUPS ||
		   FAIL(ERROR_LIMIT_EXCEEDED, "an analysis can have at most %d groups", MAX_GROUPS);
}

bool
job_intern(Job *job, const uint8_t *const *keys, uint32_t count, uint32_t *groups)
{
	bool is_done = key_space_intern(job->keys, keys, count, groups);

	for (uint32_t i = 0; is_done && i < count; i++)
		is_done = job_count_group(job, groups[i]);
	return is_done;
}

bool
job_run(Job *job)
{
	if (job->is_over || connection_is_abandoned(job->connection))
		return FAIL(ERROR_CANCELLED, "The job was dropped.");
	return commands_run(&job->commands);
}
