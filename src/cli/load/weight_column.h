/*
 * A table's sample_weight column, which is optional and may be of any type of number. A column of that name
 * that is no number, is generated, or may not be written by the role, is left alone.
 */
#ifndef GPUTRACE_CLI_WEIGHT_COLUMN_H
#define GPUTRACE_CLI_WEIGHT_COLUMN_H

#include "ingest/base/text.h"
#include "cli/support/connection.h"

#define WEIGHT_BYTES 64

typedef enum WeightType
{
	WEIGHT_ABSENT,
	WEIGHT_REAL,
	WEIGHT_DOUBLE,
	WEIGHT_NUMERIC,
	WEIGHT_SMALLINT,
	WEIGHT_INTEGER,
	WEIGHT_BIGINT
} WeightType;

typedef struct WeightColumn
{
	WeightType type;
	char default_value[WEIGHT_BYTES]; /* as binary COPY takes it */
	size_t default_length;            /* 0 for NULL */
} WeightColumn;

bool weight_column_look_up(PGconn *connection, const char *table, WeightColumn *column, Failure *failure);

/* The weight as binary COPY takes it, or for 0 the column's default. Empty stands for NULL. */
Text weight_column_value(const WeightColumn *column, double weight, char room[WEIGHT_BYTES]);

#endif
