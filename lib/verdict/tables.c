/* The verdict's tables. Programs get one long one; people get the primary metrics apart. */
#include "verdict/comparison.h"

#include "base/text.h"

#define SHORT_TABLE_ROWS 12

static const struct table_column verdict_columns[] = {
	{ "workload" },
	{ "metric" },
	{ "baseline" },
	{ "side" },
	{ "runs_a" },
	{ "runs_b" },
	{ "change_pct" },
	{ "low_pct" },
	{ "high_pct" },
	{ "verdict" },
	{ "primary" },
	{ "higher_is_better" },
	{ "median_a" },
	{ "median_b" },
	{ "unit" },
	{ "test" },
	{ "p" },
	{ "confidence_pct" },
	{ "runs_to_settle" },
	{ "profiled" },
	{ "missing" },
	{ "gate" },
	{ "reason" },
	{ "reason_kind" },
	{ "failed_a" },
	{ "failed_b" },
	{ "step" },
	{ "widened_by" },
	{ "other_board" },
	{ "other_time" },
	{ 0 },
};
static const struct table_schema verdict_schema = { "verdict", verdict_columns, FOR_PROGRAMS };

static const struct table_column geomean_columns[] = {
	{ "baseline" },	  { "side" },	 { "metric" },	 { "workloads" },
	{ "change_pct" }, { "low_pct" }, { "high_pct" }, { 0 },
};
static const struct table_schema geomean_schema = { "geomean", geomean_columns, FOR_PROGRAMS };

/* What the tables for people begin with. */
enum {
	COLUMN_WORKLOAD,
	COLUMN_SIDE,
	COLUMN_METRIC,
	COLUMN_RUNS,
	COLUMN_MEDIAN_A,
	COLUMN_MEDIAN_B,
	COLUMN_CHANGE
};

static const struct table_column people_columns[] = {
	{ NULL, "workload" },
	{ NULL, "side" },
	{ NULL, "metric" },
	{ NULL, "runs", UNIT_COUNT, .use = USE_LOW },
	{ NULL, "baseline", UNIT_NUMBER },
	{ NULL, "median", UNIT_NUMBER, .twin = true },
	{ NULL, "change", UNIT_PERCENT, .plus = true, .use = USE_ESSENTIAL },
	{ NULL, "95% interval", UNIT_PERCENT },
	{ NULL, "verdict", .use = USE_ESSENTIAL },
	{ 0 },
};
static const struct table_schema people_schema = { "verdict", people_columns, FOR_PEOPLE };

static const struct table_column flagged_columns[] = {
	{ "workload", "workload" }, { "side", "side" }, { "run", "run" }, { "flag", "flag" }, { 0 },
};
static const struct table_schema flagged_schema = { "flagged", flagged_columns };

static void add_program_row(const struct verdict *verdict,
			    const struct metric_comparison *comparison, struct table *table)
{
	const struct judgement *judgement = &comparison->judgement;
	const struct metric *metric = &comparison->metric;
	enum open_reason reason = comparison_reason(verdict, comparison);
	STRBUF(sentences);
	if (reason != REASON_NONE)
		comparison_add_reason(verdict, comparison, &sentences);
	else if (comparison->primary && verdict->options.gated &&
		 comparison->gate == GATE_UNDECIDED)
		comparison_add_gate_reason(verdict, comparison, &sentences);
	double step = fmax(judgement->rules.step_a, judgement->rules.step_b);
	TABLE_ADD(table, cell_text(comparison->workload->name), cell_text(metric->name),
		  cell_text(verdict_baseline(verdict)),
		  cell_text(verdict_side(verdict, comparison->side)),
		  cell_int((int64_t)judgement->runs_a), cell_int((int64_t)judgement->runs_b),
		  cell_real(judgement->change_pct), cell_real(judgement->low_pct),
		  cell_real(judgement->high_pct), cell_text(outcome_names[comparison->outcome]),
		  cell_bool(comparison->primary),
		  cell_if(*metric->unit || judgement->runs_a, cell_bool(metric->higher_is_better)),
		  cell_real(judgement->median_a), cell_real(judgement->median_b),
		  cell_text(text_or(metric->unit, NULL)), cell_text(test_names[judgement->test]),
		  cell_real(judgement->p), cell_real(100 - 100 * judging_level(&judgement->rules)),
		  cell_real(comparison_runs_to_settle(verdict, comparison)),
		  cell_bool(metric->perturbed), cell_text(comparison->lack),
		  cell_if(comparison->primary && verdict->options.gated,
			  cell_text(gate_names[comparison->gate])),
		  cell_text(sentences.length ? sentences.data + 1 : NULL),
		  cell_text(reason_words[reason].key),
		  cell_int((int64_t)baseline_runs(verdict, comparison)->failed),
		  cell_int((int64_t)side_runs(comparison)->failed),
		  cell_if(step > 0, cell_real(step)), cell_real(judgement->widening),
		  cell_bool(runs_differ_in_board(&verdict->runs, comparison->side)),
		  cell_bool(runs_differ_in_time(&verdict->runs, comparison->side)));
}

