/*
 * Loads trace files into a table, all or nothing. This is the entry for every command that needs a
 * file's spans in the database.
 */
#ifndef GPUTRACE_CLI_LOADER_H
#define GPUTRACE_CLI_LOADER_H

#include <libpq-fe.h>

#include "ingest/span/reading.h"

typedef struct LoadOptions
{
	const char *table;           /* as in SQL, with or without a schema */
	const char *label;           /* may be NULL */
	bool force;                  /* even if a file was loaded before */
	bool in_callers_transaction; /* which a failure rolls back, and success leaves open */
	ReadOptions read;
} LoadOptions;

typedef struct LoadResult
{
	char *table; /* quoted, fit to go into SQL */
	bool created_table;
	uint64_t file_count;
	uint64_t span_count;
	uint64_t error_count;
	Oddities oddities;
} LoadResult;

/*
 * Paths are files, folders or "-". The load is a transaction of its own, unless the options say
 * otherwise. The result starts zeroed, and is freed by the caller whether or not the load succeeds.
 */
bool load_files(PGconn *connection, const LoadOptions *options, char *const *paths, int path_count,
				LoadResult *result, Failure *failure);

void load_print_warnings(const LoadResult *result);
void load_result_free(LoadResult *result);

#endif
