#include "core/explain/partial.h"

#include <math.h>

#include "core/analysis/traits.h"
#include "core/explain/shifts.h"
#include "core/verdict/judge.h"

#define MIN_GROUP_SPANS 30
#define MIN_TRACES 5

/* A question's tables should have no more entries than this, which the backend must hold. */
#define MAX_ENTRIES 131072

/* A value must have risen by this many times as much as the key's others, or the rise does not lie there. */
#define MIN_LEAD 2

/* A mix hides a rise if it takes back this part of it. */
#define MIN_HIDDEN_PART 0.25

/* Only so many suspects are looked into, the costliest first. */
#define MAX_SUSPECTS 256

typedef struct Suspect
{
	PartialFinding finding;
	Shift shift;
	double bar;
} Suspect;

typedef struct Scan
{
	Inquiry *inquiry;
	const Host *host;
	Sensitivity sensitivity;
	ByteBuffer suspects;
} Scan;

/* One table's entries: the whole, and then the values by key. */
typedef struct Table
{
	KeyEntries keys[MAX_QUESTION_KEYS];
	uint32_t key_count;
	const Entry *whole;
	uint32_t entry_count;
} Table;

/* Entries in one order, however the answers came, so that sums of reals are the same too. */
typedef struct Sorted
{
	const Entry **entries;
	uint32_t count;
	uint32_t next;
	uint32_t *ranks; /* by slot */
} Sorted;

static int
in_text_order(const void *a, const void *b, void *inquiry)
{
	const uint8_t *const *values = ((const Inquiry *) inquiry)->values.keys;

	return key_compare(values[*(const Value *) a], values[*(const Value *) b]);
}

static int
in_table_order(const void *left, const void *right, void *ranks)
{
	const Entry *a = *(const Entry *const *) left;
	const Entry *b = *(const Entry *const *) right;

	if (a->table != b->table)
		return a->table < b->table ? -1 : 1;
	return (int) ((const uint32_t *) ranks)[a->slot] - (int) ((const uint32_t *) ranks)[b->slot];
}

static Sorted
sort_entries(const Scan *scan, const Breakdown *breakdown)
{
	uint32_t value_count = scan->inquiry->values.count;
	Value *values = host_allocate(scan->host, value_count * sizeof(Value));
	Sorted sorted = {host_allocate(scan->host, breakdown->count * sizeof(Entry *)), breakdown->count, 0,
					 host_allocate_zeroed(scan->host, (value_count + 1) * sizeof(uint32_t))};

	for (Value value = 0; value < value_count; value++)
		values[value] = value;
	scan->host->sort(values, value_count, sizeof(Value), in_text_order, scan->inquiry);
	for (uint32_t i = 0; i < value_count; i++)
		sorted.ranks[values[i] + 1] = i + 1;
	for (uint32_t i = 0; i < breakdown->count; i++)
		sorted.entries[i] = &breakdown->entries[i];
	scan->host->sort((void *) sorted.entries, sorted.count, sizeof(Entry *), in_table_order, sorted.ranks);
	host_release(scan->host, values);
	return sorted;
}

static Text
key_of(const Scan *scan, const Entry *entry)
{
	return value_key(scan->inquiry, entry->slot - 1);
}

/* False after the last, when it frees the list. A table that one window has no spans for is passed over. */
static bool
next_table(const Scan *scan, Sorted *sorted, Table *table)
{
	while (sorted->next < sorted->count)
	{
		const Entry *whole = sorted->entries[sorted->next++];

		scan->host->check_for_cancel();
		*table = (Table){.whole = whole};
		for (; sorted->next < sorted->count && sorted->entries[sorted->next]->table == whole->table;
			 sorted->next++)
		{
			const Entry *const *entry = &sorted->entries[sorted->next];

			if (table->key_count == 0 || text_compare(key_of(scan, entry[0]), key_of(scan, entry[-1])) != 0)
				table->keys[table->key_count++] = (KeyEntries){entry, 0, whole};
			table->keys[table->key_count - 1].count++;
			table->entry_count++;
		}
		if (whole->slot == 0 && portion_seen(&whole->sides[CURRENT]) > 0)
			return true;
	}
	host_release(scan->host, (const void *) sorted->entries);
	host_release(scan->host, sorted->ranks);
	return false;
}

