#include "cli/receive/partitions.h"

#include <stdlib.h>
#include <time.h>

#include "cli/receive/log.h"

#define SECONDS_PER_DAY 86400

/* So that a backup, which holds a lock for hours, does not cost a day its partition. */
#define DAYS_AHEAD 2

/* A wrong clock must not make partitions without end. */
#define MAX_DAYS_BEHIND 31
#define MAX_FUTURE_PARTITIONS 32
#define MAX_TRIED_DAYS 128

/* A day is looked at again after this, since its partition may have been dropped, or a lock released. */
#define FORGET_MICROS (60 * G_TIME_SPAN_SECOND)

/* It is how the receiver knows its own table, so it must never change. */
#define DEFAULT_PARTITION_COMMENT "Spans of no day that has a partition. gputrace receive adds the days."

typedef struct Day
{
	char suffix[16]; /* 20261226 */
	char start[32];  /* as a timestamptz that no setting changes */
} Day;

static int
today(void)
{
	return (int) (time(NULL) / SECONDS_PER_DAY);
}

static Day
spell_day(int days_since_1970)
{
	time_t start = (time_t) days_since_1970 * SECONDS_PER_DAY;
	struct tm parts;
	Day day;

	gmtime_r(&start, &parts);
	strftime(day.suffix, sizeof(day.suffix), "%Y%m%d", &parts);
	strftime(day.start, sizeof(day.start), "%Y-%m-%d 00:00+00", &parts);
	return day;
}

/* A name has at most 63 bytes. A long one is cut, and a hash keeps it apart from others that start alike. */
char *
sibling_name(PGconn *connection, const char *table, const char *suffix, Failure *failure)
{
	g_autoptr(PGresult) name = connection_query(
		connection,
		"SELECT format('%s.%I', relnamespace::regnamespace, CASE WHEN octet_length(relname) <= 54 "
		"THEN relname::text ELSE left(relname, 11) || '_' || to_hex(hashtext(relname)) END || '_' || $2) "
		"FROM pg_class WHERE oid = $1::regclass",
		2, (const char *[]){table, suffix}, failure);

	return name != NULL ? g_strdup(PQgetvalue(name, 0, 0)) : NULL;
}

/* An index compares ids in the collation "C" several times as fast as in a language's. */
bool
partitions_create_table(PGconn *connection, const SpanTable *table, Failure *failure)
{
	if (!span_table_create(connection, table, " PARTITION BY RANGE (start_time)", failure))
		return false;

	g_autofree char *rest = sibling_name(connection, table->name, "default", failure);

	return rest != NULL &&
		   connection_run_script(
			   connection, failure,
			   "ALTER TABLE %1$s ADD sample_weight real, ALTER trace_id TYPE text COLLATE \"C\";"
			   "CREATE INDEX ON %1$s (start_time);"
			   "CREATE INDEX ON %1$s (trace_id);"
			   "CREATE TABLE %2$s PARTITION OF %1$s DEFAULT;"
			   "COMMENT ON TABLE %2$s IS '" DEFAULT_PARTITION_COMMENT "'",
			   table->name, rest);
}

bool
partitions_open(Partitions *partitions, PGconn *connection, const SpanTable *table, Failure *failure)
{
	g_autoptr(PGresult) own =
		connection_query(connection,
						 "SELECT FROM pg_partitioned_table WHERE partrelid = $1::regclass "
						 "AND obj_description(partdefid, 'pg_class') = $2",
						 2, (const char *[]){table->name, DEFAULT_PARTITION_COMMENT}, failure);

	if (PQntuples(own) > 0)
		*partitions = (Partitions){.table = table->name, .tried_days = g_hash_table_new(NULL, NULL)};
	return own != NULL;
}

void
partitions_close(Partitions *partitions)
{
	if (partitions->tried_days != NULL)
		g_hash_table_destroy(partitions->tried_days);
	*partitions = (Partitions){0};
}

enum
{
	SURVEY_EXISTS,
	SURVEY_FUTURE_COUNT,
	SURVEY_DEFAULT,
	SURVEY_OWNER
};

static PGresult *
survey(PGconn *connection, const char *table, const char *partition, Failure *failure)
{
	Day now = spell_day(today());

	return connection_query(
		connection,
		"SELECT to_regclass($2) IS NOT NULL,"
		"       (SELECT count(*) FROM pg_inherits JOIN pg_class p ON p.oid = inhrelid"
		"        WHERE inhparent = c.oid AND substring(p.relname FROM '_([0-9]{8})$') > $3),"
		"       partdefid::regclass, relowner::regrole "
		"FROM pg_class c JOIN pg_partitioned_table ON partrelid = c.oid WHERE c.oid = $1::regclass",
		3, (const char *[]){table, partition, now.suffix}, failure);
}

