/* gputrace_regressions. The engine judges two windows of spans, and the backend any that holds profiles. */
#include "pg/functions/comparison.h"
#include "pg/support/host.h"
#include "pg/types/stored_type.h"

#include "core/verdict/rows.h"

typedef struct Judging
{
	Call *call;
	WindowPair *pair;
	Census census[WINDOWS];
	int census_count;
} Judging;

static Text
payload_text(Payload *payload, uint32 length)
{
	return length == KEY_NULL_LENGTH
			   ? (Text){0}
			   : stored_text_to_server((Text){(const char *) payload_bytes(payload, length), length});
}

static void
return_row(Call *call, Measure measure, Payload *payload)
{
	VerdictRow row;

	PAYLOAD_TAKE(payload, &row);
	put_stored_key(call, payload_key(payload));
	put_bytes(call, row.verdict, strnlen(row.verdict, sizeof(row.verdict)));
	put_bool(call, row.is_regression);
	put_double(call, row.cost, false);
	put_double(call, row.service_cost, false);
	put_string(call, measure_name(measure));
	for (Window window = 0; window < WINDOWS; window++)
		put_count(call, row.counts[window]);
	put_figures(call, row.figures, VERDICT_FIGURES);
	put_text(call, payload_text(payload, row.example_length));
	put_text(call, payload_text(payload, row.explanation_length));
	put_row(call);
}

static void
judge_here(Call *call, WindowPair *pair)
{
	Verdicts verdicts = windows_judge(pair, (CalleeVisitor){0});
	uint8 *room = palloc(MAX_VERDICT_ROW_BYTES);

	verdicts_sort_by_cost(&verdicts, backend_host());
	for (uint32 i = 0; i < verdicts.count; i++)
		return_row(call, pair->measure, &(Payload){room, verdict_row_write(room, verdicts.findings[i])});
}

static void
take_result(void *context, MessageType type, Payload *payload)
{
	Judging *judging = context;

	EXPECT_OF_ENGINE(type == (judging->census_count < WINDOWS ? RESULT_CENSUS : RESULT_VERDICTS));
	if (type == RESULT_VERDICTS)
	{
		return_row(judging->call, judging->pair->measure, payload);
		return;
	}

	Census *census = &judging->census[judging->census_count++];

	PAYLOAD_TAKE(payload, &census->counts);
	census->first_invalid_key = key_copy(payload_key(payload));
}

static uint64
run_job(Judging *judging, Window window, JobKind kind, uint64 held_generation)
{
	JobRequest request = job_request(kind);

	request.measure = (uint8) judging->pair->measure;
	request.sensitivity = judging->pair->sensitivity;
	request.held_generation = held_generation;
	return span_profiler_run_job(profiles_spans(judging->pair->profiles[window]), request,
								 (Listener){take_result, judging});
}

static void
judge_on_engine(Call *call, WindowPair *pair)
{
	Judging judging = {.call = call, .pair = pair};

	run_job(&judging, BASELINE, JOB_REGRESSIONS, run_job(&judging, CURRENT, JOB_HELD_PROFILE, 0));
	EXPECT_OF_ENGINE(judging.census_count == WINDOWS);
	windows_check(pair, judging.census);
}

SET_FUNCTION(gputrace_regressions, COMPARISON_ARGUMENTS)
{
	WindowPair *pair = windows_open(call);

	if (profiles_spans(pair->profiles[CURRENT]) && profiles_spans(pair->profiles[BASELINE]))
		judge_on_engine(call, pair);
	else
		judge_here(call, pair);
}
