/* gputrace_explain and gputrace_partial_regressions, and the forms of them that reports and shards use. */
#include "pg/functions/witnesses.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/json.h"

#include "pg/chunks/packed_keys.h"
#include "pg/functions/comparison.h"
#include "pg/support/host.h"
#include "pg/types/stored_type.h"

#include "core/explain/causes.h"
#include "core/explain/partial.h"

/* Of a key or a value in a sentence. */
#define MAX_QUOTED_BYTES 120

/* The first two arguments are the windows. Partial regressions have their sensitivity from the third on. */
enum
{
	ARG_SERVICE = 2,
	ARG_OPERATION,
	ARG_ATTRIBUTES,
	ARG_TOP,
	EXPLAIN_ARGUMENTS,
	ARG_PARTIAL_ATTRIBUTES = 5,
	PARTIAL_ARGUMENTS
};

static const char *const symptom_names[] = {
	[TROUBLE_SLOW] = "slow", [TROUBLE_LATE] = "slow", [TROUBLE_FAILING] = "failing", [NEW_VALUE] = "new"};
static const char *const trouble_phrases[] = {
	[TROUBLE_SLOW] = "are slow", [TROUBLE_LATE] = "are above the baseline's p75", [TROUBLE_FAILING] = "fail"};
static const char *const verdict_names[] = {[TROUBLE_TIME] = "slower",
											[TROUBLE_HUNG] = "slower tail",
											[TROUBLE_FAILING] = "failing",
											[TROUBLE_STALLED] = "slower tail"};

/* Shards send text that this server has not checked. */
static Text
server_text(Text stored)
{
	if (stored.data && !stored_text_is_valid(stored))
		ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
				errmsg("some spans' text is not valid UTF8"));
	return stored_text_to_server(stored);
}

static char *
server_string(Text stored)
{
	Text text = server_text(stored);

	return pnstrdup(text.data, text.length);
}

static Text
name_from(Datum name, bool is_null)
{
	char *string = is_null ? NULL : TextDatumGetCString(name);

	/* No span has a longer name, nor the first bytes of one. */
	Text stored = string ? stored_text_from_server((Text){string, (uint32) strlen(string)}) : (Text){0};

	stored.length = Min(stored.length, MAX_TEXT_BYTES + 1);
	return stored;
}

static Scope
scope_with_keys(const Call *call, int argument)
{
	if (call_argument_is_null(call, argument))
		return (Scope){0};

	const List *names = attribute_names(call, argument);
	Text *keys = palloc(list_length(names) * sizeof(*keys));

	for (int i = 0; i < list_length(names); i++)
	{
		const char *name = strVal(list_nth(names, i));

		keys[i] = stored_text_from_server((Text){name, (uint32) strlen(name)});
	}
	return (Scope){.keys = keys, .key_count = list_length(names)};
}

static void
put_values(Call *call, const Inquiry *inquiry, const Value *values, uint32 count)
{
	StringInfo object = makeStringInfo();

	appendStringInfoChar(object, '{');
	for (uint32 i = 0; i < count && values[i] != NO_VALUE; i++)
	{
		appendStringInfoString(object, i > 0 ? "," : "");
		escape_json(object, server_string(value_key(inquiry, values[i])));
		appendStringInfoChar(object, ':');
		escape_json(object, server_string(value_text(inquiry, values[i])));
	}
	appendStringInfoChar(object, '}');
	put_datum(call, DirectFunctionCall1(jsonb_in, CStringGetDatum(object->data)), false);
}

static const char *
shortened(Text stored)
{
	char *string = server_string(stored);
	int length = (int) strlen(string);
	int kept = pg_mbcliplen(string, length, MAX_QUOTED_BYTES);

	return kept == length ? string : psprintf("%.*s...", kept, string);
}

static const char *
phrase_of(const Inquiry *inquiry, Value value)
{
	return psprintf("%s = %s", shortened(value_key(inquiry, value)), shortened(value_text(inquiry, value)));
}

/* Two or three digits, and never an exponent. */
static const char *
figure(double number)
{
	return psprintf("%.*f", number >= 10 || number <= 0 ? 0 : (int) Min(1 - floor(log10(number)), 9), number);
}

