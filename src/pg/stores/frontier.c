/*
 * How writers and a run agree on which spans the run will not see.
 *
 * A store reads its table only from packed_until on. So a writer copies any span that starts earlier, and
 * leaves the others alone. But a run moves packed_until, and must not move it past a span that is neither
 * committed nor copied. Three locks see to that, and none of them makes a writer wait:
 *
 *   1. A writer takes WRITING until its transaction ends. Only then does it look for a CLAIM, and last it
 *      reads packed_until. It copies what starts before either.
 *   2. A run takes a CLAIM, whose name holds the time that it means to pack until, and keeps it until its
 *      transaction ends. It then waits for those who hold WRITING at that moment, and only then reads rows.
 *
 * Every writer therefore ends before the run reads, or sees its claim, or sees what it has committed. If the
 * run fails, some spans have been copied needlessly. That is harmless: a copy counts only while its span
 * starts before packed_until, and the run that passes the span deletes the copies that it sees.
 */
#include "pg/stores/catalog.h"

#include "pgstat.h"
#include "storage/latch.h"
#include "storage/lock.h"
#include "utils/acl.h"

#define WAIT_MS 2000
#define POLL_MS 5

/* SQL's advisory locks have 1 or 2 in this field. gputrace_internal.name_writers() knows the first. */
typedef enum StoreLock
{
	LOCK_WRITING = 0x6701,
	LOCK_CLAIM,
	LOCK_CLAIMING /* held with a claim, since finding one means listing all locks */
} StoreLock;

/* A statement finds the frontier once, unless it runs the store itself. */
typedef struct Frontier
{
	int64 store;
	uint64 claims_made;
	int64 time; /* TIME_NULL if no span is late */
} Frontier;

static uint64 claims_made;

static LOCKTAG
tag_of(int64 store, StoreLock lock, uint32 seconds)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, (uint32) store, seconds, lock);
	return tag;
}

static int64
claimed_time(int64 store)
{
	LOCKTAG claiming = tag_of(store, LOCK_CLAIMING, 0);
	int64 time = TIME_NULL;

	if (LockAcquire(&claiming, ShareLock, false, true) != LOCKACQUIRE_NOT_AVAIL)
	{
		LockRelease(&claiming, ShareLock, false);
		return time;
	}

	const LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		const LOCKTAG *held = &locks->locks[i].locktag;
		LOCKTAG claim = tag_of(store, LOCK_CLAIM, held->locktag_field3);

		if (memcmp(held, &claim, sizeof(claim)) == 0)
			time = Max(time, held->locktag_field3 * USECS_PER_SEC);
	}
	return time;
}

static bool
may_write(Oid table)
{
	AclMode writing = ACL_INSERT | ACL_UPDATE;

	return pg_class_aclmask(table, GetUserId(), writing, ACLMASK_ANY) != 0 ||
		   pg_attribute_aclcheck_all(table, GetUserId(), writing, ACLMASK_ANY) == ACLCHECK_OK;
}

/*
 * Any role can call gputrace_is_late, but only the table's writers may hold up its store. For one that writes
 * through a view or into a partition, every span is copied.
 */
static int64
find_frontier(int64 store)
{
	LOCKTAG writing = tag_of(store, LOCK_WRITING, 0);
	StoreState state;

	if (store_read_state(store, &state) && !may_write(state.spans))
		return TIME_FUTURE;
	LockAcquire(&writing, ShareLock, false, false);

	int64 claimed = claimed_time(store);

	return store_read_state(store, &state) ? Max(claimed, state.packed_until) : TIME_NULL;
}

PG_FUNCTION_INFO_V1(gputrace_is_late);
Datum
gputrace_is_late(PG_FUNCTION_ARGS)
{
	Frontier *frontier = fcinfo->flinfo->fn_extra;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (!frontier || frontier->store != PG_GETARG_INT64(0) || frontier->claims_made != claims_made)
	{
		if (!frontier)
			frontier = MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, sizeof(*frontier));
		*frontier = (Frontier){PG_GETARG_INT64(0), claims_made, find_frontier(PG_GETARG_INT64(0))};
		fcinfo->flinfo->fn_extra = frontier;
	}
	PG_RETURN_BOOL(frontier->time != TIME_NULL &&
				   (PG_ARGISNULL(1) || PG_GETARG_TIMESTAMPTZ(1) < frontier->time));
}

static bool
outlast_writers(int64 store)
{
	LOCKTAG writing = tag_of(store, LOCK_WRITING, 0);
	int count;
	const VirtualTransactionId *writers = GetLockConflicts(&writing, ExclusiveLock, &count);

	for (int ended = 0, waited_ms = 0; ended < count;)
	{
		if (VirtualXactLock(writers[ended], false))
		{
			ended++;
			continue;
		}
		if (waited_ms >= WAIT_MS)
			return false;
		WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, POLL_MS, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		waited_ms += POLL_MS;
	}
	return true;
}

PG_FUNCTION_INFO_V1(gputrace_claim_spans);
Datum
gputrace_claim_spans(PG_FUNCTION_ARGS)
{
	int64 store = PG_GETARG_INT64(0);
	int64 seconds =
		Max(PG_GETARG_TIMESTAMPTZ(1), 0) / USECS_PER_SEC + (PG_GETARG_TIMESTAMPTZ(1) % USECS_PER_SEC > 0);
	LOCKTAG claim = tag_of(store, LOCK_CLAIM, (uint32) seconds);
	LOCKTAG claiming = tag_of(store, LOCK_CLAIMING, 0);
	StoreState state;

	if (!store_read_state(store, &state) || state.owner != GetUserId())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE), errmsg("only a store's owner can run it"));
	if (seconds > PG_UINT32_MAX)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("a store cannot pack beyond the year 2135"));
	claims_made++;
	LockAcquire(&claim, ShareLock, false, false);
	LockAcquire(&claiming, ExclusiveLock, false, false);
	if (outlast_writers(store))
		PG_RETURN_BOOL(true);
	LockRelease(&claiming, ExclusiveLock, false);
	LockRelease(&claim, ShareLock, false);
	PG_RETURN_BOOL(false);
}
