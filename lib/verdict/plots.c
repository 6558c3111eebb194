/* The changes with their intervals, and every run behind them. */
#include "verdict/comparison.h"

#include "base/text.h"
#include "stats/robust.h"

/* Where the gate lies on an axis of changes; it may lie on both sides. */
static void add_gate_rules(const struct verdict *verdict, struct plot *plot)
{
	bool drawn[2] = { false };
	FOR_EACH_COMPARISON(comparison, verdict) {
		bool falls = comparison->metric.higher_is_better;
		if (!comparison->primary || isnan(comparison->judgement.change_pct) || drawn[falls])
			continue;
		drawn[falls] = true;
		plot_add_rule(plot, (struct plot_rule){ "gate", true,
							(falls ? -1 : 1) *
								verdict->options.fail_above_pct });
	}
}

void verdict_plot_changes(const struct verdict *verdict, struct report *report)
{
	static const enum plot_color colors[OUTCOMES] = { COLOR_RED, COLOR_GREEN, COLOR_BLUE,
							  COLOR_GREY };
	AUTO_FREE char *label = xasprintf("change against %s", verdict_baseline(verdict));
	struct plot *plot = NULL;
	struct plot_series *series[OUTCOMES] = { NULL };
	FOR_EACH_COMPARISON(comparison, verdict) {
		const struct judgement *judgement = &comparison->judgement;
		enum outcome outcome = comparison->outcome;
		if (!comparison->primary || isnan(judgement->change_pct))
			continue;
		if (!plot)
			plot = report_plot(report, "Changes, with their 95% intervals",
					   (struct plot_axis){ label, UNIT_PERCENT },
					   (struct plot_axis){ 0 });
		if (!series[outcome])
			series[outcome] = plot_add_series(plot, outcome_names[outcome],
							  MARK_INTERVAL, colors[outcome]);
		STRBUF(name);
		if (*comparison->workload->name)
			strbuf_addf(&name, "%s, ", comparison->workload->name);
		if (verdict->runs.sides.count > 2)
			strbuf_addf(&name, "%s, ", verdict_side(verdict, comparison->side));
		strbuf_adds(&name, comparison->label);
		plot_add_interval(series[outcome], plot_category(plot, name.data),
				  judgement->low_pct, judgement->change_pct, judgement->high_pct);
	}
	if (!plot)
		return;
	plot_add_rule(plot, (struct plot_rule){ NULL, true, 0 });
	if (verdict->options.gated)
		add_gate_rules(verdict, plot);
}

void verdict_plot_runs(const struct verdict *verdict, const struct metric_comparison *primary,
		       struct report *report)
{
	const struct runs *runs = &verdict->runs;
	const struct metric *metric = &primary->metric;
	if (!*metric->unit && !primary->judgement.runs_a)
		return;
	AUTO_FREE char *label = xasprintf("%s (%s is better)", primary->label,
					  metric->higher_is_better ? "higher" : "lower");
	struct plot *plot =
		report_plot(report, "Every run", (struct plot_axis){ label, metric_unit(metric) },
			    (struct plot_axis){ 0 });
	struct plot_series *flagged = NULL;
	for (size_t i = 0; i < runs->sides.count; i++) {
		size_t side = !i ? runs->baseline : i - (i <= runs->baseline);
		const struct run_group *group = &primary->workload->groups[side];
		double row = plot_category(plot, verdict_side(verdict, side));
		struct plot_series *plain =
			plot_add_series(plot, NULL, MARK_DOT, i ? COLOR_PURPLE : COLOR_BLUE);
		for (size_t index = 0; index < group->run_count; index++) {
			const struct measured_run *run = &group->runs[index];
			const struct metric *value = comparison_value(primary, run);
			if (!value)
				continue;
			if (run->flags.count && !flagged)
				flagged = plot_add_series(plot, "flagged", MARK_CROSS, COLOR_AMBER);
			plot_add_point(run->flags.count ? flagged : plain, value->value, row);
		}
	}
}

