#include "pg/support/host.h"

#include "common/pg_prng.h"

static void *
allocate(void *context, size_t size)
{
	return MemoryContextAllocHuge(context, size);
}

static void
check_for_cancel(void)
{
	CHECK_FOR_INTERRUPTS();
}

const Host *
backend_host(void)
{
	Host *host = palloc(sizeof(*host));

	*host = (Host){{allocate, pfree, CurrentMemoryContext},
				   qsort_interruptible,
				   check_for_cancel,
				   pg_prng_uint64(&pg_global_prng_state)};
	return host;
}
