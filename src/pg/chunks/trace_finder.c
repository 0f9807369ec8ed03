#include "pg/chunks/trace_finder.h"

#include "pg/chunks/read_spans.h"

typedef struct Finder
{
	SpanSink sink;
	FoundTraces traces;
	KeyTable *keys;
	MemoryContext context;
} Finder;

static int
compare_ids(const void *a, const void *b)
{
	return text_compare(((const FoundTrace *) a)->id, ((const FoundTrace *) b)->id);
}

static FoundTraces
list_traces(const List *ids)
{
	FoundTraces traces = {palloc0(list_length(ids) * sizeof(FoundTrace)), 0};

	for (int i = 0; i < list_length(ids); i++)
		traces.items[i].id = (Text){list_nth(ids, i), (uint32) strlen(list_nth(ids, i))};
	qsort(traces.items, list_length(ids), sizeof(FoundTrace), compare_ids);
	for (int i = 0; i < list_length(ids); i++)
		if (i == 0 || compare_ids(&traces.items[i], &traces.items[traces.count - 1]) != 0)
			traces.items[traces.count++] = traces.items[i];
	return traces;
}

static FoundTrace *
trace_with_id(const Finder *finder, Text id)
{
	return bsearch(&(FoundTrace){.id = id}, finder->traces.items, finder->traces.count, sizeof(FoundTrace),
				   compare_ids);
}

static bool
is_wanted(const void *finder, Text trace_id)
{
	return trace_with_id(finder, trace_id) != NULL;
}

static void *
copy_into(FoundTrace *trace, MemoryContext context, const void *bytes, size_t size)
{
	trace->size += size;
	return bytes ? memcpy(MemoryContextAlloc(context, size), bytes, size) : NULL;
}

static void *
resized(void *items, MemoryContext context, size_t size)
{
	return items ? repalloc_huge(items, size) : MemoryContextAlloc(context, size);
}

static void
make_room(FoundTrace *trace, MemoryContext context)
{
	if (trace->count == MAX_TRACE_SPANS || trace->size > MaxAllocSize)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a trace can have at most %d spans, in 1 GB, to be shown", MAX_TRACE_SPANS),
				errhint("Show a part of it, with a query that leaves out some spans or their attributes."));
	if (trace->count < trace->capacity)
		return;
	trace->capacity = Max(2 * trace->capacity, 16);
	trace->spans = resized(trace->spans, context, trace->capacity * sizeof(TraceSpan));
	trace->details = resized(trace->details, context, trace->capacity * sizeof(SpanDetails));
}

static void
keep_span(SpanSink *sink, const Span *span)
{
	Finder *finder = (Finder *) sink;
	FoundTrace *trace = trace_with_id(finder, span->ids[ID_TRACE]);

	if (!trace)
		return;
	make_room(trace, finder->context);

	TraceSpan *kept = &trace->spans[trace->count];
	const char *attributes =
		span->attributes ? (const char *) span->attributes - offsetof(Jsonb, root) : NULL;

	*kept = (TraceSpan){.ids = {trace->id},
						.start = span->start_time,
						.duration = span->duration,
						.group = keys_intern(finder->keys, span->service, span->operation) |
								 (span->is_error ? GROUP_ERROR : 0),
						.kind = span->kind};
	for (int id = ID_SPAN; id <= ID_PARENT; id++)
		kept->ids[id] = (Text){copy_into(trace, finder->context, span->ids[id].data, span->ids[id].length),
							   span->ids[id].length};
	trace->details[trace->count++] =
		(SpanDetails){copy_into(trace, finder->context, attributes, attributes ? VARSIZE(attributes) : 0),
					  !span->is_uncounted};
	trace->size += span->service.length + span->operation.length;
	trace->is_counted |= !span->is_uncounted;
}

/* Whether text has a form in which each "x" stands for a lower-case hex digit. */
static bool
has_form(const char *text, const char *form)
{
	for (; *form != '\0'; form++, text++)
		if (*text == '\0' || (*form == 'x' ? !strchr("0123456789abcdef", *text) : *text != *form))
			return false;
	return *text == '\0';
}

/* The id as a constant that an index on a column of the type can look up. NULL if no value is spelt so. */
static const char *
constant_of(const char *id, Oid type)
{
	size_t length = strlen(id);

	if (type == UUIDOID)
		return has_form(id, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx") ? quote_literal_cstr(id) : NULL;
	if (type == BYTEAOID)
		return strncmp(id, "\\x", 2) == 0 && length % 2 == 0 &&
					   strspn(id + 2, "0123456789abcdef") == length - 2
				   ? quote_literal_cstr(id)
				   : NULL;
	if (type == INT8OID)
		return strcmp(psprintf("%lld", strtoll(id, NULL, 10)), id) == 0 ? quote_literal_cstr(id) : NULL;
	return quote_literal_cstr(id);
}

/* The source's FROM item with only those traces' rows. It is a join, since a reader may add a WHERE. */
static const char *
narrowed_rows(const Source *source, const List *ids)
{
	const SourceColumn *column = source->known[COLUMN_TRACE_ID];
	Oid type = column->type == INT4OID || column->type == INT2OID ? INT8OID : column->type;
	const char *name = type == UUIDOID    ? "uuid"
					   : type == BYTEAOID ? "bytea"
					   : type == INT8OID  ? "int8"
										  : NULL;
	StringInfo constants = makeStringInfo();

	for (int i = 0; i < list_length(ids); i++)
	{
		const char *constant = constant_of(list_nth(ids, i), type);

		if (constant)
			appendStringInfo(constants, "%s%s", constants->len > 0 ? ", " : "", constant);
	}
	return psprintf(
		"%s JOIN (SELECT) gputrace_one ON %s%s OPERATOR(pg_catalog.=) ANY (ARRAY[%s]::pg_catalog.%s[])",
		source->from, column->reference, name ? "" : "::pg_catalog.text", constants->data,
		name ? name : "text");
}

FoundTraces
traces_find(const Source *source, const List *ids, KeyTable *keys)
{
	ColumnSet columns = source_choose_spans(source, WITH(TRACE_ID),
											TRACE_COLUMNS | WITH(KIND) | WITH(ATTRIBUTES) | WITH(COUNTED));
	Finder finder = {{keep_span, sink_finish_nothing}, list_traces(ids), keys, CurrentMemoryContext};
	Source narrowed = *source;

	narrowed.wanted_traces = (TraceTest){is_wanted, &finder, ids};
	if (source->kind == SOURCE_SPANS)
		narrowed.from = narrowed_rows(source, ids);
	read_spans_in_order(&narrowed, columns, &finder.sink);
	return finder.traces;
}
