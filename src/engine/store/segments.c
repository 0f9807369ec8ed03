/*
 * Writing a label costs far more than a span may. So spans are first numbered by the numbers that their label
 * would be made from, and then one span of each such class has its label written.
 */
#include "engine/store/segments.h"

/* A group's number or none, in a word that holds several. */
#define GROUP_BITS 24

typedef struct Sorter
{
	const TraceColumns *columns;
	const Forest *forest;
	const SpanFacts *facts;
	const Host *host;
	LabelRoom *room;
	WordPair *key_digests; /* by group */
	uint32_t *key_places;  /* in the text */
	uint32_t *contexts;    /* by span: its class of context */
	uint32_t context_count;
	Segments result;
	uint32_t capacity;
	size_t text_capacity;
} Sorter;

/* Spans that count in the same row, unless it loses fields and so takes in more. */
typedef struct SpanClass
{
	uint32_t group;
	uint32_t label; /* a place in the classes' text */
	uint32_t label_length;
	uint32_t segment;
	uint32_t span_count;
	bool is_hurt;
} SpanClass;

/* The class of the last span of some context. The next mostly has the same partner, and so the same class. */
typedef struct Guess
{
	uint32_t partner;
	uint32_t class;
} Guess;

typedef struct Classes
{
	int kind;
	SpanClass *classes;
	uint32_t count;
	uint8_t *text;
	size_t text_size;
	size_t text_capacity;
} Classes;

static uint32_t
append_text(const Host *host, uint8_t **text, size_t *size, size_t *capacity, const void *bytes,
			size_t length)
{
	if (*size + length > UINT32_MAX)
	{
		failure_record(ERROR_LIMIT_EXCEEDED, "the names and statements of one chunk come to more than 4 GB");
		scratch_fail();
	}
	if (*size + length >= *capacity)
	{
		*capacity = 2 * (*size + length) + 1;
		*text = host_grow(host, *text, *size, *capacity);
	}
	if (length > 0)
		memcpy(*text + *size, bytes, length);
	*size += length;
	return (uint32_t) (*size - length);
}

static uint32_t
keep_text(Sorter *sorter, const void *bytes, size_t length)
{
	return append_text(sorter->host, &sorter->result.text, &sorter->result.text_size, &sorter->text_capacity,
					   bytes, length);
}

static uint32_t
handler_of(const Sorter *sorter, uint32_t span)
{
	return sorter->facts[span].handler == span ? NO_SPAN : sorter->facts[span].handler;
}

static uint64_t
group_or_none(const Sorter *sorter, uint32_t span)
{
	return span == NO_SPAN ? GROUP_MASK : forest_group(sorter->forest, span);
}

static const uint8_t *
key_or_none(const Sorter *sorter, uint32_t span)
{
	return span == NO_SPAN ? NULL : forest_key(sorter->forest, span);
}

static ContextParts
context_parts(const Sorter *sorter, uint32_t span)
{
	return (ContextParts){forest_kind(sorter->forest, span), sorter->facts[span].entry == span,
						  sorter->columns->traits[sorter->columns->trait_numbers[span]],
						  key_or_none(sorter, sorter->facts[span].callee),
						  key_or_none(sorter, handler_of(sorter, span))};
}

/* All that context_parts() depends on, with the group and whether the span is hurt. */
static WordPair
context_numbers(const Sorter *sorter, uint32_t span)
{
	uint64_t role = forest_kind(sorter->forest, span) << 2 | (sorter->facts[span].entry == span) << 1 |
					span_is_hurt(sorter->forest, sorter->facts, span);

	return (WordPair){(role << GROUP_BITS | group_or_none(sorter, span)) << 32 |
						  sorter->columns->trait_numbers[span],
					  group_or_none(sorter, sorter->facts[span].callee) << GROUP_BITS |
						  group_or_none(sorter, handler_of(sorter, span))};
}

static bool
is_measured(const Sorter *sorter, uint32_t span)
{
	return forest_has_duration(sorter->forest, span) && sorter->facts[span].own < REAL_INFINITY;
}

static bool
is_counted(const Sorter *sorter, uint32_t span)
{
	return !(sorter->forest->flags[span] & SPAN_IS_UNCOUNTED);
}

/*
 * What decides a span's class beside its context: its caller, its entry point's group, or 0. It is NO_SEGMENT
 * if the span adds nothing to a tally of this kind. A hurt caller retries or gives up, which says nothing of
 * how it calls when all is well.
 */
static inline __attribute__((always_inline)) uint32_t
partner_of(const Sorter *sorter, int kind, uint32_t span)
{
	const SpanFacts *facts = &sorter->facts[span];

	if (is_measured(sorter, span) == (kind == TALLY_INVALID) ||
		(kind != TALLY_CALLS && !is_counted(sorter, span)))
		return NO_SEGMENT;
	switch (kind)
	{
		case TALLY_CALLS:
			if (facts->caller == NO_SPAN || !is_measured(sorter, facts->caller) ||
				!is_counted(sorter, facts->caller) ||
				span_is_hurt(sorter->forest, sorter->facts, facts->caller))
				return NO_SEGMENT;
			return facts->caller;
		case TALLY_ENTRIES:
			return facts->entry != NO_SPAN ? forest_group(sorter->forest, facts->entry) : NO_SEGMENT;
		case TALLY_FAILURES:
			return forest_is_error(sorter->forest, span) ? 0 : NO_SEGMENT;
		default:
			return 0;
	}
}

