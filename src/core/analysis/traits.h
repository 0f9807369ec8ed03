/*
 * A span's traits are the few things that the search for regressions takes from its attributes, by
 * OpenTelemetry's conventions. They are kept as a label, each cleared of ids and cut to a fixed length.
 */
#ifndef GPUTRACE_TRAITS_H
#define GPUTRACE_TRAITS_H

#include "core/format/label.h"

typedef enum Trait
{
	TRAIT_DEPLOYMENT, /* namespace and environment */
	TRAIT_PEER,       /* what a client says that it calls */
	TRAIT_REQUEST,    /* method, route and the like */
	TRAIT_STATEMENT,
	TRAIT_PATH,
	TRAIT_BATCH_SIZE,
	TRAIT_STATUS,
	TRAIT_ERROR_TYPE,
	TRAIT_ERROR_MESSAGE,
	TRAIT_COUNT
} Trait;

#define MAX_TRAIT_BYTES 240
#define MAX_TRAITS_BYTES (TRAIT_COUNT * (MAX_TRAIT_BYTES + FIELD_OVERHEAD_BYTES))

/* The attributes that traits come from, numbered from 0. */
#define TRAIT_KEY_COUNT 36
const char *trait_key(int number);

/* -1 for any other key. */
int trait_key_number(Text key);

/* The values are UTF-8, by key, and NULL where the span has none. The result lies in "to". */
Text traits_write(uint8_t to[MAX_TRAITS_BYTES], const Text values[TRAIT_KEY_COUNT]);

/* How many items the span says that it works on, or 0. */
uint32_t traits_batch_size(Text traits);

/* Cuts the middle out of a text that is longer than a trait. */
Text trait_shortened(char to[MAX_TRAIT_BYTES], Text text);

/* Clears a name of ids, and cuts it to the length of a trait. */
Text trait_from_name(char to[MAX_TRAIT_BYTES], Text name);

#endif
