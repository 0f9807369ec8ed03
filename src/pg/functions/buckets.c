/* The functions that count scored spans in buckets: of time, and of score. */
#include "pg/functions/scoring.h"

#include <math.h>

#include "common/int.h"
#include "utils/array.h"

#include "pg/support/policy.h"

#define ARG_BUCKETS 2
#define ARG_POLICY 3

static void __attribute__((noreturn)) refuse_buckets(const Call *call, const char *rule)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s must %s", call_argument_name(call, ARG_BUCKETS), rule));
}

static int64
bucket_width(const Call *call)
{
	const Interval *bucket = DatumGetIntervalP(call_argument(call, ARG_BUCKETS));
	int64 width;

	if (bucket->month != 0)
		refuse_buckets(call, "be finite, and have no months or years, which differ in length");
	if (pg_mul_s64_overflow(bucket->day, USECS_PER_DAY, &width) ||
		pg_add_s64_overflow(width, bucket->time, &width))
		refuse_buckets(call, "be shorter than 292,000 years");
	if (width <= 0)
		refuse_buckets(call, "be longer than 0");
	return width;
}

static void
put_timeline_row(void *context, MessageType type, Payload *payload)
{
	Call *call = context;
	TimelineRow row;

	EXPECT_OF_ENGINE(type == RESULT_TIMELINE);
	PAYLOAD_TAKE(payload, &row);
	if (row.bucket_start > TIME_NULL && row.bucket_start < TIME_EARLIEST)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("a bucket would start before the earliest timestamp"));
	put_time(call, row.bucket_start);
	put_key(call, payload_key(payload));
	put_count(call, row.span_count);
	put_count(call, row.invalid_count);
	put_count(call, row.error_count);
	put_count(call, row.anomaly_count);
	put_double(call, row.duration_mean, isnan(row.duration_mean));
	put_real(call, real_of(row.max_score), false);
	put_row(call);
}

SET_FUNCTION(gputrace_timeline, 9)
{
	JobRequest request = job_request(JOB_TIMELINE);

	request.bucket_width = bucket_width(call);
	request.scoring = score_policy_from(call, ARG_POLICY);

	Scoring scoring = scoring_begin(call, request, WITH(START_TIME), 0);

	job_send_spans(scoring.job, NULL);
	scoring_finish(&scoring, (Listener){put_timeline_row, call});
}

typedef struct Histogram
{
	Call *call;
	const double *bounds;
	int bound_count;
	int bins_seen;
} Histogram;

static Histogram
histogram_from_arguments(Call *call)
{
	ArrayType *array = DatumGetArrayTypeP(call_argument(call, ARG_BUCKETS));
	Histogram histogram = {call, (const double *) ARR_DATA_PTR(array),
						   ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)), 0};

	if (ARR_NDIM(array) > 1)
		refuse_buckets(call, "have one dimension");
	if (histogram.bound_count > MAX_HISTOGRAM_BOUNDS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a histogram can have at most %d bounds", MAX_HISTOGRAM_BOUNDS));
	if (array_contains_nulls(array))
		refuse_buckets(call, "not contain NULL");
	for (int i = 0; i < histogram.bound_count; i++)
	{
		if (isnan(histogram.bounds[i]))
			refuse_buckets(call, "not contain NaN");
		if (i > 0 && histogram.bounds[i] < histogram.bounds[i - 1])
			refuse_buckets(call, "be in rising order");
	}
	return histogram;
}

/* Scores are reals, so a bin starts at the least real that is not below its bound. */
static void
send_bounds(const Histogram *histogram, const Job *job)
{
	uint32 *least_scores = palloc(histogram->bound_count * sizeof(*least_scores));

	for (int i = 0; i < histogram->bound_count; i++)
	{
		double bound = histogram->bounds[i];

		least_scores[i] = bound <= 0 ? 0 : bits_of((float) bound) + ((float) bound < bound);
	}
	connection_send(job->connection, REQUEST_BOUNDS, least_scores,
					histogram->bound_count * sizeof(*least_scores));
}

static void
put_bin(void *context, MessageType type, Payload *payload)
{
	Histogram *histogram = context;
	int bin = histogram->bins_seen++;
	uint64 count;

	EXPECT_OF_ENGINE(type == RESULT_HISTOGRAM && bin <= histogram->bound_count);
	PAYLOAD_TAKE(payload, &count);
	put_double(histogram->call, bin == 0 ? -INFINITY : histogram->bounds[bin - 1], false);
	put_double(histogram->call, bin == histogram->bound_count ? INFINITY : histogram->bounds[bin], false);
	put_count(histogram->call, count);
	put_row(histogram->call);
}

SET_FUNCTION(gputrace_histogram, 9)
{
	Histogram histogram = histogram_from_arguments(call);
	JobRequest request = job_request(JOB_HISTOGRAM);

	request.scoring = score_policy_from(call, ARG_POLICY);

	Scoring scoring = scoring_begin(call, request, 0, 0);

	send_bounds(&histogram, scoring.job);
	job_send_spans(scoring.job, NULL);
	scoring_finish(&scoring, (Listener){put_bin, &histogram});
	scoring_omit_problems(&scoring);
}
