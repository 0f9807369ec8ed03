/*
 * Passing rows up through a Gather node is slower than a serial scan. So the source is read by a parallel
 * aggregate, whose transition function hands each row to a span sink inside the worker. Any role can call
 * that aggregate, so it trusts its arguments for nothing but the columns' values. What to do with them is in
 * a ReadPlan, which reaches the workers in a hidden setting that only this file can set.
 */
#include "pg/source/reader.h"

#include "access/parallel.h"
#include "nodes/execnodes.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "pg/source/heap_page.h"
#include "pg/source/spill.h"
#include "pg/support/library.h"
#include "pg/support/settings.h"

#define PLAN_SETTING "gputrace.read_plan"
#define FORCED_PARALLEL_SETTING (PG_VERSION_NUM >= 160000 ? "debug_parallel_query" : "force_parallel_mode")

/*
 * The aggregate's last argument, which nothing reads. postgres_fdw would have a remote server run an
 * aggregate of an extension that it is told that server has, but never one with an argument in a collation of
 * its own.
 */
#define STAY_LOCAL_ARGUMENT "NULL::pg_catalog.text COLLATE pg_catalog.\"C\""

/* In the setting, it is in hexadecimal, and is followed by a colon and the leader's library_build(). */
typedef struct ReadPlan
{
	SinkSpec spec;
	ColumnSet columns;
	FileSet files;
} ReadPlan;

/* The leader's side of one reading. */
typedef struct Reading
{
	ReadPlan plan;
	uint64 number;
	const char *query;
	SpanSink *sink;
	MemoryContext context;
	List *spills;          /* the names of the workers' files */
	struct Reading *outer; /* the one whose source made this call */
} Reading;

/* The aggregate's state. */
typedef struct Reader
{
	Row row;
	SpanSink *sink;
	uint64 reading; /* its number, or 0 in a worker, which has a sink of its own */
	Spill *spill;
	PageReader *pages;
} Reader;

static const SinkFactory *sink_factories;
static Reading *reading;
static uint64 last_reading;
static char *plan_setting;
static bool is_setting_plan;

static bool
check_plan(char **value, void **extra, GucSource source)
{
	if (**value == '\0' || is_setting_plan || InitializingParallelWorker)
		return true;

	/* Only now, because the text is not freed until an error has been reported. */
	GUC_check_errdetail("It is for gputrace's own use.");
	return false;
}

void
reader_init(const SinkFactory factories[SINK_KIND_COUNT])
{
	sink_factories = factories;
	DefineCustomStringVariable(
		PLAN_SETTING, "Tells parallel workers what their leader is reading.", NULL, &plan_setting, "",
		PGC_SUSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE, check_plan, NULL, NULL);
}

SpanSink *
worker_sink(const SinkSpec *spec, RecordSink *output)
{
	return sink_factories[spec->kind](spec, output);
}

static void
visit_row(void *sink, Row *row)
{
	Span span;

	row_span(row, &span);
	((SpanSink *) sink)->add(sink, &span);
}

void
read_rows_in_order(const Source *source, ColumnSet columns, SpanSink *sink)
{
	source_scan(source, columns, visit_row, sink);
	sink->finish(sink);
}

static void
run_aggregate(Reading *own)
{
	char plan[2 * sizeof(ReadPlan) + 1] = {0};
	int guc_level = NewGUCNestLevel();

	/*
	 * Forced parallelism would run the whole aggregate in one worker, which would then never call the
	 * serialization function and hand over its records.
	 */
	set_config_option(FORCED_PARALLEL_SETTING, "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	hex_encode((const char *) &own->plan, sizeof(ReadPlan), plan);
	PG_TRY();
	{
		reading = own;
		is_setting_plan = true;
		set_config_option(PLAN_SETTING, psprintf("%s:%s", plan, library_build()), PGC_SUSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
		is_setting_plan = false;
		source_run(own->query);
	}
	PG_FINALLY();
	{
		reading = own->outer;
		is_setting_plan = false;
	}
	PG_END_TRY();
	AtEOXact_GUC(true, guc_level);
}

void
read_rows(const Source *source, ColumnSet columns, SpanSink *sink, SinkSpec spec, RecordSink *output)
{
	Reading *own = palloc0(sizeof(*own));
	FileSet *files = temporary_files_create();
	ListCell *name;

	own->plan.spec = spec;
	own->plan.spec.leader = current_owner();
	own->plan.columns = columns;
	own->number = ++last_reading;
	own->query = psprintf("SELECT gputrace_internal.read_spans(%s, " STAY_LOCAL_ARGUMENT ") FROM %s",
						  source_select_list(source, columns), source_rows(source, columns));
	own->sink = sink;
	own->plan.files = *files;
	own->context = CurrentMemoryContext;
	own->outer = reading;
	run_aggregate(own);
	sink->finish(sink);
	foreach (name, own->spills)
		spill_replay(files, lfirst(name), output);
	temporary_files_remove(files);
}

static void __attribute__((noreturn)) refuse_call(void)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("gputrace_internal.read_spans can be called only by gputrace's own functions"));
}

