#include "cli/load/repeats.h"

#include <stdlib.h>
#include <xxhash.h>

#include "ingest/base/json_writer.h"
#include "ingest/base/sorter.h"
#include "cli/load/copy.h"

#define MAX_SAMPLES 16

/* Longer texts are left out of a sample, which then matches any. */
#define LONGEST_SAMPLED_TEXT 1024

typedef struct LoadedFile
{
	const char *name;
	uint64_t digest;
	bool is_anonymous; /* a sample has neither id nor time, so another file could well have its like */
} LoadedFile;

struct Repeats
{
	Sorter hashes;
	uint64_t previous_hash;
	uint64_t repeat_count;

	/* Of the current file: every stride-th span, and the last one, packed. */
	uint64_t span_count;
	uint64_t stride;
	Buffer samples[MAX_SAMPLES];
	Buffer last;
	uint64_t digest;

	LoadedFile *files;
	size_t file_count;
	bool lacks_a_start;
	Buffer json; /* all files' samples, as an array that is still open */
};

/*
 * One scan serves all files. The equalities on coalesce() let it be a hash join, and the plain one on
 * start_time, given only when every sample has a start, lets it use an index or prune partitions.
 */
#define EARLIER_LOADS_QUERY                                                                                  \
	"WITH sample AS ("                                                                                       \
	"  SELECT row_number() OVER () AS number, *, timestamptz 'epoch' + micros * interval '1 microsecond' "   \
	"AS start_time"                                                                                          \
	"  FROM json_to_recordset($1) AS s (file integer, span_id text, trace_id text, service text, operation " \
	"text,"                                                                                                  \
	"                                   micros bigint, duration double precision)),"                         \
	"found AS ("                                                                                             \
	"  SELECT DISTINCT s.number FROM sample s JOIN %s t"                                                     \
	"    ON %s"                                                                                              \
	"   AND coalesce(t.duration, -1) = coalesce(s.duration, -1)"                                             \
	"   AND coalesce(t.trace_id, '') = coalesce(s.trace_id, t.trace_id, '')"                                 \
	"   AND coalesce(t.span_id, '') = coalesce(s.span_id, t.span_id, '')"                                    \
	"   AND t.service = coalesce(s.service, t.service) AND t.operation = coalesce(s.operation, t.operation)" \
	"  WHERE t.label IS NOT DISTINCT FROM $2 AND t.xmin <> pg_current_xact_id()::xid) "                      \
	"SELECT file, count(found.number) = count(*) FROM sample LEFT JOIN found USING (number) "                \
	"GROUP BY file HAVING count(found.number) > 0 ORDER BY file"
#define SAME_START "t.start_time = s.start_time"
#define SAME_START_OR_NONE "coalesce(t.start_time, '-infinity') = coalesce(s.start_time, '-infinity')"

static int
compare_hashes(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *) a, *(const uint64_t *) b);
}

Repeats *
repeats_create(void)
{
	Repeats *repeats = g_new0(Repeats, 1);

	repeats->hashes = (Sorter){.item_size = sizeof(uint64_t), .compare = compare_hashes};
	repeats->stride = 1;
	buffer_add_char(&repeats->json, '[');
	return repeats;
}

static bool
is_anonymous(const Span *span)
{
	return span->span_id.length == 0 && span->start == NANOS_UNKNOWN;
}

static void
keep_sample(Buffer *sample, const Span *span)
{
	Span bare = *span;

	bare.attributes = bare.resource_attributes = bare.parent_span_id = TEXT("");
	sample->length = 0;
	span_pack(sample, &bare);
}

static void
drop_every_other_sample(Repeats *repeats)
{
	for (size_t i = 1; i < MAX_SAMPLES / 2; i++)
	{
		Buffer dropped = repeats->samples[i];

		repeats->samples[i] = repeats->samples[2 * i];
		repeats->samples[2 * i] = dropped;
	}
	repeats->stride *= 2;
}

bool
repeats_add(Repeats *repeats, const Span *span, Text row, Failure *failure)
{
	uint64_t hash = XXH3_64bits(row.data, row.length);

	if (repeats->span_count == MAX_SAMPLES * repeats->stride)
		drop_every_other_sample(repeats);
	if (repeats->span_count % repeats->stride == 0)
		keep_sample(&repeats->samples[repeats->span_count / repeats->stride], span);
	keep_sample(&repeats->last, span);
	repeats->span_count++;
	repeats->digest += hash;
	return is_anonymous(span) || sorter_add(&repeats->hashes, &hash, failure);
}

static void
write_text(Buffer *to, Text key, Text text)
{
	if (text.length > LONGEST_SAMPLED_TEXT)
		return;
	json_write_key(to, key);
	json_write_string(to, text);
}

