/*
 * A tally is a profile's sums for each of some labels, such as the operations that a group calls.
 *
 * It has a limit on its rows. Beyond that, every label loses its last field and the rows that become equal
 * are added up. A part of some spans never needs to lose more fields than the whole, so tallies pool exactly.
 */
#ifndef GPUTRACE_TALLY_H
#define GPUTRACE_TALLY_H

#include "core/format/label.h"
#include "core/format/sketch_pool.h"
#include "core/format/sums.h"

#define MAX_TALLY_SUMS 17

typedef struct TallyShape
{
	int fields;
	int sums;
	uint32_t max_rows;
	bool has_times; /* each label then has a row for its clean spans and one for its hurt ones, with a sketch
					 */
} TallyShape;

/* A stored tally, and a place in it. It points into the profile's bytes. */
typedef struct Tally
{
	const uint8_t *next;
	const uint8_t *end;
	int fields; /* that its labels have kept */
} Tally;

typedef struct TallyRow
{
	Text label;
	bool is_hurt;
	Sum sums[MAX_TALLY_SUMS];
	ScaledSketch times;
} TallyRow;

/* Returns the tally's end, or NULL if it does not lie within the bytes. */
const uint8_t *tally_open(Tally *tally, const TallyShape *shape, const uint8_t *from, const uint8_t *end);

/* Rows come in the order of their labels. False at the end, and at a row that is malformed. */
bool tally_next(Tally *tally, const TallyShape *shape, TallyRow *row);

bool tally_is_valid(Tally tally, const TallyShape *shape, bool (*is_valid_text)(Text text));

typedef struct GrowingRow
{
	Text label;
	bool is_hurt;
	SketchPool times;
	Sum sums[];
} GrowingRow;

/* It starts as all zeroes. */
typedef struct TallyBuilder
{
	GrowingRow **rows; /* in order */
	uint16_t count;
	uint16_t capacity;
	uint16_t last_place;
	uint8_t lost_fields;
} TallyBuilder;

/* The row that a label with all its fields counts in. It lasts until the builder is next used. */
GrowingRow *tally_row(TallyBuilder *builder, const TallyShape *shape, Text label, bool is_hurt,
					  const Workspace *space);

/* Makes every label lose the fields after these. */
void tally_keep_fields(TallyBuilder *builder, const TallyShape *shape, int fields, const Workspace *space);

void tally_add(TallyBuilder *builder, const TallyShape *shape, Tally part, const Workspace *space);

/* The most bytes that tally_write() needs. That returns the end, and frees the builder's memory. */
size_t tally_size_bound(const TallyBuilder *builder, const TallyShape *shape);
uint8_t *tally_write(uint8_t *to, TallyBuilder *builder, const TallyShape *shape, const Workspace *space);

#endif
