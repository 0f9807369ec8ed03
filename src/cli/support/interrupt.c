#include "cli/support/interrupt.h"

#include <errno.h>
#include <signal.h>

static volatile sig_atomic_t noted;
static PGcancel *volatile canceller;

static void
on_signal(int number)
{
	int saved_errno = errno;
	char ignored[256];

	noted = number;
	PQcancel(canceller, ignored, sizeof(ignored)); /* documented as safe in a handler */
	errno = saved_errno;
}

void
interrupt_watch(PGconn *connection)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

	/* No SA_RESTART, so that a read from an idle pipe returns. */
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int) SA_RESETHAND};

	PGcancel *former = canceller;

	canceller = PQgetCancel(connection);
	PQfreeCancel(former);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
	{
		struct sigaction before;

		/* One that is ignored stays so, as nohup intends. */
		if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

bool
interrupt_is_noted(void)
{
	return noted != 0;
}

bool
interrupt_check(Failure *failure)
{
	return noted == 0 || fail(failure, "interrupted");
}

void
interrupt_exit_if_noted(void)
{
	if (noted != 0)
		raise(noted);
}
