#include "ingest/base/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "ingest/base/bounds.h"

static bool
fail_on_file(Failure *failure)
{
	failure_set_cause(failure, "could not use a temporary file in %s: %s", g_get_tmp_dir(), strerror(errno));
	return fail_hint(failure, "Set TMPDIR to a folder with room.");
}

static bool
open_file(Spool *spool, Failure *failure)
{
	g_autofree char *path = g_strdup_printf("%s/gputrace-XXXXXX", g_get_tmp_dir());

	spool->file = mkstemp(path);
	spool->has_file = spool->file >= 0 || fail_on_file(failure);
	if (spool->has_file)
		unlink(path);
	return spool->has_file;
}

static bool
spill(Spool *spool, Failure *failure)
{
	if (!spool->has_file && !open_file(spool, failure))
		return false;
	for (Text rest = buffer_text(&spool->tail); rest.length > 0;)
	{
		ssize_t written = pwrite(spool->file, rest.data, rest.length, (off_t) spool->file_bytes);

		if (written < 0)
			return fail_on_file(failure);
		spool->file_bytes += (uint64_t) written;
		rest = text_after(rest, (size_t) written);
	}
	spool->tail.length = 0;
	return true;
}

bool
spool_add(Spool *spool, Text record, Failure *failure)
{
	buffer_pack(&spool->tail, record);
	return spool->tail.length < SPOOL_MEMORY_BYTES || spill(spool, failure);
}

/* The tail is spilled whole, so no record lies partly in the file. */
static bool
read_bytes(const Spool *spool, uint64_t *offset, void *to, size_t count, Failure *failure)
{
	if (*offset >= spool->file_bytes && count > 0)
		memcpy(to, spool->tail.data + (*offset - spool->file_bytes), count);
	else if (count > 0 && pread(spool->file, to, count, (off_t) *offset) != (ssize_t) count)
		return fail_on_file(failure);
	*offset += count;
	return true;
}

bool
spool_read(const Spool *spool, uint64_t *offset, Buffer *record, Failure *failure)
{
	size_t length = 0;

	record->length = 0;
	if (!read_bytes(spool, offset, &length, sizeof(length), failure) ||
		!read_bytes(spool, offset, buffer_reserve(record, length), length, failure))
		return false;
	record->length = length;
	return true;
}

bool
spool_drain(Spool *spool, bool (*take)(void *context, Text record), void *context, Failure *failure)
{
	g_auto(Buffer) record = {0};
	bool ok = true;

	for (uint64_t offset = 0; ok && offset < spool_size(spool);)
		ok = spool_read(spool, &offset, &record, failure) && take(context, buffer_text(&record));
	spool->file_bytes = 0;
	spool->tail.length = 0;
	return ok;
}

void
spool_free(Spool *spool)
{
	if (spool->has_file)
		close(spool->file);
	buffer_free(&spool->tail);
	*spool = (Spool){0};
}
