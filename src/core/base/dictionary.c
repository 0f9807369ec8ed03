#include "core/base/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOT_COUNT 32

static inline uint32_t
hash_of(const Host *host, Text text)
{
	return (uint32_t) XXH3_64bits_withSeed(text.data, text.length, host->seed);
}

/* The slot that holds the text, or the empty one where it belongs. */
static inline __attribute__((always_inline)) uint64_t *
slot_for(const Dictionary *dictionary, Text text, uint32_t hash)
{
	for (uint32_t at = hash;; at++)
	{
		uint64_t *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];

		if (*slot == 0 || (*slot >> 32 == hash && dictionary_has_at(dictionary, (uint32_t) *slot - 1, text)))
			return slot;
	}
}

static void
grow(Dictionary *dictionary, const Host *host)
{
	uint32_t slot_count = dictionary->slot_count > 0 ? 2 * dictionary->slot_count : FIRST_SLOT_COUNT;
	uint64_t *slots = host_allocate_zeroed(host, slot_count * sizeof(*slots));
	size_t offset_count = dictionary->slot_count > 0 ? dictionary->count + 1 : 0;

	for (uint32_t i = 0; i < dictionary->slot_count; i++)
	{
		uint32_t at = (uint32_t) (dictionary->slots[i] >> 32);

		host_step(host, i);
		if (dictionary->slots[i] == 0)
			continue;
		while (slots[at & (slot_count - 1)] != 0)
			at++;
		slots[at & (slot_count - 1)] = dictionary->slots[i];
	}
	host_release(host, dictionary->slots);
	dictionary->slots = slots;
	dictionary->slot_count = slot_count;
	dictionary->offsets = host_grow(host, dictionary->offsets, offset_count * sizeof(uint32_t),
									(slot_count / 2 + 1) * sizeof(uint32_t));
	dictionary->offsets[0] = 0;
}

uint32_t
dictionary_intern(Dictionary *dictionary, const Host *host, Text text)
{
	if (dictionary->count == dictionary->slot_count / 2)
		grow(dictionary, host);

	uint32_t hash = hash_of(host, text);
	uint64_t *slot = slot_for(dictionary, text, hash);

	if (*slot == 0)
	{
		byte_buffer_append(&dictionary->texts, host, text.data, text.length);
		dictionary->offsets[++dictionary->count] = (uint32_t) dictionary->texts.size;
		*slot = (uint64_t) hash << 32 | dictionary->count;
	}
	return (uint32_t) *slot - 1;
}

uint32_t
dictionary_find(const Dictionary *dictionary, const Host *host, Text text)
{
	if (dictionary->count == 0)
		return NOT_IN_DICTIONARY;

	const uint64_t *slot = slot_for(dictionary, text, hash_of(host, text));

	return *slot == 0 ? NOT_IN_DICTIONARY : (uint32_t) *slot - 1;
}

void
dictionary_clear(Dictionary *dictionary, const Host *host)
{
	byte_buffer_clear(&dictionary->texts, host);
	host_release(host, dictionary->offsets);
	host_release(host, dictionary->slots);
	*dictionary = (Dictionary){0};
}