static bool
is_wanted(const PGresult *found, int day)
{
	return PQntuples(found) > 0 && PQgetvalue(found, 0, SURVEY_EXISTS)[0] == 'f' &&
		   (day <= today() + DAYS_AHEAD ||
			strtol(PQgetvalue(found, 0, SURVEY_FUTURE_COUNT), NULL, 10) < MAX_FUTURE_PARTITIONS);
}

/*
 * CREATE TABLE ... PARTITION OF would lock out every reader. ATTACH locks only the default partition, which
 * it scans for rows of the day; the index finds those first, with no such lock.
 */
static bool
attach(PGconn *connection, const char *table, const char *partition, int day, const PGresult *found,
	   Failure *failure)
{
	Day first = spell_day(day);
	Day next = spell_day(day + 1);
	g_autofree char *search =
		g_strdup_printf("SELECT FROM %s WHERE start_time >= $1 AND start_time < $2 LIMIT 1",
						PQgetvalue(found, 0, SURVEY_DEFAULT));
	g_autoptr(PGresult) strays =
		connection_query(connection, search, 2, (const char *[]){first.start, next.start}, failure);

	if (strays == NULL || PQntuples(strays) > 0)
		return strays != NULL;
	return connection_run_script(
		connection, failure,
		"SET LOCAL lock_timeout = '500ms';"
		"CREATE TABLE %2$s (LIKE %1$s INCLUDING ALL EXCLUDING IDENTITY EXCLUDING STATISTICS);"
		"ALTER TABLE %2$s OWNER TO %3$s;"
		"ALTER TABLE %1$s ATTACH PARTITION %2$s FOR VALUES FROM ('%4$s') TO ('%5$s')",
		table, partition, PQgetvalue(found, 0, SURVEY_OWNER), first.start, next.start);
}

static bool
add_day(PGconn *connection, const char *table, int day, Failure *failure)
{
	Day spelling = spell_day(day);
	g_autofree char *partition = sibling_name(connection, table, spelling.suffix, failure);
	g_autoptr(PGresult) before = partition != NULL ? survey(connection, table, partition, failure) : NULL;

	if (!is_wanted(before, day))
		return before != NULL;

	/* This lock lets rows be read and written, and has other connections that want the day wait their turn.
	 */
	if (!connection_run_script(connection, failure,
							   "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '2s';"
							   "LOCK ONLY %s IN SHARE UPDATE EXCLUSIVE MODE",
							   table))
		return false;

	g_autoptr(PGresult) found = survey(connection, table, partition, failure);

	return found != NULL &&
		   (!is_wanted(found, day) || attach(connection, table, partition, day, found, failure)) &&
		   connection_run(connection, "COMMIT", 0, NULL, failure);
}

static void
try_day(Partitions *partitions, PGconn *connection, int day)
{
	if (g_get_monotonic_time() >= partitions->forget_at)
	{
		g_hash_table_remove_all(partitions->tried_days);
		partitions->forget_at = g_get_monotonic_time() + FORGET_MICROS;
	}
	if (day < today() - MAX_DAYS_BEHIND ||
		(day > today() + DAYS_AHEAD && g_hash_table_size(partitions->tried_days) >= MAX_TRIED_DAYS) ||
		!g_hash_table_add(partitions->tried_days, GINT_TO_POINTER(day)))
		return;

	Failure failure = {0};

	if (add_day(connection, partitions->table, day, &failure) || PQstatus(connection) != CONNECTION_OK)
		return;
	connection_roll_back(connection);

	Day spelling = spell_day(day);

	log_warning(TOPIC_UPKEEP, "could not add the partition of %.10s, whose spans go to the default one: %s",
				spelling.start, failure.cause);
}

void
partitions_add_ahead(Partitions *partitions, PGconn *connection)
{
	for (int ahead = 0; partitions->table != NULL && ahead <= DAYS_AHEAD; ahead++)
		try_day(partitions, connection, today() + ahead);
}

void
partitions_add_for(Partitions *partitions, PGconn *connection, const Batch *batch)
{
	int last_day = 0;

	for (size_t i = 0; partitions->table != NULL && i < batch_span_count(batch); i++)
	{
		Nanos start = batch_span(batch, i).start;
		int day = start > 0 ? (int) ((int64_t) start / (NANOS_PER_SECOND * SECONDS_PER_DAY)) : 0;

		if (day != last_day)
			try_day(partitions, connection, day);
		last_day = day;
	}
}
