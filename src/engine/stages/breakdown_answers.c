#include "engine/stages/breakdown_answers.h"

/* An answer takes up to this part of its tables' room, before it is sent. */
#define HELD_SHARE 16

typedef struct Test
{
	const IndexedKey *key;
	uint32_t number; /* of its value, plus one; 0 if no span has it */
} Test;

typedef struct Answering
{
	BreakdownIndex *index;
	Passes *passes;
	Reading question;
	Writing answer;
	uint32_t flags;
	uint32_t key_count;
	IndexedKey *keys[MAX_QUESTION_KEYS]; /* NULL where no chunk has it */
	uint32_t first_slots[MAX_QUESTION_KEYS];
	uint32_t *mentions; /* by slot, the number under which the answer has named a value, or 0 */
	uint32_t mention_count;
	Writing mentioned;
	size_t held_bytes; /* of the answer, at most */
} Answering;

static void
require(Answering *work, bool holds)
{
	if (holds && !work->question.has_failed)
		return;
	failure_record(ERROR_PROTOCOL, "a question is malformed");
	scratch_fail();
}

/* The backend may be busy with another answer, and sending would wait for it. So that is put off a while. */
static void
send_answer(Answering *work, bool is_last)
{
	ByteBuffer *bytes = &work->answer.bytes;
	Connection *connection = work->index->job->connection;

	if (!is_last && bytes->size < work->held_bytes)
		return;
	for (size_t at = 0; at < bytes->size; at += PAGE_BYTES)
	{
		size_t size = MIN(bytes->size - at, PAGE_BYTES);
		void *room = connection_result(connection, RESULT_ANSWER, size);

		if (!room)
			scratch_fail();
		memcpy(room, bytes->bytes + at, size);
		if (!connection_drain(connection))
			scratch_fail();
	}
	bytes->size = 0;
}

static void
read_keys(Answering *work)
{
	work->key_count = read_number(&work->question, MAX_QUESTION_KEYS);
	for (uint32_t i = 0; i < work->key_count; i++)
	{
		uint32_t number = index_find(&work->index->key_digests, read_text(&work->question));

		work->keys[i] = number == NOT_INDEXED ? NULL : &work->index->keys[number];
		if (work->keys[i])
			index_values(work->index, work->keys[i]);
	}
}

static void
survey_key(Answering *work, IndexedKey *key)
{
	if (!key->is_unfit)
		index_values(work->index, key);
	write_text(&work->answer, key->name);
	write_word(&work->answer, key->span_count);
	write_number(&work->answer, key->digests.count);
	write_number(&work->answer, key->is_unfit);
	send_answer(work, false);
}

static void
survey_keys(Answering *work)
{
	uint32_t count = 0;

	if (work->flags & ASKS_ALL_KEYS)
	{
		write_number(&work->answer, work->index->key_digests.count);
		for (uint32_t i = 0; i < work->index->key_digests.count; i++)
			survey_key(work, &work->index->keys[i]);
		return;
	}
	for (uint32_t i = 0; i < work->key_count; i++)
		count += work->keys[i] != NULL;
	write_number(&work->answer, count);
	for (uint32_t i = 0; i < work->key_count; i++)
		if (work->keys[i])
			survey_key(work, work->keys[i]);
}

/* A group's table in a survey: its voting spans and their grades, and then the same for its invalid spans. */
static size_t
graded_words(const IndexedGroup *group)
{
	return 2 + (size_t) group->last_grade - group->first_grade;
}

static size_t
surveyed_words(const IndexedGroup *group)
{
	return graded_words(group) + 2;
}

static void
survey_group(Answering *work, const IndexedGroup *group, const uint64_t *table)
{
	uint64_t invalid = table[graded_words(group)];
	size_t first = 1;
	size_t end = work->flags & ASKS_GRADES ? graded_words(group) : first;

	if (table[0] == 0 && invalid == 0)
		return;
	while (first < end && table[first] == 0)
		first++;
	write_text(&work->answer, group->key);
	write_word(&work->answer, table[0]);
	write_word(&work->answer, invalid);
	write_number(&work->answer, (uint32_t) (end - first));
	write_number(&work->answer, (uint32_t) (group->first_grade + first - 1));
	write_words(&work->answer, table + first, end - first);
	send_answer(work, false);
}