static const char *
describe_cause(const Inquiry *inquiry, const FoundCause *cause)
{
	const char *where = phrase_of(inquiry, cause->values[0]);
	double spans = portion_spans(&cause->spans);

	if (cause->trouble == NEW_VALUE)
		return psprintf("%s is new, on %.0f%% of the spans", where,
						100 * spans / fmax(cause->all_spans, spans));
	if (cause->values[1] != NO_VALUE)
		where = psprintf("%s and %s", where, phrase_of(inquiry, cause->values[1]));
	return psprintf("with %s, %.0f of %.0f spans %s, where %s would be expected", where,
					portion_bad(&cause->spans, cause->trouble), spans, trouble_phrases[cause->trouble],
					figure(portion_expected(&cause->spans, cause->trouble)));
}

static void
put_cause(Call *call, const Inquiry *inquiry, const FoundCause *cause)
{
	put_string(call, symptom_names[cause->trouble]);
	put_values(call, inquiry, cause->values, lengthof(cause->values));
	put_values(call, inquiry, cause->aliases, cause->alias_count);
	put_int64(call, llround(portion_spans(&cause->spans)));
	if (cause->trouble == NEW_VALUE)
		put_nulls(call, 4);
	else
	{
		put_int64(call, llround(portion_bad(&cause->spans, cause->trouble)));
		put_double(call, portion_expected(&cause->spans, cause->trouble), false);
		put_double(call, cause->share, false);
		put_double(call, cause->score, false);
	}
	put_text(call, server_text(cause->example));
	put_string(call, describe_cause(inquiry, cause));
}

static uint32
top_from(const Call *call)
{
	if (call_argument_is_null(call, ARG_TOP))
		return UINT32_MAX;

	int32 top = DatumGetInt32(call_argument(call, ARG_TOP));

	if (top < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("top must not be negative"));
	return (uint32) top;
}

/* Why there is nothing to search, or NULL. */
static const char *
lack_of(const Inquiry *inquiry)
{
	uint64 baseline_spans = 0;

	for (uint32 i = 0; i < inquiry->group_count; i++)
		baseline_spans += inquiry->groups[i].seen[BASELINE];
	return baseline_spans == 0 ? "no baseline" : inquiry->key_count == 0 ? "no attributes" : NULL;
}

/* A place of 0 is not returned. Those who pass one have been warned of invalid spans by the regressions. */
static void
explain_scope(Call *call, Witness *witness, Scope scope, int place)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace inquiry", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Inquiry *inquiry = inquiry_open(witness, scope, backend_host());
	Causes causes = causes_find(inquiry, scope.service.data != NULL, top_from(call));

	for (uint32 i = 0; i < causes.count; i++)
	{
		if (place > 0)
			put_int32(call, place);
		put_int32(call, (int32) i + 1);
		put_cause(call, inquiry, &causes.items[i]);
		put_row(call);
	}
	if (place > 0 && lack_of(inquiry))
	{
		put_int32(call, place);
		put_nulls(call, 1);
		put_string(call, lack_of(inquiry));
		put_nulls(call, 9);
		put_row(call);
	}
	MemoryContextSwitchTo(caller);
	if (place == 0)
		witness_omit_invalid(witness, inquiry);
	MemoryContextDelete(context);
}

static void
explain_one(Call *call, Witness *witness)
{
	Scope scope = scope_with_keys(call, ARG_ATTRIBUTES);

	scope.service =
		name_from(call->fcinfo->args[ARG_SERVICE].value, call_argument_is_null(call, ARG_SERVICE));
	scope.operation =
		name_from(call->fcinfo->args[ARG_OPERATION].value, call_argument_is_null(call, ARG_OPERATION));
	explain_scope(call, witness, scope, 0);
	witness_dismiss(witness);
}

