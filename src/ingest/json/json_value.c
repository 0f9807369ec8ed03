#include "ingest/json/json_value.h"

#include "ingest/base/json_writer.h"

bool
json_member_nanos(const JsonValue *object, const char *key, int power, Nanos *nanos, Failure *failure)
{
	const JsonValue *member = json_member(object, key);

	*nanos = NANOS_UNKNOWN;
	if (member == NULL || (member->type == JSON_STRING && member->text.length == 0))
		return true;
	if (member->type == JSON_ARRAY || member->type == JSON_OBJECT)
		return fail(failure, "\"%s\" is a list or an object, not a number", key);
	return decimal_parse(member->text, power, nanos) ||
		   fail(failure, "\"%s\" is \"%.*s\", not a number", key, TEXT_SHOWN(member->text));
}

Text
json_camel_case(Text key, char *room)
{
	size_t length = 0;

	for (size_t i = 0; i < key.length; i++)
	{
		if (key.data[i] == '_' && i + 1 < key.length && is_letter(key.data[i + 1]))
			room[length++] = (char) (ascii_lower(key.data[++i]) - 'a' + 'A');
		else
			room[length++] = key.data[i];
	}
	return (Text){room, length};
}

void
json_write_members_of(Buffer *to, const JsonValue *object)
{
	if (object == NULL || object->type != JSON_OBJECT)
		return;
	for (const JsonValue *member = object->first; member != NULL; member = member->next)
	{
		json_write_key(to, member->key);
		json_write_value(to, member);
	}
}

void
json_write_value(Buffer *to, const JsonValue *value)
{
	switch (value != NULL ? value->type : JSON_NULL)
	{
		case JSON_NULL:
		case JSON_ENTERED:
			buffer_add_text(to, TEXT("null"));
			break;
		case JSON_BOOLEAN:
			buffer_add_text(to, value->text);
			break;
		case JSON_NUMBER:
			json_write_number(to, value->text);
			break;
		case JSON_STRING:
			json_write_string(to, value->text);
			break;
		case JSON_ARRAY:
			buffer_add_char(to, '[');
			for (const JsonValue *element = value->first; element != NULL; element = element->next)
			{
				json_write_comma(to);
				json_write_value(to, element);
			}
			buffer_add_char(to, ']');
			break;
		case JSON_OBJECT:
			buffer_add_char(to, '{');
			json_write_members_of(to, value);
			buffer_add_char(to, '}');
			break;
	}
}