static bool
is_in_scope(const IndexedGroup *group, Text service, Text operation)
{
	const uint8_t *key = (const uint8_t *) group->key.data;

	return group->first_grade <= group->last_grade &&
		   (!service.data || text_compare(service, key_service(key)) == 0) &&
		   (!operation.data || text_compare(operation, key_operation(key)) == 0);
}

static void
survey(Answering *work)
{
	Text service = read_optional_text(&work->question);
	Text operation = read_optional_text(&work->question);
	const IndexedGroup *groups = work->index->groups;
	uint32_t count = work->index->group_digests.count;

	require(work, true);
	survey_keys(work);
	for (uint32_t first = 0, end = 0; first < count; first = end)
	{
		size_t words = 0;

		for (; end < count && words < passes_table_words(work->passes); end++)
			if (is_in_scope(&groups[end], service, operation))
			{
				passes_plan(work->passes, &groups[end], STANDING_VOTING, STANDING_MUTE, words,
							(Yardstick){.floor_grade = groups[end].first_grade});
				passes_plan(work->passes, &groups[end], STANDING_INVALID, STANDINGS,
							words + graded_words(&groups[end]), (Yardstick){0});
				words += surveyed_words(&groups[end]);
			}

		const uint64_t *table = passes_run(work->passes, words);

		for (uint32_t i = first; i < end; i++)
			if (is_in_scope(&groups[i], service, operation))
			{
				survey_group(work, &groups[i], table);
				table += surveyed_words(&groups[i]);
			}
	}
}

/* Returns how many slots there are. */
static uint32_t
place_values(Answering *work)
{
	uint32_t slots = 1;

	for (uint32_t i = 0; i < work->key_count; i++)
	{
		uint32_t values = work->keys[i] ? work->keys[i]->digests.count : 0;

		work->first_slots[i] = slots;
		slots += 1 + values;
		if (values > MAX_KEY_VALUES || slots > MAX_EXPLAINED_VALUES + MAX_QUESTION_KEYS + 1)
		{
			failure_record(ERROR_LIMIT_EXCEEDED,
						   "an explanation can try at most %d values, and %d of one key",
						   MAX_EXPLAINED_VALUES, MAX_KEY_VALUES);
			scratch_fail();
		}
	}
	return slots;
}

static BreakdownColumn
column_of(const Answering *work, const IndexedKey *key, uint32_t chunk, uint32_t operand)
{
	const KeyInChunk *in = key && key->numbers ? &key->chunks[chunk] : NULL;

	if (!in || !in->key)
		return (BreakdownColumn){.operand = operand};
	return (BreakdownColumn){index_chunk(work->index, chunk)->resident.records->address + in->key->codes,
							 key->numbers->device->address + in->first_number * sizeof(uint32_t),
							 in->key->width, operand};
}

static BreakdownColumn
column_for_test(const Answering *work, Test test, uint32_t chunk)
{
	const KeyInChunk *in = test.number != 0 ? &test.key->chunks[chunk] : NULL;

	for (uint32_t code = 1; in && in->key && code <= in->key->values.count; code++)
		if (test.key->host_numbers[in->first_number + code] == test.number)
			return column_of(work, test.key, chunk, code);
	return (BreakdownColumn){0};
}

