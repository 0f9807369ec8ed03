/*
 * gputrace receive.
 */
#include <errno.h>
#include <stdlib.h>

#include "cli/support/commands.h"
#include "cli/receive/receiver.h"

#define TOKEN_VARIABLE "GPUTRACE_RECEIVE_TOKEN"
#define MAX_TOKEN_BYTES 4096
#define MAX_DEFAULT_CONNECTIONS 8
#define MAX_CONNECTIONS 256
#define MAX_NUMBER 1000000

typedef struct CommandOptions
{
	ReceiverOptions receiver;
	const char *token_file;
} CommandOptions;

static const char description[] =
	"Usage: gputrace receive [OPTION]...\n\n"
	"Takes spans from OpenTelemetry's SDKs and Collectors into a table, and creates it if need be.\n"
	"It speaks OTLP over HTTP and gRPC, acknowledges only what is committed, and stores a batch\n"
	"that is sent again only once. GET /health and GET /metrics tell how it fares.\n";

static const char examples[] =
	"Examples:\n"
	"  gputrace receive -d mydb\n"
	"  gputrace receive --http 0.0.0.0:4318 --grpc off --token-file token --tls-cert a.crt --tls-key "
	"a.key\n\n"
	"The token may also come from " TOKEN_VARIABLE ". The exit status is 0 after SIGTERM or\n"
	"Ctrl-C, and 2 if it could not start. See also \"man gputrace\".\n";

static bool
set_number(const Option *option, void *field, const char *value, Failure *failure)
{
	guint64 most = strcmp(option->name, "connections") == 0 ? MAX_CONNECTIONS : MAX_NUMBER;
	guint64 number;

	if (!g_ascii_string_to_unsigned(value, 10, 1, most, &number, NULL))
		return fail(failure, "--%s takes a whole number from 1 to %d, not \"%s\"", option->name, (int) most,
					value);
	*(int *) field = (int) number;
	return true;
}

static bool
set_address(const Option *option, void *field, const char *value, Failure *failure)
{
	return option_set_string(option, field, strcmp(value, "off") != 0 ? value : NULL, failure);
}

#define FIELD(name) offsetof(CommandOptions, receiver.name)

static const Option table_options[] = {
	{"table", 't', "NAME", "the table, named as in SQL (default: spans)", FIELD(destination.table),
	 option_set_string},
	{"label", 0, "TEXT", "the value of the label column", FIELD(destination.label), option_set_string},
	{"no-attributes", 0, NULL, "leave the attributes column NULL", FIELD(destination.read.no_attributes),
	 option_set_flag},
	{0},
};

static const Option listening_options[] = {
	{"http", 0, "HOST:PORT", "for OTLP/HTTP, or off (default: 127.0.0.1:4318)", FIELD(http), set_address},
	{"grpc", 0, "HOST:PORT", "for OTLP/gRPC, or off (default: 127.0.0.1:4317)", FIELD(grpc), set_address},
	{"token-file", 0, "FILE", "ask clients for the bearer token in this file",
	 offsetof(CommandOptions, token_file), option_set_string},
	{"tls-cert", 0, "FILE", "speak TLS, with this certificate chain in PEM", FIELD(tls_certificate),
	 option_set_string},
	{"tls-key", 0, "FILE", "its private key", FIELD(tls_key), option_set_string},
	{0},
};

static const Option limit_options[] = {
	{"connections", 0, "NUMBER", "connections that write (default: the cores, up to 8)",
	 FIELD(intake.connections), set_number},
	{"buffer", 0, "MIB", "memory for spans that wait (default: 128)", FIELD(intake.buffer_mib), set_number},
	{"timeout", 0, "SECONDS", "how long a batch waits for its commit (default: 5)",
	 FIELD(intake.timeout_seconds), set_number},
	{"idle-timeout", 0, "SECONDS", "how long a client has for its next request (default: 60)",
	 FIELD(idle_seconds), set_number},
	{0},
};

