#include "cli/render/plots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/render/words.h"

/* In the SVG's units, which are about a pixel on a phone. */
#define WIDTH 340
#define HEIGHT 124
#define TOP 8
#define FLOOR 104
#define LABEL_LINE 119
#define BINS 40

/* Maps values to the range from 0 to 1. */
typedef struct Scale
{
	double least;
	double most;
	bool is_logarithmic;
} Scale;

#define EMPTY_LOG_SCALE ((Scale){INFINITY, 0, true})

static void
scale_include(Scale *scale, double value)
{
	if (value > 0 && isfinite(value))
	{
		scale->least = fmin(scale->least, value);
		scale->most = fmax(scale->most, value);
	}
}

/* The margin also gives width to a scale of one value, and leaves room for at least two ticks. */
static void
scale_add_margin(Scale *scale)
{
	if (scale->most == 0)
		scale_include(scale, 1);

	double margin = fmax(1.25, sqrt(6 * scale->least / scale->most));

	scale->least /= margin;
	scale->most *= margin;
}

static double
scale_position(Scale scale, double value)
{
	double position = scale.is_logarithmic
						  ? log(fmax(value, scale.least) / scale.least) / log(scale.most / scale.least)
						  : (value - scale.least) / (scale.most - scale.least);

	return fmin(fmax(position, 0), 1);
}

/* The first round value above another on a logarithmic scale, spaced so that there are about five. */
static double
next_tick(Scale scale, double after)
{
	static const double steps[][4] = {{1, 2, 5, 10}, {1, 3, 10, 10}, {1, 10, 10, 10}};
	double decades = log10(scale.most / scale.least);
	const double *step = steps[decades < 1.6 ? 0 : decades < 2.6 ? 1 : 2];
	double power = pow(10, floor(log10(after * 1.001)));

	while (power * *step <= after * 1.001)
		step++;
	return power * *step * pow(10, floor(decades / 5));
}

static void
begin_figure(const char *kind, const char *caption, const char *legend)
{
	printf("<figure class=\"%s\"><figcaption><span>%s</span><span>%s</span></figcaption>", kind, caption,
		   legend);
}

static void
begin_svg(const char *description)
{
	printf("<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", WIDTH, HEIGHT, description);
}

static void
draw_label(double x, double y, const char *anchor, const char *text)
{
	printf("<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>", x, y, anchor, text);
}

static double
height_at(double position)
{
	return FLOOR - position * (FLOOR - TOP);
}

static bool
parse_percentiles(const char *text, double values[PERCENTILES], Scale *scale)
{
	for (int i = 0; text != NULL && i < PERCENTILES; i++)
	{
		char *end;

		values[i] = strtod(text, &end);
		scale_include(scale, values[i]);
		text = end;
	}
	return text != NULL;
}

/* Returns the fullest bin's count. */
static int
fill_bins(int bins[BINS], const double values[PERCENTILES], Scale scale)
{
	int most = 0;

	for (int i = 0; i < PERCENTILES; i++)
	{
		int count = ++bins[(int) fmin(scale_position(scale, values[i]) * BINS, BINS - 1)];

		most = count > most ? count : most;
	}
	return most;
}

static void
draw_bins(const char *side, const int bins[BINS], double most)
{
	printf("<path class=\"%s\" d=\"M0 %d", side, FLOOR);
	for (int i = 0; i < BINS; i++)
		printf("V%.1fH%.1f", height_at(bins[i] / most), (i + 1.0) * WIDTH / BINS);
	printf("V%d\"/>", FLOOR);
}

void
plot_distributions(const Document *document, Row group)
{
	Row row = {document->distributions, 0};
	Scale scale = EMPTY_LOG_SCALE;
	double before[PERCENTILES], now[PERCENTILES];
	int bins[2][BINS] = {{0}};

	while (row.index < PQntuples(row.result) && !is_same_group(row, group))
		row.index++;
	if (row.index == PQntuples(row.result) || !parse_percentiles(row_text(row, "baseline"), before, &scale) ||
		!parse_percentiles(row_text(row, "current"), now, &scale))
		return;
	scale_add_margin(&scale);

	double most = fmax(fill_bins(bins[0], before, scale), fill_bins(bins[1], now, scale));

	begin_figure("distribution", "Share of spans, by time",
				 "<i class=\"before\"></i>baseline <i class=\"now\"></i>now");
	begin_svg("The distribution of times in the baseline and now");
	double tick = next_tick(scale, scale.least);

	while (tick < scale.most)
	{
		double x = scale_position(scale, tick) * WIDTH;

		printf("<path class=\"grid\" d=\"M%.1f %dV%d\"/>", x, TOP, FLOOR + 3);
		draw_label(x, LABEL_LINE,
				   x < 24           ? "start"
				   : x > WIDTH - 24 ? "end"
									: "middle",
				   phrase_time(tick).text);
		tick = next_tick(scale, tick);
	}
	draw_bins("before", bins[0], most);
	draw_bins("now", bins[1], most);
	printf("<path class=\"axis\" d=\"M0 %dH%d\"/></svg></figure>\n", FLOOR, WIDTH);
}

/* One group's rows of the history. */
typedef struct History
{
	Row group;
	Row first;
	Row last;
	Scale time;
	Scale value;
	double left; /* where the labels end */
} History;

