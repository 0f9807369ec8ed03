// Sums of 128 bits, for records of any weight and time.

// The high half of a sum that has reached its greatest value.
#define FULL (uint64_t(1) << 62)

// A number of 128 bits: x is the low half.
#define Wide u64vec2

void
add_wide(inout Wide sum, Wide term)
{
	sum.x += term.x;
	sum.y = min(sum.y + term.y + uint64_t(sum.x < term.x), FULL);
}

Wide
product(uint64_t a, uint b)
{
	uint64_t low = (a & 0xFFFFFFFFu) * b;
	uint64_t high = (a >> 32) * b + (low >> 32);

	return Wide(high << 32 | (low & 0xFFFFFFFFu), high >> 32);
}

// floor(time * 2^40) * weight, from the real's bits.
Wide
weighted_time(uint time, uint weight)
{
	int shift = int(time >> 23) - 110;
	uint digits = (time & (REAL_SMALLEST_NORMAL - 1u)) | REAL_SMALLEST_NORMAL;

	if (shift <= 0)
		return Wide(shift < -23 ? uint64_t(0) : uint64_t(digits >> -shift) * weight, 0);

	uint64_t term = uint64_t(digits) * weight;

	if (shift < 64)
		return Wide(term << shift, term >> (64 - shift));
	return Wide(0, shift >= 126 || term >> (126 - shift) != 0u ? FULL : term << (shift - 64));
}

void
put_wide(Outputs to, uint word, Wide sum)
{
	put_half(to, word, sum.x);
	put_half(to, word + 2u, sum.y);
}
