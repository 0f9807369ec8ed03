/* What gputrace_regressions, gputrace_calls and gputrace_entry_points share: their arguments, and the
 * verdicts. */
#ifndef GPUTRACE_COMPARISON_H
#define GPUTRACE_COMPARISON_H

#include "pg/support/call.h"

#include "core/verdict/verdict.h"

#define COMPARISON_ARGUMENTS 6

/* Reads both windows, warns of what is amiss with them, and judges every group. */
Verdicts compare_windows(Call *call, CalleeVisitor visitor, Measure *measure);

/* These fill the next columns. The text is UTF-8, and NaN is NULL. */
void put_stored_key(Call *call, const uint8 *key);
void put_stored_string(Call *call, const char *text);
void put_figures(Call *call, const double *figures, size_t count);

#endif
