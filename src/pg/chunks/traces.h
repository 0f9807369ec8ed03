/* Reads a source's spans and measures each one, by its own time or by its duration. */
#ifndef GPUTRACE_TRACES_H
#define GPUTRACE_TRACES_H

#include "pg/chunks/span_records.h"

#include "core/analysis/profiling.h"

/* The span and its ids last only for the visit, which may run in a short-lived memory context. */
typedef struct TimeVisitor
{
	void (*visit)(void *context, const TraceSpan *span, const OwnTime *time);
	void *context;
} TimeVisitor;

/* Spans that have been read, in memory and in a temporary file. */
typedef struct TraceStore TraceStore;

/* Whether the source has the columns that own time needs. Packed spans always have. */
bool traces_have_columns(const Source *source);

/* A span's group is its key's number in the table. This raises an error if columns are missing. */
TraceStore *traces_read(const Source *source, KeyTable *keys);

/* Whether at least one span has these ids. It is also true if there are no spans. */
bool traces_have_ids(const TraceStore *store, IdCoverage id_coverage);

/* Visits each span, in no set order, and frees the store. */
void traces_measure(TraceStore *store, Measure measure, TimeVisitor visitor);

/* Measures by duration, which needs no store. */
void traces_stream(const Source *source, KeyTable *keys, TimeVisitor visitor);

/* For the computations in core. It allocates in whichever context is current. */
Host backend_host(void);

/* The span in the form that a span sink takes, with the measured time in place of its duration. */
static inline Span
measured_span(const KeyTable *keys, const TraceSpan *span, const OwnTime *time)
{
	const uint8 *key = keys->keys[span->group & GROUP_MASK];

	return (Span){.ids = {span->ids[ID_TRACE], span->ids[ID_SPAN], span->ids[ID_PARENT]},
				  .service = key_service(key),
				  .operation = key_operation(key),
				  .start_time = span->start,
				  .duration = time->own,
				  .is_error = span->group & GROUP_ERROR};
}

#endif
