// Reduces a workgroup's marks: first in each lane, then in the workgroup, and only then with global atomics.

#define NO_ROW 0xFFFFFFFFu

struct LaneSummary
{
	uint best_score;
	uint best_row;
	uint above_threshold;
	uint problems; // a byte for each flag: a lane sees no more than 64 marks
	uint first_problem; // row above flags
	uint flags;
};

shared uint shared_best_score;
shared uint shared_best_row;
shared uint shared_above_threshold;
shared uint shared_problems[FLAG_COUNT];
shared uint shared_first_problem;
shared uint shared_flags;

LaneSummary
summary_begin()
{
	if (LANE == 0u)
	{
		shared_best_score = 0u;
		shared_best_row = NO_ROW;
		shared_above_threshold = 0u;
		shared_first_problem = NO_ROW;
		shared_flags = 0u;
	}
	if (LANE < FLAG_COUNT)
		shared_problems[LANE] = 0u;
	barrier();
	return LaneSummary(0u, LANE, 0u, 0u, NO_ROW, 0u);
}

void
summary_add(inout LaneSummary lane, uint row, uint mark)
{
	uint score = mark_score(mark);
	uint flags = mark_flags(mark);

	if (score > lane.best_score || (score == lane.best_score && row < lane.best_row))
	{
		lane.best_score = score;
		lane.best_row = row;
	}
	lane.above_threshold += mark >> 31;
	if (flags != 0u)
	{
		lane.problems += 1u << (8 * findLSB(flags));
		lane.first_problem = min(lane.first_problem, row << FLAG_COUNT | flags);
		lane.flags |= flags;
	}
}

// Returns the workgroup's best rank. Without a group column, a problem's group is given as 0.
uint64_t
summary_end(LaneSummary lane, uint64_t summary, uint64_t first_index, uint64_t groups)
{
	uint best_score = subgroupMax(lane.best_score);
	uint above_threshold = subgroupAdd(lane.above_threshold);

	if (subgroupElect())
	{
		atomicMax(shared_best_score, best_score);
		atomicAdd(shared_above_threshold, above_threshold);
	}
	if (lane.flags != 0u)
	{
		for (uint flag = 0u; flag < FLAG_COUNT; flag++)
			atomicAdd(shared_problems[flag], (lane.problems >> (8u * flag)) & 255u);
		atomicMin(shared_first_problem, lane.first_problem);
		atomicOr(shared_flags, lane.flags);
	}
	barrier();
	if (lane.best_score == shared_best_score)
		atomicMin(shared_best_row, lane.best_row);
	barrier();

	uint64_t rank = rank_of(shared_best_score, first_index + shared_best_row);
	Summaries total = Summaries(summary);

	if (LANE == 0u)
	{
		atomicMax(total.at[0].best_rank, rank);
		atomicAdd(total.at[0].above_threshold, shared_above_threshold);
	}
	if (LANE == 0u && shared_flags != 0u)
	{
		uint row = shared_first_problem >> FLAG_COUNT;
		uint group = 0u;

		if (groups != 0u)
			group = Words(groups).at[row];
		atomicMax(total.at[0].first_problem, problem_record(first_index + row, group, shared_first_problem & 15u));
		atomicOr(total.at[0].flags, shared_flags);
		for (uint flag = 0u; flag < FLAG_COUNT; flag++)
			atomicAdd(total.at[0].problems[flag], shared_problems[flag]);
	}
	return rank;
}
