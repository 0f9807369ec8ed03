/*
 * Base64, in which protobuf's JSON form writes bytes.
 */
#ifndef GPUTRACE_INGEST_BASE64_H
#define GPUTRACE_INGEST_BASE64_H

#include "ingest/base/text.h"

void base64_encode(Buffer *to, Text bytes);

/* True if the text, in either alphabet and with or without padding, holds exactly count bytes. */
bool base64_decode(Text text, char *bytes, size_t count);

#endif
