/* How a backend runs the computations in core. */
#ifndef GPUTRACE_PG_HOST_H
#define GPUTRACE_PG_HOST_H

#include "pg/support/pg.h"

#include "core/base/host.h"

/* It allocates in the context that is current now, and lies there too. */
const Host *backend_host(void);

#endif
