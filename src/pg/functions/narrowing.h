/* What gputrace_window and gputrace_filter share. Each writes a query for some of a source's spans. */
#ifndef GPUTRACE_NARROWING_H
#define GPUTRACE_NARROWING_H

#include "pg/source/source.h"

/* Writes SELECT and the source's columns. The one to leave out may be NULL. */
void append_columns(StringInfo query, const Source *source, const SourceColumn *except);

#endif
