/* Runs the queries that read sources. */
#include "pg/source/source.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "utils/guc_tables.h"

typedef struct Receiver
{
	DestReceiver base;
	ColumnSet columns;
	RowVisitor visit;
	void *context;
	MemoryContext row_context;
	Row row;
	NullableDatum values[COLUMN_COUNT];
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

/*
 * Read-only SPI takes the caller's snapshot, but would still let a volatile function write. From version 16
 * on, a function may not save and restore this as a setting. After an error, the rollback restores it.
 */
static void
execute(const char *query, int cursor_options, DestReceiver *destination)
{
	bool was_read_only = XactReadOnly;
	bool reset_value = exchange_reset_value(true);

	XactReadOnly = true;
	PG_TRY();
	{
		run_query(query, cursor_options, destination);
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
	execute(query, CURSOR_OPT_PARALLEL_OK, None_Receiver);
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
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *self)
{
	Receiver *receiver = (Receiver *) self;

	slot_getallattrs(slot);
	for (int i = 0; i < slot->tts_nvalid; i++)
		receiver->values[i] = (NullableDatum){slot->tts_values[i], slot->tts_isnull[i]};

	MemoryContext executor = MemoryContextSwitchTo(receiver->row_context);

	receiver->visit(receiver->context, &receiver->row);
	MemoryContextSwitchTo(executor);
	MemoryContextReset(receiver->row_context);
	return true;
}

static void
do_nothing(DestReceiver *self)
{
}

void
source_scan(const Source *source, ColumnSet columns, RowVisitor visit, void *context)
{
	Receiver receiver = {
		.base = {receive_row, bind_columns, do_nothing, do_nothing, DestTuplestore},
		.columns = columns,
		.visit = visit,
		.context = context,
		.row_context =
			AllocSetContextCreate(CurrentMemoryContext, "gputrace source row", ALLOCSET_DEFAULT_SIZES),
	};

	/* Spans are slower through a Gather than without, and lose their order. Groups may take work to make. */
	execute(psprintf("SELECT %s FROM %s", source_select_list(source, columns), source_rows(source, columns)),
			source->kind == SOURCE_GROUPS ? CURSOR_OPT_PARALLEL_OK : 0, &receiver.base);
	MemoryContextDelete(receiver.row_context);
}
