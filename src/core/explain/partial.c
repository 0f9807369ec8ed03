#include "core/explain/partial.h"

#include <math.h>

#include "core/analysis/traits.h"

#define MIN_GROUP_SPANS 30

/* A question's tables should have no more entries than this, which the backend must hold. */
#define MAX_ENTRIES 131072

/* A value must have risen by this many times as much as the key's others, or the rise does not lie there. */
#define MIN_LEAD 2

/* A mix hides a rise if it takes back this part of it. */
#define MIN_HIDDEN_PART 0.25
#define MIN_NEW_SHARE 0.1

/* More hangs than this move the group as a whole, and gputrace_regressions judges that. */
#define MAX_HUNG_SHARE 0.2

/* Only so many suspects are looked into, the costliest first. */
#define MAX_SUSPECTS 256

/* The more that is tried in a group, the higher its bar, so that chance passes as seldom as in one test. */
static Suspect
suspect_in(const Scan *scan, const GroupTable *table, uint32_t trouble, const Entry *entry, Shift shift,
		   double tried)
{
	double threshold = scan->sensitivity.threshold;
	double spans = portion_spans(&entry->sides[CURRENT]);

	return (Suspect){.finding = {.group = table->whole->table,
								 .trouble = trouble,
								 .value = entry->slot - 1,
								 .spans = spans,
								 .share = spans / portion_spans(&table->whole->sides[CURRENT])},
					 .shift = shift,
					 .bar = sqrt(threshold * threshold + 2 * log(tried))};
}

