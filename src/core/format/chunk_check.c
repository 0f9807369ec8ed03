#include "core/format/chunk_check.h"

#include "core/base/dictionary.h"
#include "core/format/extras_view.h"

/* The one NaN that stands for a weight that was no positive number. */
#define WEIGHT_INVALID 0x7FC00000u

typedef struct Checker
{
	const uint8_t *bytes;
	bool (*is_valid_text)(Text text);
	const Host *host;
	ChunkHeader header;
	ChunkSections at;
	ExtrasView extras;
} Checker;

/* Each step may rely on those before it. */
typedef const char *(*CheckStep)(const Checker *checker);

static uint32_t
group_at(const Checker *checker, uint32_t row)
{
	return chunk_group(checker->bytes + checker->at.groups, row, checker->header.group_width);
}

static int64_t
time_at(const Checker *checker, uint32_t row)
{
	return chunk_time(checker->bytes + checker->at.times, row, checker->header.time_width,
					  checker->header.time_base);
}

static uint32_t
duration_at(const Checker *checker, uint32_t row)
{
	return load_u32(checker->bytes + checker->at.durations + row * sizeof(uint32_t));
}

static uint32_t
parent_at(const Checker *checker, uint32_t row)
{
	return chunk_parent(number_column_at(checker->extras.parents, row), row);
}

static bool
is_valid_id(const Checker *checker, const SpanIds *ids, int which)
{
	return ids->ids[which].data == ids->spelt[which] || checker->is_valid_text(ids->ids[which]);
}

static const char *
check_key(const Checker *checker, Text key, Dictionary *seen)
{
	const uint8_t *bytes = (const uint8_t *) key.data;
	uint32_t number = seen->count;

	if (key.length == 0)
		return "Its keys are malformed.";
	if (!checker->is_valid_text(key_service(bytes)) || !checker->is_valid_text(key_operation(bytes)))
		return "One of its keys is not valid text.";
	if (checker->header.version > 1 && dictionary_intern(seen, checker->host, key) != number)
		return "It has a key twice.";
	return NULL;
}

static const char *
check_keys(const Checker *checker)
{
	size_t at = checker->at.keys;
	Dictionary seen = {0};
	const char *fault = NULL;

	for (uint32_t group = 0; !fault && group < checker->header.group_count; group++)
	{
		size_t size = key_check(checker->bytes + at, checker->at.durations - at);

		host_step(checker->host, group);
		fault = check_key(checker, (Text){(const char *) checker->bytes + at, (uint32_t) size}, &seen);
		at += size;
	}
	dictionary_clear(&seen, checker->host);
	return fault || at == checker->at.durations ? fault : "Its keys are malformed.";
}

/* False if it is malformed. */
static bool
decode_trace_id(const Checker *checker, uint32_t place, SpanIds *into)
{
	Text encoded = text_list_at(checker->extras.trace_ids, place);
	const uint8_t *start = (const uint8_t *) encoded.data;

	return id_decode(start, start + encoded.length, into, ID_TRACE) == start + encoded.length &&
		   into->ids[ID_TRACE].data;
}

static const char *
check_trace_ids(const Checker *checker)
{
	SpanIds pair[2];

	for (uint32_t i = 0; i < checker->extras.trace_ids.count; i++)
	{
		SpanIds *own = &pair[i % 2];

		host_step(checker->host, i);
		if (!decode_trace_id(checker, i, own) || !is_valid_id(checker, own, ID_TRACE))
			return "Its trace ids are malformed.";
		if (i > 0 && text_compare(pair[(i - 1) % 2].ids[ID_TRACE], own->ids[ID_TRACE]) >= 0)
			return "Its trace ids are not in order.";
	}
	return NULL;
}

static bool
has_trace_number_of(const Checker *checker, uint32_t row, Text id)
{
	uint32_t number = number_column_at(checker->extras.trace_numbers, row);
	SpanIds listed;

	if (number == 0)
		return !id.data;
	return number <= checker->extras.trace_ids.count && decode_trace_id(checker, number - 1, &listed) &&
		   text_compare(listed.ids[ID_TRACE], id) == 0;
}

static const char *
check_spans(const Checker *checker)
{
	const ChunkHeader *header = &checker->header;
	ChunkHeader found = {.first_start = TIME_NULL, .last_start = TIME_NULL};
	SpanIds span;

	for (uint32_t row = 0; row < header->span_count; row++)
	{
		int64_t time = time_at(checker, row);

		host_step(checker->host, row);
		if ((group_at(checker, row) & ~GROUP_ERROR) >= header->group_count)
			return "One of its spans belongs to no group.";
		if (time > TIME_NULL && time != TIME_FUTURE && (time < TIME_EARLIEST || time >= TIME_END))
			return "One of its start times is out of range.";
		chunk_cover_time(&found, time);
		if (!chunk_ids(checker->bytes, header, &checker->extras, row, &span))
			return "Its ids are malformed.";
		for (int i = 0; i < IDS_PER_SPAN; i++)
			if (!is_valid_id(checker, &span, i))
				return "One of its ids is not valid text.";
		if (header->version == 1)
			continue;
		if (!has_trace_number_of(checker, row, span.ids[ID_TRACE]))
			return "One of its spans has the number of another trace.";
		found.flags |= chunk_id_flags(span.ids, time);
	}
	if ((found.flags ^ header->flags) & ~CHUNK_HAS_NULL_TIMES)
		return "Its ids are not those that its header gives.";
	if (found.flags != header->flags || found.first_start != header->first_start ||
		found.last_start != header->last_start)
		return "Its start times are not those that its header gives.";
	return NULL;
}

