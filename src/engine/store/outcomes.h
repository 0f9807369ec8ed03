/*
 * What the engine derives from a chunk's whole traces for the breakdown kernel: each span's outcome, and its
 * own or inherited code for every key, in columns that are sorted by group.
 */
#ifndef GPUTRACE_OUTCOMES_H
#define GPUTRACE_OUTCOMES_H

#include "core/format/chunk_extras.h"
#include "engine/executor/commands.h"
#include "engine/store/resident_traces.h"
#include "engine/support/numbering.h"
#include "engine/support/scratch.h"

/*
 * Of the spans that one trace has in one group, about so many have a vote. The search counts only those, so
 * that a huge trace can neither make a cause nor hide one.
 */
#define VOTES_PER_TRACE 8

typedef enum Standing
{
	STANDING_VOTING,
	STANDING_MUTE,
	STANDING_INVALID, /* for its duration */
	STANDINGS
} Standing;

typedef struct OutcomeGroup
{
	WordPair digest;
	Text key;
	uint32_t starts[STANDINGS + 1];
	uint32_t weight; /* of most of its spans, if any weight is */
	uint16_t first_grade;
	uint16_t last_grade;
} OutcomeGroup;

typedef struct OutcomeKey
{
	Text name;
	bool is_unfit; /* the chunk lacks some of its values, or they are nearly unique */
	uint32_t span_count;
	uint32_t width; /* 0 if it has no codes */
	size_t codes;
	TextList values;
	const WordPair *digests; /* by value */
} OutcomeKey;

/* It is constant once it is made. Columns are given by where they start in the records. */
typedef struct Outcomes
{
	ResidentTraces resident;
	Scratch memory; /* of all that it points to */
	size_t outcomes;
	size_t wholes; /* outcomes too, with the grades of whole calls */
	size_t traces;
	size_t rows;
	size_t weights; /* 0 if no span has one */
	const OutcomeGroup *groups;
	uint32_t group_count;
	const OutcomeKey *keys;
	uint32_t key_count;
	TextList trace_ids; /* encoded */
	const uint32_t *trace_hashes;
} Outcomes;

extern const TraceForm outcomes_form;

#endif
