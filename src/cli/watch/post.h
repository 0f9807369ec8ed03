/*
 * Posts JSON with libcurl. No failure names any part of the URL.
 */
#ifndef GPUTRACE_CLI_POST_H
#define GPUTRACE_CLI_POST_H

#include <curl/curl.h>

#include "ingest/base/failure.h"
#include "ingest/base/text.h"

typedef enum Outcome
{
	OUTCOME_TAKEN,
	OUTCOME_REFUSED,  /* this body, though another may be taken */
	OUTCOME_TOO_FAST, /* the server asks for a pause */
	OUTCOME_FAILED
} Outcome;

/* One thread uses it at a time. It keeps its connection between requests. */
typedef struct Poster
{
	CURL *curl;
	struct curl_slist *headers;
	const char *url;
	char answer[48];   /* the start of the last response's body */
	int retry_after_s; /* the pause that the last response asked for, or 0 */
} Poster;

/* The URL must outlast the poster. */
void poster_open(Poster *poster, const char *url);
void poster_close(Poster *poster);

/* Fills the Failure unless the body was taken. */
Outcome poster_post(Poster *poster, Text body, Failure *failure);

#endif
