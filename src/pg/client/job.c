#include "pg/client/job.h"

#include "pg/chunks/read_spans.h"
#include "pg/client/selected_span.h"
#include "pg/support/keys.h"
#include "pg/support/settings.h"
#include "pg/types/stored_type.h"
#include "pg/client/uploader.h"

JobRequest
job_request(JobKind kind)
{
	return (JobRequest){.settings = engine_settings(),
						.owner = current_owner(),
						.kind = kind,
						.stages = job_kinds[kind].stages,
						.executor = (uint32) executor_setting,
						.max_rows_per_pass = (uint32) max_rows_per_pass_setting,
						.top = UINT64_MAX,
						.may_reuse = enable_reuse_setting};
}

/* The chunks' names go with the first message, if they are listed by now and it can hold them all. */
static void
send_request(Job *job)
{
	JobRequest answer;
	StringInfoData message;
	Payload reply;

	initStringInfo(&message);
	appendBinaryStringInfo(&message, (const char *) &job->request, sizeof(job->request));
	if (job->chunks && chunk_store_count(job->chunks) <= MAX_CHUNKS_PER_REQUEST)
		for (size_t i = 0; i < chunk_store_count(job->chunks); i++)
			appendBinaryStringInfo(&message, (const char *) &chunk_store_at(job->chunks, i)->name,
								   sizeof(ChunkName));
	job->connection = connection_open(REQUEST_BEGIN, message.data, (size_t) message.len,
									  SLOT_BYTES(job->request.slots_have_times), &reply);
	PAYLOAD_TAKE(&reply, &answer);
	EXPECT_OF_ENGINE(!answer.took_names || job->chunks);
	job->request.has_baseline = answer.has_baseline;
	job->request.took_names = answer.took_names;
	job->request.max_upload_spans = answer.max_upload_spans;
}

Job *
job_begin(Call *call, JobRequest request, const Source *spans, ColumnSet columns)
{
	Job *job = palloc(sizeof(*job));

	request.is_packed = spans && spans->kind == SOURCE_PACKED;
	request.is_parallel = spans && (!request.is_packed || (request.stages & STAGES_TAKING_TRACES));
	request.slots_have_times = (request.stages & STAGES_READING_TIMES) != 0;
	*job = (Job){.call = call, .request = request, .spans = spans, .columns = columns};
	INSTR_TIME_SET_CURRENT(job->started);

	/* Any other column narrows the chunks, and the engine must hear of that before their names. */
	if (may_begin_with_names(&request) && columns == WITH(CHUNK))
		job->chunks = chunk_store_read(spans, columns);
	send_request(job);
	return job;
}

void
job_change_baseline(Job *job, const uint8 digest[BASELINE_DIGEST_BYTES])
{
	connection_drop(job->connection);
	memcpy(job->request.baseline_digest, digest, BASELINE_DIGEST_BYTES);
	job->request.has_baseline = job->request.took_names = false;
	send_request(job);
}

static void
fetch_candidate(Job *job, Payload *payload)
{
	MemoryContext caller = MemoryContextSwitchTo(job->selected_context);
	Candidate candidate;
	SpanIds span;

	PAYLOAD_TAKE(payload, &candidate);
	EXPECT_OF_ENGINE(job->selected && candidate.chunk < chunk_store_count(job->chunks));

	const StoredChunk *chunk = chunk_store_at(job->chunks, candidate.chunk);

	EXPECT_OF_ENGINE(candidate.row < chunk->header.span_count);

	int64 start_time = job->request.stages & STAGE(ANOMALIES)
						   ? chunk_store_time(job->chunks, chunk, candidate.row)
						   : TIME_NULL;

	chunk_store_ids(job->chunks, chunk, candidate.row, &span);
	selected_span_put(job->selected, &candidate, start_time, stored_text_to_server(span.ids[ID_TRACE]),
					  stored_text_to_server(span.ids[ID_SPAN]));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(job->selected_context);
}

