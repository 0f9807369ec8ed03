/* What gputrace_regressions, gputrace_calls and gputrace_entry_points share: their arguments, and the
 * verdicts. */
#ifndef GPUTRACE_COMPARISON_H
#define GPUTRACE_COMPARISON_H

#include "pg/functions/profiles.h"

#include "core/verdict/verdict.h"

#define COMPARISON_ARGUMENTS 6

typedef struct WindowPair
{
	Sensitivity sensitivity;
	Measure measure;
	KeyTable keys;
	const Source *sources[WINDOWS];
	Profiles *profiles[WINDOWS];
} WindowPair;

/* Opens both windows, and settles their measure. */
WindowPair *windows_open(Call *call);

/* Reads them and judges every group, in this backend. It calls the next. */
Verdicts windows_judge(WindowPair *pair, CalleeVisitor visitor);

/* Warns of what is amiss with the windows, or raises an error if they cannot be compared. */
void windows_check(const WindowPair *pair, const Census census[WINDOWS]);

/* These fill the next columns. The text is UTF-8, and NaN is NULL. */
void put_stored_key(Call *call, const uint8 *key);
void put_stored_string(Call *call, const char *text);
void put_figures(Call *call, const double *figures, size_t count);

/* The drift, threshold and noise floor that are a call's third to fifth arguments. */
Sensitivity sensitivity_from_args(const Call *call);

#endif
