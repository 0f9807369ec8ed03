/*
 * How the engine reports trouble. A function that can fail returns false or NULL, having recorded the cause
 * for its thread; the connection sends that cause to the backend.
 */
#ifndef GPUTRACE_FAILURE_H
#define GPUTRACE_FAILURE_H

#include "core/protocol/protocol.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

void failure_record(ErrorKind kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For `return FAIL(...)`. */
#define FAIL(...) (failure_record(__VA_ARGS__), false)

ErrorReport *last_failure(void);

/* Writes a line to the server's log. */
void engine_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
