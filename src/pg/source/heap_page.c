#include "pg/source/heap_page.h"

#include "access/heapam.h"
#include "access/transam.h"
#include "nodes/execnodes.h"
#include "parser/parsetree.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"

/* How far ahead rows are prefetched. The scan has not touched their data, so it is not in the cache. */
#define PREFETCH_ROWS 8
#define CACHE_LINE_BYTES 64
#define WIDE_ROW_BYTES 512

#define MAX_PAGE_CONDITIONS 8

typedef struct Layout
{
	int16 length; /* negative if each value has its own */
	bool is_by_value;
	uint8 alignment_mask;
	bool is_word; /* a whole, aligned Datum, as most numbers and times are */
} Layout;

/* A column compared with a constant, as each end of a window is. */
typedef struct Condition
{
	int place;
	FmgrInfo comparison;
	Oid collation;
	Datum constant;
} Condition;

struct PageReader
{
	const PlanState *input;
	AttrNumber inputs[COLUMN_COUNT]; /* each column's number in the input's rows, or 0 */
	MemoryContext row_context;

	/* A partitioned table has many scans, each with columns in an order of its own. */
	const PlanState *scan;
	bool is_plain;
	int column_count; /* up to the last that is wanted */
	int condition_count;
	Condition conditions[MAX_PAGE_CONDITIONS];
	Row row;
	Layout layouts[MaxHeapAttributeNumber];
	NullableDatum values[MaxHeapAttributeNumber];
};

/* The column that an expression merely names, or 0. */
static AttrNumber
column_in(const Expr *expression)
{
	while (expression && IsA(expression, RelabelType))
		expression = ((const RelabelType *) expression)->arg;
	if (!expression || !IsA(expression, Var) || ((const Var *) expression)->varattno < 0)
		return 0;
	return ((const Var *) expression)->varattno;
}

static AttrNumber
named_column(const TargetEntry *entry)
{
	return entry ? column_in(entry->expr) : 0;
}

static PageReader *
create(const PlanState *input, const AttrNumber inputs[COLUMN_COUNT], const Row *row)
{
	PageReader *reader = palloc(sizeof(*reader));

	reader->input = input;
	memcpy(reader->inputs, inputs, sizeof(reader->inputs));
	reader->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace page row", ALLOCSET_DEFAULT_SIZES);
	reader->scan = NULL;
	reader->row = *row;
	reader->row.values = reader->values;
	return reader;
}

PageReader *
page_reader_for_query(const PlanState *top, const Row *row)
{
	AttrNumber inputs[COLUMN_COUNT];

	for (int column = 0; column < COLUMN_COUNT; column++)
		inputs[column] = (AttrNumber) (row->places[column] + 1);
	return create(top, inputs, row);
}

PageReader *
page_reader_create(FunctionCallInfo fcinfo, const Row *arguments)
{
	const AggState *aggregate = castNode(AggState, fcinfo->context);
	const Aggref *call = AggGetAggref(fcinfo);
	const PlanState *input = outerPlanState(aggregate);
	AttrNumber inputs[COLUMN_COUNT] = {0};

	/* A source may call the aggregate in a query of its own, where others need those rows as well. */
	if (aggregate->aggstrategy != AGG_PLAIN || aggregate->numaggs != 1 || aggregate->maxsets != 1 || !call ||
		call->aggfilter || call->aggorder || call->aggdistinct ||
		!(IsA(input, SeqScanState) || IsA(input, AppendState)))
		return NULL;
	for (int column = 0; column < COLUMN_COUNT; column++)
	{
		if (arguments->places[column] < 0)
			continue;
		inputs[column] = named_column(list_nth(call->args, arguments->places[column]));
		if (inputs[column] == 0)
			return NULL;
	}
	return create(input, inputs, arguments);
}

