#include "pg/functions/groups.h"

Groups *
groups_open(const Source *source, ColumnSet measures)
{
	Groups *groups = palloc0(sizeof(*groups));

	groups->source = source;
	groups->columns = source->kind == SOURCE_GROUPS
						  ? source_choose(source, WITH(OPERATION) | measures, WITH(SERVICE))
						  : source_choose_spans(source, 0, 0);
	groups->list.context = CurrentMemoryContext;
	keys_init(&groups->keys);
	return groups;
}

void
groups_index(Groups *groups)
{
	for (uint32 group = 0; group < groups->list.count; group++)
	{
		const uint8 *key = group_list_key(&groups->list, group);

		CHECK_FOR_INTERRUPTS();
		if (keys_intern(&groups->keys, key_service(key), key_operation(key)) < group)
			ereport(
				ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
				errmsg("%s has two rows for %s", source_label(groups->source), key_label(key)),
				errhint("gputrace_aggregate pools the rows of each key: SELECT * FROM gputrace_aggregate(%s)",
						groups->source->spelling ? quote_literal_cstr(groups->source->spelling) : "$$...$$"));
	}
}

static pg_attribute_always_inline ListedGroup *
add_group(Groups *groups, Text service, Text operation)
{
	ListedGroup *group = group_list_add(&groups->list, service, operation);

	groups->has_services |= service.data != NULL;

	/* This raises an error: either there are too many groups, or one is listed twice. */
	if (unlikely(groups->list.count > MAX_GROUPS))
		groups_index(groups);
	return group;
}

/* As row_real(), but with no call for the usual measure, a double without a sign. */
static inline float
measure_of(const Row *row, Column column, uint32 null_flag, uint32 *nulls)
{
	if (unlikely(row_is_null(row, column)))
		*nulls |= null_flag;
	else if (likely(row->types[column] == FLOAT8OID && DatumGetInt64(row_datum(row, column)) >= 0))
		return (float) DatumGetFloat8(row_datum(row, column));
	return row_real(row, column);
}

/* Every call that scores runs this for each row of its baseline, so the record is written in place. */
static void
visit_group(void *context, Row *row)
{
	ListedGroup *group = add_group(context, row_text(row, COLUMN_SERVICE), row_text(row, COLUMN_OPERATION));
	int64 count = -1;
	uint32 nulls =
		!row_is_null(row, COLUMN_SPAN_COUNT) && row_count(row, COLUMN_SPAN_COUNT, &count) ? 0 : NULL_COUNT;

	group->record.count = count;
	group->record.mean = measure_of(row, COLUMN_DURATION_MEAN, NULL_MEAN, &nulls);
	group->record.stddev = measure_of(row, COLUMN_DURATION_STDDEV, NULL_STDDEV, &nulls);
	group->record.error_rate = measure_of(row, COLUMN_ERROR_RATE, NULL_ERROR_RATE, &nulls);
	group->record.nulls = nulls;
}

static void
take_aggregate(void *context, MessageType type, Payload *payload)
{
	Groups *groups = context;
	Aggregate aggregate = payload_aggregate(type, payload);

	if (groups->invalid_spans == 0)
		groups->first_invalid_group = groups->list.count;
	groups->invalid_spans += aggregate.row.invalid_count;
	add_group(groups, key_service(aggregate.key), key_operation(aggregate.key))->record =
		group_record_of(&aggregate.row);
}

void
groups_list(Groups *groups)
{
	if (groups->source->kind == SOURCE_GROUPS)
	{
		source_scan(groups->source, groups->columns, visit_group, groups);
		return;
	}

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace groups", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Job *job = job_begin(groups->source->call, job_request(JOB_AGGREGATE), groups->source, groups->columns);

	job_send_spans(job, NULL);
	job_finish(job, (Listener){take_aggregate, groups});
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

void
groups_read(Groups *groups)
{
	groups_list(groups);
	groups_index(groups);
}

void
omit_invalid_spans(const Source *source, uint64 count, const uint8 *example_key)
{
	source_omit(source, "an invalid duration", count, "span", key_label(example_key));
}

void
groups_omit_invalid(Groups *groups)
{
	if (groups->invalid_spans > 0)
		omit_invalid_spans(groups->source, groups->invalid_spans,
						   group_list_key(&groups->list, groups->first_invalid_group));
}

void
groups_send(const Groups *groups, const Job *job, MessageType side)
{
	group_list_send(&groups->list, job->connection, side);
}

void
refuse_one_sided_services(const Source *with, const Source *without)
{
	ereport(
		ERROR, errcode(ERRCODE_DATA_EXCEPTION),
		errmsg("%s has services, and %s has none", source_label(with), source_label(without)),
		errdetail("A group is a service and an operation, so no group of one could meet any of the other."),
		errhint("Give both a column \"service\", or neither."));
}

void
check_services(const Groups *groups, const Source *other, bool is_other_empty, bool other_has_services)
{
	if (groups->list.count > 0 && !is_other_empty && groups->has_services != other_has_services)
		refuse_one_sided_services(other_has_services ? other : groups->source,
								  other_has_services ? groups->source : other);
}
