// For even records, which count once each. One is read once, and its terms go to each side that it counts in.

// The subgroup adds up first, so that one atomic serves it.
void
put_word_together(Outputs to, uint word, uint value)
{
	uint64_t total = subgroupAdd(value & 0xFFFFu) + (uint64_t(subgroupAdd(value >> 16)) << 16);

	if (subgroupElect() && total != 0u)
		atomicAdd(to.at[word], total);
}

void
put_count(Outputs to, uint sum, uint value)
{
	put_word_together(to, sum * SUM_WORDS, value);
}

void
put_total(Outputs to, uint sum, uint64_t value)
{
	put_word_together(to, sum * SUM_WORDS, uint(value));
	put_word_together(to, sum * SUM_WORDS + 1u, uint(value >> 32));
}

// floor(time * 2^40). The product is exact, and the conversion rounds towards zero.
uint64_t
fixed_time(uint time)
{
	return uint64_t(real_of(time) * 1099511627776.0f);
}
