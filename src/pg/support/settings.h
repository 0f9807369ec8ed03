/* The gputrace.* settings. */
#ifndef GPUTRACE_SETTINGS_H
#define GPUTRACE_SETTINGS_H

#include "pg/support/pg.h"

extern int executor_setting;
extern int max_rows_per_pass_setting;
extern bool enable_reuse_setting;
extern bool enable_page_reading_setting;

void settings_define(void);

/* Those that only an administrator may change, in the form that the engine takes. */
Settings engine_settings(void);

/* This backend and its current role, as the engine knows them. */
Owner current_owner(void);

const char *executor_name(uint32 executor);

#endif