static bool
is_copy(const Checker *checker, uint32_t row, uint32_t original)
{
	NumberColumn flags = checker->extras.flags;
	SpanIds a;
	SpanIds b;

	return chunk_ids(checker->bytes, &checker->header, &checker->extras, row, &a) &&
		   chunk_ids(checker->bytes, &checker->header, &checker->extras, original, &b) &&
		   text_compare(a.ids[ID_SPAN], b.ids[ID_SPAN]) == 0 &&
		   text_compare(a.ids[ID_PARENT], b.ids[ID_PARENT]) == 0 &&
		   group_at(checker, row) == group_at(checker, original) &&
		   time_at(checker, row) == time_at(checker, original) &&
		   duration_at(checker, row) == duration_at(checker, original) &&
		   number_column_at(flags, row) == (number_column_at(flags, original) | SPAN_IS_REPEAT);
}

static const char *
check_link(const Checker *checker, uint32_t row)
{
	const ExtrasView *extras = &checker->extras;
	uint32_t flags = number_column_at(extras->flags, row);
	uint32_t trace = number_column_at(extras->trace_numbers, row);
	uint32_t parent = parent_at(checker, row);

	if ((flags & ~(SPAN_KIND_MASK | SPAN_IS_ORPHAN | SPAN_IS_REPEAT)) != 0 ||
		(flags & SPAN_KIND_MASK) >= SPAN_KINDS)
		return "One of its spans has unknown flags.";
	if (number_column_at(extras->parents, row) == 0)
		return flags & SPAN_IS_REPEAT ? "One of its spans is marked as a repeat, and is none." : NULL;
	if (parent >= checker->header.span_count || trace == 0 ||
		number_column_at(extras->trace_numbers, parent) != trace)
		return "One of its spans has a parent outside its trace.";
	if (number_column_at(extras->flags, parent) & SPAN_IS_REPEAT)
		return "One of its spans has a repeat as its parent.";
	if (flags & SPAN_IS_REPEAT)
		return is_copy(checker, row, parent) ? NULL : "One of its spans is marked as a repeat, and is none.";
	return flags & SPAN_IS_ORPHAN ? "One of its spans is marked as an orphan, and has a parent." : NULL;
}

static const char *
check_links(const Checker *checker)
{
	const char *fault = NULL;

	for (uint32_t row = 0; !fault && row < checker->header.span_count; row++)
	{
		host_step(checker->host, row);
		fault = check_link(checker, row);
	}
	return fault;
}

/* Walks up from each span as far as is new. A walk that meets itself has found a cycle. */
static const char *
check_cycles(const Checker *checker)
{
	uint32_t count = checker->header.span_count;
	uint32_t *walk_of = host_allocate_zeroed(checker->host, count * sizeof(*walk_of));
	bool has_cycle = false;
	size_t steps = 0;

	for (uint32_t walk = 1; !has_cycle && walk <= count; walk++)
	{
		uint32_t row = walk - 1;

		for (; row != NO_SPAN && walk_of[row] == 0; row = parent_at(checker, row))
		{
			host_step(checker->host, steps++);
			walk_of[row] = walk;
		}
		has_cycle = row != NO_SPAN && walk_of[row] == walk;
	}
	host_release(checker->host, walk_of);
	return has_cycle ? "Its spans' parents form a cycle." : NULL;
}

static const char *
check_weights(const Checker *checker)
{
	for (uint32_t row = 0; row < checker->header.span_count; row++)
	{
		uint32_t weight = number_column_at(checker->extras.weights, row);

		if (weight >= REAL_INFINITY && weight != WEIGHT_INVALID)
			return "One of its weights is out of range.";
	}
	return NULL;
}

/* A filter looks a key or a value up once, and would miss a second copy. */
static const char *
check_texts(const Checker *checker, TextList list)
{
	Dictionary seen = {0};
	const char *fault = NULL;

	for (uint32_t i = 0; !fault && i < list.count; i++)
	{
		Text text = text_list_at(list, i);

		host_step(checker->host, i);
		if (text.length > MAX_TEXT_BYTES || !checker->is_valid_text(text))
			fault = "One of its attributes is not valid text.";
		else if (dictionary_intern(&seen, checker->host, text) != i)
			fault = "It lists an attribute's key or value twice.";
	}
	dictionary_clear(&seen, checker->host);
	return fault;
}

static const char *
check_attributes(const Checker *checker)
{
	const ExtrasView *extras = &checker->extras;
	const char *fault = check_texts(checker, extras->kept_keys);

	for (uint32_t key = 0; !fault && key < extras->kept_keys.count; key++)
	{
		checker->host->check_for_cancel();
		for (uint32_t row = 0; row < checker->header.span_count; row++)
			if (number_column_at(extras->codes[key], row) > extras->values[key].count)
				return "One of its spans has an attribute's value that it does not list.";
		fault = check_texts(checker, extras->values[key]);
	}
	return fault ? fault : check_texts(checker, extras->left_out_keys);
}

const char *
chunk_check(const uint8_t *bytes, size_t size, bool (*is_valid_text)(Text text), const Host *host)
{
	/* The sections that a version 1 chunk lacks read as empty, and pass. */
	static const CheckStep steps[] = {check_keys,   check_trace_ids, check_spans,     check_links,
									  check_cycles, check_weights,   check_attributes};
	Checker checker = {.bytes = bytes, .is_valid_text = is_valid_text, .host = host};

	if (size < sizeof(checker.header))
		return "It is shorter than its header.";
	memcpy(&checker.header, bytes, sizeof(checker.header));
	checker.at = chunk_sections(&checker.header);

	const char *fault = chunk_check_header(&checker.header, size);

	if (!fault)
		fault = extras_view_open(&checker.extras, bytes, &checker.header);
	for (size_t i = 0; !fault && i < sizeof(steps) / sizeof(steps[0]); i++)
		fault = steps[i](&checker);
	return fault;
}