static void
write_sample(Repeats *repeats, LoadedFile *file, const Buffer *sample)
{
	Span span = span_unpack(buffer_text(sample));
	Buffer *to = &repeats->json;

	file->is_anonymous |= is_anonymous(&span);
	repeats->lacks_a_start |= span.start == NANOS_UNKNOWN;
	json_write_comma(to);
	buffer_add_text(to, TEXT("{\"file\":"));
	json_write_integer(to, file - repeats->files);
	write_text(to, TEXT("trace_id"), span.trace_id);
	write_text(to, TEXT("span_id"), span.span_id);
	write_text(to, TEXT("service"), span.service);
	write_text(to, TEXT("operation"), span.operation);
	if (span.start != NANOS_UNKNOWN)
	{
		json_write_key(to, TEXT("micros"));
		json_write_integer(to, copy_start_micros(&span));
	}
	if (span.duration != NANOS_UNKNOWN)
	{
		json_write_key(to, TEXT("duration"));
		json_write_double(to, copy_duration_millis(&span));
	}
	buffer_add_char(to, '}');
}

void
repeats_end_file(Repeats *repeats, const char *name)
{
	repeats->files = g_renew(LoadedFile, repeats->files, repeats->file_count + 1);

	LoadedFile *file = &repeats->files[repeats->file_count++];

	*file = (LoadedFile){.name = name, .digest = repeats->digest};
	for (uint64_t i = 0; i * repeats->stride < repeats->span_count; i++)
		write_sample(repeats, file, &repeats->samples[i]);
	write_sample(repeats, file, &repeats->last);
	repeats->span_count = 0;
	repeats->stride = 1;
	repeats->digest = 0;
}

static bool
count_if_repeated(void *context, const void *item)
{
	Repeats *repeats = context;

	repeats->repeat_count += *(const uint64_t *) item == repeats->previous_hash;
	repeats->previous_hash = *(const uint64_t *) item;
	return true;
}

bool
repeats_count(Repeats *repeats, Oddities *oddities, Failure *failure)
{
	if (!sorter_drain(&repeats->hashes, count_if_repeated, repeats, failure))
		return false;
	oddities_add(oddities, ODD_REPEAT, repeats->repeat_count, NULL);
	return true;
}

static bool
check_against_each_other(const Repeats *repeats, Failure *failure)
{
	for (size_t later = 1; later < repeats->file_count; later++)
		for (size_t earlier = 0; earlier < later; earlier++)
			if (repeats->files[earlier].digest == repeats->files[later].digest)
			{
				failure_set_file(failure, repeats->files[later].name);
				failure_set_cause(failure, "has the same spans as %s, which is already loaded",
								  repeats->files[earlier].name);
				return fail_hint(failure, "Leave one out, or load both with --force.");
			}
	return true;
}

static bool
fail_as_loaded(const LoadedFile *file, const SpanTable *table, const char *label, Failure *failure)
{
	failure_set_file(failure, file->name);
	if (label != NULL)
		failure_set_cause(failure, "is already loaded in %s under the label \"%s\"", table->name, label);
	else
		failure_set_cause(failure, "is already loaded in %s, with no label", table->name);
	return fail_hint(failure, "Give it another --label, or load it again with --force.");
}

static bool
check_against_table(Repeats *repeats, PGconn *connection, const SpanTable *table, const char *label,
					Oddities *oddities, Failure *failure)
{
	buffer_add_text(&repeats->json, TEXT("]\0"));

	g_autofree char *sql = g_strdup_printf(EARLIER_LOADS_QUERY, table->name,
										   repeats->lacks_a_start ? SAME_START_OR_NONE : SAME_START);
	g_autoptr(PGresult) matches =
		connection_query(connection, sql, 2, (const char *[]){repeats->json.data, label}, failure);
	bool ok = matches != NULL;

	for (int row = 0; ok && row < PQntuples(matches); row++)
	{
		const LoadedFile *file =
			&repeats->files[strtoul(PQgetvalue(matches, row, 0), NULL, 10) % repeats->file_count];
		bool has_all = PQgetvalue(matches, row, 1)[0] == 't';

		if (has_all && !file->is_anonymous)
			ok = fail_as_loaded(file, table, label, failure);
		else if (has_all || !file->is_anonymous)
			oddities_add(oddities, ODD_OVERLAP, 1, file->name);
	}
	return ok;
}

bool
repeats_check_files(Repeats *repeats, PGconn *connection, const SpanTable *table, const char *label,
					Oddities *oddities, Failure *failure)
{
	if (!check_against_each_other(repeats, failure))
		return false;
	if (table->is_new)
		return true;
	if (!table->is_searchable)
	{
		oddities_add(oddities, ODD_UNCHECKED, repeats->file_count, NULL);
		return true;
	}

	/* Of two loads at once, the second to get here waits for the first, and then sees its rows. */
	return span_table_take_turn(connection, table, failure) &&
		   check_against_table(repeats, connection, table, label, oddities, failure);
}

void
repeats_free(Repeats *repeats)
{
	for (size_t i = 0; i < MAX_SAMPLES; i++)
		buffer_free(&repeats->samples[i]);
	buffer_free(&repeats->last);
	buffer_free(&repeats->json);
	sorter_free(&repeats->hashes);
	g_free(repeats->files);
	g_free(repeats);
}
