/* The rows of gputrace_regressions as bytes, so that the engine can make them as well as a backend. */
#ifndef GPUTRACE_VERDICT_ROWS_H
#define GPUTRACE_VERDICT_ROWS_H

#include "core/verdict/explanation.h"
#include "core/verdict/verdict.h"

/* From current_mean to added_total, in the order of the columns. NaN is NULL. */
#define VERDICT_FIGURES 13

/* The key, the example's trace id and the explanation follow it, in UTF-8. */
typedef struct VerdictRow
{
	double cost;
	double service_cost;
	double figures[VERDICT_FIGURES];
	uint64_t counts[WINDOWS];
	uint32_t example_length; /* or KEY_NULL_LENGTH */
	uint32_t explanation_length;
	char verdict[23];
	uint8_t is_regression;
} VerdictRow;

#define MAX_VERDICT_ROW_BYTES (sizeof(VerdictRow) + MAX_KEY_BYTES + MAX_TEXT_BYTES + sizeof(Explanation))

/* Most costly first, and then in key order. */
void verdicts_sort_by_cost(Verdicts *verdicts, const Host *host);

/* Returns the row's size. */
size_t verdict_row_write(uint8_t *to, const Finding *finding);

#endif