static void hide_nameless(const struct verdict *verdict, struct table *table)
{
	if (verdict->runs.workload_count == 1 && !*verdict->runs.workloads->name)
		table->columns[COLUMN_WORKLOAD].audience = FOR_PROGRAMS;
}

static const char *median_heading(struct table *table, const char *side)
{
	STRBUF(heading);
	strbuf_adds(&heading, side);
	readable_shorten(&heading, 24);
	return arena_strdup(&table->arena, strbuf_text(&heading));
}

static struct table *people_table(const struct verdict *verdict, bool full, struct report *report)
{
	struct table *table = report_table(report, &people_schema);
	hide_nameless(verdict, table);
	table->columns[COLUMN_MEDIAN_A].heading = median_heading(table, verdict_baseline(verdict));
	if (full && verdict->runs.paired)
		table->columns[COLUMN_CHANGE].heading = "paired change";
	if (verdict->runs.sides.count == 2) {
		table->columns[COLUMN_SIDE].audience = FOR_NOBODY;
		table->columns[COLUMN_MEDIAN_B].heading =
			median_heading(table, verdict_side(verdict, !verdict->runs.baseline));
	}
	return table;
}

static void add_outcome(const struct verdict *verdict, const struct metric_comparison *comparison,
			struct strbuf *text)
{
	double runs = comparison_runs_to_settle(verdict, comparison);
	const char *brief = reason_words[comparison_reason(verdict, comparison)].brief;
	strbuf_adds(text, outcome_names[comparison->outcome]);
	if (brief || comparison->lack)
		strbuf_addf(text, ", %s", text_or(brief, reason_words[REASON_MISSING_RUNS].brief));
	else if (comparison->primary && runs <= JUDGE_MOST_ADVISED_RUNS)
		strbuf_addf(text, ", needs about %.0f runs", runs);
	if (comparison->primary && verdict->options.gated && comparison->gate != GATE_PASS)
		strbuf_adds(text, comparison->gate == GATE_FAIL ? "; fails the gate"
								: "; gate undecided");
}

static void add_people_row(const struct verdict *verdict,
			   const struct metric_comparison *comparison, struct table *table)
{
	const struct judgement *judgement = &comparison->judgement;
	enum unit unit = metric_unit(&comparison->metric);
	struct quantity a = quantity_text(judgement->median_a, unit);
	struct quantity b = quantity_text(judgement->median_b, unit);
	STRBUF(runs);
	STRBUF(interval);
	STRBUF(outcome);
	strbuf_addf(&runs, "%zu", judgement->runs_a);
	if (judgement->runs_b != judgement->runs_a)
		strbuf_addf(&runs, ", %zu", judgement->runs_b);
	if (judgement->test == TEST_PAIRED_T || judgement->test == TEST_WELCH_T)
		strbuf_adds(&interval, "(t) ");
	interval_add(&interval, judgement->low_pct, judgement->high_pct);
	add_outcome(verdict, comparison, &outcome);
	TABLE_ADD(table, cell_text(comparison->workload->name),
		  cell_text(verdict_side(verdict, comparison->side)),
		  cell_text(comparison->metric.name), cell_text(runs.data), cell_text(a.text),
		  cell_text(b.text), cell_real(judgement->change_pct),
		  cell_if(judgement->test != TEST_NONE, cell_text(interval.data)),
		  cell_text(outcome.data));
}

