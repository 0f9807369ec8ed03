/*
 * What the search for causes asks of a window's spans, and how the answers read. Both name groups, keys and
 * values by their text, so that the answers of several engines add up.
 *
 * They are runs of varints and texts. A text is its length plus one, or 0 for NULL, and its bytes. A word is
 * a varint of up to 64 bits. A question, which any user may have written, is:
 *
 *   its kind, BY_GRADE or another; and its flags
 *   its keys: a count, and a text for each
 *
 * and then BY_GRADE, which is a survey:
 *
 *   a service and an operation, of which NULL is no condition
 *
 * or else:
 *
 *   its tests: a count, and for each the number of a key and a value, which no span has if it is NULL
 *   how many tests are candidates
 *   its exclusions: a count, and a set of tests for each
 *   for each group, in the order of their tables: its key as a text, its table, and its Yardstick's bytes
 *
 * The answer to a survey is:
 *
 *   the keys: a count, and for each its text, the spans that have it, its values, and whether it is unfit
 *   for each group: its key as a text, its spans, those with an invalid duration, how many grades follow, the
 *   first of them, and a word for the weight of each
 *
 * To another question it is, for each slot that has spans:
 *
 *   its table, and its number; BY_VALUE that counts the values in the order in which the answer first
 *   has them
 *   a bit for each word of its portion that is not 0, and those words
 *   whether it has a roll; and then the spans without a trace, the example's rank as a word and its trace id,
 *   and a byte for each register
 *
 * Then come those values, each as the number of its key and its text, and four bytes that say how many bytes
 * they take.
 */
#ifndef GPUTRACE_QUESTIONS_H
#define GPUTRACE_QUESTIONS_H

#include "core/base/byte_buffer.h"
#include "core/protocol/breakdown_layout.h"

#define ASKS_ALL_KEYS 1u  /* a survey lists every key, and not just its own */
#define ASKS_GRADES 2u    /* a survey weighs the grades, and does not just count spans */
#define ASKS_ALL_SPANS 4u /* also those that have no vote */
#define ASKS_VALUES 8u    /* BY_VALUE, the keys get slots; without it they only serve the tests */
#define ASKS_ROLLS 16u    /* for every slot BY_PAIR, and else for slot 0 */
#define ASKS_EXAMPLES 32u
#define ASKS_WHOLES 64u  /* times are those of whole calls, in place of own times */
#define ASKS_UNHURT 128u /* only spans that waited for no failure */

#define MAX_QUESTION_KEYS 64u
#define MAX_EXCLUSIONS 8u

typedef struct Writing
{
	const Host *host;
	ByteBuffer bytes;
} Writing;

/* Once it has failed, it gives zeroes and NULLs. */
typedef struct Reading
{
	const uint8_t *at;
	const uint8_t *end;
	bool has_failed;
} Reading;

static inline void
write_words(Writing *to, const uint64_t *words, size_t count)
{
	uint8_t *at = byte_buffer_room(&to->bytes, to->host, count * VARINT_MAX_BYTES);

	for (size_t i = 0; i < count; i++)
		at = store_varint(at, words[i]);
	to->bytes.size = (size_t) (at - to->bytes.bytes);
}

static inline void
write_word(Writing *to, uint64_t word)
{
	write_words(to, &word, 1);
}

static inline void
write_number(Writing *to, uint32_t number)
{
	write_word(to, number);
}

static inline void
write_portion(Writing *to, const uint64_t *words)
{
	uint64_t written[1 + PORTION_WORDS];
	uint64_t present = 0;
	size_t count = 1;

#pragma GCC unroll 32
	for (uint32_t word = 0; word < PORTION_WORDS; word++)
	{
		written[count] = words[word];
		count += words[word] != 0;
		present |= (uint64_t) (words[word] != 0) << word;
	}
	written[0] = present;
	write_words(to, written, count);
}

static inline void
write_text(Writing *to, Text text)
{
	write_number(to, text.data ? text.length + 1 : 0);
	if (text.data)
		byte_buffer_append(&to->bytes, to->host, text.data, text.length);
}

static inline bool
reading_goes_on(const Reading *from)
{
	return !from->has_failed && from->at < from->end;
}

static inline uint64_t
read_word(Reading *from)
{
	const uint8_t *at = from->at;
	uint64_t word = 0;

	for (unsigned shift = 0; !from->has_failed && at < from->end && shift < 64; shift += 7)
	{
		word |= (uint64_t) (*at & 0x7F) << shift;
		if (*at++ < 0x80)
		{
			from->at = at;
			return word;
		}
	}
	from->has_failed = true;
	return 0;
}

static inline uint32_t
read_number(Reading *from, uint32_t most)
{
	uint64_t number = read_word(from);

	from->has_failed |= number > most;
	return from->has_failed ? 0 : (uint32_t) number;
}

/* Adds to the words. */
static inline void
read_portion(Reading *from, uint64_t *words)
{
	for (uint32_t left = read_number(from, (1U << PORTION_WORDS) - 1); left != 0; left &= left - 1)
		words[LOW_ZEROES(left)] += read_word(from);
}

static inline Yardstick
read_yardstick(Reading *from)
{
	Yardstick yardstick = {0};

	from->has_failed |= (size_t) (from->end - from->at) < sizeof(yardstick);
	if (from->has_failed)
		return yardstick;
	memcpy(&yardstick, from->at, sizeof(yardstick));
	from->at += sizeof(yardstick);
	return yardstick;
}

/* It may be NULL. */
static inline Text
read_optional_text(Reading *from)
{
	uint32_t size = read_number(from, MAX_KEY_BYTES + 1);
	const char *start = (const char *) from->at;

	from->has_failed |= size > (size_t) (from->end - from->at) + 1;
	if (size == 0 || from->has_failed)
		return (Text){0};
	from->at += size - 1;
	return (Text){start, size - 1};
}

/* It is empty if the reading has failed. */
static inline Text
read_text(Reading *from)
{
	Text text = read_optional_text(from);

	from->has_failed |= !text.data;
	return text.data ? text : (Text){"", 0};
}

#endif
