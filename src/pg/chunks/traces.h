/* Reads a source's spans, and hands them on some whole traces at a time, with what their places in those say.
 */
#ifndef GPUTRACE_TRACES_H
#define GPUTRACE_TRACES_H

#include "pg/chunks/span_records.h"

#include "core/analysis/profiling.h"

/* The spans last only for the visit, which runs in a short-lived memory context. Keys and ids are the
 * server's text. */
typedef struct TraceVisitor
{
	void (*visit)(void *context, const TraceSpan *spans, const ProfiledSpans *measured);
	void *context;
} TraceVisitor;

/* Spans that have been read, in memory and in a temporary file. */
typedef struct TraceStore TraceStore;

/* Whether the source has the columns that own time needs. Packed spans always have. */
bool traces_have_columns(const Source *source);

/*
 * A span's group is its key's number in the table. This raises an error if columns are missing. The details
 * are those of DETAIL_COLUMNS to read, where the source has them.
 */
TraceStore *traces_read(const Source *source, KeyTable *keys, ColumnSet details);

/* Whether at least one span has these ids. It is also true if there are no spans. */
bool traces_have_ids(const TraceStore *store, IdCoverage id_coverage);

/* Visits each span, in no set order, and frees the store. */
void traces_measure(TraceStore *store, Measure measure, TraceVisitor visitor);

/* Measures by duration, which needs no store. */
void traces_stream(const Source *source, KeyTable *keys, TraceVisitor visitor);

#endif
