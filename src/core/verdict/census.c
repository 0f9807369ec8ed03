#include "core/verdict/census.h"

Census
census_take(const KeyTable *keys, const Profile *const *profiles)
{
	Census census = {0};
	double orphans = 0;

	for (uint32_t group = 0; group < keys->count; group++)
	{
		const Profile *profile = profiles[group];
		const uint8_t *key = keys->keys[group];

		if (!profile)
			continue;
		census.counts.has_groups = true;
		census.counts.has_services |= key_service(key).data != NULL;
		census.counts.spans += profile_count(profile, SUM_SPANS);
		census.counts.invalid_spans += (uint64_t) profile->sums[SUM_INVALID];
		orphans += profile_count(profile, SUM_ORPHANS);
		if (profile->sums[SUM_INVALID] > 0 &&
			(!census.first_invalid_key || key_compare(key, census.first_invalid_key) < 0))
			census.first_invalid_key = key;
	}
	census.counts.orphan_share = census.counts.spans > 0 ? orphans / census.counts.spans : 0;
	return census;
}
