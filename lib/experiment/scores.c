#include "experiment/scores.h"

#include "base/text.h"

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

struct score score_of(const struct store *store, const struct workload *workload,
		      const struct side *side)
{
	const struct manifest *manifest = store->manifest;
	struct score score = { .value = NAN, .reason = "it was not run" };
	AUTO_FREE double *values = NULL;
	size_t count = 0;
	for (size_t i = 0; i < manifest->run_count; i++) {
		const struct run_record *run = &manifest->runs[i];
		if (strcmp(run->source, workload->source))
			continue;
		score.workload = run->workload;
		if (strcmp(run->side, side->name))
			continue;
		const struct named_value *figure =
			readings_find(&run->metrics, workload->runner->figure.metric);
		double value = figure ? figure->value : run->fps;
		if (run_record_is_ok(run) && (figure || value > 0))
			*ARRAY_PUSH(values, count) = value;
		else
			score.reason = text_or(run->error, "its output has no Rendered line");
	}
	if (count) {
		qsort(values, count, sizeof(*values), compare_doubles);
		score.value = (values[(count - 1) / 2] + values[count / 2]) / 2;
	}
	return score;
}

void scores_report(const struct store *store, struct report *report)
{
	const struct plan *plan = store->plan;
	const struct runner *runner = plan->workloads->runner;
	const struct side *baseline = &plan->sides[plan->baseline];
	size_t shown = MIN(plan->side_count, TABLE_MAX_COLUMNS / 2);

	struct table_column columns[TABLE_MAX_COLUMNS + 1] = { { "workload", runner->noun,
								 UNIT_TEXT } };
	size_t count = 1;
	for (const struct side *side = plan->sides; side < plan->sides + shown; side++) {
		columns[count++] =
			(struct table_column){ side->name, side->name, runner->figure.unit,
					       .missing = "failed" };
		if (side != baseline)
			columns[count++] =
				(struct table_column){ "share_pct", "of baseline", UNIT_PERCENT };
	}
	struct table *table = report_table(report, &(struct table_schema){ "scores", columns });
	table_set_title(table, "%s%s%s%s", runner->figure.title,
			plan->settings.runs > 1 ? ", median of the runs" : "",
			shown > 1 ? "; the baseline is " : "", shown > 1 ? baseline->name : "");

	for (size_t i = 0; i < plan->workload_count; i++) {
		const struct workload *workload = &plan->workloads[i];
		struct score base = score_of(store, workload, baseline);
		struct cell cells[TABLE_MAX_COLUMNS] = { cell_text(
			text_or(base.workload, workload->source)) };
		count = 1;
		for (const struct side *side = plan->sides; side < plan->sides + shown; side++) {
			double value = score_of(store, workload, side).value;
			cells[count++] = cell_real(value);
			if (side != baseline)
				cells[count++] = cell_real(100 * value / base.value);
		}
		table_add_row(table, cells, count);
	}
}
