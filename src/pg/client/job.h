/*
 * A job on the engine, from a backend's side. The steps are: begin it, send its groups, send its spans, and
 * finish it. An error at any point drops the job.
 */
#ifndef GPUTRACE_JOB_H
#define GPUTRACE_JOB_H

#include "pg/client/span_sender.h"
#include "pg/chunks/stored_chunks.h"

#include "portability/instr_time.h"

typedef struct Job
{
	Call *call;
	JobRequest request;
	Connection *connection;
	instr_time started;

	const Source *spans;
	ColumnSet columns;
	ChunkStore *chunks;
	RecordSink *selected;
	Listener listener;
	MemoryContext selected_context;
	bool finishes_unasked; /* the engine had all the input that the first message named */

	/* Once it has finished. */
	JobResult result;
	const uint8 *problem_key; /* of the first span with a problem */
} Job;

/* Has this connection's settings, and no policy. */
JobRequest job_request(JobKind kind);

/* The source and its chosen columns are those that job_send_spans() will read. It is NULL if there is none.
 */
Job *job_begin(Call *call, JobRequest request, const Source *spans, ColumnSet columns);

/* Drops a job that has only begun, and begins it again with another baseline. No chunk is listed twice. */
void job_change_baseline(Job *job, const uint8 digest[BASELINE_DIGEST_BYTES]);

/*
 * Reads the source, in parallel if possible, and sends its spans. Those that the engine selects go to the
 * record sink, during this call or during job_finish().
 */
void job_send_spans(Job *job, RecordSink *selected);

/*
 * An alternative to job_send_spans(), for a caller that produces the spans itself or wants the mark of each.
 * The caller finishes the sink.
 */
SpanSink *job_sink(Job *job, MarkVisitor marks);

/* Gives the listener the results, and adds the job to the call's run. */
void job_finish(Job *job, Listener listener);

/* What a RESULT_AGGREGATES holds for one group. The key and the sketch last until the next message. */
typedef struct Aggregate
{
	AggregateRow row;
	const uint8 *key;
	const uint8 *sketch; /* NULL unless the request wants sketches */
} Aggregate;

Aggregate payload_aggregate(MessageType type, Payload *payload);

#endif
