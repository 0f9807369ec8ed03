/* What the rules share while they judge the groups of two windows. */
#ifndef GPUTRACE_JUDGE_H
#define GPUTRACE_JUDGE_H

#include "core/analysis/labels.h"
#include "core/verdict/contrast.h"
#include "core/verdict/noise.h"

/* Spans that must have been due before their absence, or a likeness of two groups, means something. */
#define MIN_SPANS_DUE 30

/* With fewer on each side, even a tripling would go unseen at the default threshold. */
#define MIN_SPANS 10

/* In ms: what a failed call costs, beside a slow one. */
#define ERROR_COST 100

typedef struct Judge
{
	Sensitivity sensitivity;
	const Host *host;
	Workspace space;
	LabelRoom *room;
	uint8_t *key_room; /* MAX_KEY_BYTES */

	KeyTable *keys;
	Finding **by_key; /* by the key's number; the table may have later keys, which are no group's */
	uint32_t key_count;
	Finding **findings; /* in key order, without those that are folded away */
	uint32_t count;

	/* What holds for the windows as a whole. */
	double spans[WINDOWS];
	double orphan_shares[WINDOWS];
	bool has_silent_service;
	double
		new_error_bar; /* added to what a new kind of error must score, for the rare kinds that are about */

	/* For the group that is being judged. */
	KeyTable *other_keys; /* of callees that are no group */
	GroupCells *cells;
	Noise noise;
} Judge;

/* A key's number in a table, a new one if need be. */
static inline uint32_t
judge_key_number(const Judge *judge, KeyTable *keys, Text service, Text operation)
{
	return key_table_intern(keys, judge->key_room, key_write(judge->key_room, service, operation));
}

/* The finding that a group is judged as, or NULL. */
static inline Finding *
judge_find(const Judge *judge, Text service, Text operation)
{
	uint32_t number =
		key_table_find(judge->keys, judge->key_room, key_write(judge->key_room, service, operation));
	Finding *finding = number < judge->key_count ? judge->by_key[number] : NULL;

	while (finding && finding->judged_as)
		finding = finding->judged_as;
	return finding;
}

/* The same, for the group that a label of calls or of entry points starts with. */
static inline Finding *
judge_find_labelled(const Judge *judge, Text label, int fields)
{
	if (fields <= GROUP_FOLDED_OPERATION)
		return NULL;
	return judge_find(judge, label_field(label, GROUP_SERVICE), label_operation(label_prefix(label, fields)));
}

/* Calls "visit" for each service's run of findings. */
static inline void
judge_each_service(Judge *judge, void (*visit)(Judge *judge, Finding **findings, uint32_t count))
{
	for (uint32_t start = 0, end = 1; end <= judge->count; end++)
	{
		host_step(judge->host, end);
		if (end == judge->count || text_compare(key_service(judge->findings[start]->key),
												key_service(judge->findings[end]->key)) != 0)
		{
			visit(judge, judge->findings + start, end - start);
			start = end;
		}
	}
}

#endif
