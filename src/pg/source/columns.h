/* The columns that a source may have, and how their values are read. */
#ifndef GPUTRACE_COLUMNS_H
#define GPUTRACE_COLUMNS_H

#include "pg/source/attributes.h"

#include "core/base/span_kind.h"

/* The ids are in the order of ids.h. */
typedef enum Column
{
	COLUMN_TRACE_ID,
	COLUMN_SPAN_ID,
	COLUMN_PARENT_SPAN_ID,
	COLUMN_SERVICE,
	COLUMN_OPERATION,
	COLUMN_START_TIME,
	COLUMN_END_TIME,
	COLUMN_DURATION,
	COLUMN_IS_ERROR,
	COLUMN_KIND,
	COLUMN_ATTRIBUTES,
	COLUMN_SAMPLE_WEIGHT,
	COLUMN_COUNTED,

	COLUMN_SPAN_COUNT,
	COLUMN_INVALID_COUNT,
	COLUMN_DURATION_MEAN,
	COLUMN_DURATION_STDDEV,
	COLUMN_ERROR_RATE,
	COLUMN_DURATION_MIN,
	COLUMN_DURATION_MAX,
	COLUMN_DURATION_SKETCH,

	COLUMN_CHUNK,
	COLUMN_DURING,
	COLUMN_FILTER,
	COLUMN_STORE,

	COLUMN_PROFILE,
	COLUMN_COUNT
} Column;

typedef uint32 ColumnSet;

#define COLUMN_BIT(column) ((ColumnSet) 1 << (column))
#define WITH(name) COLUMN_BIT(COLUMN_##name)
#define SPAN_COLUMNS (WITH(KIND) - 1)

/* A table may have these for another purpose, so one of the wrong type counts as absent. */
#define DETAIL_COLUMNS (WITH(KIND) | WITH(ATTRIBUTES) | WITH(SAMPLE_WEIGHT))

/* The columns that place a span in its trace. A source may lack them, but own time needs them all. */
#define TRACE_COLUMNS (WITH(TRACE_ID) | WITH(SPAN_ID) | WITH(PARENT_SPAN_ID) | WITH(START_TIME))

typedef enum ColumnKind
{
	KIND_TEXT, /* any type */
	KIND_TIME,
	KIND_DURATION,
	KIND_NUMBER,
	KIND_TRUTH,
	KIND_RANGE,
	KIND_JSON,
	KIND_OWN_TYPE /* one of the extension's */
} ColumnKind;

typedef struct ColumnRule
{
	const char *name;
	ColumnKind kind;
	const char *types;   /* in words; the name, for a type of the extension's */
	const char *example; /* of an expression that gives the column */
} ColumnRule;

extern const ColumnRule column_rules[COLUMN_COUNT];

/* Whether the functions below read this base type as it is. Never true of KIND_OWN_TYPE. */
bool kind_reads(ColumnKind kind, Oid type);

/* One row of a source. Its values are those of a set of columns, in the order of the enum. */
typedef struct Row
{
	const NullableDatum *values;
	int places[COLUMN_COUNT]; /* negative if the column is absent */
	Oid types[COLUMN_COUNT];
	char spelt[COLUMN_OPERATION + 1][40];
} Row;

/* Says what the values will be, given their types in order. */
void row_bind(Row *row, ColumnSet columns, const Oid *types);

/* An absent column is NULL. */
static inline bool
row_is_null(const Row *row, Column column)
{
	return row->places[column] < 0 || row->values[row->places[column]].isnull;
}

static inline Datum
row_datum(const Row *row, Column column)
{
	return row->values[row->places[column]].value;
}

Text row_spell(Row *row, Column column);

/* Valid until the next row. It may be allocated in the current context. */
static inline Text
row_text(Row *row, Column column)
{
	if (row_is_null(row, column))
		return (Text){NULL, 0};

	const char *value = DatumGetPointer(row_datum(row, column));

	if (row->types[column] == TEXTOID && VARATT_IS_1B(value) && !VARATT_IS_1B_E(value))
		return (Text){VARDATA_1B(value), VARSIZE_1B(value) - VARHDRSZ_SHORT};
	return row_spell(row, column);
}

/* Raises an error if a key or an id is too long. */
void check_text_size(Column column, size_t size);

/* Rounds as a cast does, but overflows to infinity, and keeps a negative number negative. NULL is NaN. */
float row_real(const Row *row, Column column);
double row_double(const Row *row, Column column);

/* False if it is NULL, or no bigint. */
bool row_count(const Row *row, Column column, int64 *count);

/* A span's columns. Its text is the source's, and lasts until the next span. */
typedef struct Span
{
	Text ids[IDS_PER_SPAN];
	Text service;
	Text operation;
	int64 start_time; /* or TIME_NULL */
	uint32 duration;  /* a real's bits, or DURATION_NULL; never those of -0 */
	bool is_error;
	bool is_uncounted; /* a filter or a window leaves it out; see source_choose_spans() */
	SpanKind kind;
	uint32 weight;                    /* a real's bits, or 0 if it has none */
	const JsonbContainer *attributes; /* or NULL */
} Span;

void row_span(Row *row, Span *span);

#endif
