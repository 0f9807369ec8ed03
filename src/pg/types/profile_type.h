/* The type gputrace_group_profile. */
#ifndef GPUTRACE_PROFILE_TYPE_H
#define GPUTRACE_PROFILE_TYPE_H

#include "pg/types/stored_type.h"

#include "core/format/profile.h"

extern const StoredType gputrace_group_profile_type;

/* The result points into the value, or into a copy in the current memory context. */
Profile profile_from_datum(Datum datum);

#endif
