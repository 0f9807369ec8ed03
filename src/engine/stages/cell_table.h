/*
 * The device's hash table of cells, for one round of aggregating or of a timeline: clear it, add passes that
 * fill it, see whether they fitted, and drain it.
 */
#ifndef GPUTRACE_CELL_TABLE_H
#define GPUTRACE_CELL_TABLE_H

#include "engine/stages/batch.h"

typedef struct CellTable
{
	Buffer *slots;
	uint32_t slot_bits;
	uint32_t group_count;
	Mirror status;
	Mirror runs;
	Mirror drained;
} CellTable;

/* The table that this many cells half fill, if the job may have one so large. */
uint32_t cell_table_bits_for(const Job *job, uint64_t cells);

bool cell_table_clear(Job *job, CellTable *table, uint32_t slot_bits);
KernelArguments cell_table_arguments(const CellTable *table);

/* Runs the commands so far. If the table is then full, its contents are void. */
bool cell_table_run(Job *job, CellTable *table, bool *is_full);

/* Afterwards the host has a CellRun for each group, and the Cells that the runs point into. */
bool cell_table_drain(Job *job, CellTable *table);

void cell_table_free(CellTable *table);

#endif
