#include "cli/watch/destination.h"

#include <curl/curl.h>

#include "cli/watch/message.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

const DestinationKind alertmanager_kind = {
	.name = "alertmanager",
	.variable = "GPUTRACE_ALERTMANAGER_URL",
	.path = "/api/v2/alerts",
	.keeps_alerts = true,
	.write_body = message_write_alert,
};

const DestinationKind slack_kind = {
	.name = "slack",
	.variable = "GPUTRACE_SLACK_URL",
	.pause_ms = 1000, /* Slack takes one message a second, and may not show those of a burst */
	.write_body = message_write_slack,
};

const DestinationKind webhook_kind = {
	.name = "webhook",
	.variable = "GPUTRACE_WEBHOOK_URL",
	.write_body = message_write_json,
};

static const DestinationKind output_kind = {.name = "output", .write_body = message_write_text};

static void
destination_free(void *pointer)
{
	Destination *destination = pointer;

	g_free(destination->name);
	g_free(destination->url);
	g_free(destination->digest);
	g_free(destination);
}

GPtrArray *
destinations_new(void)
{
	return g_ptr_array_new_with_free_func(destination_free);
}

static int
count_of_kind(const GPtrArray *destinations, const DestinationKind *kind)
{
	int count = 0;

	for (guint i = 0; i < destinations->len; i++)
		count += ((const Destination *) destinations->pdata[i])->kind == kind;
	return count;
}

static void
add(GPtrArray *destinations, const DestinationKind *kind, const char *url)
{
	int number = count_of_kind(destinations, kind) + 1;
	Destination destination = {
		.kind = kind,
		.name = number == 1 ? g_strdup(kind->name) : g_strdup_printf("%s %d", kind->name, number),
		.url = g_strdup(url),
		.digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url != NULL ? url : "", -1),
	};

	g_ptr_array_add(destinations, g_memdup2(&destination, sizeof(destination)));
}

/* The caller frees it. */
static char *
url_part(CURLU *url, CURLUPart which)
{
	char *part = NULL;

	if (curl_url_get(url, which, &part, 0) != CURLUE_OK)
		g_error("out of memory");

	char *copy = g_strdup(part);

	curl_free(part);
	return copy;
}

static void
end_path_with(CURLU *url, const char *ending)
{
	g_autofree char *path = url_part(url, CURLUPART_PATH);

	if (g_str_has_suffix(path, "/"))
		path[strlen(path) - 1] = '\0';

	g_autofree char *whole = g_strconcat(path, g_str_has_suffix(path, ending) ? "" : ending, NULL);

	if (curl_url_set(url, CURLUPART_PATH, whole, 0) != CURLUE_OK)
		g_error("out of memory");
}

bool
destinations_add(GPtrArray *destinations, const DestinationKind *kind, const char *url, const char *origin,
				 Failure *failure)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(url));
	g_autoptr(CURLU) parsed = curl_url();

	if (g_ascii_strncasecmp(trimmed, "http://", 7) != 0 && g_ascii_strncasecmp(trimmed, "https://", 8) != 0)
		return fail(failure, "%s takes a URL that starts with http:// or https://", origin);

	CURLUcode code = curl_url_set(parsed, CURLUPART_URL, trimmed, 0);

	if (code != CURLUE_OK)
		return fail(failure, "%s has a URL that is not valid: %s", origin, curl_url_strerror(code));
	if (kind->path != NULL)
		end_path_with(parsed, kind->path);

	g_autofree char *whole = url_part(parsed, CURLUPART_URL);

	add(destinations, kind, whole);
	return true;
}

static bool
add_from_variable(GPtrArray *destinations, const DestinationKind *kind, Failure *failure)
{
	const char *value = g_getenv(kind->variable);
	g_auto(GStrv) urls = g_strsplit_set(value != NULL ? value : "", " \t\r\n", -1);

	for (char **url = urls; *url != NULL; url++)
		if (**url != '\0' && !destinations_add(destinations, kind, *url, kind->variable, failure))
			return false;
	return true;
}

bool
destinations_complete(GPtrArray *destinations, Failure *failure)
{
	static const DestinationKind *const kinds[] = {&alertmanager_kind, &slack_kind, &webhook_kind};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (count_of_kind(destinations, kinds[i]) == 0 && !add_from_variable(destinations, kinds[i], failure))
			return false;
	if (destinations->len == 0)
		add(destinations, &output_kind, NULL);
	return true;
}
