#include "core/explain/answers.h"

/* So much weight would overflow the sums of expectations. */
#define MAX_WEIGHT (UINT64_C(1) << 47)

typedef struct Hearing
{
	AnswerSink sink;
	Answers *answers;
	Inquiry *inquiry;
	Window window;
	const Question *question;
} Hearing;

static void
require(const Inquiry *inquiry, bool holds)
{
	if (!holds)
		inquiry->witness->reject("an answer about some spans is malformed");
}

static void
read_values(Answer *answer, Inquiry *inquiry, Reading names)
{
	ByteBuffer slots = {0};
	ByteBuffer spelling = {0};

	byte_buffer_append(&slots, inquiry->host, &(uint32_t){0}, sizeof(uint32_t));
	for (answer->last_number = 0; reading_goes_on(&names); answer->last_number++)
	{
		uint32_t number = read_number(&names, MAX_QUESTION_KEYS);
		Text text = read_text(&names);

		host_step(inquiry->host, answer->last_number);
		require(inquiry, !names.has_failed && number < inquiry->key_count);

		Text key = inquiry->keys[number];
		uint8_t *room =
			byte_buffer_room(&spelling, inquiry->host, KEY_HEADER_BYTES + key.length + text.length);
		uint32_t slot = key_table_intern(&inquiry->values, room, key_write(room, key, text)) + 1;

		byte_buffer_append(&slots, inquiry->host, &slot, sizeof(slot));
	}
	byte_buffer_clear(&spelling, inquiry->host);
	answer->slots = (uint32_t *) slots.bytes;
}

static void
keep_answer(AnswerSink *sink, const uint8_t *bytes, size_t size)
{
	const Hearing *hearing = (Hearing *) sink;
	const Question *question = hearing->question;
	Inquiry *inquiry = hearing->inquiry;
	Answers *answers = hearing->answers;

	require(inquiry, size >= sizeof(uint32_t));
	size -= sizeof(uint32_t);
	require(inquiry, load_u32(bytes + size) <= size);

	size_t entry_bytes = size - load_u32(bytes + size);
	Answer answer = {.window = hearing->window,
					 .last_table = question->asked[question->asked_count - 1].table,
					 .last_number = UINT32_MAX,
					 .bytes = host_copy(inquiry->host, bytes, entry_bytes)};

	answer.rest.end = answer.bytes + entry_bytes;
	if (question->by == BY_VALUE)
		read_values(&answer, inquiry, (Reading){bytes + entry_bytes, bytes + size, false});
	answers->items = host_grow(inquiry->host, answers->items, answers->count * sizeof(Answer),
							   (answers->count + 1) * sizeof(Answer));
	answers->items[answers->count++] = answer;
}

void
answers_hear(Answers *answers, Inquiry *inquiry, Window window, const Question *question)
{
	Hearing hearing = {{keep_answer}, answers, inquiry, window, question};

	if (question->asked_count > 0)
		inquiry->witness->hear(inquiry->witness, window, &hearing.sink);
}

Answers
answers_of_both(Inquiry *inquiry, const Question questions[WINDOWS])
{
	Answers answers = {0};

	for (Window window = 0; window < WINDOWS; window++)
		inquiry_put(inquiry, window, &questions[window]);
	for (Window window = 0; window < WINDOWS; window++)
		answers_hear(&answers, inquiry, window, &questions[window]);
	return answers;
}

static inline void
move_on(Answer *answer, const Inquiry *inquiry, Reading rest)
{
	answer->table = NO_TABLE;
	if (reading_goes_on(&rest))
	{
		answer->table = read_number(&rest, answer->last_table);

		uint32_t number = read_number(&rest, answer->last_number);

		answer->slot = answer->slots ? answer->slots[number] : number;
	}
	require(inquiry, !rest.has_failed);
	answer->rest.at = rest.at;
}

void
answer_start(Answer *answer, const Inquiry *inquiry)
{
	move_on(answer, inquiry, (Reading){answer->bytes, answer->rest.end, false});
}

/* Returns the rest of the answer. */
static Reading
add_roll(Entry *entry, Reading answer, const Host *host)
{
	Roll *roll = entry->roll = entry->roll ? entry->roll : host_allocate_zeroed(host, sizeof(Roll));

	roll->untraced += read_word(&answer);

	uint64_t rank = read_word(&answer);
	Text example = read_optional_text(&answer);
	Text registers = read_text(&answer);

	if (rank > roll->example_rank && example.data)
	{
		roll->example_rank = rank;
		roll->example = (Text){host_copy(host, example.data, example.length), example.length};
	}
	answer.has_failed |= registers.length != REGISTERS;
	for (uint32_t i = 0; !answer.has_failed && i < REGISTERS; i++)
		if ((uint8_t) registers.data[i] > roll->registers[i])
			roll->registers[i] = (uint8_t) registers.data[i];
	return answer;
}

void
answer_take(Answer *answer, const Inquiry *inquiry, Entry *entry)
{
	Portion *portion = &entry->sides[answer->window];
	Reading rest = {answer->rest.at, answer->rest.end, false};

	read_portion(&rest, portion->words);
	if (read_number(&rest, 1))
		rest = add_roll(entry, rest, inquiry->host);
	if (portion->words[PORTION_WEIGHT] >= MAX_WEIGHT)
		inquiry->witness->reject(
			"the spans to explain can stand for at most 549755813887, by their sample_weight");
	move_on(answer, inquiry, rest);
}

void
answers_clear(Answers *answers, const Host *host)
{
	for (uint32_t i = 0; i < answers->count; i++)
	{
		host_release(host, answers->items[i].bytes);
		host_release(host, answers->items[i].slots);
	}
	host_release(host, answers->items);
	*answers = (Answers){0};
}
