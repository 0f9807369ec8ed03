/* What PostgreSQL runs as it loads the library, in a backend or in a worker. */
#include "pg/support/pg.h"

#include "utils/guc.h"

#include "pg/chunks/packer.h"
#include "pg/chunks/span_records.h"
#include "pg/client/span_sender.h"
#include "pg/source/reader.h"
#include "pg/support/settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const SinkFactory worker_sinks[SINK_KIND_COUNT] = {
	[SINK_SPAN_SENDER] = span_sender_for_worker,
	[SINK_PACKER] = packer_for_worker,
	[SINK_SPAN_RECORDS] = span_records_for_worker,
};

void
_PG_init(void)
{
	settings_define();
	reader_init(worker_sinks);
	MarkGUCPrefixReserved("gputrace");
}
