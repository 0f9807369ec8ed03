/* Those who answer an inquiry's questions: jobs on this server's engine, or queries, such as those that ask
 * shards. */
#ifndef GPUTRACE_WITNESSES_H
#define GPUTRACE_WITNESSES_H

#include "pg/functions/span_profiles.h"

#include "core/explain/inquiry.h"

/*
 * Reads the sources that the call's first two arguments name, and has the engine hold their spans. The
 * argument with the names of attributes may be NULL.
 */
Witness *engine_witness(Call *call, int attributes_argument, Measure measure);
Measure measure_asked_for(Call *call, int by_duration_argument);

/* The first two arguments are queries. Each takes a question as $1, and returns a row for each answer. */
Witness *query_witness(Call *call);

/* Ends the witness's jobs, if it has any. */
void witness_dismiss(Witness *witness);

/* Adds what the inquiry left out to the call's warning. */
void witness_omit_invalid(const Witness *witness, const Inquiry *inquiry);

#endif
