/* An inquiry's first question: which groups and keys there are, and how long the baseline's spans take. */
#include "core/explain/inquiry.h"

#include <float.h>
#include <math.h>

#include "core/explain/key_names.h"

#define MAX_NOISE_FLOOR 1
#define QUANTILES 5

typedef struct SurveyedKey
{
	Text name;
	uint64_t span_count;
	uint32_t value_count; /* in the answer that has most */
	bool is_unfit;
} SurveyedKey;

/* The baseline's weight in each grade of a range. */
typedef struct Grades
{
	uint64_t *weights; /* NULL once the quantiles are known */
	uint32_t first;
	uint32_t count;
	uint16_t quantiles[QUANTILES];
} Grades;

typedef struct Gathered
{
	SurveyedGroup group;
	Grades own;
	Grades whole;
} Gathered;

typedef struct Survey
{
	AnswerSink sink;
	Inquiry *inquiry;
	Window window;
	bool is_of_wholes;
	Dictionary key_names;
	ByteBuffer keys; /* SurveyedKeys */
	KeyTable group_keys;
	ByteBuffer groups; /* Gathereds */
	uint64_t all_grades[GRADES];
} Survey;

static void
take_key(Survey *survey, Reading *answer)
{
	const Host *host = survey->inquiry->host;
	Text name = read_text(answer);
	uint32_t number = dictionary_intern(&survey->key_names, host, name);

	if (number == survey->keys.size / sizeof(SurveyedKey))
		byte_buffer_append(&survey->keys, host,
						   &(SurveyedKey){.name = {host_copy(host, name.data, name.length), name.length}},
						   sizeof(SurveyedKey));

	SurveyedKey *key = (SurveyedKey *) survey->keys.bytes + number;
	uint64_t spans = read_word(answer);
	uint32_t values = read_number(answer, UINT32_MAX);

	key->span_count += spans;
	key->value_count = values > key->value_count ? values : key->value_count;
	key->is_unfit |= read_number(answer, 1) || values > MAX_KEY_VALUES;
	survey->inquiry->baseline_has_keys |= survey->window == BASELINE && spans > 0;
}

static void
cover(Grades *grades, uint32_t first, uint32_t count, const Host *host)
{
	Grades old = grades->weights ? *grades : (Grades){.first = first};
	uint32_t end = first + count > old.first + old.count ? first + count : old.first + old.count;

	grades->first = first < old.first ? first : old.first;
	grades->count = end - grades->first;
	grades->weights = host_allocate_zeroed(host, grades->count * sizeof(uint64_t));
	if (old.weights)
		memcpy(grades->weights + (old.first - grades->first), old.weights, old.count * sizeof(uint64_t));
	host_release(host, old.weights);
}

/* Each is the lowest grade that leaves no more than the rest of the weight above it. */
static void
find_quantiles(Grades *grades)
{
	static const double shares[QUANTILES] = {0.5, 0.75, 0.95, 0.99, 0.998};
	uint64_t total = 0;
	uint64_t below = 0;
	uint32_t place = 0;

	for (uint32_t i = 0; i < grades->count; i++)
		total += grades->weights[i];
	for (size_t i = 0; i < QUANTILES; i++)
	{
		uint64_t needed = (uint64_t) ceil(shares[i] * (double) total);

		while (place + 1 < grades->count && below + grades->weights[place] < needed)
			below += grades->weights[place++];
		grades->quantiles[i] = (uint16_t) (grades->first + place);
	}
}

/* Call it once no more weight can come. */
static void
settle(Grades *grades, const Host *host)
{
	if (grades->weights)
		find_quantiles(grades);
	host_release(host, grades->weights);
	grades->weights = NULL;
}

static void
take_grades(Survey *survey, Grades *grades, Reading *answer)
{
	uint32_t count = read_number(answer, GRADES);
	uint32_t first = read_number(answer, GRADES - count);

	if (count > 0)
		cover(grades, first, count, survey->inquiry->host);

	/* The compiler can keep a copy in registers. */
	Reading rest = *answer;

	for (uint32_t grade = first; grade < first + count; grade++)
	{
		uint64_t weight = read_word(&rest);

		grades->weights[grade - grades->first] += weight;
		survey->all_grades[grade] += survey->is_of_wholes ? 0 : weight;
	}
	*answer = rest;
	if (survey->inquiry->witness->is_one_engine)
		settle(grades, survey->inquiry->host);
}

