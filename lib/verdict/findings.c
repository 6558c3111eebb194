/* The answer in words: what stands at the top of a report, and the method at its foot. */
#include "verdict/comparison.h"

#include "base/text.h"

static void add_geomean(const struct verdict *verdict, size_t side, struct strbuf *text)
{
	struct geomean mean = verdict_geomean(verdict, side);
	if (mean.workloads < 2)
		return;
	strbuf_adds(text, " Geometric mean");
	if (mean.workloads < verdict->runs.workload_count)
		strbuf_addf(text, " of %zu", mean.workloads);
	strbuf_addf(text, ": %s %s", mean.first ? mean.first->label : "performance",
		    change_text(mean.change_pct).text);
	if (!isnan(mean.low_pct)) {
		strbuf_adds(text, " (");
		interval_add(text, mean.low_pct, mean.high_pct);
		strbuf_addc(text, ')');
	}
	strbuf_addc(text, '.');
}

static void add_outcome_counts(const struct verdict *verdict, size_t side, struct report *report)
{
	size_t counts[OUTCOMES] = { 0 };
	FOR_EACH_COMPARISON(comparison, verdict)
		counts[comparison->outcome] += comparison->primary && comparison->side == side;
	STRBUF(text);
	for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
		if (counts[outcome])
			strbuf_addf(&text, "%s%zu %s", text.length ? ", " : "", counts[outcome],
				    outcome_names[outcome]);
	}
	strbuf_addc(&text, '.');
	add_geomean(verdict, side, &text);
	report_finding(report, "%s against %s in %zu workloads: %s", verdict_side(verdict, side),
		       verdict_baseline(verdict), verdict->runs.workload_count, strbuf_text(&text));
}

static void describe(const struct verdict *verdict, const struct metric_comparison *comparison,
		     struct report *report)
{
	STRBUF(text);
	if (*comparison->workload->name)
		strbuf_addf(&text, "%s: ", comparison->workload->name);
	STRBUF(rest);
	if (!comparison_describe_briefly(verdict, comparison, &text, &rest))
		comparison_describe(verdict, comparison, &text);
	report_finding(report, "%s", strbuf_text(&text));
	if (rest.length)
		report_finding(report, "%s", rest.data);
	if (comparison->outcome == OUTCOME_WORSE)
		comparison_add_cause_findings(verdict, comparison, report);
	comparison_add_function_findings(comparison, false, report);
}

/* Among many workloads: what is worse, and what no number of runs would settle. */
static bool stands_out(const struct verdict *verdict, const struct metric_comparison *comparison)
{
	enum open_reason reason = comparison_reason(verdict, comparison);
	return comparison->outcome == OUTCOME_WORSE || reason == REASON_UNLIKE_WORK ||
	       reason == REASON_UNTIMED || reason == REASON_FAILED_RUNS ||
	       reason == REASON_COARSE_STEPS;
}

static void add_descriptions(const struct verdict *verdict, struct report *report)
{
	bool few = verdict->runs.workload_count == 1;
	for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++) {
		FOR_EACH_COMPARISON(comparison, verdict) {
			if (comparison->primary && comparison->outcome == outcome &&
			    (few || stands_out(verdict, comparison)))
				describe(verdict, comparison, report);
		}
	}
}

static void add_gate(const struct verdict *verdict, struct report *report)
{
	double limit_pct = verdict->options.fail_above_pct;
	if (verdict->gate == GATE_PASS) {
		report_finding(report, "The gate passes: nothing is more than %g%% worse.",
			       limit_pct);
		return;
	}
	const struct metric_comparison *first = NULL;
	size_t count = 0;
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->primary && comparison->gate == verdict->gate && !count++)
			first = comparison;
	}
	STRBUF(text);
	strbuf_adds(&text, verdict->gate == GATE_FAIL ? "The gate fails" : "The gate is undecided");
	if (first && verdict->runs.workload_count > 1)
		strbuf_addf(&text, " on %s", text_or(first->workload->name, "the nameless runs"));
	if (count > 1)
		strbuf_addf(&text, " and %zu more", count - 1);
	strbuf_adds(&text, ": ");
	if (first)
		comparison_describe_gate(verdict, first, &text);
	else
		strbuf_addf(&text, "%s.", verdict->runs.gap);
	report_finding(report, "%s", strbuf_text(&text));
}

