#include "core/verdict/verdict.h"

#include <math.h>

#include "core/verdict/entry_points.h"
#include "core/verdict/folding.h"
#include "core/verdict/health.h"
#include "core/verdict/pace.h"
#include "core/verdict/presence.h"
#include "core/verdict/renaming.h"

/* A rise is common if so many groups, in so many services, are large enough to show one, and this share do.
 */
#define MIN_COMMON_GROUPS 8
#define MIN_COMMON_SERVICES 3
#define COMMON_SHARE 0.75
#define MIN_COMMON_RISE 1.1

static void
create_findings(Judge *judge, const Windows *windows)
{
	Finding *findings = host_allocate(judge->host, judge->key_count * sizeof(Finding));

	judge->by_key = host_allocate(judge->host, judge->key_count * sizeof(Finding *));
	for (uint32_t i = 0; i < judge->key_count; i++)
	{
		host_step(judge->host, i);
		judge->by_key[i] = &findings[i];
		findings[i] = (Finding){.key = judge->keys->keys[i]};
		for (Window window = 0; window < WINDOWS; window++)
		{
			const Profile *profile = windows->profiles[window][i];

			findings[i].sides[window] =
				(Side){.profile = profile, .count = profile_count(profile, SUM_SPANS)};
		}
	}
}

static void
describe_side(GroupCells *cells, Side *side, Window window)
{
	static const double fractions[] = {0.5, 0.95};
	const CellChoice all = {0};
	double percentiles[] = {NAN, NAN};

	side->weight = cells_sum(cells, window, all, CONTEXT_WEIGHT);
	if (side->weight > 0)
		cells_percentiles(cells, window, all, fractions, 2, percentiles);
	side->mean = side->weight > 0 ? cells_sum(cells, window, all, CONTEXT_OWN) / side->weight : NAN;
	side->error_rate = side->weight > 0 ? cells_sum(cells, window, all, CONTEXT_ERRORS) / side->weight : NAN;
	side->p50 = percentiles[0];
	side->p95 = percentiles[1];
}

static void
judge_group(Judge *judge, Finding *finding, Callees *callees)
{
	cells_load(judge->cells, finding);
	for (Window window = 0; window < WINDOWS; window++)
		describe_side(judge->cells, &finding->sides[window], window);
	finding->z_slow = finding->z_tail = finding->z_error = NAN;
	if (finding->sides[CURRENT].weight > 0 && finding->sides[BASELINE].weight > 0)
	{
		judge->noise = noise_of(finding->sides[BASELINE].profile, judge->sensitivity.drift);
		judge_health(judge, finding);
		judge_pace(judge, finding);
		measure_entry_point(judge, finding);
	}
	judge_calls(judge, finding, callees);
}

static void
total_costs(Judge *judge, Finding **findings, uint32_t count)
{
	double cost = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		Finding *finding = findings[i];

		host_step(judge->host, i);
		finding->cost = finding->time.cost + finding->calls.cost +
						(finding->health == HEALTH_FAILING ? finding->errors.cost : 0);
		cost += finding->cost;
	}
	for (uint32_t i = 0; i < count; i++)
	{
		host_step(judge->host, i);
		findings[i]->service_cost = cost;
	}
}

/* A busy host slows every hop alike. The costliest finding says so, lest each be taken for a cause of its
 * own. */
static void
note_common_rise(const Judge *judge)
{
	Finding *costliest = NULL;
	const uint8_t *last_key = NULL;
	uint32_t groups = 0;
	uint32_t risen = 0;
	uint32_t services = 0;
	double logarithms = 0;

	for (uint32_t i = 0; i < judge->count; i++)
	{
		Finding *finding = judge->findings[i];
		double rise = finding->sides[CURRENT].p50 / finding->sides[BASELINE].p50;

		host_step(judge->host, i);
		if (pace_is_slower(finding->pace) && (!costliest || finding->cost > costliest->cost))
			costliest = finding;
		if (finding->sides[CURRENT].count < MIN_SPANS_DUE || finding->sides[BASELINE].count < MIN_SPANS_DUE ||
			!isfinite(rise))
			continue;
		groups++;
		if (rise < MIN_COMMON_RISE)
			continue;
		risen++;
		logarithms += log(rise);
		services += !last_key || text_compare(key_service(last_key), key_service(finding->key)) != 0;
		last_key = finding->key;
	}
	if (costliest && groups >= MIN_COMMON_GROUPS && services >= MIN_COMMON_SERVICES &&
		risen >= COMMON_SHARE * groups)
		costliest->common_rise = exp(logarithms / risen);
}