static void
on_result(void *context, MessageType type, Payload *payload)
{
	Job *job = context;

	if (type == RESULT_CANDIDATES && job->chunks)
	{
		fetch_candidate(job, payload);
		return;
	}
	EXPECT_OF_ENGINE(job->listener.on_result);
	job->listener.on_result(job->listener.context, type, payload);
}

/*
 * Waits until the engine has the whole baseline. Parallel workers have connections of their own, so their
 * spans could otherwise arrive before it.
 */
static void
await_readiness(const Job *job)
{
	connection_send(job->connection, REQUEST_READY, NULL, 0);
	connection_await(job->connection, (Listener){0});
}

void
job_send_spans(Job *job, RecordSink *selected)
{
	StageSet stages = job->request.stages;

	if (!job->request.is_packed)
	{
		if (stages & STAGE(SCORE))
			await_readiness(job);
		read_spans(job->spans, job->columns,
				   span_sender_create(job->connection, stages, selected, (MarkVisitor){0}),
				   (SinkSpec){.kind = SINK_SPAN_SENDER,
							  .parameters = {stages, connection_generation(job->connection)}},
				   selected);
		return;
	}
	job->selected = selected;
	job->selected_context =
		AllocSetContextCreate(CurrentMemoryContext, "gputrace selected span", ALLOCSET_DEFAULT_SIZES);
	if (!job->chunks)
		job->chunks = chunk_store_read(job->spans, job->columns);
	if (job->request.took_names)
		job->finishes_unasked =
			upload_named_chunks(job->connection, &job->request, job->chunks, (Listener){on_result, job}) == 0;
	else
		upload_chunks(job->connection, &job->request, job->chunks, (Listener){on_result, job});
}

SpanSink *
job_sink(Job *job, MarkVisitor marks)
{
	return span_sender_create(job->connection, job->request.stages, NULL, marks);
}

/* A scoring job's count of spans replaces the earlier jobs', since those only computed its baseline. */
static void
add_to_run(const Job *job, Run *run)
{
	JobResult before = run->jobs;
	instr_time elapsed;

	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, job->started);
	run->jobs = job->result;
	run->jobs.span_count += job->request.stages & STAGE(SCORE) ? 0 : before.span_count;
	run->jobs.passes += before.passes;
	run->jobs.chunks_uploaded += before.chunks_uploaded;
	run->jobs.chunks_resident += before.chunks_resident;
	run->jobs.engine_ms += before.engine_ms;
	run->read_ms += INSTR_TIME_GET_MILLISEC(elapsed) - connection_waited_ms(job->connection);
	run->job_count++;
}

void
job_finish(Job *job, Listener listener)
{
	job->listener = listener;
	if (job->finishes_unasked)
		ereport(DEBUG1, errmsg_internal("gputrace runs a job in one exchange"));
	else
		connection_send(job->connection, REQUEST_FINISH, NULL, 0);

	Payload reply = connection_await(job->connection, (Listener){on_result, job});

	PAYLOAD_TAKE(&reply, &job->result);
	job->result.device[sizeof(job->result.device) - 1] = '\0';
	if (job->result.spans.first_problem != 0)
		job->problem_key = key_copy(payload_key(&reply));
	if (job->chunks)
		chunk_store_close(job->chunks);
	add_to_run(job, &job->call->run);
	if (!stages_are_held(job->request.stages))
		connection_release(job->connection);
}

Aggregate
payload_aggregate(MessageType type, Payload *payload)
{
	Aggregate aggregate = {0};

	EXPECT_OF_ENGINE(type == RESULT_AGGREGATES);
	PAYLOAD_TAKE(payload, &aggregate.row);
	aggregate.key = payload_key(payload);
	if (aggregate.row.sketch_size > 0)
	{
		aggregate.sketch = payload_bytes(payload, aggregate.row.sketch_size);
		EXPECT_OF_ENGINE(aggregate.row.sketch_size >= SKETCH_HEADER_BYTES);
	}
	return aggregate;
}
