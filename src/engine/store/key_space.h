/*
 * Gives keys the numbers that group columns hold. Every job starts with a key space of its own. Resident
 * chunks hold the numbers of a shared one, which a job over them takes up in its place, and so translates
 * nothing. Keys are never removed. Key spaces are counted references, and any thread may use one.
 */
#ifndef GPUTRACE_KEY_SPACE_H
#define GPUTRACE_KEY_SPACE_H

#include "engine/support/memory.h"

typedef struct KeySpace KeySpace;

KeySpace *key_space_private(void);
KeySpace *key_space_retain(KeySpace *space);
void key_space_release(KeySpace *space);

/* Lets the owner's later jobs find a private key space, for as long as anything refers to it. */
void key_space_share(KeySpace *space, const Owner *owner);

/* Retains the owner's newest shared key spaces that have at most max_keys keys. Returns how many it found. */
size_t key_spaces_find(const Owner *owner, uint64_t max_keys, KeySpace **found, size_t capacity);

uint32_t key_space_count(KeySpace *space);

/* Gives each key its number, a new one if need be. */
bool key_space_intern(KeySpace *space, const uint8_t *const *keys, uint32_t count, uint32_t *groups);

/* The key of a group. It lasts as long as the key space. */
const uint8_t *key_space_key(KeySpace *space, uint32_t group);

typedef struct KeyedGroup
{
	const uint8_t *key;
	uint32_t group;
} KeyedGroup;

/* Fills in the groups' keys, and sorts them into key order. */
void key_space_sort(KeySpace *space, KeyedGroup *groups, size_t count);

#endif
