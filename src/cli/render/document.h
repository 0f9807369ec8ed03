/*
 * What "check" and "report" have to say, before it is given a format. A reader fills a Document,
 * and has document_arrange() work out its last part.
 */
#ifndef GPUTRACE_CLI_DOCUMENT_H
#define GPUTRACE_CLI_DOCUMENT_H

#include "cli/render/entry_points.h"

#define EXIT_REGRESSED 1

/* The most groups that a section shows; JSON has them all. */
#define MAX_SHOWN 50

/* A distribution is this many evenly spaced percentiles, here and in the queries. */
#define PERCENTILES 200

typedef enum Section
{
	SECTION_REGRESSIONS,
	SECTION_MUTED,
	SECTION_RESOLVED,
	SECTION_GAPS,
	SECTION_NEAR_MISSES,
	SECTION_NOTES,
	SECTION_CHANGES,
	SECTIONS
} Section;

typedef struct Service
{
	const char *name; /* may be NULL */
	double cost;
	int regression_count;
} Service;

typedef struct Document
{
	const char *report;  /* its name; NULL for a check */
	const char *current; /* the source or file */
	const char *baseline;
	const char *status; /* as a run's */
	const char *measure;
	double span_count;
	double group_count;
	PGresult *groups; /* as gputrace_regressions gives them; in a report, with their findings */
	PGresult *run;    /* a report's one row: window_start, window_end, period, error, overdue_since */

	/* As the functions of these names give them. Both are NULL where the extension or the measure has none.
	 */
	PGresult *entry_points;
	PGresult *calls;

	/* See clues.h. Each may be NULL. */
	PGresult *clues;
	GPtrArray *examples; /* of PGresult or NULL, by row of the clues */
	char *missing_clues; /* why there are no more */

	double threshold; /* as in gputrace_regressions; NaN for its default */
	bool lists_all;   /* every group and entry point, and not only those that say something */

	/* For plots alone. Groups are matched by service and operation. */
	PGresult *distributions; /* current, baseline */
	PGresult *runs;          /* moment, length, label, status, cost */
	PGresult *history;       /* moment, label, p50, p95, error_rate */

	RowList sections[SECTIONS];
	EntryPoint entries[MAX_SHOWN]; /* the first of those that got worse */
	int entry_count;               /* of all that did */
	RowList other_regressions;     /* those that are shown under none of them */
	GHashTable *calls_by_caller;
	Service *services; /* those with regressions, most costly first */
	int service_count;
	char headline[128];
	char *caveat; /* why the outcome is not the whole truth, or NULL */
} Document;

void document_arrange(Document *document);
int document_exit_status(const Document *document);
void document_free(Document *document);

/*
 * The regressions that get plots and clues, as a JSON array of objects with service, operation, verdict,
 * example_trace_id and perhaps part. The caller frees it.
 */
char *document_shown_regressions(const Document *document);

/* A column of the report's run; NULL in a check. */
const char *document_run_text(const Document *document, const char *column);

/* A group's rows of the calls. */
RowList document_calls_of(const Document *document, Row group);

/* The rows that a section shows under its own heading. */
RowList document_section(const Document *document, Section section);

/* The highest of a group's z_slow, z_tail and z_error; NaN if it has none. */
double greatest_z(Row group);

/* Whether a group's result says something. */
bool is_notable(Row group);
bool is_same_group(Row a, Row b);

#endif
