#include "core/explain/inquiry.h"

#include "core/explain/key_names.h"

/* So much weight would overflow the sums of expectations. */
#define MAX_WEIGHT (UINT64_C(1) << 47)

typedef struct Adding
{
	AnswerSink sink;
	Inquiry *inquiry;
	Window window;
	const Question *question;
	Breakdown *breakdown;
	ByteBuffer mentioned; /* the Values that this answer has named */
	ByteBuffer room;
} Adding;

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

static Entry *
entry_at(Breakdown *breakdown, const Host *host, uint32_t table, uint32_t slot)
{
	uint32_t place[] = {table, slot};
	uint32_t number =
		dictionary_intern(&breakdown->places, host, (Text){(const char *) place, sizeof(place)});

	if (number == breakdown->capacity)
	{
		breakdown->capacity = 2 * breakdown->capacity + 64;
		breakdown->entries =
			host_grow(host, breakdown->entries, number * sizeof(Entry), breakdown->capacity * sizeof(Entry));
	}
	if (number == breakdown->count)
		breakdown->entries[breakdown->count++] = (Entry){.table = table, .slot = slot};
	return &breakdown->entries[number];
}

static uint32_t
read_value_slot(Adding *adding, Reading *answer)
{
	Inquiry *inquiry = adding->inquiry;
	uint32_t known = (uint32_t) (adding->mentioned.size / sizeof(Value));
	uint32_t mention = read_number(answer, known + (inquiry->key_count > 0));

	if (mention > known)
	{
		Text key = inquiry->keys[read_number(answer, inquiry->key_count - 1)];
		Text text = read_text(answer);
		uint8_t *room =
			byte_buffer_room(&adding->room, inquiry->host, KEY_HEADER_BYTES + key.length + text.length);
		Value value = key_table_intern(&inquiry->values, room, key_write(room, key, text));

		byte_buffer_append(&adding->mentioned, inquiry->host, &value, sizeof(value));
	}
	return mention == 0 ? 0 : load_u32(adding->mentioned.bytes + (mention - 1) * sizeof(Value)) + 1;
}

static void
add_roll(Entry *entry, Reading *answer, const Host *host)
{
	Roll *roll = entry->roll = entry->roll ? entry->roll : host_allocate_zeroed(host, sizeof(Roll));

	roll->untraced += read_word(answer);

	uint64_t rank = read_word(answer);
	Text example = read_optional_text(answer);
	Text registers = read_text(answer);

	if (rank > roll->example_rank && example.data)
	{
		roll->example_rank = rank;
		roll->example = (Text){host_copy(host, example.data, example.length), example.length};
	}
	answer->has_failed |= registers.length != REGISTERS;
	for (uint32_t i = 0; !answer->has_failed && i < REGISTERS; i++)
		if ((uint8_t) registers.data[i] > roll->registers[i])
			roll->registers[i] = (uint8_t) registers.data[i];
}

static void
take_answer(AnswerSink *sink, const uint8_t *bytes, size_t size)
{
	Adding *adding = (Adding *) sink;
	const Question *question = adding->question;
	const Inquiry *inquiry = adding->inquiry;
	Reading answer = {bytes, bytes + size, false};

	adding->mentioned.size = 0;
	for (size_t step = 0; reading_goes_on(&answer); step++)
	{
		uint32_t table = read_number(&answer, question->asked[question->asked_count - 1].table);
		uint32_t slot =
			question->by == BY_VALUE ? read_value_slot(adding, &answer) : read_number(&answer, UINT32_MAX);
		Entry *entry = entry_at(adding->breakdown, inquiry->host, table, slot);
		Portion *portion = &entry->sides[adding->window];

		host_step(inquiry->host, step);
		read_portion(&answer, portion->words);
		if (read_number(&answer, 1))
			add_roll(entry, &answer, inquiry->host);
		if (portion->words[PORTION_WEIGHT] >= MAX_WEIGHT)
			inquiry->witness->reject(
				"the spans to explain can stand for at most 549755813887, by their sample_weight");
	}
	if (answer.has_failed)
		inquiry->witness->reject("an answer about some spans is malformed");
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

void
inquiry_hear(Inquiry *inquiry, Window window, const Question *question, Breakdown *breakdown)
{
	Adding adding = {.sink = {take_answer},
					 .inquiry = inquiry,
					 .window = window,
					 .question = question,
					 .breakdown = breakdown};

	if (question->asked_count == 0)
		return;
	inquiry->witness->hear(inquiry->witness, window, &adding.sink);
	byte_buffer_clear(&adding.mentioned, inquiry->host);
	byte_buffer_clear(&adding.room, inquiry->host);
}

void
inquiry_ask(Inquiry *inquiry, Window window, const Question *question, Breakdown *breakdown)
{
	inquiry_put(inquiry, window, question);
	inquiry_hear(inquiry, window, question, breakdown);
}

void
inquiry_ask_both(Inquiry *inquiry, const Question questions[WINDOWS], Breakdown *breakdown)
{
	for (Window window = 0; window < WINDOWS; window++)
		inquiry_put(inquiry, window, &questions[window]);
	for (Window window = 0; window < WINDOWS; window++)
		inquiry_hear(inquiry, window, &questions[window], breakdown);
}

const Entry *
breakdown_find(const Breakdown *breakdown, const Host *host, uint32_t table, uint32_t slot)
{
	static const Entry empty;
	uint32_t place[] = {table, slot};
	uint32_t number = dictionary_find(&breakdown->places, host, (Text){(const char *) place, sizeof(place)});

	return number == NOT_IN_DICTIONARY ? &empty : &breakdown->entries[number];
}

void
breakdown_add_rest(Breakdown *breakdown, const Host *host, const Breakdown *whole, const Breakdown *part)
{
	for (uint32_t i = 0; i < whole->count; i++)
	{
		const Entry *all = &whole->entries[i];
		const Entry *some = breakdown_find(part, host, all->table, all->slot);

		host_step(host, i);
		for (Window window = 0; window < WINDOWS; window++)
		{
			if (all->sides[window].words[PORTION_SEEN] == some->sides[window].words[PORTION_SEEN])
				continue;

			Portion *sum = &entry_at(breakdown, host, all->table, all->slot)->sides[window];

			for (uint32_t word = 0; word < PORTION_WORDS; word++)
				sum->words[word] += all->sides[window].words[word] - some->sides[window].words[word];
		}
	}
}

void
breakdown_clear(Breakdown *breakdown, const Host *host)
{
	for (uint32_t i = 0; i < breakdown->count; i++)
		host_release(host, breakdown->entries[i].roll);
	host_release(host, breakdown->entries);
	dictionary_clear(&breakdown->places, host);
	*breakdown = (Breakdown){0};
}
