/*
 * Questions two windows of spans. Whoever holds the spans, one engine or many, is
 * behind a Witness. All text is UTF-8, and all memory is the host's.
 */
#ifndef GPUTRACE_INQUIRY_H
#define GPUTRACE_INQUIRY_H

#include "core/base/dictionary.h"
#include "core/explain/portion.h"
#include "core/protocol/questions.h"
#include "core/verdict/finding.h"

typedef struct AnswerSink
{
	void (*take)(struct AnswerSink *sink, const uint8_t *answer, size_t size);
} AnswerSink;

typedef struct Witness
{
	/* Both windows can work at once, on one question each. */
	void (*put)(struct Witness *witness, Window window, const uint8_t *question, size_t size);

	/* Gives the sink one answer to that question for each part of the window. */
	void (*hear)(struct Witness *witness, Window window, AnswerSink *sink);

	/* Does not return. */
	void (*reject)(const char *problem);

	/* Then each question has one answer, always of the same spans, and one about few groups is cheap. */
	bool is_one_engine;
} Witness;

/* What to look at. NULL is no condition. */
typedef struct Scope
{
	Text service;
	Text operation;
	const Text *keys; /* NULL to choose them */
	uint32_t key_count;
	double noise_floor; /* in ms, or 0 to follow the baseline */
	bool wants_wholes;
} Scope;

/* The grades of some quantiles of a group's baseline. None is below the noise floor; with no baseline all are
 * GRADES. */
typedef struct Quantiles
{
	uint16_t p50;
	uint16_t p75;
	uint16_t p95;
	uint16_t p99;
	uint16_t p998;
} Quantiles;

typedef struct SurveyedGroup
{
	const uint8_t *key;
	uint64_t seen[WINDOWS]; /* voting spans */
	Quantiles own;
	Quantiles whole; /* if the scope wants them */
} SurveyedGroup;

typedef struct Inquiry
{
	Witness *witness;
	const Host *host;

	Text keys[MAX_QUESTION_KEYS]; /* those with the fewest values first */
	uint32_t key_count;
	uint64_t value_count; /* about how many they have */
	bool baseline_has_keys;
	double noise_floor;

	SurveyedGroup *groups; /* in key order */
	uint32_t group_count;
	uint64_t invalid_spans[WINDOWS];
	const uint8_t *invalid_key[WINDOWS];

	KeyTable values; /* each is laid out like a group's key: a key's text, and then the value */
} Inquiry;

/* One key's value, by its number in an Inquiry. */
typedef uint32_t Value;

#define NO_VALUE UINT32_MAX

/* One group's spans, which a question wants in one table. */
typedef struct Asked
{
	uint32_t group;
	uint32_t table;
	Yardstick yardstick;
} Asked;

typedef struct Question
{
	uint32_t by;
	uint32_t flags;
	Value tests[MAX_TESTS]; /* no span passes one for NO_VALUE */
	uint32_t test_count;
	uint32_t candidate_count;
	uint32_t exclusions[MAX_EXCLUSIONS];
	uint32_t exclusion_count;
	const Asked *asked; /* in the order of their tables */
	uint32_t asked_count;
} Question;

/* Finds the scope's groups, their quantiles, and the keys to try. */
Inquiry *inquiry_open(Witness *witness, Scope scope, const Host *host);

/* One with no rates, by which a span is slow and late above those times. */
Yardstick inquiry_yardstick(const Inquiry *inquiry, Quantiles quantiles, double slow, double late);

/* Has a window begin on a question, unless that is about no group. */
void inquiry_put(Inquiry *inquiry, Window window, const Question *question);

static inline Text
value_key(const Inquiry *inquiry, Value value)
{
	return key_service(inquiry->values.keys[value]);
}

static inline Text
value_text(const Inquiry *inquiry, Value value)
{
	return key_operation(inquiry->values.keys[value]);
}

/* The key's place among the inquiry's. */
uint32_t value_key_number(const Inquiry *inquiry, Value value);

/* The one that a person would rather be told of comes first. No two are equal. */
int value_compare(const Inquiry *inquiry, Value a, Value b);

#endif
