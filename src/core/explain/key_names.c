#include "core/explain/key_names.h"

#include <strings.h>

static const char *const symptom_words[] = {"error",   "errors",     "err",        "errno",    "exception",
											"status",  "statuscode", "outcome",    "success",  "fail",
											"failed",  "failure",    "fault",      "duration", "latency",
											"elapsed", "slow",       "stacktrace", "response", "sampler",
											"result",  "sample",     "sampling",   "timedout", NULL};
static const char *const version_words[] = {"version", "release", "revision", NULL};
static const char *const name_words[] = {"name", "pod", "tenant", NULL};
static const char *const serial_words[] = {"id",   "uid", "uuid",     "ip", "address",
										   "port", "pid", "instance", NULL};

static bool
is_lower(char letter)
{
	return letter >= 'a' && letter <= 'z';
}

static bool
is_upper(char letter)
{
	return letter >= 'A' && letter <= 'Z';
}

/* A word ends before whatever is no letter, and before a capital that follows a small letter. */
static bool
has_word(Text key, const char *const *words)
{
	for (uint32_t start = 0, end; start < key.length; start = end)
	{
		const char *text = key.data;

		end = start + 1;
		if (!is_lower(text[start]) && !is_upper(text[start]))
			continue;
		while (end < key.length && (is_lower(text[end]) || (is_upper(text[end]) && is_upper(text[end - 1]))))
			end++;
		for (const char *const *word = words; *word; word++)
			if (strlen(*word) == end - start && strncasecmp(*word, text + start, end - start) == 0)
				return true;
	}
	return false;
}

bool
key_restates_symptom(Text key)
{
	return has_word(key, symptom_words);
}

int
key_obscurity(Text key)
{
	if (text_compare(key, (Text){"service.version", sizeof("service.version") - 1}) == 0)
		return 0;
	if (has_word(key, version_words))
		return 1;
	return 2 + 2 * has_word(key, serial_words) + !has_word(key, name_words);
}
