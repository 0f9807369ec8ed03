/*
 * Notices spans that are loaded twice: exact repeats within a load, and files that were loaded before.
 *
 * No record of past loads is kept, since it would be wrong after a DELETE or TRUNCATE. Instead a few
 * spans from all over each file are looked for in the table itself.
 */
#ifndef GPUTRACE_CLI_REPEATS_H
#define GPUTRACE_CLI_REPEATS_H

#include "ingest/span/oddities.h"
#include "ingest/span/span.h"
#include "cli/load/table.h"

typedef struct Repeats Repeats;

Repeats *repeats_create(void);
void repeats_free(Repeats *repeats);

/* Notes a span of the current file, given also as its row's bytes. */
bool repeats_add(Repeats *repeats, const Span *span, Text row, Failure *failure);

/* Ends the current file, which had spans. The name must outlast the Repeats. */
void repeats_end_file(Repeats *repeats, const char *name);

/* Counts the exact repeats. */
bool repeats_count(Repeats *repeats, Oddities *oddities, Failure *failure);

/*
 * Fails if two of the files had the same spans, or if the table had all of a file's samples under the
 * label (which may be NULL) before this transaction. Having some of them is an oddity.
 */
bool repeats_check_files(Repeats *repeats, PGconn *connection, const SpanTable *table, const char *label,
						 Oddities *oddities, Failure *failure);

#endif
