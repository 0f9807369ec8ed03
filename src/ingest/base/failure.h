/*
 * Why something could not be done. A function that can fail returns false and fills the caller's
 * Failure; each caller on the way out adds what it knows. The first cause and place given are kept.
 * Running out of memory is no Failure: it ends the program, through g_error.
 */
#ifndef GPUTRACE_INGEST_FAILURE_H
#define GPUTRACE_INGEST_FAILURE_H

#include <glib.h>
#include <stdbool.h>

typedef struct Failure
{
	char file[1024];
	char place[96]; /* "line 7" */
	char cause[1024];
	char hint[512];
} Failure;

void failure_set_cause(Failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
void failure_set_hint(Failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
void failure_set_place(Failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));
void failure_set_file(Failure *failure, const char *name);

/* Inline, so that compilers and analysers see that "return fail(...)" returns false. */
static inline bool
failure_result(void)
{
	return false;
}

#define fail(...) (failure_set_cause(__VA_ARGS__), failure_result())
#define fail_hint(...) (failure_set_hint(__VA_ARGS__), failure_result())

static inline bool
has_failed(const Failure *failure)
{
	return failure->cause[0] != '\0';
}

#endif
