/*
 * What a span says about its failure outside its attributes: its status message, and its last exception. They
 * become attributes under OpenTelemetry's names, since a row has no other place for them.
 */
#ifndef GPUTRACE_INGEST_ERROR_DETAILS_H
#define GPUTRACE_INGEST_ERROR_DETAILS_H

#include "ingest/base/text.h"

#define STATUS_MESSAGE_KEY "otel.status_description"
#define EXCEPTION_TYPE_KEY "exception.type"
#define EXCEPTION_MESSAGE_KEY "exception.message"

/* Each is empty if the span lacks it. */
typedef struct ErrorDetails
{
	Text status_message;
	Text exception_type;
	Text exception_message;
} ErrorDetails;

/* Write these before the span's own attributes, which then win: of two equal keys jsonb keeps the later. */
void error_details_write(Buffer *attributes, ErrorDetails details);

#endif
