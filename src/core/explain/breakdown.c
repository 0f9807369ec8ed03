#include "core/explain/breakdown.h"

static void
make_room(Breakdown *breakdown, const Host *host, uint32_t capacity)
{
	if (capacity <= breakdown->capacity)
		return;
	breakdown->entries =
		host_grow(host, breakdown->entries, breakdown->count * sizeof(Entry), capacity * sizeof(Entry));
	breakdown->capacity = capacity;
}

static Entry *
entry_at(Breakdown *breakdown, const Host *host, uint32_t table, uint32_t slot)
{
	uint32_t place[] = {table, slot};
	uint32_t number =
		dictionary_intern(&breakdown->places, host, (Text){(const char *) place, sizeof(place)});

	if (number == breakdown->capacity)
		make_room(breakdown, host, 2 * number + 64);
	if (number == breakdown->count)
		breakdown->entries[breakdown->count++] = (Entry){.table = table, .slot = slot};
	return &breakdown->entries[number];
}

void
breakdown_add(Breakdown *breakdown, const Inquiry *inquiry, const Answers *answers)
{
	for (uint32_t i = 0; i < answers->count; i++)
	{
		Answer *answer = &answers->items[i];

		/* Most questions have one table or one slot, and growing step by step would take longer than the
		 * rest. */
		make_room(breakdown, inquiry->host,
				  1 + answer->last_table + (answer->slots ? answer->last_number : 0));
		answer_start(answer, inquiry);
		for (size_t step = 0; answer->table != NO_TABLE; step++)
		{
			host_step(inquiry->host, step);
			answer_take(answer, inquiry, entry_at(breakdown, inquiry->host, answer->table, answer->slot));
		}
	}
}

void
breakdown_ask(Breakdown *breakdown, Inquiry *inquiry, Window window, const Question *question)
{
	Answers answers = {0};

	inquiry_put(inquiry, window, question);
	answers_hear(&answers, inquiry, window, question);
	breakdown_add(breakdown, inquiry, &answers);
	answers_clear(&answers, inquiry->host);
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
	make_room(breakdown, host, whole->count);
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
breakdown_empty(Breakdown *breakdown, const Host *host)
{
	for (; breakdown->count > 0; breakdown->count--)
		host_release(host, breakdown->entries[breakdown->count - 1].roll);
	dictionary_clear(&breakdown->places, host);
}

void
breakdown_clear(Breakdown *breakdown, const Host *host)
{
	breakdown_empty(breakdown, host);
	host_release(host, breakdown->entries);
	*breakdown = (Breakdown){0};
}
