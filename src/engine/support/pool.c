#include "engine/support/pool.h"

#include <pthread.h>
#include <stdatomic.h>

#include "engine/support/host.h"
#include "engine/support/memory.h"

typedef struct Task
{
	struct Task *next;
	bool (*work)(void *context, size_t item);
	void *context;
	Account *account;
	size_t count;
	atomic_size_t next_item;
	atomic_bool has_failed;
	ErrorReport failure;
	unsigned helpers;
	pthread_cond_t helpers_left;
} Task;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t task_added = PTHREAD_COND_INITIALIZER;
static Task *tasks;
static unsigned helpers_started;
static unsigned helpers_busy;
static atomic_uint wanted_threads;

bool
thread_start(void *(*main)(void *argument), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);

	int error = pthread_create(&thread, &attributes, main, argument);

	pthread_attr_destroy(&attributes);
	return error == 0 || FAIL(ERROR_OUT_OF_MEMORY, "The engine could not start a thread (error %d).", error);
}

void
pool_set_threads(unsigned threads)
{
	static atomic_uint processors;

	if (processors == 0)
		processors = host_processor_count();
	wanted_threads = threads == 0 ? processors : threads;
}

unsigned
pool_threads(void)
{
	unsigned threads = wanted_threads;

	return MAX(threads, 1);
}

static void
work_on(Task *task)
{
	for (size_t item = task->next_item++; item < task->count; item = task->next_item++)
	{
		if (task->work(task->context, item))
			continue;
		task->next_item = task->count;
		if (!atomic_exchange(&task->has_failed, true))
			task->failure = *last_failure();
	}
}

/* The one with the fewest helpers, so that jobs share the threads evenly. */
static Task *
neediest_task(void)
{
	Task *neediest = NULL;

	if (helpers_busy + 1 >= pool_threads())
		return NULL;
	for (Task *task = tasks; task; task = task->next)
		if (task->next_item < task->count && (!neediest || task->helpers < neediest->helpers))
			neediest = task;
	return neediest;
}

static void *
helper_main(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;)
	{
		Task *task = neediest_task();

		if (!task)
		{
			pthread_cond_wait(&task_added, &lock);
			continue;
		}
		task->helpers++;
		helpers_busy++;
		pthread_mutex_unlock(&lock);
		working_for = task->account;
		work_on(task);
		pthread_mutex_lock(&lock);
		helpers_busy--;
		if (--task->helpers == 0)
			pthread_cond_signal(&task->helpers_left);
	}
	return unused;
}

static void
publish(Task *task)
{
	pthread_mutex_lock(&lock);

	/* A helper that cannot start costs only speed. */
	while (helpers_started + 1 < pool_threads() && thread_start(helper_main, NULL))
		helpers_started++;
	task->next = tasks;
	tasks = task;
	pthread_mutex_unlock(&lock);
	pthread_cond_broadcast(&task_added);
}

static void
withdraw(Task *task)
{
	Task **link = &tasks;

	pthread_mutex_lock(&lock);
	while (*link != task)
		link = &(*link)->next;
	*link = task->next;
	while (task->helpers > 0)
		pthread_cond_wait(&task->helpers_left, &lock);
	pthread_mutex_unlock(&lock);
}

bool
pool_run(bool (*work)(void *context, size_t item), void *context, size_t count)
{
	/* Waking the helpers takes as long as a few items do. */
	bool is_shared = count > 4 && pool_threads() > 1;
	Task task = {.work = work,
				 .context = context,
				 .account = working_for,
				 .count = count,
				 .helpers_left = PTHREAD_COND_INITIALIZER};

	if (is_shared)
		publish(&task);
	work_on(&task);
	if (is_shared)
		withdraw(&task);
	pthread_cond_destroy(&task.helpers_left);
	if (task.has_failed)
		*last_failure() = task.failure;
	return !task.has_failed;
}
