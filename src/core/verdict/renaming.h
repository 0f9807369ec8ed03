/* Finds the groups that only changed their name, as an upgrade of an SDK makes them do. */
#ifndef GPUTRACE_RENAMING_H
#define GPUTRACE_RENAMING_H

#include "core/verdict/judge.h"

/* Gives a new group the baseline of one that went, if it seems to be that one under another name. */
void match_renamed_groups(Judge *judge);

#endif
