/* What PostgreSQL runs as it loads the library, in a backend or in a worker. */
#include "pg/support/pg.h"

#include "utils/guc.h"

#include "pg/chunks/packer.h"
#include "pg/chunks/placing.h"
#include "pg/client/stored_traces.h"
#include "pg/client/transient_traces.h"
#include "pg/source/reader.h"
#include "pg/support/settings.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const SinkFactory worker_sinks[SINK_KIND_COUNT] = {
	[SINK_SPAN_SENDER] = span_sender_for_worker,
	[SINK_DEALING] = dealing_sink_for_worker,
	[SINK_LONE_SPANS] = lone_span_sink_for_worker,
	[SINK_PACKING] = packing_sink_for_worker,
};

static const TaskLoop task_loops[TASK_KIND_COUNT] = {
	[TASKS_UNPACK] = unpack_loop,
	[TASKS_SEND_TRACES] = send_traces_loop,
	[TASKS_UPLOAD_TRACES] = upload_traces_loop,
	[TASKS_PLACE_TRACES] = place_traces_loop,
	[TASKS_PACK_TRACES] = pack_traces_loop,
};

void
_PG_init(void)
{
	settings_define();
	reader_init(worker_sinks);
	tasks_init(task_loops);
	MarkGUCPrefixReserved("gputrace");
}