static void
read_columns(Answering *work, BreakdownArguments *arguments)
{
	Test tests[MAX_TESTS] = {0};

	arguments->test_count = read_number(&work->question, MAX_TESTS);
	for (uint32_t i = 0; i < arguments->test_count; i++)
	{
		const IndexedKey *key = work->keys[read_number(&work->question, MAX_QUESTION_KEYS - 1)];
		Text value = read_optional_text(&work->question);

		tests[i] = (Test){key, key && value.data ? index_find(&key->digests, value) + 1 : 0};
	}

	size_t per_chunk = arguments->test_count + arguments->key_count;
	BreakdownColumn *column = mirror_to_fill(work->index->job, &work->passes->columns,
											 work->index->chunk_count * per_chunk * sizeof(*column));

	for (uint32_t chunk = 0; chunk < work->index->chunk_count; chunk++)
	{
		for (uint32_t i = 0; i < arguments->test_count; i++)
			*column++ = column_for_test(work, tests[i], chunk);
		for (uint32_t i = 0; i < arguments->key_count; i++)
			*column++ = column_of(work, work->keys[i], chunk, work->first_slots[i]);
	}
	arguments->columns = work->passes->columns.device->address;
}

static void
read_arguments(Answering *work, BreakdownArguments *arguments)
{
	uint32_t *exclusions =
		mirror_to_fill(work->index->job, &work->passes->exclusions, MAX_EXCLUSIONS * sizeof(uint32_t));

	arguments->key_count = arguments->by == BY_VALUE && (work->flags & ASKS_VALUES) ? work->key_count : 0;
	arguments->slot_count = arguments->key_count > 0 ? place_values(work) : 1;
	read_columns(work, arguments);
	arguments->candidate_count = read_number(
		&work->question, arguments->by == BY_PAIR ? MIN(arguments->test_count, MAX_CANDIDATES_PAIRED) : 0);
	if (arguments->by == BY_PAIR)
		arguments->slot_count = pair_slot(arguments->candidate_count, 0);
	arguments->roll_count = !(work->flags & ASKS_ROLLS) ? 0
							: arguments->by == BY_PAIR  ? arguments->slot_count
														: 1;
	arguments->exclusion_count = read_number(&work->question, MAX_EXCLUSIONS);
	for (uint32_t i = 0; i < arguments->exclusion_count; i++)
		exclusions[i] = read_number(&work->question, UINT32_MAX);
	arguments->exclusions = work->passes->exclusions.device->address;
}

static Text
example_trace_id(const Answering *work, uint64_t example, SpanIds *room)
{
	uint32_t chunk = example & ((1U << EXAMPLE_CHUNK_BITS) - 1);
	const Outcomes *outcomes =
		example != 0 && chunk < work->index->chunk_count ? index_chunk(work->index, chunk) : NULL;

	for (uint32_t i = 0; outcomes && i < outcomes->trace_ids.count; i++)
		if (outcomes->trace_hashes[i] == (uint32_t) (example >> EXAMPLE_CHUNK_BITS))
		{
			Text id = text_list_at(outcomes->trace_ids, i);
			const uint8_t *start = (const uint8_t *) id.data;

			return id_decode(start, start + id.length, room, ID_TRACE) ? room->ids[ID_TRACE] : (Text){0};
		}
	return (Text){0};
}

static void
write_roll(Answering *work, const uint64_t *roll)
{
	char ranks[REGISTERS];
	SpanIds room;

	write_word(&work->answer, roll[ROLL_UNTRACED]);
	write_word(&work->answer, roll[ROLL_EXAMPLE] >> EXAMPLE_CHUNK_BITS);
	write_text(&work->answer,
			   work->flags & ASKS_EXAMPLES ? example_trace_id(work, roll[ROLL_EXAMPLE], &room) : (Text){0});
	for (size_t i = 0; i < REGISTERS; i++)
		ranks[i] = (char) load_u32((const uint8_t *) (roll + ROLL_REGISTERS) + i * sizeof(uint32_t));
	write_text(&work->answer, (Text){ranks, REGISTERS});
}

static void
write_value(Answering *work, uint32_t slot)
{
	uint32_t key = work->key_count - 1;
	bool is_new = work->mentions[slot] == 0;

	if (is_new)
		work->mentions[slot] = ++work->mention_count;
	write_number(&work->answer, work->mentions[slot]);
	if (!is_new)
		return;
	while (work->first_slots[key] > slot)
		key--;
	write_number(&work->mentioned, key);
	write_text(&work->mentioned, work->keys[key]->values[slot - work->first_slots[key] - 1]);
}

