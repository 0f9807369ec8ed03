#include "pg/functions/comparison.h"

#include <math.h>

#include "pg/functions/groups.h"
#include "pg/support/host.h"
#include "pg/support/policy.h"
#include "pg/types/stored_type.h"

/* A service that is called from outside has an orphan in each trace, but seldom this many. */
#define MANY_ORPHANS 0.25

enum
{
	ARG_CURRENT,
	ARG_BASELINE,
	ARG_DRIFT,
	ARG_THRESHOLD,
	ARG_NOISE_FLOOR,
	ARG_MEASURE
};

/* Within the range of a real, no statistic can overflow. */
static double
bounded_argument(const Call *call, int argument, bool may_be_zero)
{
	real_argument(call, argument, may_be_zero);
	return DatumGetFloat8(call_argument(call, argument));
}

Sensitivity
sensitivity_from_args(const Call *call)
{
	Sensitivity sensitivity = {.drift = bounded_argument(call, ARG_DRIFT, true)};

	sensitivity.threshold = bounded_argument(call, ARG_THRESHOLD, false);
	if (!call_argument_is_null(call, ARG_NOISE_FLOOR))
		sensitivity.noise_floor = bounded_argument(call, ARG_NOISE_FLOOR, false);
	return sensitivity;
}

static const Profile *const *
list_profiles(const Profiles *profiles, uint32 count)
{
	const Profile **list = palloc(count * sizeof(const Profile *));

	for (uint32 group = 0; group < count; group++)
		list[group] = profiles_find(profiles, group);
	return list;
}

/* The same keys under the same numbers, as profiles spell them. */
static KeyTable *
keys_as_stored(KeyTable *keys)
{
	if (stored_text_is_native())
		return keys;

	KeyTable *stored = palloc(sizeof(*stored));

	keys_init(stored);
	for (uint32 group = 0; group < keys->count; group++)
	{
		const uint8 *key = stored_key_from_server(keys->keys[group]);

		if (keys_intern(stored, key_service(key), key_operation(key)) != group)
			ereport(ERROR, errcode(ERRCODE_UNTRANSLATABLE_CHARACTER),
					errmsg("%s is the same as another in UTF8", key_label(keys->keys[group])));
	}
	return stored;
}

static void
warn_of_orphans(const Census census[WINDOWS])
{
	if (fmin(census[CURRENT].counts.orphan_share, census[BASELINE].counts.orphan_share) >= MANY_ORPHANS)
		ereport(
			WARNING, errcode(ERRCODE_WARNING),
			errmsg("many spans lack their parents, so own time may blame the wrong service"),
			errdetail("The parent is missing for %.0f%% of the current spans and %.0f%% of the baseline's.",
					  100 * census[CURRENT].counts.orphan_share, 100 * census[BASELINE].counts.orphan_share),
			errhint("A WHERE on an attribute keeps only the spans that have it. Choose whole traces: "
					"WHERE trace_id IN (SELECT trace_id ...)."));
}

void
windows_check(const WindowPair *pair, const Census census[WINDOWS])
{
	for (Window window = 0; window < WINDOWS; window++)
		if (census[window].counts.invalid_spans > 0)
			omit_invalid_spans(pair->sources[window], census[window].counts.invalid_spans,
							   stored_key_to_server(census[window].first_invalid_key));
	for (Window window = 0; window < WINDOWS; window++)
		if (census[window].counts.has_services && census[!window].counts.has_groups &&
			!census[!window].counts.has_services)
			refuse_one_sided_services(pair->sources[window], pair->sources[!window]);
	warn_of_orphans(census);
}

WindowPair *
windows_open(Call *call)
{
	WindowPair *pair = palloc(sizeof(*pair));

	pair->sensitivity = sensitivity_from_args(call);
	pair->measure = measure_from_argument(call, ARG_MEASURE);
	keys_init(&pair->keys);
	for (Window window = 0; window < WINDOWS; window++)
	{
		pair->sources[window] = source_open(call, window == CURRENT ? ARG_CURRENT : ARG_BASELINE);
		pair->profiles[window] = profiles_open(pair->sources[window], &pair->keys);
	}
	pair->measure = profiles_settle_measure(pair->profiles[CURRENT], pair->profiles[BASELINE], pair->measure);
	return pair;
}

Verdicts
windows_judge(WindowPair *pair, CalleeVisitor visitor)
{
	profiles_read_both(pair->profiles[CURRENT], pair->profiles[BASELINE], pair->measure);

	Windows windows = {.keys = keys_as_stored(&pair->keys)};

	for (Window window = 0; window < WINDOWS; window++)
		windows.profiles[window] = list_profiles(pair->profiles[window], pair->keys.count);

	Verdicts verdicts = verdicts_reach(&windows, pair->sensitivity, visitor, backend_host());

	windows_check(pair, verdicts.census);
	return verdicts;
}

void
put_stored_key(Call *call, const uint8 *key)
{
	put_text(call, stored_text_to_server(key_service(key)));
	put_text(call, stored_text_to_server(key_operation(key)));
}

void
put_stored_string(Call *call, const char *text)
{
	put_text(call, stored_text_to_server((Text){text, (uint32) strlen(text)}));
}

void
put_figures(Call *call, const double *figures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_double(call, figures[i], isnan(figures[i]));
}
