/* What every file of the extension includes first. */
#ifndef GPUTRACE_PG_H
#define GPUTRACE_PG_H

#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#include "core/protocol/protocol.h"

#endif