static bool opposes_medians(const struct judgement *judgement)
{
	return judgement->change_pct * (judgement->median_b - judgement->median_a) < 0;
}

/* Goes under a table in which @example, if there is one, seems to contradict itself. */
static void explain_crossing(const struct verdict *verdict, const struct metric_comparison *example,
			     struct report *report)
{
	if (example)
		report_note(report,
			    "A change %s, so it can point the other way than the two medians, as "
			    "for %s.",
			    verdict->runs.paired ? "is paired: it compares the runs of each round"
						 : "compares each run with each of the other side",
			    example->metric.name);
}

void verdict_add_tables(const struct verdict *verdict, bool full, struct report *report)
{
	struct table *all = report_table(report, &verdict_schema);
	struct table *primary = people_table(verdict, full, report);
	const struct metric_comparison *crossing = NULL;
	FOR_EACH_COMPARISON(comparison, verdict) {
		add_program_row(verdict, comparison, all);
		if (comparison->primary)
			add_people_row(verdict, comparison, primary);
		if (comparison->primary && !crossing && opposes_medians(&comparison->judgement))
			crossing = comparison;
	}
	explain_crossing(verdict, crossing, report);
	for (size_t side = 0; side < verdict->runs.sides.count; side++) {
		struct geomean mean = verdict_geomean(verdict, side);
		if (mean.workloads > 1)
			TABLE_ADD(report_table(report, &geomean_schema),
				  cell_text(verdict_baseline(verdict)),
				  cell_text(verdict_side(verdict, side)),
				  cell_text(mean.first ? mean.first->metric.name : "performance"),
				  cell_int((int64_t)mean.workloads), cell_real(mean.change_pct),
				  cell_real(mean.low_pct), cell_real(mean.high_pct));
	}
}

void verdict_add_exploratory(const struct verdict *verdict, bool full, struct report *report)
{
	size_t count = verdict->count - verdict->primary_count, shown = 0;
	bool all = full || count <= SHORT_TABLE_ROWS;
	struct table *table = NULL;
	const struct metric_comparison *crossing = NULL;
	FOR_EACH_COMPARISON(comparison, verdict) {
		bool moved = outcome_is_change(comparison->outcome);
		if (comparison->primary || !(all || (moved && shown < SHORT_TABLE_ROWS)))
			continue;
		if (!shown++) {
			report_heading(report, "Exploratory metrics (not gated)");
			table = people_table(verdict, full, report);
		}
		add_people_row(verdict, comparison, table);
		if (!crossing && opposes_medians(&comparison->judgement))
			crossing = comparison;
	}
	explain_crossing(verdict, crossing, report);
	if (shown < count)
		report_line(report,
			    "%zu exploratory rows are left out; \"verdict all\" shows them.",
			    count - shown);
}

static void add_flags(const struct verdict *verdict, size_t limit, struct table *table)
{
	const struct runs *runs = &verdict->runs;
	for (size_t at = 0; at < runs->workload_count * runs->sides.count; at++) {
		const struct compared_workload *workload = &runs->workloads[at / runs->sides.count];
		size_t side = at % runs->sides.count;
		for (size_t index = 0; index < workload->groups[side].run_count; index++) {
			const struct measured_run *run = &workload->groups[side].runs[index];
			for (size_t i = 0; i < run->flags.count && table->row_count < limit; i++)
				TABLE_ADD(table, cell_text(workload->name),
					  cell_text(verdict_side(verdict, side)),
					  cell_text(run->label), cell_text(run->flags.items[i]));
		}
	}
}

void verdict_add_flagged(const struct verdict *verdict, bool full, struct report *report)
{
	struct table *all = report_table(report, &flagged_schema);
	add_flags(verdict, SIZE_MAX, all);
	all->schema.audience = all->row_count ? FOR_PROGRAMS : FOR_NOBODY;
	if (!all->row_count)
		return;
	report_heading(report, "Flagged runs (all kept)");
	struct table *some = report_table(report, &flagged_schema);
	some->schema.audience = FOR_PEOPLE;
	hide_nameless(verdict, some);
	add_flags(verdict, full ? SIZE_MAX : SHORT_TABLE_ROWS, some);
	if (some->row_count < all->row_count)
		report_line(report, "%zu more flags are left out; \"verdict all\" shows them.",
			    all->row_count - some->row_count);
}
