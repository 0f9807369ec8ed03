#include "cli/receive/destination.h"

#include <stdlib.h>

#include "cli/receive/log.h"

#define DIGEST_LIFETIME "1 day"
#define DIGESTS_DELETED_AT_ONCE 100000

/*
 * With synchronous_commit off, a crash could lose what was acknowledged. Deferred constraints would fail the
 * commit, which does not show that a row is to blame.
 */
#define BEGIN_STORING                                                                                        \
	"BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE;"                                   \
	"SELECT set_config('synchronous_commit', 'local', true) "                                                \
	"WHERE current_setting('synchronous_commit') = 'off';"

static bool
prepare_digest_table(Destination *destination, Failure *failure)
{
	PGconn *connection = destination->connection;
	const char *name = destination->digest_table =
		sibling_name(connection, destination->table.name, "batches", failure);
	SpanTable digests = {0};
	bool ok = name != NULL && span_table_find(connection, name, &digests, failure);

	g_free(digests.name);
	if (!ok)
		return false;
	if (digests.is_new)
		return connection_run_script(
				   connection, failure,
				   "CREATE TABLE %1$s (digest uuid PRIMARY KEY, received_at timestamptz NOT NULL);"
				   "CREATE INDEX ON %1$s (received_at);"
				   "COMMENT ON TABLE %1$s IS 'How gputrace receive knows a batch that is sent again.'",
				   name) ||
			   fail_hint(failure,
						 "The receiver needs the table %s. Run it once as a role that may create it.", name);

	/* The first statement finds a wrong column or a missing privilege now, rather than at the first batch. */
	return connection_run_script(
		connection, failure,
		"INSERT INTO %1$s (digest, received_at) SELECT digest, now() FROM %1$s WHERE false;"
		"DELETE FROM %1$s WHERE %2$s",
		name, destination->table.is_new ? "true" : "false");
}

static bool
prepare_tables(Destination *destination, Failure *failure)
{
	PGconn *connection = destination->connection;
	SpanTable *table = &destination->table;

	return connection_run(connection, "BEGIN ISOLATION LEVEL READ COMMITTED", 0, NULL, failure) &&
		   span_table_find(connection, destination->options->table, table, failure) &&
		   (!table->is_new || partitions_create_table(connection, table, failure)) &&
		   span_table_read_columns(connection, table, failure) &&
		   prepare_digest_table(destination, failure) &&
		   partitions_open(&destination->partitions, connection, table, failure) &&
		   connection_run(connection, "COMMIT", 0, NULL, failure);
}

bool
destination_open(Destination *destination, Failure *failure)
{
	const DestinationOptions *options = destination->options;

	destination->connection = connection_open_unattended(&options->connection, failure);
	destination->copy = (Copy){.connection = destination->connection,
							   .label = options->label,
							   .no_attributes = options->read.no_attributes};
	if (destination->connection != NULL && prepare_tables(destination, failure))
	{
		if (destination->table.is_new)
			log_message("note", "created the table %s", destination->table.name);
		return true;
	}
	destination_close(destination);
	return false;
}

void
destination_close(Destination *destination)
{
	copy_free(&destination->copy);
	partitions_close(&destination->partitions);
	connection_roll_back(destination->connection);
	PQfinish(destination->connection);
	g_free(destination->digest_table);
	g_free(destination->table.name);
	*destination = (Destination){.options = destination->options};
}

static int
compare_digests(const void *a, const void *b)
{
	return strcmp((*(Batch *const *) a)->digest, (*(Batch *const *) b)->digest);
}

/*
 * Begins the transaction, and finds out which batches are new. If another transaction is storing one of them
 * just now, this waits for its end. The batches are in the order of their digests, so no two wait for each
 * other.
 */