struct swept_side {
	size_t side;
	const char *value;
	double x;
	size_t variant_length; /* of the start of the side's name, which tells lines apart */
};

static int by_x(const void *a, const void *b)
{
	const struct swept_side *left = a, *right = b;
	return (left->x > right->x) - (left->x < right->x);
}

/* Returns their median. */
static double add_swept_runs(const struct metric_comparison *primary,
			     const struct swept_side *swept, struct plot_series *dots)
{
	const struct run_group *group = &primary->workload->groups[swept->side];
	AUTO_FREE double *values = xcalloc(group->run_count + 1, sizeof(*values));
	size_t count = 0;
	for (size_t i = 0; i < group->run_count; i++) {
		const struct metric *value = comparison_value(primary, &group->runs[i]);
		if (value)
			values[count++] = value->value;
		if (value && dots)
			plot_add_point(dots, swept->x, value->value);
	}
	return median_sorting(values, count);
}

static void draw_sweep(const struct verdict *verdict, const struct metric_comparison *primary,
		       const struct swept_side *sides, size_t count, struct plot *plot)
{
	struct plot_series *dots = plot_add_series(plot, "runs", MARK_DOT, COLOR_GREY);
	STRLIST(variants);
	AUTO_FREE struct plot_series **lines = xcalloc(count, sizeof(struct plot_series *));
	for (const struct swept_side *swept = sides; swept < sides + count; swept++) {
		AUTO_FREE char *name = xasprintf("%.*smedian", (int)swept->variant_length,
						 verdict_side(verdict, swept->side));
		size_t line = 0;
		while (line < variants.count && strcmp(variants.items[line], name) != 0)
			line++;
		if (line == variants.count) {
			strlist_add(&variants, name);
			lines[line] = plot_add_series(plot, name, MARK_LINE,
						      COLOR_BLUE + line % COLOR_TEAL);
		}
		plot_add_point(lines[line], swept->x, add_swept_runs(primary, swept, dots));
	}
}

/* Values that are no numbers get a bar each. */
void verdict_plot_sweep(const struct verdict *verdict, const struct metric_comparison *primary,
			struct report *report)
{
	const struct runs *runs = &verdict->runs;
	size_t count = runs->sides.count;
	AUTO_FREE struct swept_side *sides = xcalloc(count, sizeof(*sides));
	bool are_numbers = true;
	for (size_t i = 0; i < count; i++) {
		const char *swept = runs->origins[i].swept, *name = verdict_side(verdict, i);
		if (!swept || !strchr(swept, '='))
			return;
		sides[i] = (struct swept_side){ i, strchr(swept, '=') + 1 };
		sides[i].variant_length = strlen(name) - MIN(strlen(name), strlen(swept));
		are_numbers &= text_to_double(sides[i].value, &sides[i].x);
	}
	AUTO_FREE char *variable =
		xstrndup(runs->origins->swept, strcspn(runs->origins->swept, "="));
	AUTO_FREE char *title = xasprintf("%s against %s", primary->label, variable);
	struct plot_axis metric = { primary->label, metric_unit(&primary->metric),
				    .from_zero = true };
	if (are_numbers) {
		qsort(sides, count, sizeof(*sides), by_x);
		draw_sweep(verdict, primary, sides, count,
			   report_plot(report, title, (struct plot_axis){ variable, UNIT_NUMBER },
				       metric));
		return;
	}
	struct plot *plot = report_plot(report, title, metric, (struct plot_axis){ 0 });
	struct plot_series *bars = plot_add_series(plot, NULL, MARK_BAR, COLOR_BLUE);
	for (size_t i = 0; i < count; i++)
		plot_add_point(bars, add_swept_runs(primary, &sides[i], NULL),
			       plot_category(plot, verdict_side(verdict, i)));
}