/* The node that gave the current row. */
static const PlanState *
current_scan(const PageReader *reader)
{
	const PlanState *input = reader->input;

	if (!IsA(input, AppendState))
		return input;

	const AppendState *append = (const AppendState *) input;

	if (append->as_nasyncplans > 0 || append->as_whichplan < 0 || append->as_whichplan >= append->as_nplans)
		return input;
	return append->appendplans[append->as_whichplan];
}

static bool
is_plain_heap_scan(const PlanState *node)
{
	if (!IsA(node, SeqScanState) || node->instrument || node->state->es_epq_active ||
		!ScanDirectionIsForward(node->state->es_direction))
		return false;

	const TableScanDescData *scan = ((const ScanState *) node)->ss_currentScanDesc;

	return scan && scan->rs_rd->rd_tableam == GetHeapamTableAmRoutine() && scan->rs_nkeys == 0 &&
		   (scan->rs_flags & SO_ALLOW_PAGEMODE);
}

/* PostgreSQL's own leakproof comparisons neither fail nor return NULL, and nothing counts their calls. */
static bool
bind_condition(PageReader *reader, const Expr *clause, TupleDesc table)
{
	const OpExpr *call = (const OpExpr *) clause;

	if (reader->condition_count == MAX_PAGE_CONDITIONS || !IsA(clause, OpExpr) ||
		list_length(call->args) != 2)
		return false;

	AttrNumber number = column_in(linitial(call->args));
	const Const *constant = lsecond(call->args);

	if (number == 0 || number > table->natts || !IsA(constant, Const) || constant->constisnull ||
		call->opfuncid >= FirstGenbkiObjectId || !get_func_leakproof(call->opfuncid) ||
		!func_strict(call->opfuncid))
		return false;

	Condition *condition = &reader->conditions[reader->condition_count++];

	*condition =
		(Condition){.place = number - 1, .collation = call->inputcollid, .constant = constant->constvalue};
	fmgr_info_cxt(call->opfuncid, &condition->comparison, GetMemoryChunkContext(reader));
	reader->column_count = Max(reader->column_count, number);
	return true;
}

static bool
bind_scan(PageReader *reader, const ScanState *scan)
{
	TupleDesc table = RelationGetDescr(scan->ss_currentRelation);
	ListCell *clause;

	reader->column_count = reader->condition_count = 0;
	foreach (clause, scan->ps.plan->qual)
		if (!bind_condition(reader, lfirst(clause), table))
			return false;
	for (int column = 0; column < COLUMN_COUNT; column++)
	{
		if (reader->inputs[column] == 0)
			continue;

		AttrNumber number = named_column(get_tle_by_resno(scan->ps.plan->targetlist, reader->inputs[column]));

		if (number == 0 || number > table->natts)
			return false;
		reader->row.places[column] = number - 1;
		reader->column_count = Max(reader->column_count, number);
	}
	for (int i = 0; i < reader->column_count; i++)
	{
		const FormData_pg_attribute *column = TupleDescAttr(table, i);

		if (column->attlen <= 0 && column->attlen != -1)
			return false;
		reader->layouts[i] = (Layout){
			column->attlen, column->attbyval, (uint8) (att_align_nominal(1, column->attalign) - 1),
			column->attlen == sizeof(Datum) && column->attbyval && column->attalign == TYPALIGN_DOUBLE};
	}
	return true;
}

/* As heap_deform_tuple() does, but only as far as is needed, and from a description that fits a cache line.
 */
static inline void
deform(PageReader *reader, HeapTupleHeader tuple)
{
	const char *at = (const char *) tuple + tuple->t_hoff;
	const bits8 *nulls = tuple->t_infomask & HEAP_HASNULL ? tuple->t_bits : NULL;
	int count = reader->column_count;

	for (int i = 0; i < count; i++)
	{
		Layout layout = reader->layouts[i];
		NullableDatum *value = &reader->values[i];

		value->isnull = nulls && att_isnull(i, nulls);
		if (value->isnull)
			continue;
		if (layout.is_word)
		{
			at += -(uintptr_t) at & (ALIGNOF_DOUBLE - 1);
			value->value = *(const Datum *) at;
			at += sizeof(Datum);
			continue;
		}
		if (layout.length > 0 || !VARATT_NOT_PAD_BYTE(at))
			at += -(uintptr_t) at & layout.alignment_mask;
		if (layout.length > 0)
		{
			value->value = fetch_att(at, layout.is_by_value, layout.length);
			at += layout.length;
		}
		else
		{
			value->value = PointerGetDatum(at);
			at += VARSIZE_ANY(at);
		}
	}
}

