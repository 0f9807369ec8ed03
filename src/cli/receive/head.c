#include "cli/receive/head.h"

#include <openssl/crypto.h>

#include "ingest/base/number.h"

#define GRPC_PATH(service) "/opentelemetry.proto.collector." service "Service/Export"

static const struct
{
	const char *path;
	Route route;
} routes[] = {
	{"/v1/traces", ROUTE_TRACES},
	{GRPC_PATH("trace.v1.Trace"), ROUTE_TRACES},
	{"/v1/logs", ROUTE_OTHER_SIGNAL},
	{GRPC_PATH("logs.v1.Logs"), ROUTE_OTHER_SIGNAL},
	{"/v1/metrics", ROUTE_OTHER_SIGNAL},
	{GRPC_PATH("metrics.v1.Metrics"), ROUTE_OTHER_SIGNAL},
	{"/v1development/profiles", ROUTE_OTHER_SIGNAL},
	{GRPC_PATH("profiles.v1development.Profiles"), ROUTE_OTHER_SIGNAL},
	{"/health", ROUTE_HEALTH},
	{"/grpc.health.v1.Health/Check", ROUTE_HEALTH},
	{"/metrics", ROUTE_METRICS},
};

static Text
text_before(Text text, char mark)
{
	const char *found = text.length > 0 ? memchr(text.data, mark, text.length) : NULL;

	return found != NULL ? (Text){text.data, (size_t) (found - text.data)} : text;
}

static Route
route_of(Text path)
{
	/* An endpoint that ends in a slash gives "//v1/traces" in some SDKs. */
	while (text_starts_with(path, TEXT("//")))
		path = text_after(path, 1);
	path.length -= text_ends_with(path, TEXT("/"));
	for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
		if (text_is(path, routes[i].path))
			return routes[i].route;
	return ROUTE_UNKNOWN;
}

static Format
format_of(Text type, bool is_http2)
{
	if (text_is_one_of(type, "application/x-protobuf|application/protobuf"))
		return FORMAT_PROTOBUF;
	if (text_is_one_of(type, "application/json"))
		return FORMAT_JSON;
	return is_http2 && text_is_one_of(type, "application/grpc|application/grpc+proto") ? FORMAT_GRPC
																					   : FORMAT_OTHER;
}

static Compression
compression_of(Text name)
{
	if (text_is_one_of(name, "|identity|none"))
		return COMPRESSION_NONE;
	if (text_is_one_of(name, "gzip|x-gzip|deflate"))
		return COMPRESSION_GZIP;
	return text_is_one_of(name, "zstd") ? COMPRESSION_ZSTD : COMPRESSION_OTHER;
}

static bool
bears_token(Text authorization, Text token)
{
	Text scheme = text_before(authorization, ' ');
	Text given = text_trim(text_after(authorization, scheme.length));

	/* memcmp's time would tell how much of a guess is right. */
	return text_is_one_of(scheme, "bearer") && given.length == token.length &&
		   CRYPTO_memcmp(given.data, token.data, token.length) == 0;
}

void
head_add(Head *head, Text name, Text value, const char *token)
{
	Nanos length;

	value = text_trim(value);
	if (text_is(name, ":method"))
		head->method = (Method) (text_position_in(value, "post|get|head") + 1);
	else if (text_is(name, ":path"))
		head->route = route_of(text_before(value, '?'));
	else if (text_is_one_of(name, "content-type"))
		head->format = format_of(text_trim(text_before(value, ';')), head->is_http2);
	else if (text_is_one_of(name, "content-encoding|grpc-encoding"))
		head->compression = compression_of(value);
	else if (text_is_one_of(name, "content-length") && decimal_parse(value, 0, &length))
		head->declared_length = (uint64_t) CLAMP(length, 0, INT64_MAX);
	else if (text_is_one_of(name, "authorization") && token != NULL)
		head->has_token = bears_token(value, text_of(token));
	else if (text_is_one_of(name, "expect"))
		head->expects_continue = text_is_one_of(value, "100-continue");
}
