#include "pg/functions/profiles.h"

#include "pg/functions/groups.h"
#include "pg/types/sketch_pool.h"
#include "pg/types/profile_type.h"

typedef struct ProfiledGroup
{
	Profile profile; /* its measure is MEASURE_AUTO while the source has shown nothing of the group */
	SketchPool sketches;
} ProfiledGroup;

struct Profiles
{
	const Source *source;
	KeyTable *keys;
	GroupArray groups;
	Measure measure;
	bool is_stored; /* the source holds profiles, not spans */
	ColumnSet columns;

	/* For spans. */
	TraceStore *traces; /* if they were read before the measure was known */
	SpanSink *engine;

	/* For stored profiles. */
	SketchBuilder *builder;
	uint64 null_rows;
	const char *first_null_label;
};

Measure
measure_from_argument(const Call *call, int argument)
{
	const char *name = TextDatumGetCString(call_argument(call, argument));

	for (Measure measure = MEASURE_AUTO; measure <= MEASURE_OWN_TIME; measure++)
		if (strcmp(name, measure_name(measure)) == 0)
			return measure;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("measure must be 'auto', 'own time' or 'duration'"), errdetail("It is \"%s\".", name));
}

Profiles *
profiles_open(const Source *source, KeyTable *keys)
{
	Profiles *profiles = palloc(sizeof(*profiles));

	*profiles = (Profiles){.source = source,
						   .keys = keys,
						   .groups.context = CurrentMemoryContext,
						   .is_stored = source->kind == SOURCE_PROFILES};
	profiles->columns = profiles->is_stored
							? source_choose(source, WITH(OPERATION) | WITH(PROFILE), WITH(SERVICE))
							: source_choose_spans(source, 0, 0);
	return profiles;
}

const Profile *
profiles_find(const Profiles *profiles, uint32 group)
{
	const ProfiledGroup *groups = profiles->groups.items;

	if (group >= profiles->groups.capacity || groups[group].profile.measure == MEASURE_AUTO)
		return NULL;
	return &groups[group].profile;
}

static ProfiledGroup *
meet_group(Profiles *profiles, uint32 number)
{
	ProfiledGroup *group = group_array_at(&profiles->groups, number, sizeof(*group));

	group->profile.measure = profiles->measure;
	return group;
}

static void *
lasting_copy(const Profiles *profiles, const void *bytes, size_t size)
{
	return memcpy(MemoryContextAlloc(profiles->groups.context, size), bytes, size);
}

static void
keep_sketch(const Profiles *profiles, Profile *profile, Sketch sketch)
{
	profile->sketch = (Sketch){lasting_copy(profiles, sketch.bytes, sketch.size), sketch.size};
}

static void
keep_if_better(const Profiles *profiles, Example *kept, Example example)
{
	if (!example_is_better(example, *kept))
		return;
	if (kept->trace_id.data)
		pfree((void *) kept->trace_id.data);
	*kept = example;
	kept->trace_id.data = lasting_copy(profiles, example.trace_id.data, example.trace_id.length);
}

/* Only the backend knows of ids and parents, so it keeps the sums and examples. The engine makes the sketch.
 */
static void
add_span(void *context, const TraceSpan *span, const OwnTime *time)
{
	Profiles *profiles = context;
	Profile *profile = &meet_group(profiles, span->group & GROUP_MASK)->profile;
	Span measured = measured_span(profiles->keys, span, time);

	profile_add_span(profile, span, time);
	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
	{
		Example example = example_of(kind, span, time);

		if (!example.trace_id.data || example.rank < profile->examples[kind].rank)
			continue;
		example.trace_id = stored_text_from_server(example.trace_id);
		keep_if_better(profiles, &profile->examples[kind], example);
	}
	profiles->engine->add(profiles->engine, &measured);
}

