#include "cli/watch/post.h"

#define TIMEOUT_S 10L
#define MAX_RETRY_AFTER_S 3600

static size_t
keep_answer(const char *bytes, size_t size, size_t count, void *context)
{
	Poster *poster = context;
	size_t kept = strlen(poster->answer);

	memcpy(poster->answer + kept, bytes, MIN(size * count, sizeof(poster->answer) - 1 - kept));
	return size * count;
}

/* Redirects are not followed, since they would turn a POST into a GET, or take it to another host. */
void
poster_open(Poster *poster, const char *url)
{
	*poster = (Poster){
		.curl = curl_easy_init(),
		.headers = curl_slist_append(NULL, "Content-Type: application/json"),
		.url = url,
	};
	if (poster->curl == NULL || poster->headers == NULL)
		g_error("out of memory");
	curl_easy_setopt(poster->curl, CURLOPT_URL, url);
	curl_easy_setopt(poster->curl, CURLOPT_HTTPHEADER, poster->headers);
	curl_easy_setopt(poster->curl, CURLOPT_USERAGENT, "gputrace/" GPUTRACE_VERSION);
	curl_easy_setopt(poster->curl, CURLOPT_TIMEOUT, TIMEOUT_S);
	curl_easy_setopt(poster->curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(poster->curl, CURLOPT_WRITEFUNCTION, keep_answer);
	curl_easy_setopt(poster->curl, CURLOPT_WRITEDATA, poster);
}

void
poster_close(Poster *poster)
{
	curl_easy_cleanup(poster->curl);
	curl_slist_free_all(poster->headers);
}

/* Slack gives a reason such as channel_is_archived. Other answers may quote the URL, and are not shown. */
static bool
answer_is_a_code(const Poster *poster)
{
	size_t length = strspn(poster->answer, "abcdefghijklmnopqrstuvwxyz_");

	return length > 0 && length < sizeof(poster->answer) - 1 && poster->answer[length] == '\0' &&
		   strcasestr(poster->url, poster->answer) == NULL;
}

static Outcome
judge_response(Poster *poster, Failure *failure)
{
	long status = 0;
	curl_off_t retry_after = 0;

	curl_easy_getinfo(poster->curl, CURLINFO_RESPONSE_CODE, &status);
	if (status / 100 == 2)
		return OUTCOME_TAKEN;

	curl_easy_getinfo(poster->curl, CURLINFO_RETRY_AFTER, &retry_after);
	poster->retry_after_s = (int) CLAMP(retry_after, 0, MAX_RETRY_AFTER_S);
	if (answer_is_a_code(poster))
		failure_set_cause(failure, "HTTP status %ld, %s", status, poster->answer);
	else
		failure_set_cause(failure, "HTTP status %ld%s", status,
						  status / 100 == 3 ? ", a redirect; give the URL that it leads to" : "");

	if (status == 429)
		return OUTCOME_TOO_FAST;
	return status == 400 || status == 413 || status == 422 ? OUTCOME_REFUSED : OUTCOME_FAILED;
}

Outcome
poster_post(Poster *poster, Text body, Failure *failure)
{
	memset(poster->answer, 0, sizeof(poster->answer));
	poster->retry_after_s = 0;
	curl_easy_setopt(poster->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t) body.length);
	curl_easy_setopt(poster->curl, CURLOPT_POSTFIELDS, body.data);

	CURLcode code = curl_easy_perform(poster->curl);

	if (code == CURLE_OK)
		return judge_response(poster, failure);

	/* Not CURLOPT_ERRORBUFFER's longer text, which names the host. */
	failure_set_cause(failure, "%s", curl_easy_strerror(code));
	return OUTCOME_FAILED;
}
