/* The copy of gputrace.so that this process has loaded, which an upgrade may since have replaced on disk. */
#ifndef GPUTRACE_LIBRARY_H
#define GPUTRACE_LIBRARY_H

#include "pg/support/pg.h"

/* The file that it was loaded from. With dynamic_library_path, that may lie outside PostgreSQL's own folders.
 */
const char *library_path(void);

/* The folder of that file, allocated in the current context. */
char *library_folder(void);

/* What a background worker loads it by, where the name must fit so many bytes. */
const char *library_name(size_t capacity);

/* The version and the linker's build id, which differs between any two different builds. */
const char *library_build(void);

/*
 * Raises an error in a parallel worker whose build is not its leader's. A worker loads the library afresh, so
 * after an upgrade it runs other code, and nothing that the two exchange could be trusted.
 */
void library_require_build(const char *leaders_build);

#endif