static void
take_sketch(void *context, MessageType type, Payload *payload)
{
	Profiles *profiles = context;
	Aggregate aggregate = payload_aggregate(type, payload);
	Sketch sketch = {aggregate.sketch, aggregate.row.sketch_size};
	uint32 group = key_table_find(profiles->keys, aggregate.key, key_size(aggregate.key));

	EXPECT_OF_ENGINE(sketch.bytes && profiles_find(profiles, group) &&
					 profiles_find(profiles, group)->sums[SUM_SPANS] == sketch_count(sketch));
	keep_sketch(profiles, &meet_group(profiles, group)->profile, sketch);
}

static void
profile_spans(Profiles *profiles, Measure measure)
{
	TimeVisitor visitor = {add_span, profiles};
	JobRequest request = job_request(JOB_AGGREGATE);

	profiles->measure = measure;
	if (measure == MEASURE_OWN_TIME && !profiles->traces)
		profiles->traces = traces_read(profiles->source, profiles->keys);

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace profiles", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	request.wants_sketches = true;

	Job *job = job_begin(profiles->source->call, request, NULL, 0);

	profiles->engine = job_sink(job, (MarkVisitor){0});
	if (profiles->traces)
		traces_measure(profiles->traces, measure, visitor);
	else
		traces_stream(profiles->source, profiles->keys, visitor);
	profiles->engine->finish(profiles->engine);
	job_finish(job, (Listener){take_sketch, profiles});
	for (uint32 group = 0; group < profiles->keys->count; group++)
		EXPECT_OF_ENGINE(!profiles_find(profiles, group) || profiles_find(profiles, group)->sketch.bytes);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

static void __attribute__((noreturn)) refuse_mixing(const char *detail)
{
	ereport(
		ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("own time and duration cannot be mixed"),
		errdetail("%s", detail),
		errhint("Give gputrace_profile the same measure for every window. Own time needs trace_id, span_id, "
				"parent_span_id and start_time."));
}

static void
add_stored(void *context, Row *row)
{
	Profiles *profiles = context;
	Text service = row_text(row, COLUMN_SERVICE);
	Text operation = row_text(row, COLUMN_OPERATION);

	if (row_is_null(row, COLUMN_PROFILE))
	{
		if (profiles->null_rows++ == 0)
		{
			uint8 *key = palloc((size_t) KEY_HEADER_BYTES + service.length + operation.length);

			key_write(key, service, operation);
			profiles->first_null_label = MemoryContextStrdup(profiles->groups.context, key_label(key));
		}
		return;
	}

	Profile part = profile_from_datum(row_datum(row, COLUMN_PROFILE));

	if (profiles->measure != MEASURE_AUTO && profiles->measure != part.measure)
		refuse_mixing(psprintf("There are profiles of both in %s.", source_label(profiles->source)));
	profiles->measure = part.measure;

	ProfiledGroup *group = meet_group(profiles, keys_intern(profiles->keys, service, operation));

	if (!profile_add_sums(&group->profile, &part))
		refuse_pooled_count();
	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
		keep_if_better(profiles, &group->profile.examples[kind], part.examples[kind]);
	sketch_pool_add(&group->sketches, part.sketch, profiles->builder, profiles->groups.context);
}

/* Returns the measure that is settled afterwards. */
static Measure
pool_stored(Profiles *profiles, Measure settled, const char *settled_by)
{
	profiles->builder = palloc0(sizeof(SketchBuilder));
	source_scan(profiles->source, profiles->columns, add_stored, profiles);
	if (profiles->null_rows > 0)
		source_omit(profiles->source, "a NULL profile", profiles->null_rows, "row",
					profiles->first_null_label);
	if (profiles->measure == MEASURE_AUTO)
		return settled;
	if (settled != MEASURE_AUTO && settled != profiles->measure)
		refuse_mixing(psprintf("The profiles in %s are of %s, and %s is %s.", source_label(profiles->source),
							   measure_name(profiles->measure), settled_by, measure_name(settled)));

	for (uint32 number = 0; number < profiles->keys->count; number++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!profiles_find(profiles, number))
			continue;

		ProfiledGroup *group = meet_group(profiles, number);

		keep_sketch(profiles, &group->profile, sketch_pool_merge(&group->sketches, profiles->builder));
		if (group->sketches.held)
			pfree(group->sketches.held);
	}
	return profiles->measure;
}

