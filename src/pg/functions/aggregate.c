/* gputrace_aggregate. */
#include "pg/functions/pooling.h"

#include <math.h>

static void
put_measure(Call *call, double value)
{
	put_double(call, value, isnan(value));
}

static void
put_group(Call *call, const Aggregate *group, double min, double max)
{
	put_key(call, group->key);
	put_count(call, group->row.count);
	put_count(call, group->row.invalid_count);
	put_measure(call, group->row.mean);
	put_measure(call, group->row.stddev);
	put_measure(call, group->row.error_rate);
	put_measure(call, min);
	put_measure(call, max);
	for (int i = 0; i < USUAL_PERCENTILES; i++)
		put_measure(call, group->sketch ? group->row.percentiles[i] : NAN);
	put_bytes(call, group->sketch, group->row.sketch_size);
	put_row(call);
}

static void
put_aggregate(void *call, MessageType type, Payload *payload)
{
	Aggregate group = payload_aggregate(type, payload);
	Sketch sketch = {group.sketch, group.row.sketch_size};

	EXPECT_OF_ENGINE(sketch.bytes);
	if (group.row.count == 0)
		put_group(call, &group, NAN, NAN);
	else
		put_group(call, &group, real_of(sketch_min(sketch)), real_of(sketch_max(sketch)));
}

SET_FUNCTION(gputrace_aggregate, 1)
{
	const Source *source = source_open(call, 0);

	if (source->kind == SOURCE_GROUPS)
	{
		pool_groups(source, put_group);
		return;
	}

	JobRequest request = job_request(JOB_AGGREGATE);

	request.wants_sketches = true;

	Job *job = job_begin(call, request, source, source_choose_spans(source, 0, 0));

	job_send_spans(job, NULL);
	job_finish(job, (Listener){put_aggregate, call});
}
