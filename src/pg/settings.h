/* The gputrace.* settings. */
#ifndef GPUTRACE_SETTINGS_H
#define GPUTRACE_SETTINGS_H

#include "pg/pg.h"

extern int executor_setting;
extern int max_rows_per_pass_setting;
extern bool enable_reuse_setting;

Settings engine_settings(void);
const char *executor_name(uint32 executor);

#endif
