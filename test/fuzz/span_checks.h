/* What must hold of every span that the client's readers hand on, or the server would refuse it. */
#ifndef GPUTRACE_FUZZ_SPAN_CHECKS_H
#define GPUTRACE_FUZZ_SPAN_CHECKS_H

#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "ingest/base/utf8.h"
#include "ingest/span/span.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void
require(bool condition)
{
	if (!condition)
		abort();
}

/* Without it yajl would convert each number, and refuse those that only numeric can hold. */
static inline int
accept_number(void *context, const char *digits, size_t length)
{
	(void) context, (void) digits;
	return length > 0;
}

static inline bool
are_json_members(Text members)
{
	static const yajl_callbacks callbacks = {.yajl_number = accept_number};
	yajl_handle parser = yajl_alloc(&callbacks, NULL, NULL);
	bool ok = yajl_parse(parser, (const unsigned char *) "{", 1) == yajl_status_ok &&
			  (members.length == 0 ||
			   yajl_parse(parser, (const unsigned char *) members.data, members.length) == yajl_status_ok) &&
			  yajl_parse(parser, (const unsigned char *) "}", 1) == yajl_status_ok &&
			  yajl_complete_parse(parser) == yajl_status_ok;

	yajl_free(parser);
	return ok;
}

static inline bool
check_span(void *context, const Span *span)
{
	(void) context;
	require(utf8_is_clean(span->trace_id) && utf8_is_clean(span->span_id) &&
			utf8_is_clean(span->parent_span_id));
	require(utf8_is_clean(span->service) && span->service.length > 0 && utf8_is_clean(span->operation));
	require(utf8_is_clean(span->attributes) && are_json_members(span->attributes));
	require(utf8_is_clean(span->resource_attributes) && are_json_members(span->resource_attributes));
	require(span->duration == NANOS_UNKNOWN || (span->duration >= 0 && span->duration <= INT64_MAX));
	require(span->start == NANOS_UNKNOWN || (span->start >= INT64_MIN && span->start <= INT64_MAX));
	require(span->kind <= KIND_CONSUMER);
	require(span->sample_weight == 0 || span->sample_weight >= 1);
	return true;
}

#endif
