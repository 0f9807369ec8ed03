/*
 * How many spans a sampled one stands for. OpenTelemetry's samplers put the share that they reject into the
 * W3C trace state: "ot=th:c" rejects 0xc0000000000000 in 2^56, so each span that is left stands for 4.
 */
#ifndef GPUTRACE_INGEST_SAMPLING_H
#define GPUTRACE_INGEST_SAMPLING_H

#include "ingest/base/text.h"

/* 0 if the trace state has no valid threshold. */
double sample_weight_of(Text trace_state);

#endif
