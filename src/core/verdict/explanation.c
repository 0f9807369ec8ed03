#include "core/verdict/explanation.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/analysis/labels.h"

/* Returned by value, so that several can be arguments of one call. */
typedef struct Figure
{
	char text[48];
} Figure;

/* Three digits, or all those before the point. */
static Figure
figure(double value, const char *unit)
{
	Figure result;

	snprintf(result.text, sizeof(result.text), value >= 999 && value < 1e15 ? "%.0f%s" : "%.3g%s", value,
			 unit);
	return result;
}

#define NUMBER(value) figure(value, "").text
#define MS(value) figure(value, " ms").text
#define PERCENT(share) figure(100 * (share), "%").text

static Figure
spans(double count)
{
	Figure result;

	snprintf(result.text, sizeof(result.text), "%.0f span%s", count, round(count) == 1 ? "" : "s");
	return result;
}

/* A mean number of calls, to two digits: 8 rather than 7.98. */
static Figure
calls(double count, const char *noun)
{
	double unit = count >= 10 ? 1 : count >= 0.95 ? 0.1 : 0.01;
	double rounded = round(count / unit) * unit;
	Figure result;

	snprintf(result.text, sizeof(result.text), "%.24s%.16s%s", NUMBER(rounded), noun,
			 *noun && fabs(rounded - 1) > unit / 2 ? "s" : "");
	return result;
}

static void __attribute__((format(printf, 2, 3))) say(Explanation *into, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(into->text + into->length, sizeof(into->text) - into->length, format, arguments);
	va_end(arguments);
	into->length += strlen(into->text + into->length);
}

/* Says nothing if the text is NULL. */
static void
say_text(Explanation *into, const char *before, Text text, const char *after)
{
	char room[MAX_TRAIT_BYTES];

	if (!text.data)
		return;
	text = trait_shortened(room, text);
	say(into, "%s%.*s%s", before, (int) text.length, text.data, after);
}

static void
say_context(Explanation *into, Text context)
{
	if (!context.data)
		return;

	SpanKind kind = context_kind(context);
	Text statement = label_field(context, CONTEXT_STATEMENT);
	Text path = label_field(context, CONTEXT_PATH);
	Text request = label_field(context, CONTEXT_REQUEST);
	Text peer = label_field(context, CONTEXT_PEER);
	Text handler = label_field(context, CONTEXT_HANDLER);
	Text deployment = label_field(context, CONTEXT_DEPLOYMENT);

	if (statement.data || path.data || request.data || peer.data || handler.data || deployment.data)
		say(into, ", those");
	else if (kind != SPAN_KIND_UNKNOWN)
		say(into, ", those of kind %s", span_kind_name(kind));
	else
		say(into, ", those of one context");
	say_text(into, " that run \"", statement, "\"");
	if (!statement.data)
	{
		say_text(into, " for ", request, "");
		say_text(into, " at ", path, "");
		say_text(into, " to ", peer, "");
	}
	say_text(into, " under ", handler, "");
	say_text(into, " in ", deployment, "");
}

static const char *
measure_of(const Finding *finding)
{
	return measure_name(finding->sides[CURRENT].profile->measure);
}

/* Means at one mix of contexts can be far from the plain ones, which the row's columns give. */
static const char *
basis_of(const double compared[WINDOWS], double current, double baseline)
{
	bool is_plain = fabs(compared[CURRENT] - current) <= current / 10 &&
					fabs(compared[BASELINE] - baseline) <= baseline / 10;

	return is_plain ? "" : ", like for like,";
}

/* The verdict rests on the usual call, so the median speaks when a few stalls pull the mean the other way. */
static void
say_change(Explanation *into, const Finding *finding, bool is_rise)
{
	const TimeChange *time = &finding->time;
	bool mean_agrees = (time->means[CURRENT] > time->means[BASELINE]) == is_rise;
	const double *times = mean_agrees ? time->means : time->medians;
	const char *basis = time->context.data ? ""
										   : basis_of(time->means, finding->sides[CURRENT].mean,
													  finding->sides[BASELINE].mean);

	say(into, "%s %s%s %s from %s to %s", mean_agrees ? "Mean" : "Median", measure_of(finding),
		mean_agrees ? basis : "", is_rise ? "rose" : "fell", MS(times[BASELINE]), MS(times[CURRENT]));
}

