/* Numbers pairs of words from 0, in the order first seen. It allocates from a host, and does no locking. */
#ifndef GPUTRACE_NUMBERING_H
#define GPUTRACE_NUMBERING_H

#include "core/base/host.h"

typedef struct WordPair
{
	uint64_t first;
	uint64_t second;
} WordPair;

/* It starts as all zeroes, but for its host. */
typedef struct Numbering
{
	const Host *host;
	WordPair *pairs; /* by number */
	uint32_t count;
	uint32_t capacity;
	uint32_t slot_count;
	uint32_t *slots; /* a number plus one */
} Numbering;

/* 128 bits that stand for a text. Two of a million million texts would share them once in 10^14 tries. */
WordPair text_digest(Text text, uint64_t seed);

void numbering_grow(Numbering *numbering);

/* Leaves it empty and usable. */
void numbering_clear(Numbering *numbering);

/* Users choose the pairs, but not the seed. */
static inline uint32_t *
numbering_slot(const Numbering *numbering, WordPair pair)
{
	uint64_t seed = numbering->host->seed;
	unsigned __int128 mixed = (unsigned __int128) (pair.first ^ seed) *
							  (pair.second ^ (seed << 32 | seed >> 32) ^ 0x9E3779B97F4A7C15U);

	for (uint32_t at = (uint32_t) (((uint64_t) mixed ^ (uint64_t) (mixed >> 64)) * 0x9E3779B97F4A7C15U >> 32);
		 ; at++)
	{
		uint32_t *slot = &numbering->slots[at & (numbering->slot_count - 1)];

		if (*slot == 0 || (numbering->pairs[*slot - 1].first == pair.first &&
						   numbering->pairs[*slot - 1].second == pair.second))
			return slot;
	}
}

static inline uint32_t
number_of(Numbering *numbering, WordPair pair)
{
	if (numbering->count == numbering->capacity)
		numbering_grow(numbering);

	uint32_t *slot = numbering_slot(numbering, pair);

	if (*slot == 0)
	{
		numbering->pairs[numbering->count] = pair;
		*slot = ++numbering->count;
	}
	return *slot - 1;
}

#endif