void verdict_add_findings(const struct verdict *verdict, struct report *report)
{
	const struct runs *runs = &verdict->runs;
	for (size_t side = 0; side < runs->sides.count && runs->workload_count > 1; side++) {
		if (side != runs->baseline)
			add_outcome_counts(verdict, side, report);
	}
	add_descriptions(verdict, report);
	verdict_add_hardware_findings(verdict, report);
	if (verdict->options.gated)
		add_gate(verdict, report);
	verdict_add_warnings(verdict, report);
}

void verdict_add_warnings(const struct verdict *verdict, struct report *report)
{
	const struct runs *runs = &verdict->runs;
	for (size_t i = 0; i < runs->warnings.count; i++)
		report_warning(report, "%s", runs->warnings.items[i]);
	FOR_EACH_COMPARISON(comparison, verdict) {
		const char *name = comparison->workload->name;
		if (comparison->lack)
			report_warning(report, "%s%s%s", name, *name ? ": " : "", comparison->lack);
	}
}

/* Each once, however many workloads it holds for. */
static void add_caveats(const struct verdict *verdict, struct report *report)
{
	STRLIST(caveats);
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->primary)
			comparison_list_caveats(verdict, comparison, &caveats);
	}
	CLEANUP(names_deinit) struct names said = { 0 };
	for (size_t i = 0; i < caveats.count; i++) {
		size_t count = said.count;
		if (names_intern(&said, caveats.items[i], strlen(caveats.items[i])) == count)
			report_note(report, "%s", caveats.items[i]);
	}
}

void verdict_add_method(const struct verdict *verdict, struct report *report)
{
	add_caveats(verdict, report);
	bool paired = verdict->runs.paired, by_t = false, by_looks = false;
	const char *perturbed = NULL;
	FOR_EACH_COMPARISON(comparison, verdict) {
		enum shift_test test = comparison->judgement.test;
		by_t |= test == TEST_PAIRED_T || test == TEST_WELCH_T;
		by_looks |= comparison->judgement.rules.look_level > 0;
		if (comparison->primary && comparison->metric.perturbed)
			perturbed = comparison->label;
	}
	if (perturbed)
		report_note(report,
			    "%s comes from profiled runs, which profiling slows; add the pass "
			    "\"fps\", or replay with -b, for the true figure.",
			    perturbed);
	report_note(
		report,
		"Each run is one sample%s, and each side shows its median. A change is the Hodges-Lehmann estimate against %s, with a 95%% interval from the %s test; \"same\" is within %g%%.",
		paired ? ", paired by round" : "", verdict_baseline(verdict),
		test_names[paired ? TEST_SIGNED_RANK : TEST_MANN_WHITNEY],
		verdict->options.same_within_pct);
	if (verdict->sharing_count > 1)
		report_note(report,
			    "The primary intervals are widened to hold for all %zu comparisons at "
			    "once (Bonferroni).",
			    verdict->sharing_count);
	if (by_looks)
		report_note(
			report,
			"The rounds ended at one of several planned looks, and each interval is widened to hold for all of them.%s",
			by_t ? " Rows marked \"t\" have too few runs for the rank test at that level: they have the mean and a t interval on the logarithms, which assumes normal noise."
			     : "");
	else if (by_t)
		report_note(report,
			    "That leaves the rank test no power below %zu runs a side, so the rows "
			    "marked \"t\" have the mean and a t interval on the logarithms, which "
			    "assumes normal noise.",
			    verdict_least_runs_for_ranks(verdict->primary_count, paired));
}