static void
keep_if_surer(const Scan *scan, Suspect *best, Suspect suspect)
{
	const PartialFinding *found = &suspect.finding;

	if (shift_z(suspect.shift) < suspect.bar)
		return;
	suspect_assess(scan, &suspect);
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

/* Failures are often quick, so a typical call takes longer once they are mended. */
static bool
fails_less(const Scan *scan, const Portion *now, const Portion *before)
{
	return shift_z(shift_between(before, now, TROUBLE_FAILING, scan->sensitivity.drift)) > 2 * SURE_Z;
}

/* One that the baseline has in other groups is not new, but rare here, and may always have been slow. */
static bool
is_new_value(const Scan *scan, const Entry *entry)
{
	return portion_seen(&entry->sides[BASELINE]) < MIN_TRACES &&
		   portion_seen(&breakdown_find(&scan->all_groups, scan->host, 0, entry->slot)->sides[BASELINE]) <
			   portion_seen(&entry->sides[CURRENT]);
}

static void
try_values(const Scan *scan, const GroupTable *table, KeyEntries key, uint32_t trouble, Suspect *best)
{
	Precedent precedent = {0};
	bool is_trait = trait_key_number(entry_key(scan->inquiry, key.entries[0])) >= 0;

	for (uint32_t i = 0; i < key.count; i++)
	{
		const Entry *entry = key.entries[i];
		bool is_new = is_new_value(scan, entry);

		/* A new route or statement is another kind of call, which gputrace_regressions judges. */
		if (portion_seen_bad(&entry->sides[CURRENT], trouble) < MIN_TRACES ||
			(is_new ? is_trait : portion_seen(&entry->sides[BASELINE]) == 0))
			continue;
		if (is_new && !precedent.worst)
			precedent = precedent_of(key, trouble);

		const Portion *past = is_new ? precedent.worst : &entry->sides[BASELINE];
		Shift shift = shift_between(&entry->sides[CURRENT], past, trouble, scan->sensitivity.drift);

		shift.wobble += is_new ? precedent.spread : 0;
		if (shift_z(shift) < scan->sensitivity.threshold)
			continue;

		Suspect suspect =
			suspect_in(scan, table, trouble, entry, shift, (double) table->key_count * key.count);

		suspect.is_new = is_new;
		if (shift_z(shift) >= suspect.bar &&
			!(trouble == TROUBLE_TIME && fails_less(scan, &entry->sides[CURRENT], past)) &&
			shift.now - shift.before >= MIN_LEAD * rise_of_others(scan, key, entry, trouble))
			keep_if_surer(scan, best, suspect);
	}
}

/* Whether new values have come beside the old ones. That is not so of a key whose values seldom come twice.
 */
static bool
has_newcomers(KeyEntries key)
{
	double come = 0;
	double stayed = 0;

	for (uint32_t i = 0; i < key.count; i++)
	{
		const Portion *sides = key.entries[i]->sides;

		come += portion_seen(&sides[BASELINE]) == 0 ? portion_spans(&sides[CURRENT]) : 0;
		stayed += portion_seen(&sides[CURRENT]) >= MIN_TRACES ? portion_spans(&sides[BASELINE]) : 0;
	}
	return come >= MIN_NEW_SHARE * portion_spans(&key.whole->sides[CURRENT]) &&
		   stayed >= portion_spans(&key.whole->sides[BASELINE]) / 2;
}

/* A rise is hidden by values with a low figure that have grown, or are new. */
static void
try_hidden(const Scan *scan, const GroupTable *table, KeyEntries key, uint32_t trouble, Suspect *best)
{
	if (mix_effect(key, trouble) >= 0 && !has_newcomers(key))
		return;

	const Portion *wholes = table->whole->sides;
	Shift shift = shift_at_one_mix(key, NULL, trouble, scan->sensitivity.drift);
	Suspect suspect = suspect_in(scan, table, trouble, table->whole, shift, table->key_count);
	double shown = figure_of(&wholes[CURRENT], trouble) - figure_of(&wholes[BASELINE], trouble);

	suspect.finding.hidden_by = entry_key(scan->inquiry, key.entries[0]);
	if (shown <= (1 - MIN_HIDDEN_PART) * (shift.now - shift.before) &&
		!(trouble == TROUBLE_TIME && fails_less(scan, &wholes[CURRENT], &wholes[BASELINE])))
		keep_if_surer(scan, best, suspect);
}

static void
note_suspect(Scan *scan, const Suspect *suspect)
{
	if (suspect->finding.z > 0)
		byte_buffer_append(&scan->suspects, scan->host, suspect, sizeof(*suspect));
}

/* A value says more than a mix does. */
static void
try_keys(Scan *scan, const GroupTable *table, uint32_t trouble)
{
	Suspect best = {0};

	if (portion_seen_bad(&table->whole->sides[CURRENT], trouble) < MIN_TRACES)
		return;
	for (uint32_t i = 0; i < table->key_count; i++)
		try_values(scan, table, table->keys[i], trouble, &best);

	bool has_value = best.finding.z > 0;

	for (uint32_t i = 0; !has_value && i < table->key_count; i++)
		try_hidden(scan, table, table->keys[i], trouble, &best);
	note_suspect(scan, &best);
}

static void
try_hangs(Scan *scan, const GroupTable *table)
{
	const Portion *wholes = table->whole->sides;
	Shift shift = shift_of_hangs(&wholes[CURRENT], &wholes[BASELINE], scan->sensitivity.drift);
	Suspect best = {0};

	if (shift.now <= MAX_HUNG_SHARE)
		keep_if_surer(scan, &best, suspect_in(scan, table, TROUBLE_HUNG, table->whole, shift, 1));
	note_suspect(scan, &best);
}

/* A suspect for each trouble, since one may not stand up to a closer look. */
static void
scan_group(Scan *scan, const GroupTable *table)
{
	if (portion_seen(&table->whole->sides[BASELINE]) == 0)
		return;
	try_keys(scan, table, TROUBLE_TIME);
	try_keys(scan, table, TROUBLE_FAILING);
	try_keys(scan, table, TROUBLE_STALLED);
	try_hangs(scan, table);
}

static void
count_baseline_values(Scan *scan, Asked *asked)
{
	Question question = {
		.by = BY_VALUE, .flags = ASKS_VALUES, .asked = asked, .asked_count = scan->inquiry->group_count};

	for (uint32_t group = 0; group < question.asked_count; group++)
		asked[group] = (Asked){.group = group};
	if (scan->inquiry->key_count > 0)
		breakdown_ask(&scan->all_groups, scan->inquiry, BASELINE, &question);
}

/* Asks both windows about some groups from the next on. The question is about none if none is left. */
static Question
put_next_groups(const Scan *scan, Asked *asked, uint32_t *next)
{
	Inquiry *inquiry = scan->inquiry;
	Question question = {.by = BY_VALUE, .flags = ASKS_VALUES | ASKS_UNHURT, .asked = asked};

	for (double entries = 0; *next < inquiry->group_count && entries < MAX_ENTRIES; ++*next)
	{
		const SurveyedGroup *group = &inquiry->groups[*next];

		if (group->seen[CURRENT] < MIN_GROUP_SPANS || group->seen[BASELINE] < MIN_GROUP_SPANS)
			continue;
		asked[question.asked_count++] = (Asked){*next, *next, scan_yardstick(scan, *next)};
		entries += 1 + fmin((double) (group->seen[CURRENT] + group->seen[BASELINE]) * inquiry->key_count,
							(double) inquiry->value_count);
	}
	for (Window window = 0; window < WINDOWS; window++)
		inquiry_put(inquiry, window, &question);
	return question;
}

/* The windows work on the next groups while these are scanned. */
static void
scan_groups(Scan *scan)
{
	Asked *asked = host_allocate(scan->host, scan->inquiry->group_count * sizeof(*asked));
	uint32_t next = 0;

	count_baseline_values(scan, asked);
	for (Question question = put_next_groups(scan, asked, &next); question.asked_count > 0;)
	{
		Answers answers = {0};
		GroupTable table;

		for (Window window = 0; window < WINDOWS; window++)
			answers_hear(&answers, scan->inquiry, window, &question);
		question = put_next_groups(scan, asked, &next);
		for (TableWalk *walk = tables_open(scan->inquiry, answers); tables_next(walk, &table);)
			scan_group(scan, &table);
	}
	host_release(scan->host, asked);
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
	Scan scan = {.inquiry = inquiry, .host = inquiry->host, .sensitivity = sensitivity};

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
		suspects_examine(&scan, suspects + first, count - first < MAX_TESTS ? count - first : MAX_TESTS);
	scan.host->sort(suspects, count, sizeof(Suspect), costliest_first, NULL);
	for (const Suspect *suspect = suspects; suspect < suspects + count; suspect++)
		if (suspect->finding.z >= suspect->bar && !is_found[suspect->finding.group])
		{
			is_found[suspect->finding.group] = true;
			findings.items[findings.count++] = suspect->finding;
		}
	return findings;
}
