/* The temporary files in which parallel workers leave records for their leader. */
#ifndef GPUTRACE_SPILL_H
#define GPUTRACE_SPILL_H

#include "pg/source/sinks.h"
#include "pg/source/temporary_files.h"

#include "storage/buffile.h"

typedef struct Spill Spill;

Spill *spill_create(const FileSet *files);
RecordSink *spill_sink(Spill *spill);

/* Returns the file's name, which is empty if there were no records. Later records go to a new file. */
FileName spill_close(Spill *spill);

/* The leader's side: passes every record in the file to the sink, and removes the file. */
void spill_replay(FileSet *files, const char *name, RecordSink *output);

/* Raises an error if the file has too few bytes. */
void read_exactly(BufFile *file, void *into, size_t size);

#endif