static void
take_group(Survey *survey, Reading *answer)
{
	Inquiry *inquiry = survey->inquiry;
	Text key = read_text(answer);

	answer->has_failed |= key.length == 0 || key_check((const uint8_t *) key.data, key.length) != key.length;
	if (answer->has_failed)
		return;

	uint32_t number = key_table_intern(&survey->group_keys, (const uint8_t *) key.data, key.length);

	if (number == MAX_GROUPS)
		inquiry->witness->reject("an analysis can have at most 4194304 groups");
	if (number == survey->groups.size / sizeof(Gathered))
		byte_buffer_append(&survey->groups, inquiry->host,
						   &(Gathered){.group.key = survey->group_keys.keys[number]}, sizeof(Gathered));

	Gathered *gathered = (Gathered *) survey->groups.bytes + number;
	const uint8_t **example = &inquiry->invalid_key[survey->window];
	uint64_t seen = read_word(answer);
	uint64_t invalid = read_word(answer);

	take_grades(survey, survey->is_of_wholes ? &gathered->whole : &gathered->own, answer);
	if (survey->is_of_wholes)
		return;
	gathered->group.seen[survey->window] += seen;
	inquiry->invalid_spans[survey->window] += invalid;
	if (invalid > 0 && (!*example || key_compare(gathered->group.key, *example) < 0))
		*example = gathered->group.key;
}

static void
take_answer(AnswerSink *sink, const uint8_t *bytes, size_t size)
{
	Survey *survey = (Survey *) sink;
	Reading answer = {bytes, bytes + size, false};

	for (uint32_t keys = read_number(&answer, UINT32_MAX); keys > 0 && !answer.has_failed; keys--)
		take_key(survey, &answer);
	for (size_t step = 0; reading_goes_on(&answer); step++)
	{
		host_step(survey->inquiry->host, step);
		take_group(survey, &answer);
	}
	if (answer.has_failed)
		survey->inquiry->witness->reject("an answer about some spans is malformed");
}

static void
put(Inquiry *inquiry, Scope scope, Window window, uint32_t flags)
{
	Writing question = {.host = inquiry->host};

	write_number(&question, BY_GRADE);
	write_number(&question, flags);
	write_number(&question, scope.key_count);
	for (uint32_t i = 0; scope.keys && i < scope.key_count; i++)
		write_text(&question, scope.keys[i]);
	write_text(&question, scope.service);
	write_text(&question, scope.operation);
	inquiry->witness->put(inquiry->witness, window, question.bytes.bytes, question.bytes.size);
	byte_buffer_clear(&question.bytes, question.host);
}

static void
hear(Survey *survey, Window window, bool is_of_wholes)
{
	survey->window = window;
	survey->is_of_wholes = is_of_wholes;
	survey->inquiry->witness->hear(survey->inquiry->witness, window, &survey->sink);
}

static int
commonest_first(const void *left, const void *right, void *unused)
{
	const SurveyedKey *a = left;
	const SurveyedKey *b = right;

	(void) unused;
	return a->span_count != b->span_count ? (a->span_count > b->span_count ? -1 : 1)
										  : text_compare(a->name, b->name);
}

static int
fewest_values_first(const void *left, const void *right, void *unused)
{
	const SurveyedKey *a = left;
	const SurveyedKey *b = right;

	(void) unused;
	return a->value_count != b->value_count ? (a->value_count < b->value_count ? -1 : 1)
											: text_compare(a->name, b->name);
}

/* The kernel is quickest with the first slots, which the keys with the fewest values should have. */
static void
choose_keys(const Survey *survey, bool are_named)
{
	Inquiry *inquiry = survey->inquiry;
	SurveyedKey *keys = (SurveyedKey *) survey->keys.bytes;
	uint32_t count = survey->key_names.count;

	if (count == 0)
		return;
	inquiry->host->sort(keys, count, sizeof(*keys), commonest_first, NULL);
	for (uint32_t i = 0; i < count && inquiry->key_count < MAX_QUESTION_KEYS; i++)
		if (are_named ||
			(!keys[i].is_unfit && keys[i].span_count > 0 && !key_restates_symptom(keys[i].name) &&
			 inquiry->value_count + keys[i].value_count <= MAX_EXPLAINED_VALUES))
		{
			inquiry->value_count += keys[i].value_count;
			keys[inquiry->key_count++] = keys[i];
		}
	inquiry->host->sort(keys, inquiry->key_count, sizeof(*keys), fewest_values_first, NULL);
	for (uint32_t i = 0; i < inquiry->key_count; i++)
		inquiry->keys[i] = keys[i].name;
}

