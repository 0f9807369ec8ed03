#include "pg/source/filter.h"

#include "utils/json.h"
#include "utils/numeric.h"

static void
add_value(Condition *condition, const JsonbValue *value)
{
	char *text;

	CHECK_FOR_INTERRUPTS();
	switch (value->type)
	{
		case jbvNull:
			condition->matches_null = true;
			return;
		case jbvString:
			text = pnstrdup(value->val.string.val, value->val.string.len);
			break;
		case jbvBool:
			text = pstrdup(value->val.boolean ? "true" : "false");
			break;
		case jbvNumeric:
			text = DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
			break;
		default:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a filter's value for \"%s\" must be a string, a number, a boolean, null, or an "
						   "array of those",
						   condition->name));
	}
	condition->values = lappend(condition->values, text);
}

static void
add_values(Condition *condition, const JsonbValue *values)
{
	if (values->type != jbvBinary || !JsonContainerIsArray(values->val.binary.data))
	{
		add_value(condition, values);
		return;
	}
	for (uint32 i = 0; i < JsonContainerSize(values->val.binary.data); i++)
		add_value(condition, getIthJsonbValueFromContainer(values->val.binary.data, i));
}

static List *
add_members(List *conditions, JsonbContainer *object, bool excludes, bool inherits)
{
	JsonbIterator *iterator = JsonbIteratorInit(object);
	JsonbValue item;

	for (JsonbIteratorNext(&iterator, &item, true); JsonbIteratorNext(&iterator, &item, true) == WJB_KEY;)
	{
		Condition *condition = palloc(sizeof(*condition));

		if (list_length(conditions) >= MAX_CONDITIONS)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("a filter can have at most %d conditions", MAX_CONDITIONS));
		*condition = (Condition){.name = pnstrdup(item.val.string.val, item.val.string.len),
								 .excludes = excludes,
								 .inherits = inherits};
		JsonbIteratorNext(&iterator, &item, true);
		add_values(condition, &item);
		conditions = lappend(conditions, condition);
	}
	return conditions;
}

List *
conditions_add_object(List *conditions, Jsonb *object, bool excludes, bool inherits)
{
	return add_members(conditions, &object->root, excludes, inherits);
}

/* Each condition is an array: [{"name": [values]}, excludes, inherits]. */
char *
filter_write(const List *conditions)
{
	StringInfoData json;
	ListCell *cell;
	ListCell *value;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	foreach (cell, conditions)
	{
		const Condition *condition = lfirst(cell);

		appendStringInfoString(&json, foreach_current_index(cell) > 0 ? ", [{" : "[{");
		escape_json(&json, condition->name);
		appendStringInfoString(&json, condition->matches_null ? ": [null" : ": [");
		foreach (value, condition->values)
		{
			if (condition->matches_null || foreach_current_index(value) > 0)
				appendStringInfoString(&json, ", ");
			escape_json(&json, lfirst(value));
		}
		appendStringInfo(&json, "]}, %s, %s]", condition->excludes ? "true" : "false",
						 condition->inherits ? "true" : "false");
	}
	appendStringInfoChar(&json, ']');
	return json.data;
}

static void __attribute__((noreturn)) reject_filter(void)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("column \"gputrace_filter\" holds a value that gputrace_filter did not write"));
}

static const JsonbValue *
element_of(JsonbContainer *array, uint32 place, enum jbvType type)
{
	const JsonbValue *element =
		JsonContainerIsArray(array) ? getIthJsonbValueFromContainer(array, place) : NULL;

	if (!element || element->type != type)
		reject_filter();
	return element;
}

List *
filter_read(Jsonb *filter)
{
	List *conditions = NIL;

	for (uint32 i = 0; i < JB_ROOT_COUNT(filter); i++)
	{
		JsonbContainer *entry = element_of(&filter->root, i, jbvBinary)->val.binary.data;
		JsonbContainer *object = element_of(entry, 0, jbvBinary)->val.binary.data;

		if (!JsonContainerIsObject(object))
			reject_filter();
		conditions = add_members(conditions, object, element_of(entry, 1, jbvBool)->val.boolean,
								 element_of(entry, 2, jbvBool)->val.boolean);
	}
	return conditions;
}
