/* The rules for groups that lack spans in a window. */
#ifndef GPUTRACE_PRESENCE_H
#define GPUTRACE_PRESENCE_H

#include "core/verdict/judge.h"

void judge_presence(Judge *judge);

#endif
