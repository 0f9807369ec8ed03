#include "core/format/tally.h"

/* The size of its rows, and the number of fields. */
#define TALLY_HEADER_BYTES 5

/* The flags of a row that has times. */
#define ROW_HURT 1
#define ROW_WHOLE_WEIGHTS 2

static int
compare_rows(Text label, bool is_hurt, Text other_label, bool other_is_hurt)
{
	int order = text_compare(label, other_label);

	return order != 0 ? order : is_hurt - other_is_hurt;
}

const uint8_t *
tally_open(Tally *tally, const TallyShape *shape, const uint8_t *from, const uint8_t *end)
{
	if (end - from < TALLY_HEADER_BYTES || load_u32(from) > (size_t) (end - from - TALLY_HEADER_BYTES) ||
		from[4] > shape->fields)
		return NULL;
	*tally = (Tally){from + TALLY_HEADER_BYTES, from + TALLY_HEADER_BYTES + load_u32(from), from[4]};
	return tally->end;
}

static const uint8_t *
load_times(const uint8_t *at, const uint8_t *end, TallyRow *row)
{
	uint64_t size;

	if (at == end || *at > (ROW_HURT | ROW_WHOLE_WEIGHTS))
		return NULL;
	row->is_hurt = *at & ROW_HURT;
	row->times.unit = *at & ROW_WHOLE_WEIGHTS ? WEIGHT_SCALE : 1;
	at = load_varint(at + 1, end, &size);
	if (!at || size <= SKETCH_HEADER_BYTES || size > (size_t) (end - at))
		return NULL;
	row->times.sketch = (Sketch){at, size};
	return at + size;
}

bool
tally_next(Tally *tally, const TallyShape *shape, TallyRow *row)
{
	if (tally->next == tally->end)
		return false;
	row->label = label_prefix((Text){(const char *) tally->next, (uint32_t) (tally->end - tally->next)},
							  tally->fields);
	row->is_hurt = false;

	const uint8_t *at = sums_load(tally->next + row->label.length, tally->end, row->sums, shape->sums);

	if (at && shape->has_times)
		at = load_times(at, tally->end, row);
	if (at)
		tally->next = at;
	return at != NULL;
}

static bool
label_is_valid(Text label, int fields, bool (*is_valid_text)(Text text))
{
	for (int i = 0; i < fields; i++)
	{
		Text field = label_field(label, i);

		if ((uint8_t) label.data[label_prefix(label, i).length] != (field.data != NULL) ||
			field.length > MAX_TEXT_BYTES || (field.data && !is_valid_text(field)))
			return false;
	}
	return true;
}

bool
tally_is_valid(Tally tally, const TallyShape *shape, bool (*is_valid_text)(Text text))
{
	TallyRow row;
	Text last_label = {0};
	bool last_is_hurt = false;

	for (uint32_t count = 0; tally_next(&tally, shape, &row); count++)
	{
		if (count == shape->max_rows || !label_is_valid(row.label, tally.fields, is_valid_text) ||
			(count > 0 && compare_rows(row.label, row.is_hurt, last_label, last_is_hurt) <= 0) ||
			(shape->has_times && sketch_check(row.times.sketch)))
			return false;
		last_label = row.label;
		last_is_hurt = row.is_hurt;
	}
	return tally.next == tally.end;
}

/* Where the row is, or belongs. Rows mostly come in order, so it first tries the last one's place and the
 * next. */
static uint32_t
find_place(const TallyBuilder *builder, Text label, bool is_hurt, bool *is_there)
{
	uint32_t low = 0;

	for (uint32_t high = builder->count, guess = builder->last_place; low < high; guess++)
	{
		uint32_t middle =
			guess - builder->last_place < 2 && guess >= low && guess < high ? guess : (low + high) / 2;
		int order =
			compare_rows(label, is_hurt, builder->rows[middle]->label, builder->rows[middle]->is_hurt);

		*is_there = order == 0;
		if (order == 0)
			return middle;
		if (order > 0)
			low = middle + 1;
		else
			high = middle;
	}
	*is_there = false;
	return low;
}

