/* Lists and counts the rows of a tile that lie outside their normal ranges; see stages/normal_range.h. */
#ifndef GPUTRACE_CPU_SUSPECTS_H
#define GPUTRACE_CPU_SUSPECTS_H

#include "engine/executor/cpu/kernels.h"

typedef uint32_t (*SuspectFinder)(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows);

uint32_t find_suspect_rows(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows);
#ifdef __x86_64__
uint32_t find_suspect_rows_avx512(const ScoreArguments *arguments, const Tile *tile, uint32_t *rows);
#endif

#endif
