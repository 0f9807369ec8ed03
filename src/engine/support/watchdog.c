#include "engine/support/watchdog.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Watch *watches;
static atomic_bool device_is_lost;

double
clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

void
watch_begin(Watch *watch, int seconds)
{
	watch->deadline_ms = clock_ms() + seconds * 1e3;
	pthread_mutex_lock(&lock);
	watch->next = watches;
	watches = watch;
	pthread_mutex_unlock(&lock);
}

void
watch_end(Watch *watch)
{
	Watch **link = &watches;

	pthread_mutex_lock(&lock);
	while (*link != watch)
		link = &(*link)->next;
	*link = watch->next;
	pthread_mutex_unlock(&lock);
}

bool
watchdog_sees_hang(void)
{
	double now = clock_ms();
	bool is_hung = false;

	pthread_mutex_lock(&lock);
	for (const Watch *watch = watches; watch; watch = watch->next)
		is_hung |= now > watch->deadline_ms;
	pthread_mutex_unlock(&lock);
	return is_hung;
}

void
watchdog_note_device_lost(void)
{
	device_is_lost = true;
}

bool
watchdog_device_is_lost(void)
{
	return device_is_lost;
}
