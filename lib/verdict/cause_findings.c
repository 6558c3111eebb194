/* Where the time went, by name, in the mean of all runs of each side. */
#include "verdict/comparison.h"

#include "base/text.h"
#include "measures/causes.h"
#include "stats/percentile.h"
#include "stats/robust.h"

#define MAX_LEAD_NAME 60

/* One for each kind of name that both sides have. */
struct causes_by_kind {
	struct causes *kinds;
	size_t count;
};

static void causes_by_kind_deinit(struct causes_by_kind *found)
{
	for (size_t i = 0; i < found->count; i++)
		causes_deinit(&found->kinds[i]);
	free(found->kinds);
}

static int64_t whole_delta(const struct causes *causes)
{
	return causes->total_b_ns - causes->total_a_ns;
}

/* Of a kind's clocks the first stays, unless a later one differs far more. */
static void offer(struct causes_by_kind *found, struct causes causes)
{
	struct causes *last = found->count ? &found->kinds[found->count - 1] : NULL;
	if (!last || strcmp(last->kind, causes.kind)) {
		*ARRAY_PUSH(found->kinds, found->count) = causes;
	} else if (llabs(whole_delta(&causes)) / 2 > llabs(whole_delta(last))) {
		causes_deinit(last);
		*last = causes;
	} else {
		causes_deinit(&causes);
	}
}

static const struct breakdown_sum *sum_like(const struct run_group *group, const char *kind,
					    const char *clock)
{
	const struct breakdown like = { .kind = kind, .clock = clock };
	const struct breakdown_sum *sum = group->sums;
	while (!breakdowns_match(&sum->total, &like))
		sum++;
	return sum;
}

/*
 * Where a timer ends the runs, a slower side does less, and would seem to save time everywhere.
 * This brings it to the baseline's amount of work, by the ratio of most names' counts. What tasks
 * do is not all the workload's, so they stay as they are.
 */
static double scale_to_equal_work(const struct verdict *verdict,
				  const struct metric_comparison *comparison, const char *kind,
				  const char *clock)
{
	const struct run_group *of_a = baseline_runs(verdict, comparison),
			       *of_b = side_runs(comparison);
	if ((!of_a->untimed && !of_b->untimed) || !strcmp(kind, "task"))
		return 1;
	const struct breakdown_sum *a = sum_like(of_a, kind, clock),
				   *b = sum_like(of_b, kind, clock);
	AUTO_FREE double *ratios = xcalloc(a->total.count + 1, sizeof(*ratios));
	size_t count = 0;
	for (size_t i = 0; i < a->total.count; i++) {
		const struct name_total *name = &a->total.names[i];
		uint32_t id;
		if (name->count && names_find(&b->index, name->name, strlen(name->name), &id) &&
		    b->total.names[id].count)
			ratios[count++] = (double)name->count / (double)b->total.names[id].count;
	}
	return count ? median_sorting(ratios, count) * (double)b->total.runs / (double)a->total.runs
		     : 1;
}

static int64_t scaled(int64_t value, double scale, size_t summed_with)
{
	double most = 0x1p62 / (double)summed_with;
	return scale == 1 ? value : llround(fmax(-most, fmin((double)value * scale, most)));
}

static struct causes causes_at_scale(const struct breakdown *a, const struct breakdown *b,
				     double scale)
{
	AUTO_FREE struct name_total *names = xcalloc(b->count + 1, sizeof(*names));
	for (size_t i = 0; i < b->count; i++) {
		names[i] = b->names[i];
		names[i].count = scaled(names[i].count, scale, b->count);
		names[i].untimed = scaled(names[i].untimed, scale, b->count);
		names[i].total_ns = scaled(names[i].total_ns, scale, b->count);
	}
	struct breakdown at_scale = *b;
	at_scale.names = names;
	return causes_find(a, &at_scale);
}

static struct causes_by_kind find_causes(const struct verdict *verdict,
					 const struct metric_comparison *comparison)
{
	const struct run_group *a = &comparison->workload->groups[verdict->runs.baseline];
	const struct run_group *b = &comparison->workload->groups[comparison->side];
	struct causes_by_kind found = { 0 };
	for (size_t i = 0; i < a->sum_count; i++) {
		for (size_t j = 0; j < b->sum_count; j++) {
			const struct breakdown *of_a = &a->sums[i].total, *of_b = &b->sums[j].total;
			if (of_a->runs && of_b->runs && breakdowns_match(of_a, of_b) &&
			    strcmp(of_a->kind, WAIT_KIND) != 0)
				offer(&found, causes_at_scale(of_a, of_b,
							      scale_to_equal_work(
								      verdict, comparison,
								      of_a->kind, of_a->clock)));
		}
	}
	return found;
}

