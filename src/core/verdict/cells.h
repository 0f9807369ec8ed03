/*
 * One group's two profiles, decoded for the tests. A cell is the clean or the hurt spans of one context in
 * one window. If either profile is of version 1, each window is a single cell, by that version's own time.
 */
#ifndef GPUTRACE_CELLS_H
#define GPUTRACE_CELLS_H

#include "core/verdict/finding.h"

/* Tails start at twice the baseline's 95th and 99th percentiles. */
#define TAILS 2

/* A context's sums, and then those that its sketch gives. */
enum
{
	CELL_HURT = CONTEXT_SUMS,
	CELL_LOG_OWN,
	CELL_LOG_OWN_SQUARES,
	CELL_TAIL,                          /* the spans in each tail */
	CELL_TAIL_TIME = CELL_TAIL + TAILS, /* and their own time */
	CELL_SUMS = CELL_TAIL_TIME + TAILS
};

typedef struct GroupCell
{
	Text context;
	bool is_hurt;
	double sums[CELL_SUMS]; /* in spans, ms and natural logarithms */
	float min;
	float max;
	double unit; /* the weight that a count of its sketch stands for */
	size_t first_step;
	size_t end_step;
} GroupCell;

/* It serves one group after another. */
typedef struct GroupCells
{
	bool is_first_version;
	int fields; /* that the contexts of both windows have */
	uint32_t counts[WINDOWS];
	GroupCell cells[WINDOWS][MAX_CONTEXT_ROWS]; /* in the order of their contexts */

	const Host *host;
	double noise_floor;
	SketchStep *steps;
	size_t step_count;
	size_t step_capacity;
	double logarithms[SKETCH_BUCKETS]; /* of each bucket's time plus the noise floor, from first_known to
										  end_known */
	uint32_t first_known;
	uint32_t end_known;
} GroupCells;

/* Which cells a test looks at. All zeroes chooses all. */
typedef struct CellChoice
{
	Text context; /* or its first fields */
	bool clean_only;
	bool entries_only;
} CellChoice;

GroupCells *cells_create(double noise_floor, const Host *host);
void cells_release(GroupCells *cells);
void cells_load(GroupCells *cells, const Finding *finding);

/* The current window has some cell. */
bool cells_have_several_contexts(const GroupCells *cells);

bool cell_is_chosen(const GroupCell *cell, CellChoice choice);
double cells_sum(const GroupCells *cells, Window window, CellChoice choice, int sum);

/* As sketch_percentiles(). Some cell must be chosen. */
void cells_percentiles(const GroupCells *cells, Window window, CellChoice choice, const double *fractions,
					   int count, double *values);

/* Sets the chosen cells' sums for the spans whose own time is above each start. */
void cells_measure_tails(GroupCells *cells, CellChoice choice, const double starts[TAILS]);

#endif
