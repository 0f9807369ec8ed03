/* Pools the rows that a source of groups has for each key into what their spans would give. */
#ifndef GPUTRACE_POOLING_H
#define GPUTRACE_POOLING_H

#include "pg/client/job.h"

/* Measures that not all of a key's rows had are NaN, and such a sketch is NULL. */
typedef void (*PooledVisitor)(Call *call, const Aggregate *group, double min, double max);

/* Visits the keys in order. */
void pool_groups(const Source *source, PooledVisitor visit);

#endif
