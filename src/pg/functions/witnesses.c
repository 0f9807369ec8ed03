#include "pg/functions/witnesses.h"

#include "executor/spi.h"

#include "pg/functions/groups.h"
#include "pg/support/keys.h"
#include "pg/types/stored_type.h"

typedef struct CallWitness
{
	Witness witness;
	Call *call;
	Job *jobs[WINDOWS];
	StringInfo answer;         /* whose room serves for each in turn */
	bytea *questions[WINDOWS]; /* that wait for their queries */
} CallWitness;

static void
reject(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("%s", problem));
}

static void
take_piece(void *answer, MessageType type, Payload *payload)
{
	size_t size = payload->size;

	EXPECT_OF_ENGINE(type == RESULT_ANSWER);
	appendBinaryStringInfo(answer, (const char *) payload_bytes(payload, size), (int) size);
}

static void
put_to_job(const Job *job, const uint8 *question, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE_BYTES)
		connection_send(job->connection, REQUEST_QUESTION, question + at, Min(size - at, PAGE_BYTES));
	connection_send(job->connection, REQUEST_ANSWER, NULL, 0);
}

static StringInfo
hear_job(const Job *job, StringInfo answer)
{
	resetStringInfo(answer);
	connection_await(job->connection, (Listener){take_piece, answer});
	return answer;
}

static void
put_to_engine(Witness *witness, Window window, const uint8 *question, size_t size)
{
	put_to_job(((CallWitness *) witness)->jobs[window], question, size);
}

static void
hear_engine(Witness *witness, Window window, AnswerSink *sink)
{
	const CallWitness *own = (CallWitness *) witness;
	StringInfo answer = hear_job(own->jobs[window], own->answer);

	sink->take(sink, (const uint8 *) answer->data, answer->len);
}

static Job *
hold_spans(SpanProfiler *profiler, Measure measure)
{
	JobRequest request = job_request(JOB_EXPLAIN);

	request.measure = (uint8) measure;
	return span_profiler_begin_job(profiler, request);
}

/* Own time gives way to durations where gputrace_regressions would take those. */
Witness *
engine_witness(Call *call, int attributes_argument, Measure measure)
{
	CallWitness *witness = palloc(sizeof(*witness));
	SpanProfiler *profilers[WINDOWS];

	*witness = (CallWitness){
		.witness = {put_to_engine, hear_engine, reject, true}, .call = call, .answer = makeStringInfo()};
	for (Window window = 0; window < WINDOWS; window++)
		profilers[window] = span_profiler_for_explaining(source_open(call, window), attributes_argument);
	for (Window window = 0; window < WINDOWS; window++)
		if (!span_profiler_has_ids(profilers[window], CHUNK_HAS_PARENT_IDS))
			measure = MEASURE_DURATION;
	for (Window window = 0; window < WINDOWS; window++)
		witness->jobs[window] = hold_spans(profilers[window], measure);
	return &witness->witness;
}

Measure
measure_asked_for(Call *call, int by_duration_argument)
{
	return DatumGetBool(call_argument(call, by_duration_argument)) ? MEASURE_DURATION : MEASURE_OWN_TIME;
}

static void
keep_for_query(Witness *witness, Window window, const uint8 *question, size_t size)
{
	((CallWitness *) witness)->questions[window] =
		cstring_to_text_with_len((const char *) question, (int) size);
}

static void
hear_query(Witness *witness, Window window, AnswerSink *sink)
{
	char *query = TextDatumGetCString(call_argument(((CallWitness *) witness)->call, window));
	bytea *asked = ((CallWitness *) witness)->questions[window];
	MemoryContext caller = CurrentMemoryContext;

	SPI_connect();
	if (SPI_execute_with_args(query, 1, (Oid[]){BYTEAOID}, (Datum[]){PointerGetDatum(asked)}, NULL, true,
							  0) != SPI_OK_SELECT ||
		SPI_gettypeid(SPI_tuptable->tupdesc, 1) != BYTEAOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH), errmsg("a query for answers must return bytea"));
	for (uint64 row = 0; row < SPI_processed; row++)
	{
		bool is_null;
		Datum value = SPI_getbinval(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, 1, &is_null);

		if (is_null)
			reject("an answer about some spans is malformed");

		const bytea *answer = DatumGetByteaPP(value);
		MemoryContext inner = MemoryContextSwitchTo(caller);

		sink->take(sink, (const uint8 *) VARDATA_ANY(answer), VARSIZE_ANY_EXHDR(answer));
		MemoryContextSwitchTo(inner);
	}
	SPI_finish();
	pfree(asked);
}

Witness *
query_witness(Call *call)
{
	CallWitness *witness = palloc(sizeof(*witness));

	*witness = (CallWitness){.witness = {keep_for_query, hear_query, reject, false}, .call = call};
	return &witness->witness;
}

void
witness_dismiss(Witness *witness)
{
	Job **jobs = ((CallWitness *) witness)->jobs;

	for (Window window = 0; window < WINDOWS && jobs[window]; window++)
		job_finish(jobs[window], (Listener){0});
}

void
witness_omit_invalid(const Witness *witness, const Inquiry *inquiry)
{
	const CallWitness *own = (const CallWitness *) witness;

	for (Window window = 0; window < WINDOWS; window++)
	{
		uint64 count = inquiry->invalid_spans[window];
		const uint8 *key = count > 0 ? stored_key_to_server(inquiry->invalid_key[window]) : NULL;

		if (key && own->jobs[window])
			omit_invalid_spans(own->jobs[window]->spans, count, key);
		else if (key)
			call_omit(own->call,
					  "Spans left out of \"%s\" for an invalid duration: " UINT64_FORMAT ", as in %s.",
					  window == CURRENT ? "current" : "baseline", count, key_label(key));
	}
}

/* What a shard does for each question. Spans without parents have their durations as their own times. */
SET_FUNCTION(gputrace_answer, 4)
{
	Measure measure = measure_asked_for(call, 3);
	const bytea *question = DatumGetByteaPP(call_argument(call, 2));
	Job *job = hold_spans(span_profiler_for_explaining(source_open(call, 0), 1), measure);

	put_to_job(job, (const uint8 *) VARDATA_ANY(question), VARSIZE_ANY_EXHDR(question));

	StringInfo answer = hear_job(job, makeStringInfo());

	job_finish(job, (Listener){0});
	put_bytes(call, answer->data, answer->len);
	put_row(call);
}
