/* The type gputrace_sketch. */
#ifndef GPUTRACE_SKETCH_TYPE_H
#define GPUTRACE_SKETCH_TYPE_H

#include "pg/types/stored_type.h"

#include "core/format/sketch.h"

extern const StoredType gputrace_sketch_type;

/* Raises an error unless this release can read the sketch. */
void sketch_require_readable(Sketch sketch);

void __attribute__((noreturn)) refuse_pooled_count(void);

/* The result points into the value, or into a copy in the current memory context. */
Sketch sketch_from_datum(Datum datum);

#endif
