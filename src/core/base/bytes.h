/* Unaligned little-endian numbers, as the stored formats and the protocol hold them. */
#ifndef GPUTRACE_BYTES_H
#define GPUTRACE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Stored columns are used where they lie. Refusing to build keeps the formats the same on every machine. */
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "gputrace needs a 64-bit little-endian machine"
#endif

#define VARINT_MAX_BYTES 10

static inline uint32_t
load_u32(const void *from)
{
	uint32_t value;

	memcpy(&value, from, sizeof(value));
	return value;
}

static inline uint64_t
load_u64(const void *from)
{
	uint64_t value;

	memcpy(&value, from, sizeof(value));
	return value;
}

static inline void
store_u32(void *to, uint32_t value)
{
	memcpy(to, &value, sizeof(value));
}

/* A number of 0 to 8 bytes. */
static inline uint64_t
load_uint(const uint8_t *from, unsigned width)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < width; i++)
		value |= (uint64_t) from[i] << (8 * i);
	return value;
}

static inline void
store_uint(uint8_t *to, uint64_t value, unsigned width)
{
	for (unsigned i = 0; i < width; i++)
		to[i] = (uint8_t) (value >> (8 * i));
}

/* The fewest bytes that hold the value, and at least one. */
static inline unsigned
uint_width(uint64_t value)
{
	return (unsigned) (71 - __builtin_clzll(value | 1)) / 8;
}

/* Seven bits a byte, lowest first; the top bit says that more follow. Returns the end. */
static inline uint8_t *
store_varint(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8_t) (value | 0x80);
	*to++ = (uint8_t) value;
	return to;
}

/* Returns the end, or NULL if the number is cut short, padded or larger than 63 bits. */
static inline const uint8_t *
load_varint(const uint8_t *from, const uint8_t *end, uint64_t *value)
{
	*value = 0;
	for (unsigned shift = 0; from < end && shift < 63; shift += 7)
	{
		uint8_t byte = *from++;

		*value |= (uint64_t) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return byte == 0 && shift > 0 ? NULL : from;
	}
	return NULL;
}

#endif