static void
explain_each(Call *call, Witness *witness)
{
	Scope scope = scope_with_keys(call, ARG_ATTRIBUTES);
	ArrayIterator services =
		array_create_iterator(DatumGetArrayTypeP(call_argument(call, ARG_SERVICE)), 0, NULL);
	ArrayIterator operations =
		array_create_iterator(DatumGetArrayTypeP(call_argument(call, ARG_OPERATION)), 0, NULL);
	Datum names[2];
	bool nulls[2];

	for (int place = 1;
		 array_iterate(services, &names[0], &nulls[0]) && array_iterate(operations, &names[1], &nulls[1]);
		 place++)
	{
		scope.service = name_from(names[0], nulls[0]);
		scope.operation = name_from(names[1], nulls[1]);
		explain_scope(call, witness, scope, place);
	}
	witness_dismiss(witness);
}

static const char *
describe_partial(const Inquiry *inquiry, const PartialFinding *finding)
{
	const char *now = figure(finding->now * (finding->trouble == TROUBLE_TIME ? 1 : 100));
	const char *before = figure(finding->before * (finding->trouble == TROUBLE_TIME ? 1 : 100));
	const char *change =
		finding->trouble == TROUBLE_TIME ? psprintf("a typical call takes %s ms, up from %s ms", now, before)
		: finding->trouble == TROUBLE_FAILING
			? psprintf("%s%% of calls fail, up from %s%%", now, before)
			: psprintf("%s%% of calls take over %s ms, up from %s%%", now, figure(finding->mark), before);

	if (finding->value != NO_VALUE)
		return psprintf("with %s (%s%% of its calls), %s", phrase_of(inquiry, finding->value),
						figure(100 * finding->share), change);
	return finding->hidden_by.data
			   ? psprintf("at the same mix of %s, %s", shortened(finding->hidden_by), change)
			   : change;
}

static void
find_partial(Call *call, Witness *(*summon)(Call *call))
{
	Sensitivity sensitivity = sensitivity_from_args(call);
	Scope scope = scope_with_keys(call, ARG_PARTIAL_ATTRIBUTES);
	Witness *witness = summon(call);

	scope.noise_floor = sensitivity.noise_floor;
	scope.wants_wholes = true;

	Inquiry *inquiry = inquiry_open(witness, scope, backend_host());
	PartialFindings findings = partial_find(inquiry, sensitivity);

	witness_dismiss(witness);
	witness_omit_invalid(witness, inquiry);
	for (const PartialFinding *finding = findings.items; finding < findings.items + findings.count; finding++)
	{
		put_text(call, server_text(key_service(inquiry->groups[finding->group].key)));
		put_text(call, server_text(key_operation(inquiry->groups[finding->group].key)));
		put_string(call, verdict_names[finding->trouble]);
		put_values(call, inquiry, &finding->value, 1);
		put_int64(call, llround(finding->spans));
		put_double(call, finding->z, false);
		put_double(call, finding->cost, false);
		put_text(call, server_text(finding->example));
		put_string(call, describe_partial(inquiry, finding));
		put_row(call);
	}
}

static Witness *
engine_witness_for_partial(Call *call)
{
	return engine_witness(call, ARG_PARTIAL_ATTRIBUTES, MEASURE_OWN_TIME);
}

SET_FUNCTION(gputrace_explain, EXPLAIN_ARGUMENTS)
{
	top_from(call);
	explain_one(call, engine_witness(call, ARG_ATTRIBUTES, MEASURE_OWN_TIME));
}

/* Its by_duration follows the arguments of gputrace_explain. */
SET_FUNCTION(gputrace_explain_each, EXPLAIN_ARGUMENTS + 1)
{
	explain_each(call, engine_witness(call, ARG_ATTRIBUTES, measure_asked_for(call, EXPLAIN_ARGUMENTS)));
}

SET_FUNCTION(gputrace_partial_regressions, PARTIAL_ARGUMENTS)
{
	find_partial(call, engine_witness_for_partial);
}

SET_FUNCTION(gputrace_explain_by_queries, EXPLAIN_ARGUMENTS)
{
	explain_one(call, query_witness(call));
}

SET_FUNCTION(gputrace_explain_each_by_queries, EXPLAIN_ARGUMENTS)
{
	explain_each(call, query_witness(call));
}

SET_FUNCTION(gputrace_partial_by_queries, PARTIAL_ARGUMENTS)
{
	find_partial(call, query_witness);
}
