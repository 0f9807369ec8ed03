#include "cli/receive/database.h"

#include <stdatomic.h>

#include "ingest/base/bounds.h"
#include "cli/receive/log.h"

/* Enough that a commit costs little beside the rows. */
#define MAX_GROUP_BATCHES 256
#define MAX_GROUP_BYTES (4 * MIB)

#define PROBE_MICROS G_TIME_SPAN_SECOND
#define RECONNECT_MICROS (G_TIME_SPAN_SECOND / 4)
#define TIDY_MICROS (10 * G_TIME_SPAN_SECOND)
#define SILENCE_MICROS (10 * G_TIME_SPAN_SECOND)
#define STOP_MICROS (2 * G_TIME_SPAN_SECOND)

struct Database
{
	const DestinationOptions *options;
	Destination keeper;
	GPtrArray *threads;
	_Atomic int64_t last_heard; /* 0 while the server is away */
	atomic_int connected_writers;

	GMutex mutex; /* for all below */
	GCond has_work;
	GCond has_news; /* of stopping, or of a thread's end */
	GQueue queue;
	guint running_threads;
	bool is_stopping;
};

typedef struct Group
{
	Delivery *deliveries[MAX_GROUP_BATCHES];
	Batch *batches[MAX_GROUP_BATCHES];
	size_t count;
} Group;

/* False if it is time to stop. */
static bool
pause_for(Database *database, int64_t micros)
{
	int64_t until = g_get_monotonic_time() + micros;

	g_mutex_lock(&database->mutex);
	while (!database->is_stopping && g_cond_wait_until(&database->has_news, &database->mutex, until))
		continue;

	bool goes_on = !database->is_stopping;

	g_mutex_unlock(&database->mutex);
	return goes_on;
}

static void *
end_thread(Database *database, Destination *destination)
{
	destination_close(destination);
	g_mutex_lock(&database->mutex);
	database->running_threads--;
	g_cond_broadcast(&database->has_news);
	g_mutex_unlock(&database->mutex);
	return NULL;
}

/* Waits for batches. False if it is time to stop. */
static bool
take_group(Database *database, Group *group)
{
	size_t bytes = 0;

	g_mutex_lock(&database->mutex);
	while (database->queue.length == 0 && !database->is_stopping)
		g_cond_wait(&database->has_work, &database->mutex);

	/* The other writers are left their share. */
	size_t share =
		MIN(database->queue.length / (size_t) MAX(database->connected_writers, 1) + 1, MAX_GROUP_BATCHES);

	for (group->count = 0; database->queue.length > 0 && group->count < share && bytes < MAX_GROUP_BYTES;
		 group->count++)
	{
		Delivery *delivery = g_queue_pop_head_link(&database->queue)->data;

		delivery->is_queued = false;
		group->deliveries[group->count] = delivery;
		group->batches[group->count] = &delivery->batch;
		bytes += delivery->batch.row_bytes;
	}
	g_mutex_unlock(&database->mutex);
	return group->count > 0;
}

static void
put_back(Database *database, const Group *group)
{
	g_mutex_lock(&database->mutex);
	for (size_t i = group->count; i-- > 0;)
	{
		group->deliveries[i]->is_queued = true;
		g_queue_push_head_link(&database->queue, &group->deliveries[i]->link);
	}
	g_cond_broadcast(&database->has_work);
	g_mutex_unlock(&database->mutex);
}

static bool
store_or_disconnect(Database *database, Destination *destination, Group *group, Failure *failure)
{
	if (destination_store(destination, group->batches, group->count, failure))
		return true;
	destination_close(destination);
	database->connected_writers--;
	return false;
}

/* False if the group is better left to another writer, as when the server has no connection to spare. */
static bool
write_group(Database *database, Destination *destination, Group *group)
{
	Failure failure = {0};

	/* A connection may have broken while it was idle, or the table may have changed, so a new one is tried.
	 */
	if (destination->connection != NULL && store_or_disconnect(database, destination, group, &failure))
		return true;
	failure = (Failure){0};

	bool is_open = destination_open(destination, &failure);

	database->connected_writers += is_open;
	if (is_open && store_or_disconnect(database, destination, group, &failure))
		return true;
	log_warning(TOPIC_WRITING, "could not %s: %s", is_open ? "store spans" : "open a connection for writing",
				failure.cause);
	return is_open || database->connected_writers == 0;
}

static void *
run_writer(void *context)
{
	Database *database = context;
	Destination destination = {.options = database->options};
	Group group;

	while (take_group(database, &group))
	{
		if (write_group(database, &destination, &group))
			for (size_t i = 0; i < group.count; i++)
				group.deliveries[i]->done(group.deliveries[i]);
		else
		{
			put_back(database, &group);
			pause_for(database, PROBE_MICROS);
		}
	}
	return end_thread(database, &destination);
}