typedef struct Session
{
	const Judge *judge;
	Crew *crew;
	CalleeVisitor visitor;
} Session;

/* A group's verdict depends on no other's, so each part has a judge of its own that shares only what is
 * settled. */
static void
judge_groups(void *context, uint32_t part, const Host *host)
{
	const Session *session = context;
	Callees *callees = host_allocate(host, sizeof(Callees));
	Judge judge = *session->judge;

	judge.host = host;
	judge.key_room = host_allocate(host, MAX_KEY_BYTES);
	judge.other_keys = host_allocate(host, sizeof(KeyTable));
	judge.cells = cells_create(judge.sensitivity.noise_floor, host);
	key_table_init(judge.other_keys, host->memory, host->seed);
	for (uint32_t i = crew_share(session->crew, part, judge.count);
		 i < crew_share(session->crew, part + 1, judge.count); i++)
	{
		host->check_for_cancel();
		judge_group(&judge, judge.findings[i], callees);
		if (session->visitor.visit && !judge.findings[i]->judged_as)
			session->visitor.visit(session->visitor.context, judge.findings[i], callees);
	}
	cells_release(judge.cells);
	host_release(host, judge.key_room);
	host_release(host, callees);
}

Verdicts
verdicts_reach(const Windows *windows, Sensitivity sensitivity, CalleeVisitor visitor, const Host *host)
{
	Verdicts verdicts = {0};
	Judge judge = {.sensitivity = sensitivity,
				   .host = host,
				   .room = host_allocate(host, sizeof(LabelRoom)),
				   .key_room = host_allocate(host, MAX_KEY_BYTES),
				   .keys = windows->keys,
				   .key_count = windows->keys->count};

	for (Window window = 0; window < WINDOWS; window++)
	{
		verdicts.census[window] = census_take(windows->keys, windows->profiles[window]);
		judge.spans[window] = verdicts.census[window].counts.spans;
		judge.orphan_shares[window] = verdicts.census[window].counts.orphan_share;
	}
	create_findings(&judge, windows);
	fold_small_groups(&judge);
	if (sensitivity.noise_floor == 0)
		judge.sensitivity.noise_floor = usual_noise_floor(judge.findings, judge.count, windows->crew, host);
	count_rare_error_kinds(&judge);
	match_renamed_groups(&judge);
	judge_presence(&judge);
	crew_run(windows->crew, judge_groups, &(Session){&judge, windows->crew, visitor}, host);
	blame_callers_if_need_be(&judge);
	account_for_entry_points(&judge);
	judge_each_service(&judge, total_costs);
	note_common_rise(&judge);
	verdicts.findings = judge.findings;
	verdicts.count = judge.count;
	return verdicts;
}

const char *
pattern_verdict(Pattern pattern)
{
	static const char *const names[] = {
		[PATTERN_UNCHANGED] = "unchanged",           [PATTERN_MORE_CALLS] = "more calls",
		[PATTERN_NEW_DEPENDENCY] = "new dependency", [PATTERN_SERIAL_CALLS] = "serial calls",
		[PATTERN_FEWER_CALLS] = "fewer calls",
	};

	return names[pattern];
}

const char *
finding_verdict(const Finding *finding)
{
	static const char *const names[] = {
		[PACE_UNCHANGED] = "unchanged",
		[PACE_SLOWER] = "slower",
		[PACE_SLOWER_TAIL] = "slower tail",
		[PACE_SLOWER_WHOLE] = "slower",
		[PACE_FASTER] = "faster",
		[PACE_LOST_SPANS] = "lost spans",
		[PACE_MOVED] = "unchanged",
		[PACE_MIX] = "mix changed",
		[PACE_THINNED] = "mix changed",
		[PACE_LARGER_BATCHES] = "mix changed",
		[PACE_TOO_FEW] = "too few",
		[PACE_NEW] = "new",
		[PACE_GONE] = "gone",
		[PACE_SILENT] = "silent",
	};

	if (finding->health == HEALTH_FAILING)
		return pace_is_slower(finding->pace) || pattern_adds_time(finding->pattern) ? "slower and failing"
																					: "failing";
	return finding_leads_with_calls(finding) ? pattern_verdict(finding->pattern) : names[finding->pace];
}

Text
finding_example(const Finding *finding)
{
	const Profile *profile = finding->sides[CURRENT].profile;
	bool shows_failure = finding->health != HEALTH_UNCHANGED && !pace_is_slower(finding->pace);

	return profile ? profile->examples[shows_failure ? EXAMPLE_FAILED : EXAMPLE_SLOWEST].trace_id : (Text){0};
}
