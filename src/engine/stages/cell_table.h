/*
 * The hash table on the device in which the aggregate and timeline kernels add up spans. To use it, clear
 * it, record passes that fill it, run them, and drain it, which copies the cells in use to the host.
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

/* The log2 of the slots that this many cells would half fill, or of as many as the job may have. */
uint32_t cell_table_bits_for(const Job *job, uint64_t cells);

bool cell_table_clear(Job *job, CellTable *table, uint32_t slot_bits);
KernelArguments cell_table_arguments(const CellTable *table);

/* Runs the commands so far. If the table is then full, some spans are missing from it. */
bool cell_table_run(Job *job, CellTable *table, bool *is_full);

/* Afterwards the host has a CellRun for each group, and the Cells that the runs point into. */
bool cell_table_drain(Job *job, CellTable *table);

void cell_table_free(CellTable *table);

#endif