/* The greatest rise that some key's change of mix explains. */
static double
greatest_mix_effect(const Table *table, uint32_t trouble)
{
	double greatest = 0;

	for (uint32_t i = 0; i < table->key_count; i++)
		greatest = fmax(greatest, mix_effect(table->keys[i], trouble));
	return greatest;
}

/* Fills in the finding's figures from its shift. A stalled call is charged the least that it can have taken.
 */
static void
assess(const Scan *scan, Suspect *suspect)
{
	PartialFinding *finding = &suspect->finding;
	const Yardstick *yardstick = &scan->inquiry->groups[finding->group].yardstick;
	bool is_time = finding->trouble == TROUBLE_SLOW;
	double usual = grade_time(yardstick->usual_grade + 1);

	finding->z = shift_z(suspect->shift);
	finding->now = is_time ? usual * exp(suspect->shift.now) : suspect->shift.now;
	finding->before = is_time ? usual * exp(suspect->shift.before) : suspect->shift.before;
	finding->cost = finding->share * (finding->now - finding->before) *
					(is_time                               ? 1
					 : finding->trouble == TROUBLE_FAILING ? ERROR_COST
														   : grade_time(yardstick->stalled_grade));
}

/* The more that is tried in a group, the higher its bar, so that chance passes as seldom as in one test. */
static Suspect
suspect_in(const Scan *scan, const Table *table, uint32_t trouble, const Entry *entry, Shift shift)
{
	double threshold = scan->sensitivity.threshold;
	double spans = portion_spans(&entry->sides[CURRENT]);

	return (Suspect){.finding = {.group = table->whole->table,
								 .trouble = trouble,
								 .value = entry->slot - 1,
								 .spans = spans,
								 .share = spans / portion_spans(&table->whole->sides[CURRENT])},
					 .shift = shift,
					 .bar = entry->slot == 0 ? threshold
											 : sqrt(threshold * threshold + 2 * log(table->entry_count))};
}

static void
keep_if_surer(const Scan *scan, Suspect *best, Suspect suspect)
{
	const PartialFinding *found = &suspect.finding;

	if (shift_z(suspect.shift) < suspect.bar)
		return;
	assess(scan, &suspect);
	if (found->z > best->finding.z ||
		(found->z == best->finding.z && found->value != NO_VALUE && best->finding.value != NO_VALUE &&
		 value_compare(scan->inquiry, found->value, best->finding.value) < 0))
		*best = suspect;
}

/* How far the key's other values have risen. Where all are new, they are held against the whole baseline. */
static double
rise_of_others(const Scan *scan, KeyEntries key, const Entry *entry, uint32_t trouble)
{
	Shift known = shift_at_one_mix(key, entry, trouble, scan->sensitivity.drift);
	Portion rest = portion_without(&key.whole->sides[CURRENT], &entry->sides[CURRENT]);

	if (known.sampling > 0 || known.now != 0)
		return known.now - known.before;
	return portion_seen(&rest) < MIN_TRACES
			   ? INFINITY
			   : figure_of(&rest, trouble) - figure_of(&key.whole->sides[BASELINE], trouble);
}

