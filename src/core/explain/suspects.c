#include "core/explain/suspects.h"

#include <math.h>

#include "core/verdict/judge.h"

/*
 * A span has stalled if it takes this many times its group's p99, and so many times the noise floor. It must
 * also be well beyond the group's whole calls, or a lost child would do.
 */
#define STALL_FACTOR 4
#define STALL_FLOORS 64
#define HANG_FLOORS 256
#define WHOLE_FACTOR 2

Yardstick
scan_yardstick(const Scan *scan, uint32_t number)
{
	const SurveyedGroup *group = &scan->inquiry->groups[number];
	double floor = scan->inquiry->noise_floor;
	double stalled =
		fmax(STALL_FACTOR * grade_time(group->own.p99), WHOLE_FACTOR * grade_time(group->whole.p99));
	double hung =
		fmax(HANG_FACTOR * grade_time(group->own.p998), WHOLE_FACTOR * grade_time(group->whole.p998));

	return inquiry_yardstick(scan->inquiry, group->own, fmax(stalled, STALL_FLOORS * floor),
							 fmax(hung, HANG_FLOORS * floor));
}

void
suspect_assess(const Scan *scan, Suspect *suspect)
{
	PartialFinding *finding = &suspect->finding;
	Yardstick yardstick = scan_yardstick(scan, finding->group);
	bool is_time = finding->trouble == TROUBLE_TIME;

	finding->mark =
		grade_time(finding->trouble == TROUBLE_HUNG ? yardstick.late_grade : yardstick.slow_grade);
	finding->z = shift_z(suspect->shift);
	finding->now = is_time ? level_time(yardstick.usual_grade, suspect->shift.now) : suspect->shift.now;
	finding->before =
		is_time ? level_time(yardstick.usual_grade, suspect->shift.before) : suspect->shift.before;
	finding->cost = finding->share * (finding->now - finding->before) *
					(is_time                               ? 1
					 : finding->trouble == TROUBLE_FAILING ? ERROR_COST
														   : finding->mark);
}

/* The baseline's spans of the suspect's whole group, in one slot. */
static const Portion *
group_past(const Scan *scan, const GroupTable *table, uint32_t slot)
{
	return &breakdown_find(&scan->closer, scan->host, MAX_TESTS + table->whole->table, slot)->sides[BASELINE];
}

/* What values that the suspect's spans did not have bring with them, as when a slow tenant moves to its pod.
 */
static double
effect_of_arrivals(const Scan *scan, const GroupTable *table, KeyEntries key, uint32_t trouble)
{
	double usual = figure_of(group_past(scan, table, 0), trouble);
	double effect = 0;

	for (uint32_t i = 0; i < key.count; i++)
	{
		const Portion *sides = key.entries[i]->sides;
		const Portion *past = group_past(scan, table, key.entries[i]->slot);

		if (portion_seen(&sides[BASELINE]) == 0 && portion_seen(past) >= MIN_TRACES)
			effect += portion_spans(&sides[CURRENT]) * (figure_of(past, trouble) - usual);
	}
	return effect / portion_spans(&table->whole->sides[CURRENT]);
}

/*
 * The table is of the suspect's own spans. Its rise must outlast any change of mix among them, and count
 * for its traces.
 */
static void
confirm(const Scan *scan, Suspect *suspect, const GroupTable *table)
{
	uint32_t trouble = suspect->finding.trouble;
	const Roll *roll = table->whole->roll;
	double troubled = portion_seen_bad(&table->whole->sides[CURRENT], trouble);
	double traces = roll_traces(roll);
	double mixed = 0;

	if (traces < MIN_TRACES - 0.5)
		return;
	for (const KeyEntries *key = table->keys; key < table->keys + table->key_count; key++)
		mixed = fmax(mixed, mix_effect(*key, trouble) + effect_of_arrivals(scan, table, *key, trouble));
	suspect->shift.before += mixed;
	suspect->shift.sampling *= fmax(troubled / traces, 1);
	suspect->finding.example = roll->example;
	suspect_assess(scan, suspect);
}

/*
 * The table is of the suspect's whole calls. When child spans go missing their time looks like the parent's
 * own, but its calls take as long as before. So a rise is dropped if they surely gained less than half of it.
 */
static void
check_whole_calls(const Scan *scan, Suspect *suspect, const GroupTable *table)
{
	PartialFinding *finding = &suspect->finding;
	const Portion *sides = table->whole->sides;
	Shift shift = shift_between(
		&sides[CURRENT], suspect->is_new ? group_past(scan, table, 0) : &sides[BASELINE], TROUBLE_TIME, 0);
	uint32_t usual = scan->inquiry->groups[finding->group].whole.p50;

	for (const KeyEntries *key = table->keys; finding->hidden_by.data && key < table->keys + table->key_count;
		 key++)
		if (text_compare(entry_key(scan->inquiry, key->entries[0]), finding->hidden_by) == 0)
			shift = shift_at_one_mix(*key, NULL, TROUBLE_TIME, 0);
	if (finding->trouble == TROUBLE_TIME &&
		level_time(usual, shift.now + SURE_Z * sqrt(shift.sampling)) - level_time(usual, shift.before) <
			(finding->now - finding->before) / 2)
		finding->z = 0;
}

/* Asks for a table of each suspect's spans and, from MAX_TESTS on, for one of its whole group's baseline. */
static void
look_into(Scan *scan, Suspect *suspects, uint32_t count, uint32_t flags,
		  void (*judge)(const Scan *scan, Suspect *suspect, const GroupTable *table))
{
	Asked asked[2 * MAX_TESTS];
	Question question = {.by = BY_VALUE, .flags = flags | ASKS_VALUES | ASKS_UNHURT, .asked = asked};
	GroupTable table;

	for (uint32_t i = 0; i < count; i++)
	{
		const PartialFinding *finding = &suspects[i].finding;
		Yardstick yardstick =
			flags & ASKS_WHOLES
				? inquiry_yardstick(scan->inquiry, scan->inquiry->groups[finding->group].whole, 0, 0)
				: scan_yardstick(scan, finding->group);

		yardstick.rolled = finding->trouble;
		asked[i] = (Asked){finding->group, i, yardstick};
		asked[count + i] = (Asked){finding->group, MAX_TESTS + i, yardstick};
		if (finding->value == NO_VALUE)
			continue;
		asked[i].yardstick.required = 1U << question.test_count;
		question.tests[question.test_count++] = finding->value;
	}

	Question questions[WINDOWS] = {question, question};

	questions[CURRENT].asked_count = count;
	questions[BASELINE].asked_count = 2 * count;

	Answers answers = answers_of_both(scan->inquiry, questions);

	breakdown_add(&scan->closer, scan->inquiry, &answers);
	for (TableWalk *walk = tables_open(scan->inquiry, answers); tables_next(walk, &table);)
		judge(scan, &suspects[table.whole->table], &table);
	breakdown_empty(&scan->closer, scan->host);
}

void
suspects_examine(Scan *scan, Suspect *suspects, uint32_t count)
{
	bool some_time_rose = false;

	for (uint32_t i = 0; i < count; i++)
		suspects[i].finding.z = 0;
	look_into(scan, suspects, count, ASKS_ROLLS | ASKS_EXAMPLES, confirm);
	for (uint32_t i = 0; i < count; i++)
		some_time_rose |=
			suspects[i].finding.trouble == TROUBLE_TIME && suspects[i].finding.z >= suspects[i].bar;
	if (some_time_rose)
		look_into(scan, suspects, count, ASKS_WHOLES, check_whole_calls);
}
