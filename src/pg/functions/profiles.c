#include "pg/functions/profiles.h"

#include "pg/support/host.h"
#include "pg/types/profile_type.h"
#include "pg/types/sketch_type.h"

typedef struct ProfiledGroup
{
	ProfileBytes stored; /* NULL if the source lacks the group */
	Profile profile;
} ProfiledGroup;

struct Profiles
{
	const Source *source;
	KeyTable *keys;
	GroupArray groups;
	GroupArray builders;
	Workspace space;
	Measure measure;
	bool is_stored; /* the source holds profiles, not spans */
	ColumnSet columns;

	SpanProfiler *spans;

	/* For stored profiles. */
	GroupArray is_met; /* a profile may count nothing at all */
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
						   .builders.context = CurrentMemoryContext,
						   .is_met.context = CurrentMemoryContext,
						   .space = workspace_create(backend_host()),
						   .is_stored = source->kind == SOURCE_PROFILES};
	profiles->columns = profiles->is_stored
							? source_choose(source, WITH(OPERATION) | WITH(PROFILE), WITH(SERVICE))
							: source_choose_spans(source, 0, 0);
	profiles->spans = profiles->is_stored ? NULL : span_profiler_create(source);
	return profiles;
}

ProfileBytes
profiles_bytes(const Profiles *profiles, uint32 group)
{
	return group < profiles->groups.capacity ? ((const ProfiledGroup *) profiles->groups.items)[group].stored
											 : (ProfileBytes){0};
}

const Profile *
profiles_find(const Profiles *profiles, uint32 group)
{
	return profiles_bytes(profiles, group).bytes
			   ? &((const ProfiledGroup *) profiles->groups.items)[group].profile
			   : NULL;
}

static void
keep_profile(Profiles *profiles, uint32 number, ProfileBytes bytes)
{
	ProfiledGroup *group = group_array_at(&profiles->groups, number, sizeof(*group));

	group->stored = bytes;
	EXPECT_OF_ENGINE(!profile_read(bytes.bytes, bytes.size, &group->profile));
}

static void
finish_builders(Profiles *profiles)
{
	for (uint32 number = 0; number < Min(profiles->keys->count, profiles->builders.capacity); number++)
	{
		ProfileBuilder *builder = (ProfileBuilder *) profiles->builders.items + number;

		CHECK_FOR_INTERRUPTS();
		if (*(bool *) group_array_at(&profiles->is_met, number, sizeof(bool)))
			keep_profile(profiles, number,
						 profile_builder_finish(builder, profiles->measure, &profiles->space));
	}
	if (profiles->builders.items)
		pfree(profiles->builders.items);
}

static void
take_profile(void *context, const uint8 *key, ProfileBytes bytes)
{
	Profiles *profiles = context;

	keep_profile(profiles, keys_intern(profiles->keys, key_service(key), key_operation(key)), bytes);
}

static void
profile_spans(Profiles *profiles, Measure measure, bool wants_first_version)
{
	span_profiler_run(profiles->spans, measure, wants_first_version,
					  (ProfileVisitor){take_profile, profiles});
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

	uint32 group = keys_intern(profiles->keys, service, operation);

	*(bool *) group_array_at(&profiles->is_met, group, sizeof(bool)) = true;
	if (!profile_builder_add(group_array_at(&profiles->builders, group, sizeof(ProfileBuilder)), &part,
							 &profiles->space))
		refuse_pooled_count();
}

/* Returns the measure that is settled afterwards. */
static Measure
pool_stored(Profiles *profiles, Measure settled, const char *settled_by)
{
	source_scan(profiles->source, profiles->columns, add_stored, profiles);
	if (profiles->null_rows > 0)
		source_omit(profiles->source, "a NULL profile", profiles->null_rows, "row",
					profiles->first_null_label);
	if (profiles->measure == MEASURE_AUTO)
		return settled;
	if (settled != MEASURE_AUTO && settled != profiles->measure)
		refuse_mixing(psprintf("The profiles in %s are of %s, and %s is %s.", source_label(profiles->source),
							   measure_name(profiles->measure), settled_by, measure_name(settled)));
	finish_builders(profiles);
	return profiles->measure;
}

static bool
has_ids(Profiles *profiles, uint8 flag)
{
	return profiles->is_stored || span_profiler_has_ids(profiles->spans, flag);
}

/* Parents are not asked for, or a quiet hour of root spans would give profiles that pool with no others. */
void
profiles_read(Profiles *profiles, Measure wanted)
{
	if (profiles->is_stored)
		pool_stored(profiles, wanted, "the measure asked for");
	else if (wanted == MEASURE_AUTO)
		profile_spans(profiles, has_ids(profiles, CHUNK_HAS_SPAN_IDS) ? MEASURE_OWN_TIME : MEASURE_DURATION,
					  true);
	else
		profile_spans(profiles, wanted, true);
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
			if (!sides[i]->is_stored && !span_profiler_has_columns(sides[i]->spans))
				return MEASURE_DURATION;
		return has_ids(sides[0], CHUNK_HAS_PARENT_IDS) && has_ids(sides[1], CHUNK_HAS_PARENT_IDS)
				   ? MEASURE_OWN_TIME
				   : MEASURE_DURATION;
	}
	for (int i = 0; i < 2; i++)
		if (wanted == MEASURE_AUTO && measure == MEASURE_OWN_TIME && !has_ids(sides[i], CHUNK_HAS_SPAN_IDS))
			refuse_mixing(psprintf("The profiles in %s are of own time, and %s has only durations.",
								   source_label(sides[1 - i]->source), source_label(sides[i]->source)));
	return measure;
}

Measure
profiles_settle_measure(Profiles *current, Profiles *baseline, Measure wanted)
{
	return settle_measure((Profiles *const[]){current, baseline}, wanted);
}

void
profiles_read_both(Profiles *current, Profiles *baseline, Measure measure)
{
	if (!current->is_stored)
		profile_spans(current, measure, baseline->is_stored);
	if (!baseline->is_stored)
		profile_spans(baseline, measure, current->is_stored);
}

SpanProfiler *
profiles_spans(const Profiles *profiles)
{
	return profiles->spans;
}