static inline bool
meets_conditions(PageReader *reader)
{
	for (int i = 0; i < reader->condition_count; i++)
	{
		Condition *condition = &reader->conditions[i];
		NullableDatum column = reader->values[condition->place];

		if (column.isnull || !DatumGetBool(FunctionCall2Coll(&condition->comparison, condition->collation,
															 column.value, condition->constant)))
			return false;
	}
	return true;
}

static inline HeapTupleHeader
visible_row(const HeapScanDescData *scan, Page page, int index)
{
	return (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, scan->rs_vistuples[index]));
}

static inline void
prefetch_row(const HeapScanDescData *scan, Page page, int index)
{
	const char *row = (const char *) visible_row(scan, page, index);

	__builtin_prefetch(row);
	__builtin_prefetch(row + CACHE_LINE_BYTES);
}

/*
 * A page has too few rows with attributes for prefetching within it to help. The next page mostly lies in the
 * next buffer, and a wrong guess does no harm.
 */
static inline void
prefetch_next_buffer(HeapTupleHeader tuple)
{
	for (int offset = 0; offset < WIDE_ROW_BYTES; offset += CACHE_LINE_BYTES)
		__builtin_prefetch((const char *) tuple + BLCKSZ + offset);
}

/* The scan holds a pin on the page, which is all that the executor has when it reads these rows. */
static void
visit_rest(PageReader *reader, HeapScanDesc scan, RowVisitor visit, void *context)
{
	Page page = BufferGetPage(scan->rs_cbuf);
	int count = (int) scan->rs_ntuples;
	MemoryContext caller = MemoryContextSwitchTo(reader->row_context);

	for (int index = 1; index < Min(count, PREFETCH_ROWS + 1); index++)
		prefetch_row(scan, page, index);
	for (int index = (int) scan->rs_cindex + 1; index < count; index++)
	{
		HeapTupleHeader tuple = visible_row(scan, page, index);

		/* A row that is older than one of the columns gets that one's default from the executor. */
		if ((int) HeapTupleHeaderGetNatts(tuple) < reader->column_count)
			break;
		prefetch_row(scan, page, Min(index + PREFETCH_ROWS, count - 1));
		if (reader->inputs[COLUMN_ATTRIBUTES])
			prefetch_next_buffer(tuple);
		deform(reader, tuple);
		scan->rs_cindex = index;
		pgstat_count_heap_getnext(scan->rs_base.rs_rd);
		if (meets_conditions(reader))
			visit(context, &reader->row);
		if (!reader->row_context->isReset)
			MemoryContextReset(reader->row_context);
	}
	MemoryContextSwitchTo(caller);
}

void
page_reader_take_rest(PageReader *reader, RowVisitor visit, void *context)
{
	const PlanState *node = current_scan(reader);

	if (node != reader->scan)
	{
		reader->scan = node;
		reader->is_plain = is_plain_heap_scan(node) && bind_scan(reader, (const ScanState *) node);
		if (reader->is_plain)
			ereport(DEBUG1,
					errmsg_internal("gputrace reads \"%s\" a page at a time",
									RelationGetRelationName(((const ScanState *) node)->ss_currentRelation)));
	}
	if (!reader->is_plain)
		return;

	HeapScanDesc scan = (HeapScanDesc) ((const ScanState *) node)->ss_currentScanDesc;

	if (scan->rs_inited && BufferIsValid(scan->rs_cbuf))
		visit_rest(reader, scan, visit, context);
}