static void
insert_row(TallyBuilder *builder, uint32_t place, GrowingRow *row)
{
	memmove(&builder->rows[place + 1], &builder->rows[place],
			(builder->count++ - place) * sizeof(GrowingRow *));
	builder->rows[place] = row;
}

static void
release_row(GrowingRow *row, const Workspace *space)
{
	sketch_pool_release(&row->times, space);
	host_release(space->host, row);
}

static void
merge_rows(GrowingRow *into, GrowingRow *row, const TallyShape *shape, const Workspace *space)
{
	sums_add(into->sums, row->sums, shape->sums);
	if (shape->has_times)
	{
		/* Adding may merge too, and so needs the builder that this sketch lies in. */
		ScaledSketch times = sketch_pool_merge(&row->times, WEIGHT_SCALE, space);

		times.sketch.bytes = host_copy(space->host, times.sketch.bytes, times.sketch.size);
		sketch_pool_add(&into->times, times, space);
		host_release(space->host, times.sketch.bytes);
	}
	release_row(row, space);
}

void
tally_keep_fields(TallyBuilder *builder, const TallyShape *shape, int fields, const Workspace *space)
{
	uint32_t count = builder->count;

	if (fields >= shape->fields - builder->lost_fields)
		return;
	builder->lost_fields = (uint8_t) (shape->fields - fields);
	builder->count = 0;
	for (uint32_t i = 0; i < count; i++)
	{
		GrowingRow *row = builder->rows[i];
		bool is_there;

		row->label = label_prefix(row->label, fields);

		uint32_t place = find_place(builder, row->label, row->is_hurt, &is_there);

		builder->last_place = (uint16_t) place;
		if (is_there)
			merge_rows(builder->rows[place], row, shape, space);
		else
			insert_row(builder, place, row);
	}
}

static int
fields_in_common(Text label, Text other)
{
	int fields = 0;

	for (uint32_t i = 0; i < label.length && i < other.length && label.data[i] == other.data[i]; i++)
		fields += label.data[i] == 0;
	return fields;
}

/* With more fields than this, all rows stay apart from each other, and from a label that belongs at a place.
 */
static int
fields_that_may_merge(const TallyBuilder *builder, const TallyShape *shape, Text label, uint32_t place)
{
	int limit = shape->fields - builder->lost_fields - 1;
	int most = 0;

	for (uint32_t i = 0; i < builder->count && most < limit; i++)
	{
		Text own = builder->rows[i]->label;
		int with_row = i > 0 ? fields_in_common(own, builder->rows[i - 1]->label) : 0;
		int with_label = i == place || i + 1 == place ? fields_in_common(own, label) : 0;

		most = with_row > most ? with_row : most;
		most = with_label > most ? with_label : most;
	}
	return most < limit ? most : limit;
}

/* A row's label follows its sums. */
static size_t
label_offset(const TallyShape *shape)
{
	return sizeof(GrowingRow) + shape->sums * sizeof(Sum);
}

static GrowingRow *
create_row(const TallyShape *shape, Text label, bool is_hurt, const Workspace *space)
{
	size_t size = label_offset(shape);
	GrowingRow *row = host_allocate_zeroed(space->host, size + label.length);

	row->label = (Text){memcpy((char *) row + size, label.data, label.length), label.length};
	row->is_hurt = is_hurt;
	return row;
}

