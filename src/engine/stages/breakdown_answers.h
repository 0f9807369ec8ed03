/* Checks a question, has the kernel work it out, and sends the answer. It runs within scratch_run(). */
#ifndef GPUTRACE_BREAKDOWN_ANSWERS_H
#define GPUTRACE_BREAKDOWN_ANSWERS_H

#include "core/protocol/questions.h"
#include "engine/stages/breakdown_passes.h"

/* The host's memory is for this answer alone. */
void answer_question(BreakdownIndex *index, Passes *passes, Reading question, const Host *host);

#endif
