#include "core/format/profile.h"

_Static_assert(CONTEXT_SUMS <= MAX_TALLY_SUMS, "a row holds a context's sums");

const TallyShape tally_shapes[TALLY_KINDS] = {
	[TALLY_CONTEXTS] = {CONTEXT_FIELDS, CONTEXT_SUMS, MAX_CONTEXT_ROWS, true},
	[TALLY_CALLS] = {CALL_FIELDS, CALL_SUMS, MAX_CALL_ROWS, false},
	[TALLY_ENTRIES] = {GROUP_FIELDS, ENTRY_SUMS, MAX_ENTRY_ROWS, false},
	[TALLY_FAILURES] = {FAILURE_FIELDS, FAILURE_SUMS, MAX_FAILURE_ROWS, false},
};

const char *
measure_name(Measure measure)
{
	return measure == MEASURE_OWN_TIME ? "own time" : measure == MEASURE_DURATION ? "duration" : "auto";
}

bool
example_is_better(Example example, Example than)
{
	if (!example.trace_id.data || !than.trace_id.data)
		return example.trace_id.data != NULL;
	if (example.rank != than.rank)
		return example.rank > than.rank;
	return text_compare(example.trace_id, than.trace_id) < 0;
}

bool
profile_counts_fit(const Sum sums[PROFILE_SUMS], Sum weight)
{
	for (int i = 0; i < SUM_TIME; i++)
		if (sums[i] > MAX_SKETCH_COUNT)
			return false;
	return weight <= MAX_SKETCH_COUNT;
}

static const uint8_t *
load_example(const uint8_t *at, const uint8_t *end, Example *example)
{
	uint64_t length;

	at = load_varint(at, end, &length);
	if (!at || length-- == 0)
		return at;
	if (length > MAX_TEXT_BYTES || sizeof(uint32_t) + length > (size_t) (end - at))
		return NULL;
	*example = (Example){{(const char *) at + sizeof(uint32_t), (uint32_t) length}, load_u32(at)};
	return at + sizeof(uint32_t) + length;
}

static const char *
read_second_version(const uint8_t *at, Profile *profile)
{
	uint64_t sketch_size;

	at = load_varint(at, profile->end, &sketch_size);
	if (!at || sketch_size > (size_t) (profile->end - at))
		return "Its sketch is malformed.";
	profile->sketch = (Sketch){at, sketch_size};
	at += sketch_size;
	for (TallyKind kind = 0; at && kind < TALLY_KINDS; kind++)
		at = tally_open(&profile->tallies[kind], &tally_shapes[kind], at, profile->end);
	profile->slices = at;
	return at ? NULL : "Its tallies are malformed.";
}

const char *
profile_read(const uint8_t *bytes, size_t size, Profile *profile)
{
	const uint8_t *end = bytes + size;

	if (size < 2)
		return "It is shorter than its header.";
	if (bytes[0] < 1 || bytes[0] > PROFILE_VERSION)
		return "Its format version is not one that this release reads.";
	if (bytes[1] != MEASURE_DURATION && bytes[1] != MEASURE_OWN_TIME)
		return "Its measure is unknown.";
	*profile = (Profile){.version = bytes[0], .measure = bytes[1], .slices = end, .end = end};

	const uint8_t *at = sums_load(bytes + 2, end, profile->sums, PROFILE_SUMS);

	if (!at)
		return "Its sums are malformed.";
	for (int i = 0; at && i < PROFILE_EXAMPLES; i++)
		at = load_example(at, end, &profile->examples[i]);
	if (!at)
		return "Its example traces are malformed.";
	if (profile->version > 1)
		return read_second_version(at, profile);
	profile->sketch = (Sketch){at, (size_t) (end - at)};
	return NULL;
}

Slices
profile_slices(const Profile *profile, Sum room[MAX_SLICES][SLICE_SUMS])
{
	Slices slices;

	slices_load(profile->slices, profile->end, &slices, room);
	return slices;
}

Sum
profile_total(const Profile *profile, ContextSum sum)
{
	Sum total = 0;
	TallyRow row;

	for (Tally tally = profile->tallies[TALLY_CONTEXTS];
		 tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row);)
		sum_add(&total, row.sums[sum]);
	return total;
}

static bool
context_adds_up(const TallyRow *row)
{
	const Sum *sums = row->sums;
	Sum weight = sums[CONTEXT_WEIGHT];

	return weight == (Sum) sketch_count(row->times.sketch) * row->times.unit && sums[CONTEXT_SEEN] > 0 &&
		   sums[CONTEXT_SEEN] <= weight && sums[CONTEXT_WEIGHT_SQUARES] >= weight &&
		   sums[CONTEXT_ERRORS] <= weight && sums[CONTEXT_DEEPEST_ERRORS] <= sums[CONTEXT_ERRORS] &&
		   sums[CONTEXT_ORPHANS] <= weight && sums[CONTEXT_REMOTE_CALLS] <= weight &&
		   sums[CONTEXT_ITEMS] >= weight;
}

static const char *
check_second_version(const Profile *profile, bool (*is_valid_text)(Text text))
{
	Sum room[MAX_SLICES][SLICE_SUMS];
	Slices slices;
	TallyRow row;

	for (TallyKind kind = 0; kind < TALLY_KINDS; kind++)
		if (!tally_is_valid(profile->tallies[kind], &tally_shapes[kind], is_valid_text))
			return "Its tallies are malformed.";
	if (slices_load(profile->slices, profile->end, &slices, room) != profile->end)
		return "Its slices are malformed.";
	for (Tally tally = profile->tallies[TALLY_CONTEXTS];
		 tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row);)
		if (!context_adds_up(&row))
			return "Its counts contradict each other.";
	return profile_total(profile, CONTEXT_SEEN) == profile->sums[SUM_SPANS]
			   ? NULL
			   : "Its counts contradict each other.";
}

const char *
profile_check(const uint8_t *bytes, size_t size, bool (*is_valid_text)(Text text))
{
	Profile profile;
	const Sum *sums = profile.sums;
	const char *problem = profile_read(bytes, size, &profile);

	if (problem)
		return problem;
	if (sketch_check(profile.sketch))
		return "Its sketch is malformed.";
	if (!profile_counts_fit(sums, profile_total(&profile, CONTEXT_WEIGHT)))
		return "It counts too many spans.";
	if (sums[SUM_SPANS] != sketch_count(profile.sketch) || sums[SUM_ERRORS] > sums[SUM_SPANS] ||
		sums[SUM_DEEPEST_ERRORS] > sums[SUM_ERRORS] || sums[SUM_ORPHANS] > sums[SUM_SPANS])
		return "Its counts contradict each other.";
	for (int i = 0; i < PROFILE_EXAMPLES; i++)
		if (profile.examples[i].trace_id.data && !is_valid_text(profile.examples[i].trace_id))
			return "An example's trace id is not valid text.";
	return profile.version > 1 ? check_second_version(&profile, is_valid_text) : NULL;
}
