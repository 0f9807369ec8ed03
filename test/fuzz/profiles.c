/*
 * The libFuzzer target for stored profiles. An input is two of them, after two bytes that give the first
 * one's size.
 *
 * Besides the sanitizers' checks, it aborts if profiles that pass the check pool into one that does not, or
 * into other bytes in the other order, or lead to a cost that is no number or a sentence that is cut short.
 */
#include <math.h>

#include "core/format/profile_builder.h"
#include "core/verdict/explanation.h"
#include "core/verdict/verdict.h"

#include "input.h"

/* All that one input allocates is freed together, as a backend's memory context is. */
typedef struct Allocation
{
	struct Allocation *next;
	uint64_t bytes[];
} Allocation;

static Allocation *allocations;

static bool
has_no_zero_byte(Text text)
{
	return memchr(text.data, 0, text.length) == NULL;
}

static void *
allocate(void *unused, size_t size)
{
	Allocation *allocation = malloc(sizeof(*allocation) + size);

	(void) unused;
	REQUIRE(allocation != NULL);
	allocation->next = allocations;
	allocations = allocation;
	return allocation->bytes;
}

static void
release_later(void *memory)
{
	(void) memory;
}

static void
never_cancel(void)
{
}

static const Host host = {{allocate, release_later, NULL}, qsort_r, never_cancel, 0};

static bool
read_checked(const uint8_t *bytes, size_t size, Profile *profile)
{
	return !profile_check(bytes, size, has_no_zero_byte) && !profile_read(bytes, size, profile);
}

/* No bytes if they count too many spans. */
static ProfileBytes
pool(const Profile *first, const Profile *second, const Workspace *space)
{
	ProfileBuilder builder = {0};

	if (!profile_builder_add(&builder, first, space) || !profile_builder_add(&builder, second, space))
		return (ProfileBytes){0};
	return profile_builder_finish(&builder, first->measure, space);
}

static void
pool_both_ways(const Profile *first, const Profile *second)
{
	Workspace space = workspace_create(&host);
	ProfileBytes one = pool(first, second, &space);
	ProfileBytes other = pool(second, first, &space);

	REQUIRE(one.size == other.size);
	if (one.bytes && other.bytes)
		REQUIRE(memcmp(one.bytes, other.bytes, one.size) == 0 &&
				!profile_check(one.bytes, one.size, has_no_zero_byte));
}

/* Both groups of the seeds' traces get the same profiles, so that the labels of calls and entry points meet
 * them. */
static void
judge(const Profile *current, const Profile *baseline)
{
	static const char *const operations[] = {"root", "child"};
	const Profile *profiles[WINDOWS][2] = {{current, current}, {baseline, baseline}};
	uint8_t key[32];
	KeyTable keys;
	Explanation explanation;

	key_table_init(&keys, host.memory, 0);
	for (int i = 0; i < 2; i++)
		key_table_intern(
			&keys, key,
			key_write(key, (Text){"shop", 4}, (Text){operations[i], (uint32_t) strlen(operations[i])}));

	Windows windows = {&keys, {profiles[CURRENT], profiles[BASELINE]}, NULL};
	Verdicts verdicts =
		verdicts_reach(&windows, (Sensitivity){.drift = 0.05, .threshold = 5}, (CalleeVisitor){0}, &host);

	for (uint32_t i = 0; i < verdicts.count; i++)
	{
		const Finding *finding = verdicts.findings[i];

		if (finding->entry)
			explanation_write_entry(&explanation, finding);
		explanation_write(&explanation, finding);
		REQUIRE(isfinite(finding->cost) && finding->cost >= 0 && finding_verdict(finding));
		REQUIRE(finding_is_regression(finding) || finding->cost == 0);
		REQUIRE(explanation.text[explanation.length - 1] == '.');
	}
}

static void
try_input(const uint8_t *data, size_t size, size_t first_size)
{
	Profile first;
	Profile second;

	if (first_size > size || !read_checked(data, first_size, &first))
		return;
	judge(&first, NULL);
	judge(NULL, &first);
	if (!read_checked(data + first_size, size - first_size, &second) || first.measure != second.measure)
		return;
	pool_both_ways(&first, &second);
	judge(&first, &second);
	judge(&second, &first);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size >= 2)
		try_input(data + 2, size - 2, load_uint(data, 2));
	while (allocations)
	{
		Allocation *next = allocations->next;

		free(allocations);
		allocations = next;
	}
	return 0;
}
