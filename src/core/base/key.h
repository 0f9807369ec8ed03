/*
 * A group's key as one run of bytes: the service's length and the operation's, four bytes each, then their
 * text. Equal keys are equal bytes. Chunks store this form and the protocol carries it.
 */
#ifndef GPUTRACE_KEY_H
#define GPUTRACE_KEY_H

#include "core/base/bytes.h"
#include "core/base/limits.h"

#define KEY_HEADER_BYTES 8
#define MAX_KEY_BYTES (KEY_HEADER_BYTES + 2 * MAX_TEXT_BYTES)
#define KEY_NULL_LENGTH UINT32_MAX

/* Text that someone else owns, with no terminator. It is NULL if data is. */
typedef struct Text
{
	const char *data;
	uint32_t length;
} Text;

/* Bytewise, NULL last. */
static inline int
text_compare(Text a, Text b)
{
	if (!a.data || !b.data)
		return (a.data == NULL) - (b.data == NULL);

	int order = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);

	return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

/* Neither may be NULL. Names and ids are short, and calling memcmp() would cost more than comparing them. */
static inline bool
text_is_same(Text a, Text b)
{
	size_t size = a.length;

	if (size != b.length)
		return false;
	if (size < 4 || size > 32)
		return memcmp(a.data, b.data, size) == 0;
	if (size < 8)
		return load_u32(a.data) == load_u32(b.data) &&
			   load_u32(a.data + size - 4) == load_u32(b.data + size - 4);

	size_t step = size > 16 ? 8 : 0;
	size_t last = size - 8;

	return ((load_u64(a.data) ^ load_u64(b.data)) | (load_u64(a.data + step) ^ load_u64(b.data + step)) |
			(load_u64(a.data + last - step) ^ load_u64(b.data + last - step)) |
			(load_u64(a.data + last) ^ load_u64(b.data + last))) == 0;
}

static inline Text
key_service(const uint8_t *key)
{
	uint32_t length = load_u32(key);

	return length == KEY_NULL_LENGTH ? (Text){NULL, 0}
									 : (Text){(const char *) key + KEY_HEADER_BYTES, length};
}

static inline Text
key_operation(const uint8_t *key)
{
	uint32_t length = load_u32(key + 4);
	const char *start = (const char *) key + KEY_HEADER_BYTES + key_service(key).length;

	return length == KEY_NULL_LENGTH ? (Text){NULL, 0} : (Text){start, length};
}

static inline size_t
key_size(const uint8_t *key)
{
	return (size_t) KEY_HEADER_BYTES + key_service(key).length + key_operation(key).length;
}

/* Names and ids are short, and calling memcpy() would cost more than copying them. */
static inline void
text_copy(uint8_t *to, Text text)
{
	const char *from = text.data;
	size_t size = text.length;

	if (size > 32)
		memcpy(to, from, size);
	else if (size >= 16)
	{
		memcpy(to, from, 16);
		memcpy(to + size - 16, from + size - 16, 16);
	}
	else if (size >= 4)
	{
		size_t step = size / 8 * 4;

		memcpy(to, from, 4);
		memcpy(to + step, from + step, 4);
		memcpy(to + size - 4 - step, from + size - 4 - step, 4);
		memcpy(to + size - 4, from + size - 4, 4);
	}
	else
		for (size_t i = 0; i < size; i++)
			to[i] = (uint8_t) from[i];
}

/* Returns the key's size. */
static inline size_t
key_write(uint8_t *to, Text service, Text operation)
{
	store_u32(to, service.data ? service.length : KEY_NULL_LENGTH);
	store_u32(to + 4, operation.data ? operation.length : KEY_NULL_LENGTH);
	if (service.data)
		text_copy(to + KEY_HEADER_BYTES, service);
	if (operation.data)
		text_copy(to + KEY_HEADER_BYTES + service.length, operation);
	return (size_t) KEY_HEADER_BYTES + service.length + operation.length;
}

/* The size of the key that untrusted bytes start with, or 0 if they start with none. */
size_t key_check(const uint8_t *bytes, size_t available);

/* Key order: bytewise, service first, NULL last. */
int key_compare(const uint8_t *a, const uint8_t *b);

#endif
