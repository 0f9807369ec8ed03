/* The temporary files in which parallel workers leave records for their leader. */
#ifndef GPUTRACE_SPILL_H
#define GPUTRACE_SPILL_H

#include "pg/source/sinks.h"

#include "storage/buffile.h"

/*
 * The leader's side. After an error the files are removed when the transaction ends, by which time the
 * workers have stopped writing to them.
 */
typedef struct Spills Spills;

Spills *spills_begin(FileSet *for_workers);
void spills_add(Spills *spills, const char *name);

/* Passes every record in the files to the sink, and removes the files. */
void spills_end(Spills *spills, RecordSink *output);

/* A worker's side. */
typedef struct Spill Spill;

Spill *spill_create(const FileSet *files);
RecordSink *spill_sink(Spill *spill);

/* Returns the name for spills_add(). */
const char *spill_close(Spill *spill);

/* Raises an error if the file has too few bytes. */
void read_exactly(BufFile *file, void *into, size_t size);

#endif