/* A part of a run that grew by under half as much as the run did is under half of the cause. */
static bool falls_short(const struct causes *causes, const struct metric_comparison *comparison)
{
	return comparison->outcome == OUTCOME_WORSE &&
	       (double)whole_delta(causes) <
		       (double)causes->total_a_ns *
			       expm1(fabs(pct_to_log(comparison->judgement.change_pct))) / 2;
}

static int64_t median_run_ns(const struct run_group *group, const struct causes *causes)
{
	const struct breakdown_sum *sum = sum_like(group, causes->kind, causes->clock);
	AUTO_FREE int64_t *copy = xcalloc(sum->run_count, sizeof(*copy));
	memcpy(copy, sum->run_ns, sum->run_count * sizeof(*copy));
	return percentile_select(copy, sum->run_count, 50);
}

/* Only means add up over names, but one odd run can make most of their difference, or undo it. */
static void add_doubt(const struct verdict *verdict, const struct metric_comparison *comparison,
		      const struct causes *causes, struct strbuf *text)
{
	const struct run_group *groups = comparison->workload->groups;
	int64_t a_ns = median_run_ns(&groups[verdict->runs.baseline], causes);
	int64_t b_ns =
		scaled(median_run_ns(&groups[comparison->side], causes),
		       scale_to_equal_work(verdict, comparison, causes->kind, causes->clock), 1);
	double by_median = (double)(b_ns - a_ns), by_mean = (double)whole_delta(causes);
	if (fabs(by_mean - by_median) > fmax(fabs(by_mean), fabs(by_median)) / 2 &&
	    fabs(by_mean - by_median) > (double)a_ns * verdict->options.same_within_pct / 100)
		strbuf_addf(
			text,
			" The medians are %s, so unusual runs sway these means: the cause is in doubt.",
			TIMES_TEXT(a_ns, b_ns));
}

bool comparison_add_cause_findings(const struct verdict *verdict,
				   const struct metric_comparison *comparison,
				   struct report *report)
{
	CLEANUP(causes_by_kind_deinit)
	struct causes_by_kind found = find_causes(verdict, comparison);
	for (size_t i = 0; i < found.count; i++) {
		const struct causes *causes = &found.kinds[i];
		AUTO(report) *sentences = report_create();
		causes_add_finding(causes, verdict_baseline(verdict),
				   verdict_side(verdict, comparison->side), sentences);
		STRBUF(text);
		if (falls_short(causes, comparison))
			strbuf_addf(&text, "Time in %ss does not explain most of that. ",
				    causes->kind);
		strbuf_adds(&text, "Averaged over the runs (means, not medians),");
		double scale =
			scale_to_equal_work(verdict, comparison, causes->kind, causes->clock);
		if (scale != 1)
			strbuf_addf(&text, " and with %s taken %.2f times to make the work equal,",
				    verdict_side(verdict, comparison->side), scale);
		for (size_t item = 0; item < sentences->count; item++)
			strbuf_addf(&text, " %s", sentences->items[item].text);
		add_doubt(verdict, comparison, causes, &text);
		report_finding(report, "%s", strbuf_text(&text));
	}
	return found.count;
}

/* How much longer a run took. 0 where it was not timed, or a timer ended it. */
static double added_run_ns(const struct verdict *verdict,
			   const struct metric_comparison *comparison)
{
	FOR_EACH_COMPARISON(other, verdict) {
		if (other->workload == comparison->workload && other->side == comparison->side &&
		    metric_is(&other->metric, ELAPSED_METRIC))
			return fmax(other->judgement.median_b - other->judgement.median_a, 0);
	}
	return 0;
}

