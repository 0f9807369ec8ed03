/* Runs the queries that read sources. */
#include "pg/source/source.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "tcop/tcopprot.h"
#include "utils/guc_tables.h"
#include "utils/snapmgr.h"

#include "pg/source/heap_page.h"
#include "pg/source/store_source.h"
#include "pg/support/settings.h"

typedef struct Receiver
{
	DestReceiver base;
	ColumnSet columns;
	RowVisitor visit;
	void *context;
	MemoryContext row_context;
	Row row;
	NullableDatum values[COLUMN_COUNT];
	const PlanState *plan; /* NULL unless its rows may be taken a page at a time */
	PageReader *pages;
	StoreRequest store_request;
} Receiver;

/*
 * Version 15 lets a function RESET transaction_read_only, so for the time of a read the value that it is
 * reset to changes too. Later versions refuse that. Returns the value that was there.
 */
static bool
exchange_reset_value(bool value)
{
#if PG_VERSION_NUM < 160000
	static struct config_bool *setting;

	for (int i = 0; !setting; i++)
		if (strcmp(get_guc_variables()[i]->name, "transaction_read_only") == 0)
			setting = (struct config_bool *) get_guc_variables()[i];

	bool before = setting->reset_val;

	setting->reset_val = value;
	return before;
#else
	return value;
#endif
}

typedef void (*QueryRunner)(const char *query, int cursor_options, DestReceiver *destination);

static void
run_query(const char *query, int cursor_options, DestReceiver *destination)
{
	MemoryContext caller = CurrentMemoryContext;
	SPIExecuteOptions options = {.read_only = true, .dest = destination};

	SPI_connect();

	int status =
		cursor_options & CURSOR_OPT_PARALLEL_OK
			? SPI_execute_extended(query, &options)
			: SPI_execute_plan_extended(SPI_prepare_cursor(query, 0, NULL, cursor_options), &options);

	if (status < 0)
		elog(ERROR, "could not read a source: %s", SPI_result_code_string(status));
	SPI_finish();
	MemoryContextSwitchTo(caller);
}

static void
name_query(void *query)
{
	errcontext("SQL statement \"%s\"", (const char *) query);
}

/* SPI hides a running query's plan, which reading a page at a time needs. The destination is a Receiver. */
static void
run_showing_plan(const char *query, int cursor_options, DestReceiver *destination)
{
	ErrorContextCallback callback = {error_context_stack, name_query, (void *) query};

	error_context_stack = &callback;

	RawStmt *statement = linitial_node(RawStmt, pg_parse_query(query));
	Query *analysed =
		linitial_node(Query, pg_analyze_and_rewrite_fixedparams(statement, query, NULL, 0, NULL));
	QueryDesc *running = CreateQueryDesc(pg_plan_query(analysed, query, cursor_options, NULL), query,
										 GetActiveSnapshot(), InvalidSnapshot, destination, NULL, NULL, 0);

	ExecutorStart(running, 0);
	((Receiver *) destination)->plan = running->planstate;
#if PG_VERSION_NUM >= 180000
	ExecutorRun(running, ForwardScanDirection, 0);
#else
	ExecutorRun(running, ForwardScanDirection, 0, true);
#endif
	ExecutorFinish(running);
	ExecutorEnd(running);
	FreeQueryDesc(running);
	error_context_stack = callback.previous;
}

/*
 * Read-only SPI takes the caller's snapshot, but would still let a volatile function write. From version 16
 * on, a function may not save and restore this as a setting. After an error, the rollback restores it.
 */
static void
execute(QueryRunner run, const char *query, int cursor_options, DestReceiver *destination)
{
	bool was_read_only = XactReadOnly;
	bool reset_value = exchange_reset_value(true);

	XactReadOnly = true;
	PG_TRY();
	{
		run(query, cursor_options, destination);
	}
	PG_FINALLY();
	{
		exchange_reset_value(reset_value);
	}
	PG_END_TRY();
	XactReadOnly = was_read_only;
}

void
source_run(const char *query)
{
	execute(run_query, query, CURSOR_OPT_PARALLEL_OK, None_Receiver);
}

static void
bind_columns(DestReceiver *self, int operation, TupleDesc description)
{
	Receiver *receiver = (Receiver *) self;
	Oid types[COLUMN_COUNT];

	for (int i = 0; i < description->natts; i++)
		types[i] = TupleDescAttr(description, i)->atttypid;
	row_bind(&receiver->row, receiver->columns, types);
	receiver->row.values = receiver->values;
	if (receiver->plan)
		receiver->pages = page_reader_for_query(receiver->plan, &receiver->row);
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *self)
{
	Receiver *receiver = (Receiver *) self;

	slot_getallattrs(slot);
	for (int i = 0; i < slot->tts_nvalid; i++)
		receiver->values[i] = (NullableDatum){slot->tts_values[i], slot->tts_isnull[i]};

	MemoryContext executor = MemoryContextSwitchTo(receiver->row_context);

	if (row_is_null(&receiver->row, COLUMN_STORE))
		receiver->visit(receiver->context, &receiver->row);
	else
		store_source_expand(&receiver->row, receiver->store_request, receiver->visit, receiver->context);
	MemoryContextSwitchTo(executor);
	MemoryContextReset(receiver->row_context);
	if (receiver->pages)
		page_reader_take_rest(receiver->pages, receiver->visit, receiver->context);
	return true;
}

static void
do_nothing(DestReceiver *self)
{
}

void
source_scan(const Source *source, ColumnSet columns, RowVisitor visit, void *context)
{
	if (source->kind == SOURCE_PACKED && source_has(source, COLUMN_STORE))
		columns |= source_choose(source, WITH(STORE) | WITH(DURING), 0);

	Receiver receiver = {
		.base = {receive_row, bind_columns, do_nothing, do_nothing, DestTuplestore},
		.columns = columns,
		.visit = visit,
		.context = context,
		.row_context =
			AllocSetContextCreate(CurrentMemoryContext, "gputrace source row", ALLOCSET_DEFAULT_SIZES),
		.store_request = {columns & WITH(COUNTED), source->wanted_traces.ids},
	};
	bool reads_pages = enable_page_reading_setting && source->kind == SOURCE_GROUPS && source->relation;
	bool allows_workers =
		source->kind == SOURCE_GROUPS || (source->kind == SOURCE_SPANS && source->wanted_traces.passes);

	/* Many spans are slower through a Gather, and lose their order. Groups may take work to make. */
	execute(reads_pages ? run_showing_plan : run_query,
			psprintf("SELECT %s FROM %s", source_select_list(source, columns), source_rows(source, columns)),
			allows_workers ? CURSOR_OPT_PARALLEL_OK : 0, &receiver.base);
	MemoryContextDelete(receiver.row_context);
}
