#include "pg/support/policy.h"

#include <math.h>

#include "utils/float.h"

/* Formulas are in single precision, so a number has to be fit for them once it is rounded. */
float
real_argument(const Call *call, int argument, bool may_be_zero)
{
	double given = DatumGetFloat8(call_argument(call, argument));
	float rounded = flushed((float) given);
	bool is_fit_as_given = isfinite(given) && (may_be_zero ? given >= 0 : given > 0);

	if (!is_fit_as_given || isinf(rounded) || (rounded == 0 && !may_be_zero))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be finite and %s 0", call_argument_name(call, argument),
					   may_be_zero ? "at least" : "above"),
				errdetail("It is %s%s.", float8out_internal(given),
						  is_fit_as_given ? ", which is out of range for type real" : ""));
	return rounded;
}

int64
count_argument(const Call *call, int argument)
{
	int64 count = DatumGetInt64(call_argument(call, argument));

	if (count < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be at least 0", call_argument_name(call, argument)),
				errdetail("It is %lld.", (long long) count));
	return count;
}

static bool
is_two_sided(const Call *call, int argument)
{
	const char *mode = TextDatumGetCString(call_argument(call, argument));

	if (strcmp(mode, "slow") != 0 && strcmp(mode, "two-sided") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be 'slow' or 'two-sided'", call_argument_name(call, argument)),
				errdetail("It is \"%s\".", mode));
	return strcmp(mode, "two-sided") == 0;
}

ScorePolicy
score_policy_from(const Call *call, int first_argument)
{
	ScorePolicy policy = {0};

	policy.weights.threshold = bits_of(real_argument(call, first_argument, true));
	policy.two_sided = is_two_sided(call, first_argument + 1);
	policy.weights.duration = real_argument(call, first_argument + 2, true);
	policy.weights.error = real_argument(call, first_argument + 3, true);
	policy.deviation_floor = real_argument(call, first_argument + 4, false);
	policy.min_baseline_count = count_argument(call, first_argument + 5);
	return policy;
}

ComparePolicy
compare_policy_from(const Call *call, int first_argument)
{
	ComparePolicy policy = {0};

	policy.weights.threshold = bits_of(real_argument(call, first_argument, true));
	policy.weights.duration = real_argument(call, first_argument + 1, true);
	policy.weights.error = real_argument(call, first_argument + 2, true);
	policy.weights.count = real_argument(call, first_argument + 3, true);
	policy.mean_floor = real_argument(call, first_argument + 4, false);
	return policy;
}
