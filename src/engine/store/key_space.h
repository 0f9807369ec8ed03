/*
 * Gives keys the numbers that group columns hold. A role's resident chunks share one key space, so a job over
 * them translates nothing; a job over rows has one to itself. Key spaces are counted references, and any
 * thread may use one.
 */
#ifndef GPUTRACE_KEY_SPACE_H
#define GPUTRACE_KEY_SPACE_H

#include "engine/support/memory.h"

typedef struct KeySpace KeySpace;

KeySpace *key_space_private(void);
KeySpace *key_space_shared(const Owner *owner);
KeySpace *key_space_retain(KeySpace *space);
void key_space_release(KeySpace *space);

uint32_t key_space_count(KeySpace *space);

/* Gives each key its number, a new one if need be. */
bool key_space_intern(KeySpace *space, const uint8_t *const *keys, uint32_t count, uint32_t *groups);

/* It lasts as long as the key space. */
const uint8_t *key_space_key(KeySpace *space, uint32_t group);

typedef struct KeyedGroup
{
	const uint8_t *key;
	uint32_t group;
} KeyedGroup;

/* Fills in the groups' keys, and sorts them into key order. */
void key_space_sort(KeySpace *space, KeyedGroup *groups, size_t count);

#endif
