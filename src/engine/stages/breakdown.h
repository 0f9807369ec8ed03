/*
 * The stage that holds a window's spans, and answers questions about them until its job ends. The first
 * answer ends the job's input. core/protocol/questions.h says how both read. These run under the job's lock.
 */
#ifndef GPUTRACE_STAGE_BREAKDOWN_H
#define GPUTRACE_STAGE_BREAKDOWN_H

#include "engine/stages/stage.h"

/* Each handles the request that job->connection has just received. */
bool breakdown_take_question(Job *job);
bool breakdown_answer(Job *job);

#endif