static bool
begin_with_digests(Destination *destination, Batch **batches, size_t count, Failure *failure)
{
	g_autoptr(GString) sql = g_string_new(BEGIN_STORING);

	g_string_append_printf(sql, "WITH added AS (INSERT INTO %s (digest, received_at) VALUES ",
						   destination->digest_table);
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(sql, "%s('%s', now())", i > 0 ? "," : "", batches[i]->digest);
	g_string_append(sql, " ON CONFLICT DO NOTHING RETURNING digest) "
						 "SELECT replace(digest::text, '-', '') FROM added ORDER BY digest");

	g_autoptr(PGresult) added = PQexec(destination->connection, sql->str);
	int row = 0;

	if (PQresultStatus(added) != PGRES_TUPLES_OK)
		return connection_fail(destination->connection, added, failure);
	for (size_t i = 0; i < count; i++)
	{
		bool is_new = row < PQntuples(added) && strcmp(PQgetvalue(added, row, 0), batches[i]->digest) == 0;

		batches[i]->fate = is_new ? FATE_STORED : FATE_REPEATED;
		batches[i]->refused.count = 0;
		row += is_new;
	}
	return true;
}

static bool
add_spans(Copy *copy, const Batch *batch, size_t from, size_t to, Failure *failure)
{
	for (size_t i = from; i < to; i++)
	{
		Span span = batch_span(batch, i);
		Text row;

		if (!copy_add(copy, &span, &row, failure))
			return false;
	}
	return true;
}

static bool
copy_together(Destination *destination, Batch **batches, size_t count, Failure *failure)
{
	Copy *copy = &destination->copy;
	bool ok = copy_begin(copy, &destination->table, failure);

	for (size_t i = 0; ok && i < count; i++)
		if (batches[i]->fate == FATE_STORED)
			ok = add_spans(copy, batches[i], 0, batch_span_count(batches[i]), failure);
	return ok && copy_end(copy, failure);
}

/* Stores those of the spans that the table takes. A range that is refused is tried again in halves. */
static bool
copy_acceptable(Destination *destination, Batch *batch, size_t from, size_t to, Failure *failure)
{
	PGconn *connection = destination->connection;
	Copy *copy = &destination->copy;
	size_t middle = from + (to - from) / 2;

	if (!connection_run(connection, "SAVEPOINT spans", 0, NULL, failure))
		return false;
	if (copy_begin(copy, &destination->table, failure) && add_spans(copy, batch, from, to, failure) &&
		copy_end(copy, failure))
		return connection_run(connection, "RELEASE spans", 0, NULL, failure);
	if (!copy_was_refused(copy))
		return false;

	/* The server's detail shows rows, which may be other clients'. */
	if (middle == from)
		rejections_add(&batch->refused, copy->refusal);
	*failure = (Failure){0};
	return connection_run_script(connection, failure, "ROLLBACK TO spans; RELEASE spans") &&
		   (middle == from || (copy_acceptable(destination, batch, from, middle, failure) &&
							   copy_acceptable(destination, batch, middle, to, failure)));
}

static bool
start_over_with_care(Destination *destination, Batch **batches, size_t count, Failure *failure)
{
	*failure = (Failure){0};
	connection_roll_back(destination->connection);

	bool ok = begin_with_digests(destination, batches, count, failure);

	for (size_t i = 0; ok && i < count; i++)
		if (batches[i]->fate == FATE_STORED)
			ok = copy_acceptable(destination, batches[i], 0, batch_span_count(batches[i]), failure);
	return ok;
}

bool
destination_store(Destination *destination, Batch **batches, size_t count, Failure *failure)
{
	qsort(batches, count, sizeof(Batch *), compare_digests);
	for (size_t i = 0; i < count; i++)
		partitions_add_for(&destination->partitions, destination->connection, batches[i]);

	bool ok = begin_with_digests(destination, batches, count, failure) &&
			  (copy_together(destination, batches, count, failure) ||
			   (copy_was_refused(&destination->copy) &&
				start_over_with_care(destination, batches, count, failure))) &&
			  connection_run(destination->connection, "COMMIT", 0, NULL, failure);

	for (size_t i = 0; !ok && i < count; i++)
		batches[i]->fate = FATE_NOT_STORED;
	return ok;
}

bool
destination_tidy(Destination *destination, Failure *failure)
{
	partitions_add_ahead(&destination->partitions, destination->connection);
	return connection_run_script(destination->connection, failure,
								 "SET LOCAL lock_timeout = '500ms';"
								 "DELETE FROM %1$s WHERE digest = ANY (ARRAY(SELECT digest FROM %1$s "
								 "WHERE received_at < now() - interval '" DIGEST_LIFETIME
								 "' ORDER BY received_at LIMIT %2$d))",
								 destination->digest_table, DIGESTS_DELETED_AT_ONCE);
}