GrowingRow *
tally_row(TallyBuilder *builder, const TallyShape *shape, Text label, bool is_hurt, const Workspace *space)
{
	uint32_t place;

	for (bool is_there;;)
	{
		if (builder->lost_fields > 0)
			label = label_prefix(label, shape->fields - builder->lost_fields);
		place = find_place(builder, label, is_hurt, &is_there);
		builder->last_place = (uint16_t) place;
		if (is_there)
			return builder->rows[place];
		if (builder->count < shape->max_rows)
			break;
		tally_keep_fields(builder, shape, fields_that_may_merge(builder, shape, label, place), space);
	}
	if (builder->count == builder->capacity)
	{
		builder->capacity = (uint16_t) (2 * builder->capacity + 1);
		builder->rows = host_grow(space->host, builder->rows, builder->count * sizeof(GrowingRow *),
								  builder->capacity * sizeof(GrowingRow *));
	}
	insert_row(builder, place, create_row(shape, label, is_hurt, space));
	return builder->rows[place];
}

/* Walks on from the last place, for rows that come in order. NULL if that does not lead to the row. */
static GrowingRow *
walk_to_row(TallyBuilder *builder, Text label, bool is_hurt)
{
	for (uint32_t place = builder->last_place; place < builder->count; place++)
	{
		GrowingRow *row = builder->rows[place];
		int order = compare_rows(label, is_hurt, row->label, row->is_hurt);

		if (order < 0)
			break;
		builder->last_place = (uint16_t) place;
		if (order == 0)
			return row;
	}
	return NULL;
}

void
tally_add(TallyBuilder *builder, const TallyShape *shape, Tally part, const Workspace *space)
{
	TallyRow row;

	tally_keep_fields(builder, shape, part.fields, space);

	/* Groups take turns, so the rows have left the cache since this one's last. */
	for (uint32_t i = 0; i < builder->count; i++)
	{
		__builtin_prefetch(builder->rows[i]);
		__builtin_prefetch((const char *) builder->rows[i] + label_offset(shape));
	}
	for (builder->last_place = 0; tally_next(&part, shape, &row);)
	{
		int fields = shape->fields - builder->lost_fields;
		Text label = fields < part.fields ? label_prefix(row.label, fields) : row.label;
		GrowingRow *into = walk_to_row(builder, label, row.is_hurt);

		into = into ? into : tally_row(builder, shape, label, row.is_hurt, space);
		sums_add(into->sums, row.sums, shape->sums);
		if (shape->has_times)
			sketch_pool_add(&into->times, row.times, space);
	}
}

size_t
tally_size_bound(const TallyBuilder *builder, const TallyShape *shape)
{
	size_t size = TALLY_HEADER_BYTES;

	for (uint32_t i = 0; i < builder->count; i++)
		size += builder->rows[i]->label.length + (size_t) shape->sums * SUM_MAX_BYTES + 1 + VARINT_MAX_BYTES +
				sketch_pool_size_bound(&builder->rows[i]->times);
	return size;
}

uint8_t *
tally_write(uint8_t *to, TallyBuilder *builder, const TallyShape *shape, const Workspace *space)
{
	uint8_t *at = to + TALLY_HEADER_BYTES;

	for (uint32_t i = 0; i < builder->count; i++)
	{
		GrowingRow *row = builder->rows[i];

		memcpy(at, row->label.data, row->label.length);
		at = sums_store(at + row->label.length, row->sums, shape->sums);
		if (shape->has_times)
		{
			ScaledSketch times = sketch_pool_merge(&row->times, WEIGHT_SCALE, space);

			*at++ = (row->is_hurt ? ROW_HURT : 0) | (times.unit > 1 ? ROW_WHOLE_WEIGHTS : 0);
			at = store_varint(at, times.sketch.size);
			at = (uint8_t *) memcpy(at, times.sketch.bytes, times.sketch.size) + times.sketch.size;
		}
		release_row(row, space);
	}
	store_u32(to, (uint32_t) (at - to - TALLY_HEADER_BYTES));
	to[4] = (uint8_t) (shape->fields - builder->lost_fields);
	host_release(space->host, builder->rows);
	*builder = (TallyBuilder){0};
	return at;
}
