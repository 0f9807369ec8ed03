/*
 * The kernels that fill and empty the table of cells.
 *
 * Threads that shared the table would spend their time passing cache lines about. So it is cut into regions
 * by hash: first each tile's spans are sorted by region, then one thread takes a region and adds every tile's
 * share of it, with no atomics, to a piece of the table small enough to stay in its cache.
 */
#include "engine/executor/cpu/kernels.h"
#include "engine/executor/cpu/memory.h"

#define REGION_BITS 6u
#define REGIONS (1u << REGION_BITS)

/* How far ahead a slot is prefetched. */
#define LOOKAHEAD 24u
#define GATHERED_ENTRIES 1024u

typedef struct Entry
{
	uint64_t key;
	uint32_t duration; /* with is_error in the sign */
	uint32_t mark;
} Entry;

typedef struct TileShares
{
	uint32_t starts[REGIONS + 1];
} TileShares;

typedef struct Filling
{
	const CellArguments *arguments;
	bool is_timeline;
	uint32_t tile_count;
	TileShares *shares;
	Entry *entries;
} Filling;

static void
note_extremes(const CellArguments *arguments, const Tile *tile)
{
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	CellRun *runs = pointer_at(arguments->runs);

	for (uint32_t row = 0; row < tile->count; row++)
	{
		CellRun *run = &runs[groups[row] & GROUP_MASK];

		if (durations[row] >= REAL_INFINITY)
			continue;
		ATOMIC_MAX(&run->inverted_min, ~durations[row]);
		ATOMIC_MAX(&run->max, durations[row]);
	}
}

static void
make_keys(const Filling *filling, const Tile *tile, uint64_t *keys)
{
	const CellArguments *arguments = filling->arguments;
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	const int64_t *times = pointer_at(tile->times);

	if (filling->is_timeline)
		for (uint32_t row = 0; row < tile->count; row++)
			keys[row] =
				timeline_key(durations[row], groups[row], marks_of(arguments->marks, tile)[row],
							 timeline_code(times[row], arguments->bucket_width, arguments->first_bucket));
	else
		for (uint32_t row = 0; row < tile->count; row++)
			keys[row] = aggregate_key(durations[row], groups[row]);
}

static bool
sort_tile(void *context, size_t number)
{
	const Filling *filling = context;
	const Tile *tile = tile_at(filling->arguments->tiles, number);
	const uint32_t *durations = pointer_at(tile->durations);
	const uint32_t *groups = pointer_at(tile->groups);
	const uint32_t *marks = filling->is_timeline ? marks_of(filling->arguments->marks, tile) : NULL;
	uint32_t count = tile->count;
	uint32_t *starts = filling->shares[number].starts;
	uint32_t next[REGIONS] = {0};
	uint64_t keys[TILE_SPANS];
	uint8_t regions[TILE_SPANS];
	uint16_t sorted_rows[TILE_SPANS];

	if (!filling->is_timeline)
		note_extremes(filling->arguments, tile);
	make_keys(filling, tile, keys);
	for (uint32_t row = 0; row < count; row++)
		regions[row] = (uint8_t) (cell_hash(keys[row]) >> (32 - REGION_BITS));
	for (uint32_t row = 0; row < count; row++)
		next[regions[row]]++;
	starts[0] = tile->first_mark - tile_at(filling->arguments->tiles, 0)->first_mark;
	for (uint32_t region = 0; region < REGIONS; region++)
	{
		starts[region + 1] = starts[region] + next[region];
		next[region] = starts[region] - starts[0];
	}
	for (uint32_t row = 0; row < count; row++)
		sorted_rows[next[regions[row]]++] = (uint16_t) row;

	/* Entries go out to memory, which takes one stream of them far faster than one for each region. */
	Entry *entries = filling->entries + starts[0];

	for (uint32_t i = 0; i < count; i++)
	{
		uint32_t row = sorted_rows[i];

		entries[i] = (Entry){keys[row], durations[row] | (groups[row] & GROUP_ERROR), marks ? marks[row] : 0};
	}
	return true;
}

/* Probing stays within the key's region. NULL if it finds no room. */
static inline Cell *
cell_of(Cell *table, uint32_t slot_bits, uint64_t key)
{
	uint32_t region_mask = (1U << (slot_bits - REGION_BITS)) - 1;
	uint32_t slot = cell_hash(key) >> (32 - slot_bits);

	for (uint32_t probe = 0; probe < CELL_MAX_PROBES; probe++)
	{
		if (table[slot].key == key || table[slot].key == 0)
			return &table[slot];
		slot = (slot & ~region_mask) | ((slot + 1) & region_mask);
	}
	return NULL;
}