/* A call's partner is here its caller's context. */
static WordPair
class_numbers(const Sorter *sorter, int kind, uint32_t span, uint32_t partner)
{
	if (kind == TALLY_CONTEXTS || kind == TALLY_CALLS)
		return (WordPair){sorter->contexts[span], partner};
	return (WordPair){forest_group(sorter->forest, span),
					  kind == TALLY_FAILURES ? sorter->columns->trait_numbers[span] : partner};
}

/* NULL if the class counts in no row after all. */
static Text
label_of(const Sorter *sorter, int kind, uint32_t span)
{
	ContextParts parts = context_parts(sorter, span);
	ContextParts caller = kind == TALLY_CALLS ? context_parts(sorter, sorter->facts[span].caller) : parts;

	switch (kind)
	{
		case TALLY_CONTEXTS:
			return context_label(sorter->room, &parts);
		case TALLY_CALLS:
			return call_label(sorter->room, forest_key(sorter->forest, span), &parts, &caller);
		case TALLY_ENTRIES:
			return group_label(sorter->room, forest_key(sorter->forest, sorter->facts[span].entry));
		case TALLY_FAILURES:
			return failure_label(sorter->room, parts.traits);
		default:
			return (Text){"", 0};
	}
}

static void
add_class(const Sorter *sorter, Classes *classes, uint32_t span)
{
	Text label = label_of(sorter, classes->kind, span);
	size_t size = classes->count * sizeof(SpanClass);

	if (classes->count > 0 && (classes->count & (classes->count - 1)) == 0)
		classes->classes = host_grow(sorter->host, classes->classes, size, 2 * size);
	classes->classes[classes->count++] = (SpanClass){
		.group =
			forest_group(sorter->forest, classes->kind == TALLY_CALLS ? sorter->facts[span].caller : span),
		.label = append_text(sorter->host, &classes->text, &classes->text_size, &classes->text_capacity,
							 label.data, label.length),
		.label_length = label.length,
		.segment = label.data ? 0 : NO_SEGMENT,
		.is_hurt = classes->kind == TALLY_CONTEXTS && span_is_hurt(sorter->forest, sorter->facts, span),
	};
}

/* Replaces each span's partner with its class. */
static Classes
classify(const Sorter *sorter, int kind, uint32_t *of_span)
{
	Classes classes = {.kind = kind, .classes = host_allocate(sorter->host, sizeof(SpanClass))};
	Numbering numbering = {.host = sorter->host};
	size_t guesses_size = sorter->context_count * sizeof(Guess);
	Guess *guesses = memset(host_allocate(sorter->host, guesses_size), 0xFF, guesses_size);

	for (uint32_t span = 0, count = sorter->forest->count; span < count; span++)
	{
		host_step(sorter->host, span);
		if (of_span[span] == NO_SEGMENT)
			continue;

		uint32_t partner = kind == TALLY_CALLS ? sorter->contexts[of_span[span]] : of_span[span];
		Guess *guess = &guesses[sorter->contexts[span]];

		if (guess->partner != partner)
		{
			*guess = (Guess){partner, number_of(&numbering, class_numbers(sorter, kind, span, partner))};
			if (guess->class == classes.count)
				add_class(sorter, &classes, span);
		}
		of_span[span] = guess->class;
		classes.classes[guess->class].span_count++;
	}
	numbering_clear(&numbering);
	host_release(sorter->host, guesses);
	return classes;
}

static Text
class_label(const Classes *classes, const SpanClass *class, int fields)
{
	return label_prefix((Text){(const char *) classes->text + class->label, class->label_length}, fields);
}

static WordPair
row_digest(const Sorter *sorter, const Classes *classes, const SpanClass *class, int fields)
{
	WordPair key = sorter->key_digests[class->group];
	WordPair row = text_digest(class_label(classes, class, fields),
							   key.first + (uint64_t) (classes->kind << 16 | fields << 8 | class->is_hurt));

	return (WordPair){row.first, row.second ^ key.second};
}

