/* A run of bytes that grows at its end. It starts as all zeroes, and allocates from a host. */
#ifndef GPUTRACE_BYTE_BUFFER_H
#define GPUTRACE_BYTE_BUFFER_H

#include "core/base/host.h"

typedef struct ByteBuffer
{
	uint8_t *bytes;
	size_t size;
	size_t capacity;
} ByteBuffer;

/* The buffer's end, with room for so many more bytes. The caller adds to the size what it writes there. */
static inline uint8_t *
byte_buffer_room(ByteBuffer *buffer, const Host *host, size_t more)
{
	if (buffer->size + more >= buffer->capacity)
	{
		buffer->capacity = 2 * (buffer->size + more) + 64;
		buffer->bytes = host_grow(host, buffer->bytes, buffer->size, buffer->capacity);
	}
	return buffer->bytes + buffer->size;
}

static inline void
byte_buffer_append(ByteBuffer *buffer, const Host *host, const void *bytes, size_t size)
{
	memcpy(byte_buffer_room(buffer, host, size), bytes, size);
	buffer->size += size;
}

/* Leaves it empty and usable. */
static inline void
byte_buffer_clear(ByteBuffer *buffer, const Host *host)
{
	host_release(host, buffer->bytes);
	*buffer = (ByteBuffer){0};
}

#endif
