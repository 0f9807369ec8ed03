#include "core/analysis/labels.h"

/* A role is the kind's digit, and then this letter for an entry point. */
#define ENTRY_POINT_LETTER 'e'

static Text
written(const LabelRoom *room, const uint8_t *end)
{
	return (Text){(const char *) room->label, (uint32_t) (end - room->label)};
}

/* On a server, server.address is the server's own. */
static uint8_t *
append_peer(uint8_t *at, const ContextParts *parts)
{
	char name[MAX_TRAIT_BYTES];

	if (parts->callee_key)
	{
		Text service = key_service(parts->callee_key);

		return label_append(at, service.length > MAX_TRAIT_BYTES ? trait_from_name(name, service) : service);
	}
	return label_append(at,
						parts->kind == SPAN_KIND_SERVER ? (Text){0} : label_field(parts->traits, TRAIT_PEER));
}

static uint8_t *
append_context(uint8_t *at, const ContextParts *parts)
{
	const char role[] = {(char) ('0' + parts->kind), ENTRY_POINT_LETTER};
	char handler[MAX_TRAIT_BYTES];

	at = label_append(at, (Text){role, 1 + parts->is_entry_point});
	at = label_append(at, label_field(parts->traits, TRAIT_DEPLOYMENT));
	at = append_peer(at, parts);
	at = label_append(at, label_field(parts->traits, TRAIT_REQUEST));
	at = label_append(at, label_field(parts->traits, TRAIT_STATEMENT));
	at = label_append(at, parts->handler_key ? trait_from_name(handler, key_operation(parts->handler_key))
											 : (Text){0});
	return label_append(at, label_field(parts->traits, TRAIT_PATH));
}

Text
context_label(LabelRoom *room, const ContextParts *parts)
{
	return written(room, append_context(room->label, parts));
}

SpanKind
context_kind(Text label)
{
	Text role = label_field(label, CONTEXT_ROLE);

	return role.length > 0 ? span_kind_parse((Text){role.data, 1}) : SPAN_KIND_UNKNOWN;
}

bool
context_is_entry_point(Text label)
{
	Text role = label_field(label, CONTEXT_ROLE);

	return role.data && role.length == 2 && role.data[1] == ENTRY_POINT_LETTER;
}

Text
folded_operation(LabelRoom *room, Text operation)
{
	Text folded = name_fold(room->folded, operation);

	return folded.length <= MAX_TEXT_BYTES ? folded : operation;
}

Text
group_label(LabelRoom *room, const uint8_t *key)
{
	Text operation = key_operation(key);
	Text folded = folded_operation(room, operation);
	uint8_t *at = label_append(label_append(room->label, key_service(key)), folded);

	return written(room, label_append(at, folded.data == operation.data ? (Text){0} : operation));
}

Text
label_operation(Text label)
{
	Text operation = label_field(label, GROUP_OPERATION);

	return operation.data ? operation : label_field(label, GROUP_FOLDED_OPERATION);
}

Text
call_label(LabelRoom *room, const uint8_t *callee_key, const ContextParts *callee, const ContextParts *caller)
{
	uint8_t *at = append_peer(room->label + group_label(room, callee_key).length, callee);

	return written(room,
				   append_context(label_append(at, label_field(callee->traits, TRAIT_STATEMENT)), caller));
}

Text
failure_label(LabelRoom *room, Text traits)
{
	uint8_t *at = label_append(room->label, label_field(traits, TRAIT_STATUS));

	at = label_append(at, label_field(traits, TRAIT_ERROR_TYPE));
	at = label_append(at, label_field(traits, TRAIT_ERROR_MESSAGE));
	return at - room->label > FAILURE_FIELDS ? written(room, at) : (Text){0};
}