/* By group: as a TallyBuilder would, labels lose their last fields until the rows are few enough. */
static uint8_t *
fields_to_keep(const Sorter *sorter, const Classes *classes)
{
	TallyShape shape =
		classes->kind == TALLY_INVALID ? (TallyShape){.max_rows = 1} : tally_shapes[classes->kind];
	size_t groups = sorter->forest->group_count;
	uint8_t *fields = memset(host_allocate(sorter->host, groups), shape.fields, groups);
	uint32_t *rows = host_allocate(sorter->host, groups * sizeof(*rows));

	for (int tried = shape.fields, is_too_many = classes->count > shape.max_rows; is_too_many && tried > 0;
		 tried--)
	{
		Numbering distinct = {.host = sorter->host};

		memset(rows, 0, groups * sizeof(*rows));
		is_too_many = false;
		for (const SpanClass *class = classes->classes; class < classes->classes + classes->count; class ++)
		{
			uint32_t known = distinct.count;

			host_step(sorter->host, (size_t) (class - classes->classes));
			if (class->segment != NO_SEGMENT && fields[class->group] == tried &&
				number_of(&distinct, row_digest(sorter, classes, class, tried)) == known &&
				++rows[class->group] > shape.max_rows)
			{
				fields[class->group]--;
				is_too_many = true;
			}
		}
		numbering_clear(&distinct);
	}
	host_release(sorter->host, rows);
	return fields;
}

static void
add_segment(Sorter *sorter, const Classes *classes, const SpanClass *class, int fields, WordPair digest)
{
	Segments *result = &sorter->result;
	Text label = class_label(classes, class, fields);

	if (result->count == sorter->capacity)
	{
		sorter->capacity = 2 * sorter->capacity + 16;
		result->segments = host_grow(sorter->host, result->segments, result->count * sizeof(Segment),
									 sorter->capacity * sizeof(Segment));
	}
	result->segments[result->count++] =
		(Segment){.digest = digest,
				  .key = sorter->key_places[class->group],
				  .label = keep_text(sorter, label.data, label.length),
				  .label_length = label.length,
				  .kind = (uint8_t) classes->kind,
				  .fields = (uint8_t) fields,
				  .share = (uint8_t) (sorter->key_digests[class->group].second % GROUP_SHARES),
				  .is_hurt = class->is_hurt};
}

static void
make_segments(Sorter *sorter, Classes classes, uint32_t *of_span)
{
	uint8_t *fields = fields_to_keep(sorter, &classes);
	uint32_t first = sorter->result.count;
	Numbering rows = {.host = sorter->host};

	for (uint32_t i = 0; i < classes.count; i++)
	{
		SpanClass *class = &classes.classes[i];

		host_step(sorter->host, i);
		if (class->segment == NO_SEGMENT)
			continue;

		WordPair digest = row_digest(sorter, &classes, class, fields[class->group]);

		class->segment = first + number_of(&rows, digest);
		if (class->segment == sorter->result.count)
			add_segment(sorter, &classes, class, fields[class->group], digest);
		sorter->result.segments[class->segment].count += class->span_count;
	}
	for (uint32_t span = 0; classes.count > 0 && span < sorter->forest->count; span++)
		if (of_span[span] != NO_SEGMENT)
			of_span[span] = classes.classes[of_span[span]].segment;
	numbering_clear(&rows);
	host_release(sorter->host, fields);
	host_release(sorter->host, classes.classes);
	host_release(sorter->host, classes.text);
}

/* Also notes each span's partners, so that the facts, which are large, are read only once. */
static void
number_contexts(Sorter *sorter)
{
	Numbering contexts = {.host = sorter->host};

	sorter->contexts = host_allocate(sorter->host, sorter->forest->count * sizeof(uint32_t));
	for (uint32_t span = 0; span < sorter->forest->count; span++)
	{
		host_step(sorter->host, span);
		sorter->contexts[span] = number_of(&contexts, context_numbers(sorter, span));
#pragma GCC unroll 8
		for (int kind = 0; kind < SEGMENT_KINDS; kind++)
			sorter->result.of_span[kind][span] = partner_of(sorter, kind, span);
	}
	sorter->context_count = contexts.count;
	numbering_clear(&contexts);
}

static void
keep_keys(Sorter *sorter)
{
	size_t groups = sorter->forest->group_count;

	sorter->key_digests = host_allocate(sorter->host, groups * sizeof(WordPair));
	sorter->key_places = host_allocate(sorter->host, groups * sizeof(uint32_t));
	for (size_t group = 0; group < groups; group++)
	{
		const uint8_t *key = sorter->forest->keys[group];

		sorter->key_digests[group] =
			text_digest((Text){(const char *) key, (uint32_t) key_size(key)}, sorter->host->seed);
		sorter->key_places[group] = keep_text(sorter, key, key_size(key));
	}
}

Segments
segments_find(const TraceColumns *columns, const SpanFacts *facts, const Host *host)
{
	Sorter sorter = {.columns = columns,
					 .forest = &columns->forest,
					 .facts = facts,
					 .host = host,
					 .room = host_allocate(host, sizeof(LabelRoom))};
	uint32_t **of_span = sorter.result.of_span;

	keep_keys(&sorter);
	for (int kind = 0; kind < SEGMENT_KINDS; kind++)
		of_span[kind] = host_allocate(host, columns->forest.count * sizeof(uint32_t));
	number_contexts(&sorter);
	for (int kind = 0; kind < SEGMENT_KINDS; kind++)
		make_segments(&sorter, classify(&sorter, kind, of_span[kind]), of_span[kind]);
	host_release(host, sorter.contexts);
	host_release(host, sorter.room);
	return sorter.result;
}
