#include "core/explain/group_tables.h"

/* What is known of the slot that has some rank. */
typedef struct Ranked
{
	uint32_t key;   /* the same for all of a key's values */
	uint32_t entry; /* in this table, plus one; or 0 */
} Ranked;

struct TableWalk
{
	const Inquiry *inquiry;
	Answers answers;
	uint32_t slot_count;
	uint32_t *ranks; /* by slot: the whole's is 0, and the values follow in the order of their texts */
	Ranked *ranked;
	uint64_t *present; /* a bit for each rank that has an entry */

	Entry *entries;
	const Entry **sorted;
	uint32_t count;
	uint32_t capacity;
	Entry lacking[MAX_QUESTION_KEYS];
};

static int
in_text_order(const void *a, const void *b, void *inquiry)
{
	const uint8_t *const *values = ((const Inquiry *) inquiry)->values.keys;

	return key_compare(values[*(const Value *) a], values[*(const Value *) b]);
}

TableWalk *
tables_open(Inquiry *inquiry, Answers answers)
{
	const Host *host = inquiry->host;
	uint32_t count = inquiry->values.count;
	Value *values = host_allocate(host, count * sizeof(Value));
	TableWalk *walk = host_allocate(host, sizeof(*walk));

	*walk = (TableWalk){.inquiry = inquiry,
						.answers = answers,
						.slot_count = count + 1,
						.ranks = host_allocate_zeroed(host, (count + 1) * sizeof(uint32_t)),
						.ranked = host_allocate_zeroed(host, (count + 1) * sizeof(Ranked)),
						.present = host_allocate_zeroed(host, (count / 64 + 1) * sizeof(uint64_t))};
	for (Value value = 0; value < count; value++)
		values[value] = value;
	host->sort(values, count, sizeof(Value), in_text_order, inquiry);
	for (uint32_t i = 0; i < count; i++)
	{
		bool is_first =
			i == 0 || text_compare(value_key(inquiry, values[i]), value_key(inquiry, values[i - 1])) != 0;

		host_step(host, i);
		walk->ranks[values[i] + 1] = i + 1;
		walk->ranked[i + 1].key = walk->ranked[i].key + is_first;
	}
	host_release(host, values);
	for (uint32_t i = 0; i < answers.count; i++)
		answer_start(&answers.items[i], inquiry);
	return walk;
}

Text
entry_key(Inquiry *inquiry, const Entry *entry)
{
	return value_key(inquiry, entry->slot - 1);
}

static Entry *
entry_for(TableWalk *walk, const Answer *answer)
{
	const Host *host = walk->inquiry->host;
	uint32_t rank = walk->ranks[answer->slot];

	if (walk->ranked[rank].entry != 0)
		return &walk->entries[walk->ranked[rank].entry - 1];
	host_step(host, walk->count);
	if (walk->count == walk->capacity)
	{
		walk->capacity = 2 * walk->capacity + 64;
		walk->entries =
			host_grow(host, walk->entries, walk->count * sizeof(Entry), walk->capacity * sizeof(Entry));
		walk->sorted =
			(const Entry **) host_grow(host, (void *) walk->sorted, 0, walk->capacity * sizeof(Entry *));
	}
	walk->present[rank / 64] |= UINT64_C(1) << rank % 64;
	walk->entries[walk->count] = (Entry){.table = answer->table, .slot = answer->slot};
	walk->ranked[rank].entry = ++walk->count;
	return &walk->entries[walk->count - 1];
}

/* False if no table is left. */
static bool
add_up_next(TableWalk *walk)
{
	uint32_t table = NO_TABLE;

	for (; walk->count > 0; walk->count--)
		host_release(walk->inquiry->host, walk->entries[walk->count - 1].roll);
	for (uint32_t i = 0; i < walk->answers.count; i++)
		table = walk->answers.items[i].table < table ? walk->answers.items[i].table : table;
	for (uint32_t i = 0; table != NO_TABLE && i < walk->answers.count; i++)
		for (Answer *answer = &walk->answers.items[i]; answer->table == table;)
			answer_take(answer, walk->inquiry, entry_for(walk, answer));
	return table != NO_TABLE;
}

/* Lists the entries by rank, and leaves all ranks free for the next table. */
static void
list_by_key(TableWalk *walk, GroupTable *table)
{
	const Entry **next = walk->sorted;
	uint32_t key = 0;

	table->whole = NULL;
	table->key_count = 0;
	for (uint32_t first = 0; first < walk->slot_count; first += 64)
		for (uint64_t *bits = &walk->present[first / 64]; *bits != 0; *bits &= *bits - 1, next++)
		{
			Ranked *ranked = &walk->ranked[first + (uint32_t) __builtin_ctzll(*bits)];

			*next = &walk->entries[ranked->entry - 1];
			ranked->entry = 0;
			if (ranked->key != key)
				table->keys[table->key_count++] = (KeyEntries){next, 0, table->whole, NULL};
			key = ranked->key;
			if (key == 0)
				table->whole = *next;
			else
				table->keys[table->key_count - 1].count++;
		}
}

static void
find_lacking(KeyEntries *key, Entry *lacking)
{
	for (Window window = 0; window < WINDOWS; window++)
	{
		Portion having = {0};

		for (uint32_t i = 0; i < key->count; i++)
#pragma GCC unroll 32
			for (uint32_t word = 0; word < PORTION_WORDS; word++)
				having.words[word] += key->entries[i]->sides[window].words[word];
		lacking->sides[window] = portion_without(&key->whole->sides[window], &having);
	}
	key->lacking = lacking;
}

bool
tables_next(TableWalk *walk, GroupTable *table)
{
	const Host *host = walk->inquiry->host;

	while (add_up_next(walk))
	{
		host->check_for_cancel();
		list_by_key(walk, table);
		if (!table->whole || portion_seen(&table->whole->sides[CURRENT]) == 0)
			continue;
		for (uint32_t i = 0; i < table->key_count; i++)
			find_lacking(&table->keys[i], &walk->lacking[i]);
		return true;
	}
	answers_clear(&walk->answers, host);
	host_release(host, walk->ranks);
	host_release(host, walk->ranked);
	host_release(host, walk->present);
	host_release(host, walk->entries);
	host_release(host, (const void *) walk->sorted);
	host_release(host, walk);
	return false;
}