char *comparison_main_cause(const struct verdict *verdict,
			    const struct metric_comparison *comparison)
{
	if (comparison->outcome != OUTCOME_WORSE)
		return NULL;
	CLEANUP(causes_by_kind_deinit)
	struct causes_by_kind found = find_causes(verdict, comparison);
	const char *name = comparison_main_function(comparison);
	for (size_t i = 0; i < found.count; i++) {
		const struct causes *causes = &found.kinds[i];
		double added_ns =
			fmax((double)whole_delta(causes), added_run_ns(verdict, comparison));
		/* That the workload's own task took the time says nothing. */
		if (!causes->count || !strcmp(causes->kind, "task") ||
		    falls_short(causes, comparison) ||
		    (double)causes->items->delta_ns <= added_ns / 2)
			continue;
		STRBUF(doubt);
		add_doubt(verdict, comparison, causes, &doubt);
		if (!doubt.length && !name)
			name = causes->items->name;
	}
	if (!name)
		return NULL;
	STRBUF(shown);
	strbuf_adds(&shown, name);
	readable_shorten(&shown, MAX_LEAD_NAME);
	return strbuf_take(&shown);
}

static const struct table_column columns[] = {
	{ "workload" },	  { "side" },	  { "kind" },	 { "name" },
	{ "clock" },	  { "count_a" },  { "count_b" }, { "total_a_ns" },
	{ "total_b_ns" }, { "delta_ns" }, { "reason" },	 { 0 },
};
static const struct table_schema schema = { "causes", columns, FOR_PROGRAMS };

static void add_rows(const char *workload, const char *side, const struct causes *causes,
		     size_t rows, struct table *table)
{
	for (size_t i = 0; i < MIN(causes->count, rows ? rows : CAUSE_ROWS_FOR_PROGRAMS); i++) {
		const struct cause *cause = &causes->items[i];
		TABLE_ADD(table, cell_text(workload), cell_text(side), cell_text(causes->kind),
			  cell_text(cause->name), cell_text(causes->clock),
			  cell_real(cause->count_a), cell_real(cause->count_b),
			  cell_int(cause->total_a_ns), cell_int(cause->total_b_ns),
			  cell_int(cause->delta_ns), cell_text(cause_reason(causes, cause)));
	}
}

/* The table for programs that comes with it could not tell one workload's rows from another's. */
static void add_table(const char *baseline, const char *side, const struct causes *causes,
		      size_t rows, struct report *report)
{
	size_t first = report->count;
	causes_add_table(causes, (struct row_limits){ rows ? rows : CAUSE_ROWS_FOR_PEOPLE, 0 },
			 report);
	for (size_t i = first; i < report->count; i++) {
		struct table *table = report->items[i].table;
		table_set_title(table, "%s time in a run, as a mean; A is %s, and B is %s",
				causes_clock_name(causes), baseline, side);
		if (table->schema.audience == FOR_PROGRAMS)
			table->schema.audience = FOR_NOBODY;
	}
}

static void add_plot(const char *side, const struct causes *causes, struct report *report)
{
	AUTO_FREE char *title =
		xasprintf("Where %s spends more or less time, by %s", side, causes->kind);
	struct plot *plot = report_plot(report, title,
					(struct plot_axis){ "difference in a run", UNIT_NS, true },
					(struct plot_axis){ 0 });
	struct plot_series *more = plot_add_series(plot, NULL, MARK_BAR, COLOR_RED);
	struct plot_series *less = plot_add_series(plot, NULL, MARK_BAR, COLOR_GREEN);
	for (size_t i = 0; i < MIN(causes->count, CAUSE_ROWS_FOR_PEOPLE); i++) {
		const struct cause *cause = &causes->items[i];
		plot_add_point(cause->delta_ns > 0 ? more : less, (double)cause->delta_ns,
			       plot_category(plot, cause->name));
	}
}

bool comparison_add_cause_details(const struct verdict *verdict,
				  const struct metric_comparison *comparison, unsigned details,
				  struct report *report)
{
	CLEANUP(causes_by_kind_deinit)
	struct causes_by_kind found = find_causes(verdict, comparison);
	const char *side = verdict_side(verdict, comparison->side);
	for (size_t i = 0; i < found.count; i++) {
		if (details & CAUSES_FOR_PROGRAMS)
			add_rows(comparison->workload->name, side, &found.kinds[i],
				 verdict->options.cause_rows, report_table(report, &schema));
		if (details & CAUSES_PLOT)
			add_plot(side, &found.kinds[i], report);
		if (details & CAUSES_TABLE)
			add_table(verdict_baseline(verdict), side, &found.kinds[i],
				  verdict->options.cause_rows, report);
	}
	return found.count;
}
