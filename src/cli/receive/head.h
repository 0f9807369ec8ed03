/*
 * What a request's method, path and headers say, whichever version of HTTP brought them.
 */
#ifndef GPUTRACE_CLI_RECEIVE_HEAD_H
#define GPUTRACE_CLI_RECEIVE_HEAD_H

#include <stdint.h>

#include "ingest/base/text.h"

typedef enum Method
{
	METHOD_OTHER,
	METHOD_POST,
	METHOD_GET,
	METHOD_HEAD
} Method;

typedef enum Route
{
	ROUTE_UNKNOWN,
	ROUTE_TRACES,
	ROUTE_OTHER_SIGNAL, /* logs, metrics or profiles, sent by an SDK */
	ROUTE_HEALTH,
	ROUTE_METRICS /* the receiver's own */
} Route;

typedef enum Format
{
	FORMAT_OTHER,
	FORMAT_PROTOBUF,
	FORMAT_JSON,
	FORMAT_GRPC
} Format;

typedef enum Compression
{
	COMPRESSION_NONE,
	COMPRESSION_GZIP,
	COMPRESSION_ZSTD,
	COMPRESSION_OTHER
} Compression;

/* Zeroed, it is a request with no headers. */
typedef struct Head
{
	uint64_t declared_length;
	Method method;
	Route route;
	Format format;
	Compression compression;
	bool is_http2;
	bool has_token;
	bool expects_continue;
} Head;

/* The method and the path come as ":method" and ":path", as in HTTP/2. The token may be NULL. */
void head_add(Head *head, Text name, Text value, const char *token);

#endif
