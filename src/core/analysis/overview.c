#include "core/analysis/overview.h"

static Sketch
in_whole_spans(ScaledSketch times, const Workspace *space)
{
	if (times.unit == WEIGHT_SCALE)
		return times.sketch;

	Sketch copy = {host_copy(space->host, times.sketch.bytes, times.sketch.size), times.sketch.size};

	for (SketchCursor cursor = sketch_cursor(copy); sketch_next(&cursor);)
		sketch_builder_add(space->builder, cursor.bucket,
						   (int64_t) ((cursor.count + WEIGHT_SCALE - 1) / WEIGHT_SCALE));
	return sketch_builder_encode(space->builder, sketch_min(copy), sketch_max(copy));
}

static Sketch
merge_contexts(const Profile *profile, const Host *host)
{
	Tally tally = profile->tallies[TALLY_CONTEXTS];
	SketchPool pool = {0};
	TallyRow row;

	if (profile->version == 1 || !tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row))
		return profile->sketch;
	if (tally.next == tally.end && row.times.unit == WEIGHT_SCALE)
		return row.times.sketch;

	Workspace space = workspace_create(host);

	do
		sketch_pool_add(&pool, row.times, &space);
	while (tally_next(&tally, &tally_shapes[TALLY_CONTEXTS], &row));
	return in_whole_spans(sketch_pool_merge(&pool, WEIGHT_SCALE, &space), &space);
}

/* For a sum that has reached its greatest value. */
static double
mean_of_sketch(Sketch sketch)
{
	double count = (double) sketch_count(sketch);
	double mean = 0;

	for (SketchCursor cursor = sketch_cursor(sketch); sketch_next(&cursor);)
		mean += sketch_bucket_value(sketch, cursor.bucket) * ((double) cursor.count / count);
	return mean;
}

Overview
profile_overview(const Profile *profile, const Host *host)
{
	Sketch sketch = merge_contexts(profile, host);
	Sum time = profile->version == 1 ? profile->sums[SUM_TIME] : profile_total(profile, CONTEXT_OWN);
	Sum weight = profile->version == 1 ? profile->sums[SUM_SPANS] : profile_total(profile, CONTEXT_WEIGHT);

	return (Overview){time == SUM_LARGEST ? mean_of_sketch(sketch)
										  : sum_value(time) / sum_value(weight) / TIME_SCALE,
					  sketch};
}
