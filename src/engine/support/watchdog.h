/*
 * Notices a driver call that never returns. Such a thread cannot be stopped from inside, so the engine stops
 * telling its background worker that it is well, and is replaced.
 */
#ifndef GPUTRACE_WATCHDOG_H
#define GPUTRACE_WATCHDOG_H

#include <stdbool.h>

/* Lives on the stack of the thread that makes the call. */
typedef struct Watch
{
	struct Watch *next;
	double deadline_ms;
} Watch;

/* A batch takes milliseconds and opening a device under a second; these allow for a very busy host. */
#define DRIVER_CALL_SECONDS 20
#define DRIVER_OPEN_SECONDS 60

void watch_begin(Watch *watch, int seconds);
void watch_end(Watch *watch);

/* A lost device cannot be trusted again, so the engine leaves once its jobs have been told. */
void watchdog_note_device_lost(void);
bool watchdog_device_is_lost(void);

bool watchdog_sees_hang(void);

double clock_ms(void);

#endif
