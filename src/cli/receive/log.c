#include "cli/receive/log.h"

#include <stdarg.h>
#include <stdatomic.h>

#include "cli/support/terminal.h"

#define QUIET_MICROS (10 * G_TIME_SPAN_SECOND)

static __attribute__((format(printf, 2, 0))) void
print_formatted(const char *level, const char *format, va_list arguments)
{
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	flockfile(stderr);
	print_message(level, text);
	funlockfile(stderr);
}

void
log_message(const char *level, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_formatted(level, format, arguments);
	va_end(arguments);
}

void
log_warning(Topic topic, const char *format, ...)
{
	static _Atomic int64_t quiet_until[TOPIC_COUNT];
	int64_t now = g_get_monotonic_time();
	int64_t until = quiet_until[topic];
	va_list arguments;

	if (now < until || !atomic_compare_exchange_strong(&quiet_until[topic], &until, now + QUIET_MICROS))
		return;
	va_start(arguments, format);
	print_formatted("warning", format, arguments);
	va_end(arguments);
}
