/* The copy of gputrace.so that this process has loaded, which an upgrade may since have replaced on disk. */
#ifndef GPUTRACE_LIBRARY_H
#define GPUTRACE_LIBRARY_H

#include "pg/support/pg.h"

/* The file that it was loaded from. With dynamic_library_path, that may lie outside PostgreSQL's own folders.
 */
const char *library_path(void);

/* The folder of that file, allocated in the current context. */
char *library_folder(void);

/* The version and the linker's build id, which differs between any two different builds. */
const char *library_build(void);

#endif
