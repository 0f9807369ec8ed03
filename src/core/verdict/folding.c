#include "core/verdict/folding.h"

#include "core/format/profile_builder.h"

/* The groups with one folded name. */
typedef struct Family
{
	uint32_t size;
	Finding *first;
	ProfileBuilder *builders; /* by window */
	bool has_spans[WINDOWS];
} Family;

static bool
is_too_small(const Finding *finding)
{
	return finding->sides[CURRENT].count < MIN_SPANS_DUE || finding->sides[BASELINE].count < MIN_SPANS_DUE;
}

/* By group: the number of its folded key, or NO_GROUP if it is not to be folded. */
static uint32_t *
folded_keys(const Judge *judge)
{
	uint32_t *folded = host_allocate(judge->host, judge->key_count * sizeof(*folded));

	for (uint32_t i = 0; i < judge->key_count; i++)
	{
		const Finding *finding = judge->by_key[i];
		Text name = key_operation(finding->key);
		Text folded_name = is_too_small(finding) ? folded_operation(judge->room, name) : name;

		host_step(judge->host, i);
		folded[i] = folded_name.data == name.data
						? NO_GROUP
						: judge_key_number(judge, judge->keys, key_service(finding->key), folded_name);
	}
	return folded;
}

/* A sum that would overflow is left out: no window has that many spans in groups this small. */
static void
join_family(const Judge *judge, Family *family, const Finding *member)
{
	if (!family->builders)
		family->builders = host_allocate_zeroed(judge->host, WINDOWS * sizeof(ProfileBuilder));
	for (Window window = 0; window < WINDOWS; window++)
		if (member->sides[window].profile)
			family->has_spans[window] |=
				profile_builder_add(&family->builders[window], member->sides[window].profile, &judge->space);
}

static void
pool_family(const Judge *judge, Family *family, Finding *finding)
{
	const Side *sides = family->first->sides;
	Measure measure = (sides[CURRENT].profile ? sides[CURRENT].profile : sides[BASELINE].profile)->measure;

	join_family(judge, family, finding);
	finding->folded_groups = family->size;
	for (Window window = 0; window < WINDOWS; window++)
	{
		if (!family->has_spans[window])
			continue;

		ProfileBytes pooled = profile_builder_finish(&family->builders[window], measure, &judge->space);
		Profile *profile = host_allocate(judge->host, sizeof(*profile));

		profile_read(pooled.bytes, pooled.size, profile);
		finding->sides[window] = (Side){.profile = profile, .count = profile_count(profile, SUM_SPANS)};
	}
	host_release(judge->host, family->builders);
}

static int
compare_keys(const void *left, const void *right, void *unused)
{
	(void) unused;
	return key_compare((*(Finding *const *) left)->key, (*(Finding *const *) right)->key);
}

static void
list_findings(Judge *judge)
{
	judge->findings = host_allocate(judge->host, judge->key_count * sizeof(Finding *));
	for (uint32_t i = 0; i < judge->key_count; i++)
	{
		host_step(judge->host, i);
		if (judge->by_key[i] && !judge->by_key[i]->judged_as)
			judge->findings[judge->count++] = judge->by_key[i];
	}
	judge->host->sort(judge->findings, judge->count, sizeof(Finding *), compare_keys, NULL);
}

void
fold_small_groups(Judge *judge)
{
	uint32_t groups = judge->key_count;
	uint32_t *folded = folded_keys(judge);
	Family *families = host_allocate_zeroed(judge->host, judge->keys->count * sizeof(Family));

	judge->key_count = judge->keys->count;
	judge->by_key = host_grow(judge->host, judge->by_key, groups * sizeof(Finding *),
							  judge->key_count * sizeof(Finding *));
	memset(judge->by_key + groups, 0, (judge->key_count - groups) * sizeof(Finding *));
	for (uint32_t i = 0; i < groups; i++)
		if (folded[i] != NO_GROUP && families[folded[i]].size++ == 0)
			families[folded[i]].first = judge->by_key[i];
	for (uint32_t i = 0; i < groups; i++)
	{
		/* A lone name says more than its folded one. */
		if (folded[i] == NO_GROUP || (families[folded[i]].size == 1 && folded[i] >= groups))
			continue;
		judge->host->check_for_cancel();
		if (!judge->space.builder)
			judge->space = workspace_create(judge->host);
		if (!judge->by_key[folded[i]])
		{
			judge->by_key[folded[i]] = host_allocate_zeroed(judge->host, sizeof(Finding));
			judge->by_key[folded[i]]->key = judge->keys->keys[folded[i]];
		}
		judge->by_key[i]->judged_as = judge->by_key[folded[i]];
		join_family(judge, &families[folded[i]], judge->by_key[i]);
	}
	for (uint32_t i = 0; i < judge->key_count; i++)
	{
		host_step(judge->host, i);
		if (families[i].builders)
			pool_family(judge, &families[i], judge->by_key[i]);
	}
	host_release(judge->host, folded);
	host_release(judge->host, families);
	list_findings(judge);
}