static void
write_table(Answering *work, uint32_t number, const uint64_t *table)
{
	const BreakdownArguments *arguments = &work->passes->arguments;

	for (uint32_t slot = 0; slot < arguments->slot_count && table[PORTION_SEEN] != 0; slot++)
	{
		const uint64_t *portion = table + (size_t) slot * PORTION_WORDS;

		if (portion[PORTION_SEEN] == 0)
			continue;
		write_number(&work->answer, number);
		if (arguments->by == BY_VALUE && slot > 0)
			write_value(work, slot);
		else
			write_number(&work->answer, slot);
		write_portion(&work->answer, portion);
		write_number(&work->answer, slot < arguments->roll_count);
		if (slot < arguments->roll_count)
			write_roll(work,
					   table + (size_t) arguments->slot_count * PORTION_WORDS + (size_t) slot * ROLL_WORDS);
		send_answer(work, false);
	}
}

/* Works out the tables from first up to end. */
static void
run_tables(Answering *work, uint32_t first, uint32_t end, size_t words)
{
	const uint64_t *tables = passes_run(work->passes, (end - first) * words);

	for (uint32_t table = first; table < end; table++)
		write_table(work, table, tables + (table - first) * words);
}

/* The groups come in the order of their tables, of which as many are worked out at once as there is room for.
 */
static void
break_down(Answering *work)
{
	BreakdownArguments *arguments = &work->passes->arguments;

	read_arguments(work, arguments);

	size_t words =
		(size_t) arguments->slot_count * PORTION_WORDS + (size_t) arguments->roll_count * ROLL_WORDS;
	uint32_t at_once = (uint32_t) MAX(passes_table_words(work->passes) / words, 1);
	uint32_t first = 0;
	uint32_t last = 0;

	work->mentions = host_allocate_zeroed(work->answer.host, arguments->slot_count * sizeof(uint32_t));
	while (reading_goes_on(&work->question))
	{
		uint32_t group = index_find(&work->index->group_digests, read_text(&work->question));
		uint32_t table = read_number(&work->question, MAX_GROUPS);
		Yardstick yardstick = read_yardstick(&work->question);

		require(work, table >= last);
		if (table - first >= at_once)
		{
			run_tables(work, first, last + 1, words);
			first = table;
		}
		last = table;
		if (group != NOT_INDEXED)
			passes_plan(work->passes, &work->index->groups[group], STANDING_VOTING,
						work->flags & ASKS_ALL_SPANS ? STANDING_INVALID : STANDING_MUTE,
						(table - first) * words, yardstick);
	}
	require(work, true);
	run_tables(work, first, last + 1, words);

	uint32_t size = (uint32_t) work->mentioned.bytes.size;

	byte_buffer_append(&work->mentioned.bytes, work->answer.host, &size, sizeof(size));
	byte_buffer_append(&work->answer.bytes, work->answer.host, work->mentioned.bytes.bytes,
					   size + sizeof(size));
}

void
answer_question(BreakdownIndex *index, Passes *passes, Reading question, const Host *host)
{
	Answering work = {.index = index,
					  .passes = passes,
					  .question = question,
					  .answer.host = host,
					  .mentioned.host = host,
					  .held_bytes = passes_table_words(passes) * sizeof(uint64_t) / HELD_SHARE};

	passes->arguments = (BreakdownArguments){.by = read_number(&work.question, BY_PAIR)};
	work.flags = read_number(&work.question, UINT32_MAX);
	passes->arguments.chunks = index->addresses.device->address +
							   (work.flags & ASKS_WHOLES ? index->chunk_count * sizeof(BreakdownChunk) : 0);
	passes->arguments.skipped = work.flags & ASKS_UNHURT ? OUTCOME_FAILED_BELOW : 0;
	read_keys(&work);
	if (passes->arguments.by == BY_GRADE)
		survey(&work);
	else
		break_down(&work);
	send_answer(&work, true);
}
