#include "cli/check/operands.h"

#include <errno.h>
#include <unistd.h>

#include "cli/load/loader.h"

#define INSUFFICIENT_PRIVILEGE "42501"

/* As typed. */
typedef struct Operand
{
	const char *word;
	const char *temporary_table; /* where its spans go if it is a file */
	bool is_file;                /* or a folder, or standard input */
} Operand;

/* The server refuses some words as names, and those are no table's. It has a better error for a closed
 * schema. */
static bool
is_table(PGconn *connection, const char *word)
{
	/* From version 16 on, to_regclass() passes any number through, whether or not a table has that OID. */
	static const char query[] =
		"SELECT FROM pg_catalog.pg_class WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1)";
	PGresult *result = PQexecParams(connection, query, 1, NULL, &word, NULL, NULL, 0);
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	bool found = PQntuples(result) == 1 || (state != NULL && strcmp(state, INSUFFICIENT_PRIVILEGE) == 0);

	PQclear(result);
	return found;
}

/* It is an error, and no store, in a database that lacks the extension or has release 0.1.0. */
static bool
is_store(PGconn *connection, const char *word)
{
	static const char query[] = "SELECT WHERE gputrace_internal.find_store($1) IS NOT NULL";
	g_autoptr(PGresult) result = PQexecParams(connection, query, 1, NULL, &word, NULL, NULL, 0);

	return PQntuples(result) == 1;
}

/* An error would end a transaction, and is_table() provokes some, so this comes before the transaction. */
static bool
classify(PGconn *connection, Operand *operand, Failure *failure)
{
	const char *word = operand->word;

	if (word == NULL)
		return true;

	bool is_standard_input = strcmp(word, "-") == 0;

	operand->is_file = is_standard_input || access(word, F_OK) == 0;

	int file_error = errno;

	if (!operand->is_file)
		return strpbrk(word, " \t\r\n(") != NULL || is_table(connection, word) ||
			   is_store(connection, word) ||
			   fail(failure, "\"%s\" is not a table, a query or a file: %s", word, strerror(file_error));
	if (is_standard_input)
		return true;
	if (is_table(connection, word))
	{
		failure_set_cause(failure, "\"%s\" is both a file and a table", word);
		return fail_hint(failure, "Write \"./%s\" for the file, or \"TABLE %s\" for the table.", word, word);
	}
	if (!is_store(connection, word))
		return true;
	failure_set_cause(failure, "\"%s\" is both a file and a store", word);
	return fail_hint(failure, "Write \"./%s\" for the file, or '\"%s\"' for the store.", word, word);
}

/* Makes an operand a source. A file goes into its temporary table. */
static bool
make_source(PGconn *connection, const Operand *operand, const ReadOptions *read, const char **source,
			Failure *failure)
{
	*source = operand->is_file ? operand->temporary_table : operand->word;
	if (!operand->is_file)
		return true;

	LoadOptions options = {
		.table = operand->temporary_table, .force = true, .in_callers_transaction = true, .read = *read};
	LoadResult result = {0};

	bool ok = load_files(connection, &options, &(char *){(char *) operand->word}, 1, &result, failure);

	if (ok)
		load_print_warnings(&result);
	load_result_free(&result);
	return ok;
}

bool
operands_open(PGconn *connection, const char *current_word, const char *baseline_word,
			  const ReadOptions *read, const char **current, const char **baseline, Failure *failure)
{
	Operand first = {.word = current_word, .temporary_table = "pg_temp.gputrace_current_file"};
	Operand second = {.word = baseline_word, .temporary_table = "pg_temp.gputrace_baseline_file"};

	return classify(connection, &first, failure) && classify(connection, &second, failure) &&
		   connection_run(connection, "BEGIN ISOLATION LEVEL REPEATABLE READ", 0, NULL, failure) &&
		   make_source(connection, &first, read, current, failure) &&
		   make_source(connection, &second, read, baseline, failure) &&
		   connection_run(connection, "SET TRANSACTION READ ONLY", 0, NULL, failure);
}
