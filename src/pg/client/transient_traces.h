/*
 * Sends a job that takes whole traces the spans that it cannot take by a chunk's name. They go as transient
 * chunks, which the leader and its parallel workers each build and send on their own.
 */
#ifndef GPUTRACE_TRANSIENT_TRACES_H
#define GPUTRACE_TRANSIENT_TRACES_H

#include "pg/chunks/dealing.h"
#include "pg/client/job.h"

/* Which attributes go with the spans. */
typedef enum SentKeys
{
	SENT_TRAITS,
	SENT_AUTOMATIC, /* those that packing would keep */
	SENT_ALL
} SentKeys;

static inline SpanPurpose
sent_keys_purpose(SentKeys keys)
{
	return keys == SENT_TRAITS ? FOR_PROFILES : FOR_EXPLAINING;
}

/* The spans were dealt for the keys' purpose. This ends the deal. */
void send_dealt_traces(const Job *job, Deal *deal, SentKeys keys);

/* For a job that measures durations, which needs no trace whole. */
void send_lone_spans(const Job *job, SpanFeed feed, SentKeys keys);

/* The workers' sides of those two: a TaskLoop and a SinkFactory. */
void send_traces_loop(void *plan, Tasks *tasks, RecordSink *output);
SpanSink *lone_span_sink_for_worker(const SinkSpec *spec, RecordSink *output);

#endif
