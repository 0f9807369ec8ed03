/* Lists a tile's rows that lie outside their quiet ranges, and counts them. See nodes/quiet.h. */
#ifndef GPUTRACE_CPU_LOUD_H
#define GPUTRACE_CPU_LOUD_H

#include "engine/executor/cpu/kernels.h"

typedef uint32_t (*LoudFinder)(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows);

uint32_t find_loud_rows(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows);
#ifdef __x86_64__
uint32_t find_loud_rows_avx512(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows);
#endif

#endif