static bool
read_token_file(const char *path, char *token, Failure *failure)
{
	FILE *file = fopen(path, "re");
	size_t length = file != NULL ? fread(token, 1, MAX_TOKEN_BYTES + 1, file) : 0;

	if (file == NULL || ferror(file))
		failure_set_cause(failure, "could not read the token in %s: %s", path, strerror(errno));
	else if (memchr(token, '\0', length) != NULL)
		failure_set_cause(failure, "the token in %s has NUL bytes; save it as UTF-8", path);
	if (file != NULL)
		fclose(file);
	return !has_failed(failure);
}

/* An empty token is refused, since a secret that failed to arrive must not leave the port open to all. */
static bool
find_token(CommandOptions *options, char room[MAX_TOKEN_BYTES + 2], Failure *failure)
{
	const char *variable = getenv(TOKEN_VARIABLE);
	const char *source = options->token_file != NULL ? options->token_file : TOKEN_VARIABLE;
	const Text byte_order_mark = TEXT("\xEF\xBB\xBF");

	if (options->token_file == NULL && variable == NULL)
		return true;
	if (options->token_file == NULL)
		g_strlcpy(room, variable, MAX_TOKEN_BYTES + 2);
	else if (!read_token_file(options->token_file, room, failure))
		return false;
	if (strlen(room) > MAX_TOKEN_BYTES)
		return fail(failure, "the token in %s is longer than the limit of %d bytes", source, MAX_TOKEN_BYTES);

	const char *token =
		g_strstrip(room + (text_starts_with(text_of(room), byte_order_mark) ? byte_order_mark.length : 0));

	options->receiver.intake.token = token;
	for (const char *next = token; *next != '\0'; next++)
		if (!g_ascii_isgraph(*next))
			return fail(failure, "the token in %s must be one word of printable ASCII", source);
	return token[0] != '\0' || fail(failure, "the token in %s is empty", source);
}

static bool
check_options(const ReceiverOptions *options, Failure *failure)
{
	const char *label = options->destination.label;

	if (options->http == NULL && options->grpc == NULL)
		return fail(failure, "--http and --grpc are both off");
	if ((options->tls_certificate == NULL) != (options->tls_key == NULL))
		return fail(failure, "--tls-cert and --tls-key go together");
	if (options->destination.connection.always_prompt)
		return fail(
			failure,
			"the receiver reconnects by itself, so it asks for no password; use .pgpass or PGPASSWORD");
	return label == NULL || g_utf8_validate(label, -1, NULL) ||
		   fail(failure, "the value of --label is not UTF-8");
}

int
receive_command(int argc, char **argv, Failure *failure)
{
	CommandOptions options = {
		.receiver = {
			.http = "127.0.0.1:4318",
			.grpc = "127.0.0.1:4317",
			.idle_seconds = 60,
			.intake = {.buffer_mib = 128,
					   .timeout_seconds = 5,
					   .connections = MIN((int) g_get_num_processors(), MAX_DEFAULT_CONNECTIONS)},
			.destination.table = "spans",
		}};
	const OptionGroup groups[] = {
		{"Table", table_options, &options},
		{"Listening (port 0 takes a free one)", listening_options, &options},
		{"Limits", limit_options, &options},
		connection_option_group(&options.receiver.destination.connection),
	};
	char token[MAX_TOKEN_BYTES + 2] = "";
	int first;

	if (!options_parse(&(Usage){description, examples, groups, G_N_ELEMENTS(groups)}, argc, argv, &first,
					   failure))
		return EXIT_TROUBLE;
	if (first < argc)
	{
		failure_set_cause(failure, "unexpected argument \"%s\"", argv[first]);
		failure_set_hint(failure, "Try \"gputrace receive --help\".");
		return EXIT_TROUBLE;
	}
	return check_options(&options.receiver, failure) && find_token(&options, token, failure) &&
				   receiver_run(&options.receiver, failure)
			   ? EXIT_SUCCESS
			   : EXIT_TROUBLE;
}
