/*
 * Allocation that does not return failure. Without memory the program exits, and the server then
 * rolls back whatever was under way. The caller frees what it is given.
 */
#ifndef GPUTRACE_INGEST_MEMORY_H
#define GPUTRACE_INGEST_MEMORY_H

#include <stddef.h>

#define lengthof(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void out_of_memory(void);
void *allocate_zeroed(size_t size) __attribute__((returns_nonnull));
void *reallocate(void *block, size_t size) __attribute__((returns_nonnull));
char *string_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#endif
