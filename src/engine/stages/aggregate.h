/*
 * The stage that adds up spans by group. It works in rounds: a kernel fills the table of cells from as many
 * spans as fit, and the host folds the cells into exact totals.
 */
#ifndef GPUTRACE_STAGE_AGGREGATE_H
#define GPUTRACE_STAGE_AGGREGATE_H

#include "engine/stages/stage.h"
#include "engine/stages/totals.h"

/* For a later stage's finish. It is NULL if the job lacks this stage. */
const Totals *aggregate_totals(const Job *job);

#endif
