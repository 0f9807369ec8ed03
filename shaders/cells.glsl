// The hash table of cells that the aggregate and timeline kernels fill.

ARGUMENTS(CellArguments);
ARRAY(Cells, coherent, Cell, 32);
ARRAY(CellRuns, coherent, CellRun, 16);
ARRAY(CellStatuses, coherent, CellStatus, 8);

#define NO_SLOT 0xFFFFFFFFu
#define TABLE Cells(arguments.table).at
#define RUNS CellRuns(arguments.runs).at
#define STATUS CellStatuses(arguments.status).at[0]

// The key's slot, claimed if it is new. Keys are never removed, so no lane ever waits for another.
uint
slot_of(uint64_t key)
{
	uint slot = cell_hash(key) >> (32u - arguments.slot_bits);

	for (uint probe = 0u; probe < CELL_MAX_PROBES; probe++)
	{
		uint64_t found = TABLE[slot].key;

		if (found == 0u)
		{
			found = atomicCompSwap(TABLE[slot].key, uint64_t(0), key);
			if (found == 0u)
			{
				atomicAdd(RUNS[cell_group(key)].cells, 1u);
				return slot;
			}
		}
		if (found == key)
			return slot;
		slot = (slot + 1u) & ((1u << arguments.slot_bits) - 1u);
	}
	STATUS.full = 1u;
	return NO_SLOT;
}

void
add_counts(uint slot, uint count, uint errors, uint sum)
{
	atomicAdd(TABLE[slot].count, count);
	if (errors != 0u)
		atomicAdd(TABLE[slot].errors, errors);
	if (sum != 0u)
		atomicAdd(TABLE[slot].sum, uint64_t(sum));
}
