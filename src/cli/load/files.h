/*
 * The files that a command line names, with folders opened out. A zeroed FileList is empty.
 */
#ifndef GPUTRACE_CLI_FILES_H
#define GPUTRACE_CLI_FILES_H

#include <stdint.h>

#include "ingest/base/failure.h"
#include "ingest/base/text.h"

typedef struct InputFile
{
	char *name; /* the path, or "standard input" */
	bool is_standard_input;
	bool is_from_folder;
} InputFile;

typedef struct FileList
{
	InputFile *files;
	size_t count;
	uint64_t bytes;
	bool has_pipe; /* so the bytes are not all known */
} FileList;

/* Adds a file, "-", or a folder's files at any depth, by name and without the hidden ones. */
bool file_list_add(FileList *list, const char *path, Failure *failure);
void file_list_free(FileList *list);

#endif
