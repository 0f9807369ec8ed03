/* gputrace_entry_points. */
#include "pg/functions/comparison.h"
#include "pg/types/stored_type.h"

#include "utils/float.h"
#include "utils/json.h"
#include "utils/jsonb.h"

#include "core/verdict/explanation.h"

/* What all its callers lose, in ms. */
static double
harm_of(const EntryChange *entry)
{
	double time = entry->is_slower ? entry->means[CURRENT] - entry->means[BASELINE] : 0;
	double errors = entry->is_failing ? entry->error_rates[CURRENT] - entry->error_rates[BASELINE] : 0;

	return (time + ERROR_COST * errors) * entry->weight;
}

static int
compare_harm(const void *left, const void *right, void *unused)
{
	const Finding *a = *(const Finding *const *) left;
	const Finding *b = *(const Finding *const *) right;

	if (harm_of(a->entry) != harm_of(b->entry))
		return harm_of(a->entry) > harm_of(b->entry) ? -1 : 1;
	return key_compare(a->key, b->key);
}

static void
append_name(StringInfo json, const char *member, Text name)
{
	name = stored_text_to_server(name);
	appendStringInfo(json, "\"%s\": ", member);
	if (name.data)
		escape_json(json, pnstrdup(name.data, name.length));
	else
		appendStringInfoString(json, "null");
}

static Datum
causes_as_jsonb(const EntryChange *entry)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	for (const Cause *cause = entry->causes; cause && (entry->is_slower || entry->is_failing);
		 cause = cause->next)
	{
		appendStringInfoString(&json, cause == entry->causes ? "{" : ", {");
		append_name(&json, "service", key_service(cause->finding->key));
		appendStringInfoString(&json, ", ");
		append_name(&json, "operation", key_operation(cause->finding->key));
		appendStringInfo(&json, ", \"added_per_call\": %s, \"added_error_rate\": %s}",
						 float8out_internal(cause->added_time), float8out_internal(cause->added_errors));
	}
	appendStringInfoChar(&json, ']');
	return DirectFunctionCall1(jsonb_in, CStringGetDatum(json.data));
}

static const char *
verdict_of(const EntryChange *entry)
{
	if (entry->is_failing)
		return entry->is_slower ? "slower and failing" : "failing";
	return entry->is_slower ? "slower" : "no worse";
}

static void
return_entry_point(Call *call, const Finding *finding)
{
	const EntryChange *entry = finding->entry;
	const double tests[] = {entry->z_slow, entry->z_error};
	MemoryContext caller = MemoryContextSwitchTo(call->row_context);
	Explanation explanation;

	explanation_write_entry(&explanation, finding);
	put_stored_key(call, finding->key);
	put_string(call, verdict_of(entry));
	put_bool(call, entry->is_slower || entry->is_failing);
	for (Window window = 0; window < WINDOWS; window++)
		put_count(call, (uint64) entry->counts[window]);
	put_figures(call, entry->means, WINDOWS);
	put_figures(call, entry->error_rates, WINDOWS);
	put_figures(call, tests, lengthof(tests));
	put_datum(call, causes_as_jsonb(entry), false);
	put_stored_string(call, explanation.text);
	MemoryContextSwitchTo(caller);
	put_row(call);
}

SET_FUNCTION(gputrace_entry_points, COMPARISON_ARGUMENTS)
{
	Verdicts verdicts = windows_judge(windows_open(call), (CalleeVisitor){0});
	uint32 count = 0;

	for (uint32 i = 0; i < verdicts.count; i++)
		if (verdicts.findings[i]->entry)
			verdicts.findings[count++] = verdicts.findings[i];
	qsort_interruptible(verdicts.findings, count, sizeof(Finding *), compare_harm, NULL);
	for (uint32 i = 0; i < count; i++)
		return_entry_point(call, verdicts.findings[i]);
}