static inline void
add_entry(Cell *cell, Entry entry, bool is_timeline)
{
	uint32_t duration = entry.duration & ~GROUP_ERROR;

	cell->key = entry.key;
	cell->count++;
	cell->errors += entry.duration >> 31;
	if (is_timeline)
	{
		uint64_t max_score = MAX(cell->extra >> 32, mark_score(entry.mark));

		cell->sum += timeline_weight(duration);
		cell->extra = max_score << 32 | ((uint32_t) cell->extra + (entry.mark >> 31));
	}
	else
	{
		cell->sum += below_bucket(duration);
		cell->extra += (uint64_t) below_bucket(duration) * below_bucket(duration);
	}
}

/* False if the table is full. */
static bool
add_entries(const Filling *filling, const Entry *entries, uint32_t count)
{
	const uint32_t slot_bits = filling->arguments->slot_bits;
	const bool is_timeline = filling->is_timeline;
	Cell *table = pointer_at(filling->arguments->table);
	CellRun *runs = pointer_at(filling->arguments->runs);

	for (uint32_t ahead = 0; ahead < count + LOOKAHEAD; ahead++)
	{
		if (ahead < count)
			__builtin_prefetch(&table[cell_hash(entries[ahead].key) >> (32 - slot_bits)], 1);
		if (ahead < LOOKAHEAD)
			continue;

		Entry entry = entries[ahead - LOOKAHEAD];
		Cell *cell = cell_of(table, slot_bits, entry.key);

		if (!cell)
			return false;
		if (cell->key == 0)
			ATOMIC_ADD(&runs[cell_group(entry.key)].cells, 1);
		add_entry(cell, entry, is_timeline);
	}
	return true;
}

/* A small tile's share is too short to look ahead in, so shares are first gathered. */
static bool
fill_region(void *context, size_t region)
{
	const Filling *filling = context;
	CellStatus *status = pointer_at(filling->arguments->status);
	Entry gathered[GATHERED_ENTRIES + TILE_SPANS];
	uint32_t count = 0;

	for (uint32_t tile = 0; tile < filling->tile_count; tile++)
	{
		const uint32_t *starts = filling->shares[tile].starts + region;

		memcpy(gathered + count, filling->entries + starts[0], (starts[1] - starts[0]) * sizeof(Entry));
		count += starts[1] - starts[0];
		if (count < GATHERED_ENTRIES && tile + 1 < filling->tile_count)
			continue;
		if (!add_entries(filling, gathered, count))
		{
			__atomic_store_n(&status->full, 1, __ATOMIC_RELAXED);
			break;
		}
		count = 0;
	}
	return true;
}

static bool
fill(const Command *pass, bool is_timeline)
{
	const CellArguments *arguments = &pass->arguments.cells;
	size_t entry_bytes = spans_in_tiles(arguments->tiles, pass->workgroups) * sizeof(Entry);
	Buffer *scratch = buffer_allocate(&cpu_arena, entry_bytes + pass->workgroups * sizeof(TileShares));

	if (!scratch)
		return false;

	Filling filling = {arguments, is_timeline, pass->workgroups, pointer_at(scratch->address + entry_bytes),
					   scratch->host};
	bool is_done = pool_run(sort_tile, &filling, pass->workgroups);

	/* For a few spans, waking the other threads would be most of the work. */
	if (entry_bytes < TILE_SPANS * sizeof(Entry))
		for (size_t region = 0; region < REGIONS; region++)
			fill_region(&filling, region);
	else
		is_done = is_done && pool_run(fill_region, &filling, REGIONS);
	buffer_free(&scratch);
	return is_done;
}

bool
cpu_aggregate(const Command *pass)
{
	return fill(pass, false);
}

bool
cpu_timeline(const Command *pass)
{
	return fill(pass, true);
}

bool
cpu_place(const Command *pass)
{
	const CellArguments *arguments = &pass->arguments.cells;
	CellRun *runs = pointer_at(arguments->runs);
	CellStatus *status = pointer_at(arguments->status);

	for (uint32_t group = 0; group < arguments->group_count; group++)
	{
		runs[group].end = status->cells;
		status->cells += runs[group].cells;
	}
	return true;
}

static bool
drain_workgroup(void *context, size_t workgroup)
{
	const CellArguments *arguments = context;
	const Cell *cells = (const Cell *) pointer_at(arguments->table) + workgroup * WORKGROUP_ITEMS;
	CellRun *runs = pointer_at(arguments->runs);
	Cell *drained = pointer_at(arguments->drained);

	for (uint32_t i = 0; i < WORKGROUP_ITEMS; i++)
		if (cells[i].key != 0)
			drained[ATOMIC_ADD(&runs[cell_group(cells[i].key)].end, 1)] = cells[i];
	return true;
}

bool
cpu_drain(const Command *pass)
{
	return pool_run(drain_workgroup, (void *) &pass->arguments.cells, pass->workgroups);
}
