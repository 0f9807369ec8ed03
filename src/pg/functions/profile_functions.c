/* gputrace_profile and gputrace_profile_summary. */
#include "pg/functions/profiles.h"
#include "pg/types/profile_type.h"

static void
return_profile(Call *call, const uint8 *key, const Profile *profile)
{
	uint8 *bytes = MemoryContextAlloc(call->row_context, profile_size_bound(profile));

	put_key(call, key);
	put_bytes(call, bytes, profile_write(bytes, profile));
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
		return_profile(call, keys.keys[order[i]], profiles_find(profiles, order[i]));
}

SET_FUNCTION(gputrace_profile_summary, 1)
{
	Profile profile = profile_from_datum(call_argument(call, 0));

	put_string(call, measure_name(profile.measure));
	put_count(call, (uint64) profile.sums[SUM_SPANS]);
	put_count(call, (uint64) profile.sums[SUM_INVALID]);
	put_count(call, (uint64) profile.sums[SUM_ERRORS]);
	put_count(call, (uint64) profile.sums[SUM_ORPHANS]);
	put_double(call, profile_mean(&profile, SUM_TIME), profile.sums[SUM_SPANS] == 0);
	put_bytes(call, profile.sketch.bytes, profile.sketch.size);
	for (ExampleKind kind = 0; kind < PROFILE_EXAMPLES; kind++)
		put_text(call, stored_text_to_server(profile.examples[kind].trace_id));
	put_row(call);
}