static void
say_excuse(Explanation *into, const Finding *finding)
{
	const TimeChange *time = &finding->time;

	say_change(into, finding, true);
	if (finding->pace == PACE_THINNED)
		say(into, ", but only because quick spans have gone: slow ones come at the old rate");
	else if (finding->pace == PACE_LARGER_BATCHES)
		say(into, ", but batches grew from %s to %s items, and the time for each did not",
			NUMBER(time->items[BASELINE]), NUMBER(time->items[CURRENT]));
	else
		say(into, ", but whole calls are not clearly slower and %s: children per span went from %s to %s",
			finding->pace == PACE_MOVED ? "their shape has changed" : "spans seem to be missing",
			NUMBER(time->children[BASELINE]), NUMBER(time->children[CURRENT]));
}

static void
say_presence(Explanation *into, const Finding *finding)
{
	const Side *now = &finding->sides[CURRENT];

	if (finding->judged_as)
		say_text(into, "It seems to have been renamed ", key_operation(finding->judged_as->key),
				 ", and is judged under that name");
	else if (finding->pace == PACE_SILENT)
		say(into, "Its service sent no spans at all, so it is down, idle or no longer traced");
	else if (finding->pace == PACE_GONE)
		say(into, "There are no spans now, though its service's traffic would bring about %s",
			spans(finding->spans_due).text);
	else if (finding->pace == PACE_NEW)
		say(into, "It is not in the baseline, and has %s now", spans(now->count).text);
	else if (!now->profile)
		say(into, "There are no spans now, but too few were due to say that it is gone");
	else
		say(into, "With %s now and %s in the baseline, only a very large change would show",
			spans(now->count).text, spans(finding->sides[BASELINE].count).text);
	if (finding->pace == PACE_NEW && now->count > 0)
		say(into, ", with a mean %s of %s and an error rate of %s", measure_of(finding), MS(now->mean),
			PERCENT(now->error_rate));
}

static void
say_pace(Explanation *into, const Finding *finding)
{
	const TimeChange *time = &finding->time;

	switch (finding->pace)
	{
		case PACE_UNCHANGED:
			say(into, "Mean %s went from %s to %s, which chance and drift can explain", measure_of(finding),
				MS(time->means[BASELINE]), MS(time->means[CURRENT]));
			break;
		case PACE_MIX:
			say(into,
				"Mean %s went from %s to %s, but only the mix of requests changed: like for like it went "
				"from %s to %s",
				measure_of(finding), MS(finding->sides[BASELINE].mean), MS(finding->sides[CURRENT].mean),
				MS(time->means[BASELINE]), MS(time->means[CURRENT]));
			break;
		case PACE_SLOWER:
		case PACE_FASTER:
			say_change(into, finding, finding->pace == PACE_SLOWER);
			say(into, " over %s", spans(time->spans).text);
			say_context(into, time->context);
			break;
		case PACE_SLOWER_TAIL:
			say(into, "The share of spans whose %s is above %s rose from %s to %s of %s", measure_of(finding),
				MS(time->tail_start), PERCENT(time->tail_shares[BASELINE]),
				PERCENT(time->tail_shares[CURRENT]), spans(time->spans).text);
			say_context(into, time->context);
			break;
		case PACE_SLOWER_WHOLE:
			say(into,
				"Mean duration rose from %s to %s over %s, through changes in it and below it that are each "
				"too small to pass a test",
				MS(finding->entry->means[BASELINE]), MS(finding->entry->means[CURRENT]),
				spans(finding->entry->counts[CURRENT]).text);
			break;
		case PACE_LOST_SPANS:
		case PACE_MOVED:
		case PACE_THINNED:
		case PACE_LARGER_BATCHES:
			say_excuse(into, finding);
			break;
		case PACE_TOO_FEW:
		case PACE_NEW:
		case PACE_GONE:
		case PACE_SILENT:
			say_presence(into, finding);
			break;
	}
}

static void
say_callee(Explanation *into, const Finding *finding)
{
	const CallChange *change = &finding->calls;
	Text service = key_service(change->callee_key);
	Text operation = key_operation(change->callee_key);
	Text statement = label_field(change->callee_label, CALL_STATEMENT);

	say_text(into, "", operation.data ? operation : (Text){"other operations", 16}, "");
	if (text_compare(service, key_service(finding->key)) != 0)
		say_text(into, " in ", service, "");
	else if (statement.data)
		say_text(into, " (\"", statement, "\")");
	else
		say_text(into, " to ", label_field(change->callee_label, CALL_PEER), "");
}

