#include "engine/store/baselines.h"

#include <pthread.h>

/* The limit for each role keeps one whose baselines slide from pushing out those of the others. */
#define MAX_BASELINES 64
#define MAX_BASELINES_PER_OWNER 8

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ResidentBaseline *baselines; /* most recently used first; the list holds a reference to each */

void
baseline_tables_free(BaselineTables *tables)
{
	mirror_free(&tables->baselines);
	mirror_free(&tables->normal_ranges);
	memory_free(tables->positions);
}

void
baseline_release(ResidentBaseline *baseline)
{
	if (!baseline)
		return;
	pthread_mutex_lock(&lock);

	bool is_unused = --baseline->references == 0;

	pthread_mutex_unlock(&lock);
	if (!is_unused)
		return;
	baseline_tables_free(&baseline->tables);
	vector_free(&baseline->groups);
	key_space_release(baseline->keys);
	memory_free(baseline);
}

static bool
belongs_to(const ResidentBaseline *baseline, const Owner *owner)
{
	return baseline->owner.database == owner->database && baseline->owner.role == owner->role;
}

static bool
is_same_policy(const ScorePolicy *a, const ScorePolicy *b)
{
	return a->weights.threshold == b->weights.threshold && a->weights.duration == b->weights.duration &&
		   a->weights.error == b->weights.error && a->deviation_floor == b->deviation_floor &&
		   a->two_sided == b->two_sided && a->min_baseline_count == b->min_baseline_count;
}

static ResidentBaseline **
link_to_named(Executor *executor, const JobRequest *request)
{
	for (ResidentBaseline **link = &baselines; *link; link = &(*link)->next)
		if ((*link)->executor == executor && belongs_to(*link, &request->owner) &&
			memcmp((*link)->digest, request->baseline_digest, BASELINE_DIGEST_BYTES) == 0 &&
			is_same_policy(&(*link)->policy, &request->scoring))
			return link;
	return NULL;
}

/* The baseline that has to go if the owner is to have one more, or NULL if there is room. */
static ResidentBaseline **
link_to_surplus(const Owner *owner)
{
	unsigned count = 0;
	unsigned owned = 0;

	for (ResidentBaseline **link = &baselines; *link; link = &(*link)->next)
		if (++count == MAX_BASELINES || (belongs_to(*link, owner) && ++owned == MAX_BASELINES_PER_OWNER))
			return link;
	return NULL;
}

static ResidentBaseline *
take_out(ResidentBaseline **link)
{
	ResidentBaseline *baseline = link ? *link : NULL;

	if (baseline)
		*link = baseline->next;
	return baseline;
}

/* The caller gets a reference, beside the list's. */
static void
put_first(ResidentBaseline *baseline)
{
	baseline->references++;
	baseline->next = baselines;
	baselines = baseline;
}

ResidentBaseline *
baselines_find(Executor *executor, const JobRequest *request)
{
	pthread_mutex_lock(&lock);

	ResidentBaseline *baseline = take_out(link_to_named(executor, request));

	if (baseline)
		put_first(baseline);
	pthread_mutex_unlock(&lock);
	return baseline;
}

ResidentBaseline *
baselines_keep(Executor *executor, const JobRequest *request, KeySpace *keys, Vector groups,
			   BaselineTables tables)
{
	ResidentBaseline *baseline = memory_allocate(sizeof(*baseline));

	if (!baseline)
		return NULL;

	/* Only the device reads these from now on. */
	buffer_free(&tables.baselines.staging);
	buffer_free(&tables.normal_ranges.staging);
	tables.baselines.host = tables.normal_ranges.host = NULL;
	*baseline = (ResidentBaseline){.keys = key_space_retain(keys),
								   .groups = groups,
								   .tables = tables,
								   .executor = executor,
								   .owner = request->owner,
								   .policy = request->scoring,
								   .references = 1};
	memcpy(baseline->digest, request->baseline_digest, BASELINE_DIGEST_BYTES);
	pthread_mutex_lock(&lock);

	/* It replaces a copy in another key space, or one that another job kept meanwhile. */
	ResidentBaseline **copy = link_to_named(executor, request);
	ResidentBaseline *replaced = take_out(copy ? copy : link_to_surplus(&request->owner));

	put_first(baseline);
	pthread_mutex_unlock(&lock);
	baseline_release(replaced);
	return baseline;
}

bool
baselines_evict(const Budget *budget)
{
	ResidentBaseline **oldest = NULL;

	pthread_mutex_lock(&lock);
	for (ResidentBaseline **link = &baselines; *link; link = &(*link)->next)
		if ((*link)->references == 1 &&
			(budget == &host_budget || budget == (*link)->executor->device->budget))
			oldest = link;

	ResidentBaseline *evicted = take_out(oldest);

	pthread_mutex_unlock(&lock);
	baseline_release(evicted);
	return evicted != NULL;
}
