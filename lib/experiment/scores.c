#include "experiment/scores.h"

#include "base/text.h"
#include "stats/robust.h"
#include "verdict/judge.h"
#include "verdict/verdict.h"

struct shown_figure {
	const char *metric, *title;
	enum unit unit;
};

/* The chosen metric or a suite's score, where the records have that; else the runner's own. */
static struct shown_figure figure_of(const struct store *store, const struct runner *runner)
{
	const char *wanted = text_or(store->plan->settings.metric, SUITE_SCORE_METRIC);
	const struct manifest *manifest = store->manifest;
	for (size_t i = 0; i < manifest->run_count && strcmp(wanted, runner->figure.metric) != 0;
	     i++)
		if (readings_find(&manifest->runs[i].metrics, wanted))
			return (struct shown_figure){ wanted, wanted,
						      text_ends_with(wanted, "_ns") ? UNIT_NS
										    : UNIT_NUMBER };
	return (struct shown_figure){ runner->figure.metric, runner->figure.title,
				      runner->figure.unit };
}

/* Of one workload and side, in the order of their rounds. */
struct side_figures {
	double *values, step;
	size_t count;
	int64_t last_round;
};

static void side_figures_deinit(struct side_figures *figures)
{
	free(figures->values);
}

static struct score gather(const struct store *store, const struct workload *workload,
			   const struct side *side, const char *metric,
			   struct side_figures *figures)
{
	const struct manifest *manifest = store->manifest;
	struct score score = { .reason = "it was not run" };
	for (size_t i = 0; i < manifest->run_count; i++) {
		const struct run_record *run = &manifest->runs[i];
		if (strcmp(run->source, workload->source))
			continue;
		score.workload = run->workload;
		if (strcmp(run->side, side->name))
			continue;
		figures->last_round = MAX(figures->last_round, run->round);
		const struct named_value *figure = readings_find(&run->metrics, metric);
		const struct named_value *step = readings_find(&run->steps, metric);
		if (!run_record_is_ok(run) || (!figure && run->fps <= 0)) {
			score.reason = text_or(run->error, "its output has no Rendered line");
			continue;
		}
		*ARRAY_PUSH(figures->values, figures->count) = figure ? figure->value : run->fps;
		figures->step = step				  ? step->value
				: !strcmp(metric, ELAPSED_METRIC) ? (double)run->timer_step_ns
								  : 0;
	}
	score.value = figures->count
			      ? median_of((struct observations){ figures->values, figures->count })
			      : NAN;
	return score;
}

static struct score score_by(const struct store *store, const struct workload *workload,
			     const struct side *side, const char *metric)
{
	CLEANUP(side_figures_deinit) struct side_figures figures = { 0 };
	return gather(store, workload, side, metric, &figures);
}

struct score score_of(const struct store *store, const struct workload *workload,
		      const struct side *side)
{
	return score_by(store, workload, side, workload->runner->figure.metric);
}

/* The runs are judged against their own median, as if that were a side without noise. */
bool score_is_known(const struct store *store, const struct workload *workload,
		    const struct side *side, struct strbuf *text)
{
	struct shown_figure figure = figure_of(store, workload->runner);
	CLEANUP(side_figures_deinit) struct side_figures figures = { 0 };
	double median = gather(store, workload, side, figure.metric, &figures).value;
	strbuf_addf(text, "%s %s", figure.title, quantity_text(median, figure.unit).text);
	if (!figures.count || median <= 0)
		return true;
	AUTO_FREE double *medians = xcalloc(figures.count, sizeof(*medians));
	for (size_t i = 0; i < figures.count; i++)
		medians[i] = median;
	const struct manifest *manifest = store->manifest;
	struct judging_rules rules = {
		.paired = true,
		.same_within_pct = manifest->same_within_pct ?: VERDICT_SAME_WITHIN_PCT,
		.step_b = figures.step,
		.shares_noise = true,
		.look_level = looks_next(&manifest->looks, figures.last_round)->level,
	};
	struct judgement judgement =
		judge((struct observations){ medians, figures.count },
		      (struct observations){ figures.values, figures.count }, rules);
	if (judgement.test != TEST_NONE)
		strbuf_addf(
			text, " (95%% interval %s to %s)",
			quantity_text(median * (1 + judgement.low_pct / 100), figure.unit).text,
			quantity_text(median * (1 + judgement.high_pct / 100), figure.unit).text);
	return judgement.outcome == OUTCOME_SAME || judgement.not_positive ||
	       judgement_is_set_by_steps(&judgement);
}

static void add_intervals(const struct store *store, struct report *report)
{
	const struct plan *plan = store->plan;
	for (size_t i = 0; i < plan->workload_count; i++) {
		CLEANUP(side_figures_deinit) struct side_figures figures = { 0 };
		const struct workload *workload = &plan->workloads[i];
		struct score score = gather(store, workload, plan->sides,
					    figure_of(store, workload->runner).metric, &figures);
		STRBUF(text);
		bool is_known = score_is_known(store, workload, plan->sides, &text);
		if (figures.count)
			report_line(report, "%s: %s, from %zu runs%s", score.workload, text.data,
				    figures.count,
				    is_known ? "" : "; they scatter too much for a closer figure");
	}
}

void scores_report(const struct store *store, struct report *report)
{
	const struct plan *plan = store->plan;
	const struct runner *runner = plan->workloads->runner;
	struct shown_figure figure = figure_of(store, runner);
	const struct side *baseline = &plan->sides[plan->baseline];
	size_t shown = MIN(plan->side_count, TABLE_MAX_COLUMNS / 2);

	struct table_column columns[TABLE_MAX_COLUMNS + 1] = { { "workload", runner->noun,
								 UNIT_TEXT } };
	size_t count = 1;
	for (const struct side *side = plan->sides; side < plan->sides + shown; side++) {
		columns[count++] = (struct table_column){ side->name, side->name, figure.unit,
							  .missing = "failed" };
		if (side != baseline)
			columns[count++] =
				(struct table_column){ "share_pct", "of baseline", UNIT_PERCENT };
	}
	struct table *table = report_table(report, &(struct table_schema){ "scores", columns });
	table_set_title(table, "%s%s%s%s", figure.title,
			plan->settings.runs > 1 ? ", median of the runs" : "",
			shown > 1 ? "; the baseline is " : "", shown > 1 ? baseline->name : "");

	for (size_t i = 0; i < plan->workload_count; i++) {
		const struct workload *workload = &plan->workloads[i];
		struct score base = score_by(store, workload, baseline, figure.metric);
		struct cell cells[TABLE_MAX_COLUMNS] = { cell_text(
			text_or(base.workload, workload->source)) };
		count = 1;
		for (const struct side *side = plan->sides; side < plan->sides + shown; side++) {
			double value = score_by(store, workload, side, figure.metric).value;
			cells[count++] = cell_real(value);
			if (side != baseline)
				cells[count++] = cell_real(100 * value / base.value);
		}
		table_add_row(table, cells, count);
	}
	if (plan->side_count == 1 && plan->settings.max_runs)
		add_intervals(store, report);
}