static void
say_pattern(Explanation *into, const Finding *finding)
{
	const CallChange *change = &finding->calls;

	if (finding->pattern == PATTERN_SERIAL_CALLS)
		say(into, "It waits for its %s in %s, one after another, where it took %s",
			calls(change->children, " call").text, calls(change->steps[CURRENT], " step").text,
			calls(change->steps[BASELINE], "").text);
	else
	{
		say(into, "It waits for %s of ", calls(change->calls[CURRENT], " call").text);
		say_callee(into, finding);
		say(into, ", where it made %s",
			change->calls[BASELINE] == 0 ? "none" : calls(change->calls[BASELINE], "").text);
	}
	if (pattern_adds_time(finding->pattern))
	{
		say(into, ", which adds %s to each of %s", MS(change->added), spans(change->spans).text);
		say_context(into, change->context);
	}
}

static bool
names_a_failure(Text label)
{
	return label_field(label, FAILURE_STATUS).data || label_field(label, FAILURE_TYPE).data ||
		   label_field(label, FAILURE_MESSAGE).data;
}

static void
say_failure(Explanation *into, const char *opening, Text label)
{
	Text type = label_field(label, FAILURE_TYPE);
	Text status = label_field(label, FAILURE_STATUS);

	if (!names_a_failure(label))
		return;
	say(into, ". %s", opening);
	say_text(into, " ", text_compare(type, status) == 0 ? (Text){0} : type, "");
	say_text(into, " \"", label_field(label, FAILURE_MESSAGE), "\"");
	say_text(into, " with status ", status, "");
}

static void
say_health(Explanation *into, const Finding *finding)
{
	const ErrorChange *errors = &finding->errors;
	bool is_alone = into->length == 0;

	say(into, "%s error rate rose from %s to %s", is_alone ? "The" : ", and the",
		PERCENT(errors->rates[BASELINE]), PERCENT(errors->rates[CURRENT]));
	if (is_alone)
		say(into, " over %s", spans(errors->spans).text);
	say_context(into, errors->context);
	if (finding->health == HEALTH_CALLEE_FAILING)
	{
		say(into, ", but those failures start in what it calls");
		return;
	}
	say_failure(into, "The baseline never failed with a kind of error that it has now:", errors->new_kind);
	say_failure(into, "Its most common failure is", errors->commonest);
}

static void
say_circumstances(Explanation *into, const Finding *finding)
{
	if (finding->old_name)
		say_text(into, " In the baseline it was named ", key_operation(finding->old_name->key), ".");
	if (finding->folded_groups > 0)
		say(into, " It stands for %u operation%s with ids in their names.", finding->folded_groups,
			finding->folded_groups == 1 ? "" : "s");
	if (finding->common_rise > 0)
		say(into, " Most operations of most services are slower too, by about %s, as on a busy host.",
			PERCENT(finding->common_rise - 1));
}

void
explanation_write(Explanation *into, const Finding *finding)
{
	bool leads_with_calls = finding_leads_with_calls(finding) &&
							(finding->health != HEALTH_FAILING || pattern_adds_time(finding->pattern));

	into->length = 0;
	if (leads_with_calls)
		say_pattern(into, finding);
	if (pace_is_slower(finding->pace) || (!leads_with_calls && finding->health == HEALTH_UNCHANGED))
	{
		say(into, "%s", leads_with_calls ? ". " : "");
		say_pace(into, finding);
	}
	if (!leads_with_calls && pattern_adds_time(finding->pattern))
	{
		say(into, ". ");
		say_pattern(into, finding);
	}
	if (finding->health != HEALTH_UNCHANGED)
		say_health(into, finding);
	say(into, ".");
	say_circumstances(into, finding);
}

void
explanation_write_entry(Explanation *into, const Finding *finding)
{
	const EntryChange *entry = finding->entry;
	const double *means = entry->means;

	into->length = 0;
	if (entry->is_slower || !entry->is_failing)
		say(into, "Mean duration%s %s from %s to %s",
			basis_of(means, entry->plain_means[CURRENT], entry->plain_means[BASELINE]),
			entry->is_slower ? "rose" : "went", MS(means[BASELINE]), MS(means[CURRENT]));
	if (entry->is_slower && means[BASELINE] > 0)
		say(into, ", by %s", PERCENT(means[CURRENT] / means[BASELINE] - 1));
	if (entry->is_failing)
		say(into, "%s error rate rose from %s to %s", entry->is_slower ? ", and the" : "The",
			PERCENT(entry->error_rates[BASELINE]), PERCENT(entry->error_rates[CURRENT]));
	say(into, ", over %s.", spans(entry->counts[CURRENT]).text);
}