static void
try_values(const Scan *scan, const Table *table, KeyEntries key, uint32_t trouble, Suspect *best)
{
	Precedent precedent = {0};
	bool is_trait = trait_key_number(key_of(scan, key.entries[0])) >= 0;

	for (uint32_t i = 0; i < key.count; i++)
	{
		const Entry *entry = key.entries[i];
		bool is_new = portion_seen(&entry->sides[BASELINE]) < MIN_TRACES;

		/* A new route or statement is another kind of call, which gputrace_regressions judges. */
		if (portion_seen_bad(&entry->sides[CURRENT], trouble == TROUBLE_SLOW ? TROUBLE_ANY : trouble) <
				MIN_TRACES ||
			(is_new && is_trait))
			continue;
		if (is_new && !precedent.worst)
			precedent = precedent_of(key, trouble);

		Shift shift =
			shift_between(&entry->sides[CURRENT], is_new ? precedent.worst : &entry->sides[BASELINE], trouble,
						  scan->sensitivity.drift);

		shift.wobble += is_new ? precedent.spread : 0;

		Suspect suspect = suspect_in(scan, table, trouble, entry, shift);

		if (shift_z(shift) >= suspect.bar &&
			shift.now - shift.before >= MIN_LEAD * rise_of_others(scan, key, entry, trouble))
			keep_if_surer(scan, best, suspect);
	}
}

static void
try_hidden(const Scan *scan, const Table *table, KeyEntries key, uint32_t trouble, Suspect *best)
{
	double effect = mix_effect(key, trouble);

	if (effect >= 0)
		return;

	Shift shift = shift_at_one_mix(key, NULL, trouble, scan->sensitivity.drift);
	Suspect suspect = suspect_in(scan, table, trouble, table->whole, shift);

	suspect.finding.hidden_by = key_of(scan, key.entries[0]);
	if (-effect >= MIN_HIDDEN_PART * (shift.now - shift.before))
		keep_if_surer(scan, best, suspect);
}

/* A suspect for each trouble, since one may not stand up to a closer look. A value says more than none. */
static void
scan_group(Scan *scan, const Table *table)
{
	const Portion *wholes = table->whole->sides;

	for (uint32_t trouble = 0; trouble < TROUBLES && portion_seen(&wholes[BASELINE]) > 0; trouble++)
	{
		Suspect best = {0};

		if (trouble != TROUBLE_SLOW && portion_seen_bad(&wholes[CURRENT], trouble) < MIN_TRACES)
			continue;
		for (uint32_t i = 0; i < table->key_count; i++)
			try_values(scan, table, table->keys[i], trouble, &best);

		bool has_value = best.finding.z > 0;

		for (uint32_t i = 0; !has_value && i < table->key_count; i++)
			try_hidden(scan, table, table->keys[i], trouble, &best);
		if (!has_value && trouble == TROUBLE_STALLED)
			keep_if_surer(scan, &best,
						  suspect_in(scan, table, trouble, table->whole,
									 shift_between(&wholes[CURRENT], &wholes[BASELINE], trouble,
												   scan->sensitivity.drift)));
		if (best.finding.z > 0)
			byte_buffer_append(&scan->suspects, scan->host, &best, sizeof(best));
	}
}

static Sorted
ask(const Scan *scan, const Question *question, Breakdown *breakdown)
{
	for (Window window = 0; window < WINDOWS; window++)
		inquiry_ask(scan->inquiry, window, question, breakdown);
	return sort_entries(scan, breakdown);
}

static void
scan_groups(Scan *scan)
{
	const Inquiry *inquiry = scan->inquiry;
	Asked *asked = host_allocate(scan->host, inquiry->group_count * sizeof(*asked));

	for (uint32_t next = 0; next < inquiry->group_count;)
	{
		Question question = {.by = BY_VALUE, .flags = ASKS_VALUES, .asked = asked};
		Breakdown breakdown = {0};
		Table table;

		for (double entries = 0; next < inquiry->group_count && entries < MAX_ENTRIES; next++)
		{
			const SurveyedGroup *group = &inquiry->groups[next];

			if (group->seen[CURRENT] < MIN_GROUP_SPANS || group->seen[BASELINE] < MIN_GROUP_SPANS)
				continue;
			asked[question.asked_count++] = (Asked){next, next, group->yardstick};
			entries += 1 + fmin((double) (group->seen[CURRENT] + group->seen[BASELINE]) * inquiry->key_count,
								(double) inquiry->value_count);
		}
		for (Sorted sorted = ask(scan, &question, &breakdown); next_table(scan, &sorted, &table);)
			scan_group(scan, &table);
		breakdown_clear(&breakdown, scan->host);
	}
	host_release(scan->host, asked);
}

