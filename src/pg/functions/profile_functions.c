/* gputrace_profile and gputrace_profile_summary. */
#include "pg/functions/profiles.h"
#include "pg/support/host.h"
#include "pg/types/profile_type.h"

#include "core/analysis/overview.h"

static void
return_profile(Call *call, const uint8 *key, ProfileBytes profile)
{
	put_key(call, key);
	put_bytes(call, profile.bytes, profile.size);
	put_row(call);
}

SET_FUNCTION(gputrace_profile, 2)
{
	Measure wanted = measure_from_argument(call, 1);
	KeyTable keys;

	keys_init(&keys);

	Profiles *profiles = profiles_open(source_open(call, 0), &keys);

	profiles_read(profiles, wanted);

	const uint32 *order = keys_in_order(&keys);

	for (uint32 i = 0; i < keys.count; i++)
		return_profile(call, keys.keys[order[i]], profiles_bytes(profiles, order[i]));
}

SET_FUNCTION(gputrace_profile_summary, 1)
{
	Profile profile = profile_from_datum(call_argument(call, 0));
	Overview overview = profile_overview(&profile, backend_host());

	put_string(call, measure_name(profile.measure));
	put_count(call, (uint64) profile.sums[SUM_SPANS]);
	put_count(call, (uint64) profile.sums[SUM_INVALID]);
	put_count(call, (uint64) profile.sums[SUM_ERRORS]);
	put_count(call, (uint64) profile.sums[SUM_ORPHANS]);
	put_double(call, overview.mean, profile.sums[SUM_SPANS] == 0);
	put_bytes(call, overview.sketch.bytes, overview.sketch.size);
	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
		put_text(call, stored_text_to_server(profile.examples[kind].trace_id));
	put_row(call);
}
