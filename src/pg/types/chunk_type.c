#include "pg/types/chunk_type.h"

#include "common/cryptohash.h"

#include "pg/support/host.h"

#include "core/format/chunk_check.h"

/* Between looks for a cancel. */
#define HASH_STEP_BYTES ((size_t) 1 << 20)

void
chunk_digest(const uint8 *bytes, size_t size, uint8 digest[CHUNK_DIGEST_BYTES])
{
	pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);
	int status = pg_cryptohash_init(hash);

	for (size_t at = CHUNK_DIGEST_BYTES; status == 0 && at < size; at += HASH_STEP_BYTES)
	{
		CHECK_FOR_INTERRUPTS();
		status = pg_cryptohash_update(hash, bytes + at, Min(size - at, HASH_STEP_BYTES));
	}
	if (status != 0 || pg_cryptohash_final(hash, digest, CHUNK_DIGEST_BYTES) != 0)
		elog(ERROR, "could not compute a chunk's digest: %s", pg_cryptohash_error(hash));
	pg_cryptohash_free(hash);
}

static const char *
check_chunk(const uint8 *bytes, size_t size)
{
	uint8 digest[CHUNK_DIGEST_BYTES];
	const char *fault = chunk_check(bytes, size, stored_text_is_valid, backend_host());

	if (fault)
		return fault;
	chunk_digest(bytes, size, digest);
	return memcmp(digest, bytes, sizeof(digest)) == 0 ? NULL : "Its digest is not that of its content.";
}

STORED_TYPE(gputrace_chunk, offsetof(ChunkHeader, version), CHUNK_VERSION, check_chunk);
