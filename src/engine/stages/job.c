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

void
job_find_baseline(Job *job)
{
	bool names_baseline = job->request.is_packed && (job->request.stages & STAGE(SCORE));

	job->resident_baseline = names_baseline ? baselines_find(job->executor, &job->request) : NULL;
	job->request.has_baseline = job->resident_baseline != NULL;
	if (!job->resident_baseline)
		return;
	job->keys = key_space_retain(job->resident_baseline->keys);
	job->baseline = job->resident_baseline->groups;
}

bool
job_copy_baseline(Job *job)
{
	ResidentBaseline *resident = job->resident_baseline;

	job->resident_baseline = NULL;
	job->baseline = (Vector){0};

	bool is_copied = resident->groups.count == 0 || vector_append(&job->baseline, resident->groups.items,
																  resident->groups.count, sizeof(Group));

	baseline_release(resident);
	return is_copied;
}

bool
job_run(Job *job)
{
	if (job->is_over || connection_is_abandoned(job->connection))
		return FAIL(ERROR_CANCELLED, "The job was dropped.");
	return commands_run(&job->commands);
}