/* Only reading the spans tells whether their columns have anything in them. */
static bool
has_ids(Profiles *profiles, IdCoverage needed)
{
	if (profiles->is_stored)
		return true;
	if (!traces_have_columns(profiles->source))
		return false;
	profiles->traces = traces_read(profiles->source, profiles->keys);
	return traces_have_ids(profiles->traces, needed);
}

/* Parents are not asked for, or a quiet hour of root spans would give profiles that pool with no others. */
void
profiles_read(Profiles *profiles, Measure wanted)
{
	if (profiles->is_stored)
		pool_stored(profiles, wanted, "the measure asked for");
	else if (wanted == MEASURE_AUTO)
		profile_spans(profiles, has_ids(profiles, HAS_SPAN_IDS) ? MEASURE_OWN_TIME : MEASURE_DURATION);
	else
		profile_spans(profiles, wanted);
}

static Measure
settle_measure(Profiles *const sides[2], Measure wanted)
{
	Measure measure = wanted;

	for (int i = 0; i < 2; i++)
		if (sides[i]->is_stored)
			measure =
				pool_stored(sides[i], measure,
							wanted == MEASURE_AUTO ? "the other side's measure" : "the measure asked for");
	if (measure == MEASURE_AUTO)
	{
		for (int i = 0; i < 2; i++)
			if (!sides[i]->is_stored && !traces_have_columns(sides[i]->source))
				return MEASURE_DURATION;
		return has_ids(sides[0], HAS_PARENT_IDS) && has_ids(sides[1], HAS_PARENT_IDS) ? MEASURE_OWN_TIME
																					  : MEASURE_DURATION;
	}
	for (int i = 0; i < 2; i++)
		if (wanted == MEASURE_AUTO && measure == MEASURE_OWN_TIME && !has_ids(sides[i], HAS_SPAN_IDS))
			refuse_mixing(psprintf("The profiles in %s are of own time, and %s has only durations.",
								   source_label(sides[1 - i]->source), source_label(sides[i]->source)));
	return measure;
}

/* What a side's groups come to. */
typedef struct Census
{
	bool has_groups;
	bool has_services;
	uint64 invalid_spans;
	const uint8 *first_invalid_key;
} Census;

static Census
take_census(const Profiles *profiles)
{
	Census census = {0};

	for (uint32 group = 0; group < profiles->keys->count; group++)
	{
		const Profile *profile = profiles_find(profiles, group);
		const uint8 *key = profiles->keys->keys[group];

		if (!profile)
			continue;
		census.has_groups = true;
		census.has_services |= key_service(key).data != NULL;
		census.invalid_spans += (uint64) profile->sums[SUM_INVALID];
		if (profile->sums[SUM_INVALID] > 0 &&
			(!census.first_invalid_key || key_compare(key, census.first_invalid_key) < 0))
			census.first_invalid_key = key;
	}
	return census;
}

Measure
profiles_read_both(Profiles *current, Profiles *baseline, Measure wanted)
{
	Profiles *const sides[] = {current, baseline};
	Measure measure = settle_measure(sides, wanted);
	Census census[2];

	for (int i = 0; i < 2; i++)
	{
		if (!sides[i]->is_stored)
			profile_spans(sides[i], measure);
		census[i] = take_census(sides[i]);
		if (census[i].invalid_spans > 0)
			omit_invalid_spans(sides[i]->source, census[i].invalid_spans, census[i].first_invalid_key);
	}
	for (int i = 0; i < 2; i++)
		if (census[i].has_services && census[1 - i].has_groups && !census[1 - i].has_services)
			refuse_one_sided_services(sides[i]->source, sides[1 - i]->source);
	return measure;
}
