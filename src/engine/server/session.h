/* Answers one backend's requests until it hangs up. */
#ifndef GPUTRACE_SESSION_H
#define GPUTRACE_SESSION_H

#include <stdbool.h>
#include <stdint.h>

/* Once, before the first session. */
void sessions_init(uint64_t restarts);

/* Takes over the socket. */
void session_serve(int socket);

/* Whether a backend with a newer protocol has called, which means that a newer engine is installed. */
bool sessions_saw_newer_backend(void);

#endif
