/*
 * What was odd in the input without being wrong, counted for the warnings at the end of a load.
 */
#ifndef GPUTRACE_INGEST_ODDITIES_H
#define GPUTRACE_INGEST_ODDITIES_H

#include <stdint.h>

typedef enum Oddity
{
	ODD_NO_DURATION,
	ODD_BAD_DURATION,
	ODD_NO_START,
	ODD_EARLY_START,
	ODD_NO_ZONE,
	ODD_NO_SERVICE,
	ODD_NO_OPERATION,
	ODD_PID_AS_SERVICE,
	ODD_ID_NOT_HEX,
	ODD_BAD_TEXT,
	ODD_NOT_UTF8,
	ODD_REPEAT,
	ODD_OTHER_SIGNAL,
	ODD_UNKNOWN_RECORD,
	ODD_OTHER_LINE,
	ODD_QUERY_ERROR,
	ODD_SURPLUS_END,
	ODD_LEGACY_EVENT,
	ODD_NO_ERROR_COLUMN,
	ODD_NO_TRACE_COLUMN,
	ODD_NO_SPAN_COLUMN,
	ODD_NO_PARENT_COLUMN,
	ODD_NAME_COLUMN_UNUSED,
	ODD_UNKNOWN_STATUS,
	ODD_DURATION_DISAGREES,
	ODD_ROW_SKIPPED,
	ODD_TOTAL_KEPT,
	ODD_FILE_SKIPPED,
	ODD_OVERLAP,
	ODD_UNCHECKED,
	ODD_WEIGHT_DROPPED,
	ODDITY_COUNT
} Oddity;

typedef struct Oddities
{
	uint64_t count[ODDITY_COUNT];
	char *first_file[ODDITY_COUNT]; /* owned; NULL where no one file is meant */
} Oddities;

void oddities_add(Oddities *oddities, Oddity oddity, uint64_t count, const char *file);
void oddities_free(Oddities *oddities);

/* The warning for an oddity that was counted. The caller frees it. */
char *oddity_describe(const Oddities *oddities, Oddity oddity);

#endif
