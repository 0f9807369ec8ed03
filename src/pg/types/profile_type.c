#include "pg/types/profile_type.h"

#include "pg/types/sketch_type.h"

static const char *
check_profile(const uint8 *bytes, size_t size)
{
	return profile_check(bytes, size, stored_text_is_valid);
}

STORED_TYPE(gputrace_group_profile, 0, PROFILE_VERSION, check_profile);

Profile
profile_from_datum(Datum datum)
{
	const bytea *value = DatumGetByteaPP(datum);
	const uint8 *bytes = (const uint8 *) VARDATA_ANY(value);
	size_t size = VARSIZE_ANY_EXHDR(value);
	Profile profile = {0};

	stored_type_check_version(&gputrace_group_profile_type, bytes, size);

	const char *fault = profile_read(bytes, size, &profile);

	if (fault)
		stored_type_reject(&gputrace_group_profile_type, fault);
	sketch_require_readable(profile.sketch);
	return profile;
}
