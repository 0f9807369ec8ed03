#include "engine/support/numbering.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOT_COUNT 64

/* Each collision is a branch that cannot be foreseen, so a table stays nearly empty while that costs little.
 */
#define MAX_SPARSE_SLOT_COUNT 131072

WordPair
text_digest(Text text, uint64_t seed)
{
	XXH128_hash_t hash = XXH3_128bits_withSeed(text.data, text.length, seed);

	return (WordPair){hash.low64, hash.high64};
}

void
numbering_grow(Numbering *numbering)
{
	const Host *host = numbering->host;

	numbering->slot_count = numbering->slot_count == 0 ? FIRST_SLOT_COUNT : 2 * numbering->slot_count;
	numbering->capacity = numbering->slot_count / (numbering->slot_count <= MAX_SPARSE_SLOT_COUNT ? 8 : 2);
	numbering->pairs = host_grow(host, numbering->pairs, numbering->count * sizeof(WordPair),
								 numbering->capacity * sizeof(WordPair));
	host_release(host, numbering->slots);
	numbering->slots = host_allocate_zeroed(host, numbering->slot_count * sizeof(uint32_t));
	for (uint32_t i = 0; i < numbering->count; i++)
		*numbering_slot(numbering, numbering->pairs[i]) = i + 1;
}

void
numbering_clear(Numbering *numbering)
{
	host_release(numbering->host, numbering->pairs);
	host_release(numbering->host, numbering->slots);
	*numbering = (Numbering){.host = numbering->host};
}
