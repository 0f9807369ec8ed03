/*
 * Waits that a signal ends, in any thread.
 */
#ifndef GPUTRACE_CLI_WAITING_H
#define GPUTRACE_CLI_WAITING_H

#include "cli/support/interrupt.h"

/* Only the main thread gets a signal, so a wait looks for one this often. */
#define WAIT_STEP_MS 100

static inline int64_t
now_ms(void)
{
	return g_get_monotonic_time() / 1000;
}

/* Waits for a time, or for a flag if one is given, which it then clears. Returns false after a signal. */
static inline bool
wait_until(int64_t time_ms, int *flag)
{
	for (int64_t left; (left = time_ms - now_ms()) >= 0 && !interrupt_is_noted();)
	{
		if (flag != NULL && g_atomic_int_compare_and_exchange(flag, true, false))
			break;
		g_usleep((gulong) MIN(left + 1, WAIT_STEP_MS) * 1000);
	}
	return !interrupt_is_noted();
}

#endif
