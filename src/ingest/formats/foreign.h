/*
 * Files that people try and that are not read. Each is refused by name, with a way to convert it.
 */
#ifndef GPUTRACE_INGEST_FOREIGN_H
#define GPUTRACE_INGEST_FOREIGN_H

#include "ingest/span/reading.h"

typedef struct Foreign
{
	const char *detail;
	const char *command; /* may be NULL */
} Foreign;

/* By its first bytes, which leave no doubt. NULL for any other file. */
const Foreign *foreign_by_magic(Text head);

/* By words in its start. That is a guess, so use it only to explain why no span was found. */
const Foreign *foreign_by_words(Text head);

/* Fails, in place of any earlier failure. */
bool foreign_refuse(Reading *reading, const Foreign *foreign);

#endif
