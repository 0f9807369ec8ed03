/*
 * A source's profiles, one for each group: made from its spans, or pooled from the profiles that it holds.
 * They lie in the call's memory. Their example ids are stored text, and so UTF-8.
 */
#ifndef GPUTRACE_PROFILES_H
#define GPUTRACE_PROFILES_H

#include "pg/functions/span_profiles.h"
#include "pg/support/keys.h"

#include "core/format/profile_builder.h"

typedef struct Profiles Profiles;

Measure measure_from_argument(const Call *call, int argument);

/* Checks the source's columns, and reads nothing yet. The sides of a comparison share their keys. */
Profiles *profiles_open(const Source *source, KeyTable *keys);

void profiles_read(Profiles *profiles, Measure wanted);

/* The one measure for two sides. It may have to read them for that, and keeps what it has read. */
Measure profiles_settle_measure(Profiles *current, Profiles *baseline, Measure wanted);

/* Reads the rest of them, by that measure. */
void profiles_read_both(Profiles *current, Profiles *baseline, Measure measure);

/* NULL if the source holds profiles. */
SpanProfiler *profiles_spans(const Profiles *profiles);

/* NULL if the source lacks the group. */
const Profile *profiles_find(const Profiles *profiles, uint32 group);
ProfileBytes profiles_bytes(const Profiles *profiles, uint32 group);

#endif