static uint32_t
grade_of_time(double time)
{
	return grade_of(bits_of((float) fmin(time, FLT_MAX)));
}

static Quantiles
floored_quantiles(const Inquiry *inquiry, Grades *grades)
{
	uint16_t floor = (uint16_t) grade_of_time(inquiry->noise_floor);
	uint16_t found[QUANTILES] = {GRADES, GRADES, GRADES, GRADES, GRADES};

	settle(grades, inquiry->host);
	for (size_t i = 0; grades->count > 0 && i < QUANTILES; i++)
		found[i] = grades->quantiles[i] > floor ? grades->quantiles[i] : floor;
	return (Quantiles){found[0], found[1], found[2], found[3], found[4]};
}

/* With no baseline, no span is slow or late, and all have the usual level. */
Yardstick
inquiry_yardstick(const Inquiry *inquiry, Quantiles quantiles, double slow, double late)
{
	if (quantiles.p50 == GRADES)
		return (Yardstick){
			.floor_grade = GRADES, .usual_grade = GRADES, .slow_grade = GRADES, .late_grade = GRADES};
	return (Yardstick){.floor_grade = grade_of_time(inquiry->noise_floor),
					   .usual_grade = quantiles.p50,
					   .slow_grade = grade_of_time(slow),
					   .late_grade = grade_of_time(late)};
}

static int
in_key_order(const void *a, const void *b, void *unused)
{
	(void) unused;
	return key_compare(((const SurveyedGroup *) a)->key, ((const SurveyedGroup *) b)->key);
}

static void
list_groups(Survey *survey, double noise_floor)
{
	Inquiry *inquiry = survey->inquiry;
	Gathered *gathered = (Gathered *) survey->groups.bytes;
	Grades all = {.weights = survey->all_grades, .count = GRADES};

	find_quantiles(&all);
	inquiry->noise_floor =
		noise_floor > 0 ? noise_floor : fmin(grade_time(all.quantiles[0]) / 2, MAX_NOISE_FLOOR);
	inquiry->groups = host_allocate(inquiry->host, survey->group_keys.count * sizeof(SurveyedGroup));
	for (uint32_t i = 0; i < survey->group_keys.count; i++)
	{
		SurveyedGroup *group = &inquiry->groups[inquiry->group_count++];

		host_step(inquiry->host, i);
		*group = gathered[i].group;
		group->own = floored_quantiles(inquiry, &gathered[i].own);
		group->whole = floored_quantiles(inquiry, &gathered[i].whole);
	}
	inquiry->host->sort(inquiry->groups, inquiry->group_count, sizeof(SurveyedGroup), in_key_order, NULL);
}

Inquiry *
inquiry_open(Witness *witness, Scope scope, const Host *host)
{
	Inquiry *inquiry = host_allocate_zeroed(host, sizeof(*inquiry));
	Survey *survey = host_allocate_zeroed(host, sizeof(*survey));

	inquiry->witness = witness;
	inquiry->host = host;
	key_table_init(&inquiry->values, host->memory, host->seed);
	survey->sink.take = take_answer;
	survey->inquiry = inquiry;
	key_table_init(&survey->group_keys, host->memory, host->seed);
	for (Window window = 0; window < WINDOWS; window++)
		put(inquiry, scope, window,
			(scope.keys ? 0 : ASKS_ALL_KEYS) | (window == BASELINE ? ASKS_GRADES : 0));
	for (Window window = 0; window < WINDOWS; window++)
		hear(survey, window, false);
	if (scope.wants_wholes)
	{
		put(inquiry, (Scope){.service = scope.service, .operation = scope.operation}, BASELINE,
			ASKS_GRADES | ASKS_WHOLES);
		hear(survey, BASELINE, true);
	}
	choose_keys(survey, scope.keys != NULL);
	list_groups(survey, scope.noise_floor);
	byte_buffer_clear(&survey->groups, host);
	host_release(host, survey);
	return inquiry;
}
