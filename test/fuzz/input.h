/* Takes a fuzzer's input apart. Past its end, everything is zero. */
#ifndef GPUTRACE_FUZZ_INPUT_H
#define GPUTRACE_FUZZ_INPUT_H

#include <stdlib.h>

#include "core/base/key.h"

#define REQUIRE(condition) ((condition) ? (void) 0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Input
{
	const uint8_t *at;
	size_t left;
} Input;

/* Up to this many bytes. */
static inline Text
take_up_to(Input *input, size_t size)
{
	Text text = {(const char *) input->at, (uint32_t) (size < input->left ? size : input->left)};

	input->at += text.length;
	input->left -= text.length;
	return text;
}

static inline void
take(Input *input, void *into, size_t size)
{
	Text text = take_up_to(input, size);

	memcpy(memset(into, 0, size), text.data, text.length);
}

static inline uint8_t
take_byte(Input *input)
{
	uint8_t byte;

	take(input, &byte, 1);
	return byte;
}

/* Mostly a small one. */
static inline uint64_t
take_number(Input *input)
{
	uint8_t first = take_byte(input);
	uint64_t number = 0;

	if (first < 248)
		return first;
	take(input, &number, first - 247);
	return number;
}

/* NULL, or up to 127 bytes. */
static inline Text
take_text(Input *input)
{
	uint8_t length = take_byte(input);

	return length < 128 ? take_up_to(input, length) : (Text){NULL, 0};
}

#define MAX_TAKEN_KEY_BYTES (KEY_HEADER_BYTES + 256)

static inline size_t
take_key(Input *input, uint8_t *into)
{
	Text service = take_text(input);

	return key_write(into, service, take_text(input));
}

#endif
