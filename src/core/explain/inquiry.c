#include "core/explain/inquiry.h"

#include "core/explain/key_names.h"

uint32_t
value_key_number(const Inquiry *inquiry, Value value)
{
	uint32_t number = 0;

	while (text_compare(inquiry->keys[number], value_key(inquiry, value)) != 0)
		number++;
	return number;
}

int
value_compare(const Inquiry *inquiry, Value a, Value b)
{
	int order = key_obscurity(value_key(inquiry, a)) - key_obscurity(value_key(inquiry, b));

	return order != 0 ? order : key_compare(inquiry->values.keys[a], inquiry->values.keys[b]);
}

static void
write_question(Writing *to, const Inquiry *inquiry, const Question *question)
{
	write_number(to, question->by);
	write_number(to, question->flags);
	write_number(to, inquiry->key_count);
	for (uint32_t i = 0; i < inquiry->key_count; i++)
		write_text(to, inquiry->keys[i]);
	write_number(to, question->test_count);
	for (uint32_t i = 0; i < question->test_count; i++)
	{
		Value value = question->tests[i];

		write_number(to, value == NO_VALUE ? 0 : value_key_number(inquiry, value));
		write_text(to, value == NO_VALUE ? (Text){0} : value_text(inquiry, value));
	}
	write_number(to, question->candidate_count);
	write_number(to, question->exclusion_count);
	for (uint32_t i = 0; i < question->exclusion_count; i++)
		write_number(to, question->exclusions[i]);
	for (const Asked *asked = question->asked; asked < question->asked + question->asked_count; asked++)
	{
		const uint8_t *key = inquiry->groups[asked->group].key;

		host_step(to->host, (size_t) (asked - question->asked));
		write_text(to, (Text){(const char *) key, (uint32_t) key_size(key)});
		write_number(to, asked->table);
		byte_buffer_append(&to->bytes, to->host, &asked->yardstick, sizeof(Yardstick));
	}
}

void
inquiry_put(Inquiry *inquiry, Window window, const Question *question)
{
	Writing written = {.host = inquiry->host};
	Question asked = *question;

	if (question->asked_count == 0)
		return;
	if (window != CURRENT)
		asked.flags &= ~(ASKS_ROLLS | ASKS_EXAMPLES);
	write_question(&written, inquiry, &asked);
	inquiry->witness->put(inquiry->witness, window, written.bytes.bytes, written.bytes.size);
	byte_buffer_clear(&written.bytes, inquiry->host);
}