/*
 * The table is of the suspect's own spans. Its rise must outlast any change of mix among them, and count
 * for its traces.
 */
static void
confirm(const Scan *scan, Suspect *suspect, const Table *table)
{
	uint32_t trouble = suspect->finding.trouble;
	const Roll *roll = table->whole->roll;
	double troubled =
		portion_seen_bad(&table->whole->sides[CURRENT], trouble == TROUBLE_SLOW ? TROUBLE_ANY : trouble);
	double traces = roll_traces(roll);

	if (traces < MIN_TRACES - 0.5)
		return;
	suspect->shift.before += greatest_mix_effect(table, trouble);
	suspect->shift.sampling *= fmax(troubled / traces, 1);
	suspect->finding.example = roll->example;
	assess(scan, suspect);
}

static void
look_into(const Scan *scan, Suspect *suspects, uint32_t count)
{
	Asked asked[MAX_TESTS];
	Question question = {.by = BY_VALUE,
						 .flags = ASKS_VALUES | ASKS_ROLLS | ASKS_EXAMPLES,
						 .asked = asked,
						 .asked_count = count};
	Breakdown breakdown = {0};
	Table table;

	for (uint32_t i = 0; i < count; i++)
	{
		PartialFinding *finding = &suspects[i].finding;

		asked[i] = (Asked){finding->group, i, scan->inquiry->groups[finding->group].yardstick};
		asked[i].yardstick.rolled = finding->trouble == TROUBLE_SLOW ? TROUBLE_ANY : finding->trouble;
		finding->z = 0;
		if (finding->value == NO_VALUE)
			continue;
		asked[i].yardstick.required = 1U << question.test_count;
		question.tests[question.test_count++] = finding->value;
	}
	for (Sorted sorted = ask(scan, &question, &breakdown); next_table(scan, &sorted, &table);)
		confirm(scan, &suspects[table.whole->table], &table);
	breakdown_clear(&breakdown, scan->host);
}

static int
costliest_first(const void *left, const void *right, void *unused)
{
	const PartialFinding *a = &((const Suspect *) left)->finding;
	const PartialFinding *b = &((const Suspect *) right)->finding;

	(void) unused;
	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	return a->group != b->group ? (int) a->group - (int) b->group : (int) a->trouble - (int) b->trouble;
}

PartialFindings
partial_find(Inquiry *inquiry, Sensitivity sensitivity)
{
	Scan scan = {inquiry, inquiry->host, sensitivity, {0}};

	scan_groups(&scan);

	Suspect *suspects = (Suspect *) scan.suspects.bytes;
	uint32_t count = (uint32_t) (scan.suspects.size / sizeof(Suspect));
	PartialFindings findings = {host_allocate(scan.host, count * sizeof(PartialFinding)), 0};
	bool *is_found = host_allocate_zeroed(scan.host, inquiry->group_count);

	if (count == 0)
		return findings;
	scan.host->sort(suspects, count, sizeof(Suspect), costliest_first, NULL);
	count = count < MAX_SUSPECTS ? count : MAX_SUSPECTS;
	for (uint32_t first = 0; first < count; first += MAX_TESTS)
		look_into(&scan, suspects + first, count - first < MAX_TESTS ? count - first : MAX_TESTS);
	scan.host->sort(suspects, count, sizeof(Suspect), costliest_first, NULL);
	for (const Suspect *suspect = suspects; suspect < suspects + count; suspect++)
		if (suspect->finding.z >= suspect->bar && !is_found[suspect->finding.group])
		{
			is_found[suspect->finding.group] = true;
			findings.items[findings.count++] = suspect->finding;
		}
	return findings;
}