/* Version 0.1.0 names no build. */
static void
decode_leaders_plan(ReadPlan *plan)
{
	const char *colon = strchr(plan_setting, ':');

	library_require_build(colon ? colon + 1 : "0.1.0");
	if ((size_t) (colon - plan_setting) != 2 * sizeof(*plan))
		refuse_call();
	hex_decode(plan_setting, 2 * sizeof(*plan), (char *) plan);
}

static void
find_plan(ReadPlan *plan)
{
	if (reading)
		*plan = reading->plan;
	else if (IsParallelWorker() && plan_setting[0] != '\0')
		decode_leaders_plan(plan);
	else
		refuse_call();
	if (plan->spec.leader.role != GetUserId())
		refuse_call();
}

/* A source can call the aggregate too, with any arguments, so their types are never taken on trust. */
static void
bind_arguments(Row *row, ColumnSet columns, FunctionCallInfo fcinfo)
{
	Oid types[COLUMN_COUNT];
	int count = 0;

	/* The state comes before the columns, and STAY_LOCAL_ARGUMENT after them. */
	if (PG_NARGS() - 2 != __builtin_popcount(columns))
		refuse_call();
	for (int column = 0; column < COLUMN_COUNT; column++)
	{
		if (!(columns & COLUMN_BIT(column)))
			continue;
		types[count] = get_fn_expr_argtype(fcinfo->flinfo, count + 1);
		if (!OidIsValid(types[count]) || !kind_reads(column_rules[column].kind, getBaseType(types[count])))
			refuse_call();
		count++;
	}
	row_bind(row, columns, types);
}

/*
 * Whether the aggregate belongs to the query that read_rows() started. A function in the source must not
 * reach the sink through a query of its own: it could catch an error that left the sink half changed, and go
 * on. SPI does not copy the text of a query that it runs once, so the text's address identifies ours.
 */
static bool
is_own_query(const AggState *aggregate)
{
	return aggregate->ss.ps.state->es_sourceText == (reading ? reading->query : debug_query_string);
}

static Reader *
start_reader(FunctionCallInfo fcinfo)
{
	MemoryContext state_context;
	ReadPlan plan;

	if (AggCheckCallContext(fcinfo, &state_context) != AGG_CONTEXT_AGGREGATE ||
		!is_own_query(castNode(AggState, fcinfo->context)))
		refuse_call();
	find_plan(&plan);

	MemoryContext caller = MemoryContextSwitchTo(state_context);
	Reader *reader = palloc0(sizeof(*reader));

	bind_arguments(&reader->row, plan.columns, fcinfo);
	if (enable_page_reading_setting)
		reader->pages = page_reader_create(fcinfo, &reader->row);
	if (reading)
	{
		reader->reading = reading->number;
		reader->sink = reading->sink;
	}
	else
	{
		reader->spill = spill_create(&plan.files);
		reader->sink = worker_sink(&plan.spec, spill_sink(reader->spill));
	}
	MemoryContextSwitchTo(caller);
	return reader;
}

PG_FUNCTION_INFO_V1(gputrace_read_transition);
Datum
gputrace_read_transition(PG_FUNCTION_ARGS)
{
	Reader *reader = PG_ARGISNULL(0) ? start_reader(fcinfo) : (Reader *) PG_GETARG_POINTER(0);

	if (reader->reading != (reading ? reading->number : 0))
		refuse_call();
	reader->row.values = &fcinfo->args[1];
	visit_row(reader->sink, &reader->row);
	if (reader->pages)
		page_reader_take_rest(reader->pages, visit_row, reader->sink);
	PG_RETURN_POINTER(reader);
}

/*
 * PostgreSQL calls this when a worker has read its share. The "state" that goes to the leader is only the
 * name of the worker's temporary file, or is empty if it made none.
 */
PG_FUNCTION_INFO_V1(gputrace_read_serialize);
Datum
gputrace_read_serialize(PG_FUNCTION_ARGS)
{
	Reader *reader = (Reader *) PG_GETARG_POINTER(0);

	if (!reader->spill)
		PG_RETURN_TEXT_P(cstring_to_text(""));
	reader->sink->finish(reader->sink);

	FileName name = spill_close(reader->spill);

	PG_RETURN_TEXT_P(cstring_to_text(name.text));
}

PG_FUNCTION_INFO_V1(gputrace_read_deserialize);
Datum
gputrace_read_deserialize(PG_FUNCTION_ARGS)
{
	if (!reading)
		refuse_call();

	MemoryContext caller = MemoryContextSwitchTo(reading->context);

	reading->spills = lappend(reading->spills, text_to_cstring(PG_GETARG_TEXT_PP(0)));
	MemoryContextSwitchTo(caller);
	PG_RETURN_NULL();
}

/* The combining and the final function, for which nothing is left to do. */
PG_FUNCTION_INFO_V1(gputrace_read_nothing);
Datum
gputrace_read_nothing(PG_FUNCTION_ARGS)
{
	PG_RETURN_NULL();
}
