#include "core/explain/group_tables.h"

static int
in_text_order(const void *a, const void *b, void *inquiry)
{
	const uint8_t *const *values = ((const Inquiry *) inquiry)->values.keys;

	return key_compare(values[*(const Value *) a], values[*(const Value *) b]);
}

static int
in_table_order(const void *left, const void *right, void *ranks)
{
	const Entry *a = *(const Entry *const *) left;
	const Entry *b = *(const Entry *const *) right;

	if (a->table != b->table)
		return a->table < b->table ? -1 : 1;
	return (int) ((const uint32_t *) ranks)[a->slot] - (int) ((const uint32_t *) ranks)[b->slot];
}

SortedTables
tables_sort(Inquiry *inquiry, const Breakdown *breakdown)
{
	uint32_t value_count = inquiry->values.count;
	Value *values = host_allocate(inquiry->host, value_count * sizeof(Value));
	SortedTables sorted = {host_allocate(inquiry->host, breakdown->count * sizeof(Entry *)), breakdown->count,
						   0, host_allocate_zeroed(inquiry->host, (value_count + 1) * sizeof(uint32_t))};

	for (Value value = 0; value < value_count; value++)
		values[value] = value;
	inquiry->host->sort(values, value_count, sizeof(Value), in_text_order, inquiry);
	for (uint32_t i = 0; i < value_count; i++)
		sorted.ranks[values[i] + 1] = i + 1;
	for (uint32_t i = 0; i < breakdown->count; i++)
		sorted.entries[i] = &breakdown->entries[i];
	inquiry->host->sort((void *) sorted.entries, sorted.count, sizeof(Entry *), in_table_order, sorted.ranks);
	host_release(inquiry->host, values);
	return sorted;
}

Text
entry_key(Inquiry *inquiry, const Entry *entry)
{
	return value_key(inquiry, entry->slot - 1);
}

bool
tables_next(Inquiry *inquiry, SortedTables *sorted, GroupTable *table)
{
	while (sorted->next < sorted->count)
	{
		const Entry *whole = sorted->entries[sorted->next++];

		inquiry->host->check_for_cancel();
		*table = (GroupTable){.whole = whole};
		for (; sorted->next < sorted->count && sorted->entries[sorted->next]->table == whole->table;
			 sorted->next++)
		{
			const Entry *const *entry = &sorted->entries[sorted->next];

			if (table->key_count == 0 ||
				text_compare(entry_key(inquiry, entry[0]), entry_key(inquiry, entry[-1])) != 0)
				table->keys[table->key_count++] = (KeyEntries){entry, 0, whole};
			table->keys[table->key_count - 1].count++;
		}
		if (whole->slot == 0 && portion_seen(&whole->sides[CURRENT]) > 0)
			return true;
	}
	host_release(inquiry->host, (const void *) sorted->entries);
	host_release(inquiry->host, sorted->ranks);
	return false;
}
