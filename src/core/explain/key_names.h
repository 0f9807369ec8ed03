/* What an attribute's key says of it, by OpenTelemetry's conventions and by common habit. */
#ifndef GPUTRACE_KEY_NAMES_H
#define GPUTRACE_KEY_NAMES_H

#include "core/base/key.h"

/* As a status code or an error's type does. */
bool key_restates_symptom(Text key);

/* Of keys that pick the same spans, the least is the one that a person would name: a version, then a name. */
int key_obscurity(Text key);

#endif
