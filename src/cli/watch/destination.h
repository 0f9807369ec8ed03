/*
 * Where messages go. A URL may be a secret, so it is never printed, stored or quoted in an error: a
 * destination has a name for that, and a digest by which the database knows it.
 */
#ifndef GPUTRACE_CLI_DESTINATION_H
#define GPUTRACE_CLI_DESTINATION_H

#include "cli/render/rows.h"
#include "ingest/base/text.h"

typedef struct DestinationKind
{
	const char *name; /* also its option's */
	const char *variable;
	const char *path;  /* that its URL must end in, or NULL */
	int pause_ms;      /* between two requests */
	bool keeps_alerts; /* it takes arrays of them, and drops one that is not repeated */
	void (*write_body)(Buffer *to, Row message, const char *trace_url);
} DestinationKind;

extern const DestinationKind alertmanager_kind, slack_kind, webhook_kind;

typedef struct Destination
{
	const DestinationKind *kind;
	char *name; /* "slack", or "slack 2" for the second */
	char *url;  /* NULL for standard output */
	char *digest;
} Destination;

/* An empty array of Destinations, which owns those that are added. */
GPtrArray *destinations_new(void);

/* "origin" is the option or variable that gave the URL, for an error. */
bool destinations_add(GPtrArray *destinations, const DestinationKind *kind, const char *url,
					  const char *origin, Failure *failure);

/* Adds the URLs in the variable of each kind that has none yet. With none at all, adds standard output. */
bool destinations_complete(GPtrArray *destinations, Failure *failure);

#endif