static bool
reach_server(Destination *keeper, Failure *failure)
{
	if (keeper->connection != NULL && connection_run(keeper->connection, "SELECT", 0, NULL, &(Failure){0}))
		return true;
	destination_close(keeper);
	return destination_open(keeper, failure);
}

static void
tidy(Destination *keeper)
{
	Failure failure = {0};

	if (!destination_tidy(keeper, &failure) && PQstatus(keeper->connection) == CONNECTION_OK)
		log_warning(TOPIC_UPKEEP, "could not delete old rows of %s: %s", keeper->digest_table, failure.cause);
}

static void *
run_keeper(void *context)
{
	Database *database = context;
	Failure last = {0};
	int64_t tidy_at = g_get_monotonic_time() + TIDY_MICROS;

	do
	{
		Failure failure = {0};
		bool is_up = reach_server(&database->keeper, &failure);

		database->last_heard = is_up ? g_get_monotonic_time() : 0;
		if (strcmp(failure.cause, last.cause) != 0 && is_up)
			log_message("note", "the database is back");
		else if (strcmp(failure.cause, last.cause) != 0)
			log_message("warning", "clients are told to try again until the database is back: %s",
						failure.cause);
		last = failure;
		if (is_up && g_get_monotonic_time() >= tidy_at)
		{
			tidy(&database->keeper);
			tidy_at = g_get_monotonic_time() + TIDY_MICROS;
		}
	} while (pause_for(database, has_failed(&last) ? RECONNECT_MICROS : PROBE_MICROS));
	return end_thread(database, &database->keeper);
}

/* False for a refusal that waiting will not mend, such as a wrong password. */
static bool
connect_at_start(Database *database, Failure *failure)
{
	const ConnectionOptions *options = &database->options->connection;

	if (connection_server_is_away(options))
		return true;
	if (destination_open(&database->keeper, failure))
	{
		tidy(&database->keeper);
		database->last_heard = g_get_monotonic_time();
	}
	else if (connection_server_is_away(options))
		*failure = (Failure){0};
	return !has_failed(failure);
}

Database *
database_start(const DestinationOptions *options, int writer_count, Failure *failure)
{
	Database *database = g_new0(Database, 1);

	database->options = database->keeper.options = options;
	if (!connect_at_start(database, failure))
	{
		g_free(database);
		return NULL;
	}
	g_mutex_init(&database->mutex);
	g_cond_init(&database->has_work);
	g_cond_init(&database->has_news);
	database->running_threads = (guint) writer_count + 1;
	database->threads = g_ptr_array_new();
	g_ptr_array_add(database->threads, g_thread_new("keeper", run_keeper, database));
	for (int i = 0; i < writer_count; i++)
		g_ptr_array_add(database->threads, g_thread_new("writer", run_writer, database));
	return database;
}

bool
database_stop(Database *database)
{
	int64_t until = g_get_monotonic_time() + STOP_MICROS;

	g_mutex_lock(&database->mutex);
	database->is_stopping = true;
	g_cond_broadcast(&database->has_work);
	g_cond_broadcast(&database->has_news);
	while (database->running_threads > 0 && g_cond_wait_until(&database->has_news, &database->mutex, until))
		continue;

	bool have_ended = database->running_threads == 0;

	g_mutex_unlock(&database->mutex);
	if (!have_ended)
		return false;
	for (guint i = 0; i < database->threads->len; i++)
		g_thread_join(database->threads->pdata[i]);
	g_ptr_array_free(database->threads, true);
	g_free(database);
	return true;
}

void
database_add(Database *database, Delivery *delivery)
{
	g_mutex_lock(&database->mutex);
	delivery->link.data = delivery;
	delivery->is_queued = true;
	g_queue_push_tail_link(&database->queue, &delivery->link);
	g_cond_signal(&database->has_work);
	g_mutex_unlock(&database->mutex);
}

bool
database_withdraw(Database *database, Delivery *delivery)
{
	g_mutex_lock(&database->mutex);

	bool was_queued = delivery->is_queued;

	if (was_queued)
		g_queue_unlink(&database->queue, &delivery->link);
	delivery->is_queued = false;
	g_mutex_unlock(&database->mutex);
	return was_queued;
}

bool
database_is_up(const Database *database)
{
	return database->last_heard != 0;
}

bool
database_answers(const Database *database)
{
	int64_t last_heard = database->last_heard;

	return last_heard != 0 && g_get_monotonic_time() - last_heard < SILENCE_MICROS;
}
