/* The labels under which a span counts in the tallies of a profile. All text is UTF-8. */
#ifndef GPUTRACE_LABELS_H
#define GPUTRACE_LABELS_H

#include "core/analysis/traits.h"
#include "core/base/names.h"
#include "core/base/span_kind.h"
#include "core/format/profile.h"

/* Each label that is written lies here, until the next. */
typedef struct LabelRoom
{
	uint8_t label[3 * MAX_TEXT_BYTES + 2 * MAX_TRAITS_BYTES];
	char folded[FOLDED_BYTES(MAX_TEXT_BYTES)];
} LabelRoom;

/* All that a span's context depends on. A key is NULL where there is no such span. */
typedef struct ContextParts
{
	SpanKind kind;
	bool is_entry_point;
	Text traits;
	const uint8_t *callee_key;
	const uint8_t *handler_key;
} ContextParts;

Text context_label(LabelRoom *room, const ContextParts *parts);

/* For the tally of entry points. */
Text group_label(LabelRoom *room, const uint8_t *key);

Text call_label(LabelRoom *room, const uint8_t *callee_key, const ContextParts *callee,
				const ContextParts *caller);

/* NULL if the traits say nothing of how the span failed. */
Text failure_label(LabelRoom *room, Text traits);

SpanKind context_kind(Text label);
bool context_is_entry_point(Text label);

/* The operation that a group's label names; its folded name if the label has lost the field. */
Text label_operation(Text label);

/* name_fold(), unless the result would be too long for a key. */
Text folded_operation(LabelRoom *room, Text operation);

#endif