static double
history_x(const History *history, Row row)
{
	return history->left +
		   scale_position(history->time, row_number(row, "moment")) * (WIDTH - 4 - history->left);
}

static void
draw_level(const History *history, double value, Phrase label)
{
	double y = height_at(scale_position(history->value, value));

	printf("<path class=\"grid\" d=\"M%.1f %.1fH%d\"/>", history->left, y, WIDTH);
	draw_label(history->left - 5, y + 3.5, "end", label.text);
}

/* The line breaks at a window with no spans. Each segment starts with a dot, so that a lone window shows. */
static void
draw_line(const History *history, const char *kind, const char *column, double window_length)
{
	double previous = -INFINITY, x = 0, y = 0;

	printf("<path class=\"%s\" d=\"", kind);
	for (Row row = history->first; row.index <= history->last.index; row.index++)
		if (is_same_group(row, history->group))
		{
			bool follows = row_number(row, "moment") - previous < 1.5 * window_length;

			x = history_x(history, row);
			y = height_at(scale_position(history->value, row_number(row, column)));
			printf(follows ? "L%.1f %.1f" : "M%.1f %.1fh0", x, y);
			previous = row_number(row, "moment");
		}
	printf("\"/><circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"/>", kind, x, y);
}

static bool
find_history(History *history, const PGresult *rows, bool shows_errors)
{
	history->value = shows_errors ? (Scale){0, 0.01, false} : EMPTY_LOG_SCALE;
	for (Row row = {rows, 0}; row.index < PQntuples(rows); row.index++)
		if (is_same_group(row, history->group))
		{
			history->first = history->first.result != NULL ? history->first : row;
			history->last = row;
			scale_include(&history->value, row_number(row, shows_errors ? "error_rate" : "p50"));
			scale_include(&history->value, row_number(row, shows_errors ? "error_rate" : "p95"));
		}
	history->time = (Scale){row_number(history->first, "moment"), row_number(history->last, "moment"), false};
	return history->first.index < history->last.index;
}

void
plot_history(const Document *document, Row group)
{
	bool shows_errors = row_is(group, "verdict", "failing");
	History history = {.group = group, .left = 56};

	if (!find_history(&history, document->history, shows_errors))
		return;

	double window_length = row_number((Row){document->runs, 0}, "length");

	begin_figure("history", shows_errors ? "Error rate, by window" : "Time, by window",
				 shows_errors ? "" : "<i class=\"median\"></i>p50 <i class=\"tail\"></i>p95");
	begin_svg("The operation in each recent window");
	if (shows_errors)
	{
		history.value.most = fmin(next_tick((Scale){1, 10, true}, history.value.most), 1);
		for (int half = 0; half <= 2; half++)
			draw_level(&history, history.value.most * half / 2, phrase_share(history.value.most * half / 2));
		draw_line(&history, "median", "error_rate", window_length);
	}
	else
	{
		scale_add_margin(&history.value);

		double tick = next_tick(history.value, history.value.least);

		while (tick < history.value.most)
		{
			draw_level(&history, tick, phrase_time(tick));
			tick = next_tick(history.value, tick);
		}
		draw_line(&history, "tail", "p95", window_length);
		draw_line(&history, "median", "p50", window_length);
	}
	draw_label(history.left, LABEL_LINE, "start", row_text(history.first, "label"));
	draw_label(WIDTH, LABEL_LINE, "end", row_text(history.last, "label"));
	puts("</svg></figure>");
}

/* The SVG stretches to the page's width, so its labels stand outside it. A window that was never run is a
 * gap. */
void
plot_runs(const Document *document)
{
	int count = PQntuples(document->runs);
	Row first = {document->runs, 0};
	Row last = {document->runs, count - 1};
	double most = 0;

	if (count < 2)
		return;

	double start = row_number(first, "moment");
	double length = row_number(first, "length");

	for (Row run = first; run.index < count; run.index++)
		most = fmax(most, row_number(run, "cost"));
	begin_figure(
		"runs", "Cost of each run",
		"<i class=\"good\"></i>healthy <i class=\"bad\"></i>regressed <i class=\"unsure\"></i>cannot tell");
	printf(
		"<svg viewBox=\"0 0 %.0f 100\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"Recent runs\">",
		(row_number(last, "moment") - start) / length + 1);
	for (Row run = first; run.index < count; run.index++)
	{
		double cost = row_number(run, "cost");
		double height = cost > 0 ? 16 + 84 * cost / most : 12;
		bool is_healthy = row_is(run, "status", "healthy");
		bool is_regressed = row_is(run, "status", "regressed");

		printf("<rect class=\"%s\" x=\"%.2f\" y=\"%.1f\" width=\"0.84\" height=\"%.1f\"><title>%s: cost "
			   "%s</title></rect>",
			   is_healthy     ? "good"
			   : is_regressed ? "bad"
							  : "unsure",
			   (row_number(run, "moment") - start) / length + 0.08, 100 - height, height,
			   row_text(run, "label"), phrase_time(is_healthy || is_regressed ? cost : NAN).text);
	}
	printf(
		"</svg><div class=\"ends\"><span>%s</span><span>highest: %s</span><span>%s</span></div></figure>\n",
		row_text(first, "label"), phrase_time(most).text, row_text(last, "label"));
}
