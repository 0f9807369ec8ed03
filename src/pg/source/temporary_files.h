/* A set of temporary files that a backend shares with its parallel workers. */
#ifndef GPUTRACE_TEMPORARY_FILES_H
#define GPUTRACE_TEMPORARY_FILES_H

#include "pg/support/pg.h"

#include "storage/fileset.h"

/*
 * The set may be copied to other processes. After an error its files are removed when the transaction ends,
 * by which time the workers have stopped writing to them.
 */
FileSet *temporary_files_create(void);

/* Removes the files, which must be closed, and frees the set. */
void temporary_files_remove(FileSet *files);

typedef struct FileName
{
	char text[24];
} FileName;

/* A name that no other file of any running process has. */
FileName file_name_create(void);

#endif
