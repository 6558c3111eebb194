/* The function behind a difference, from the stacks of all runs of each side. */
#include "verdict/comparison.h"

bool comparison_has_stacks(const struct verdict *verdict,
			   const struct metric_comparison *comparison)
{
	return baseline_runs(verdict, comparison)->sampled.count &&
	       side_runs(comparison)->sampled.count;
}

/* The judged change as time in a run of the baseline's work, where it is certain and is one. */
static void add_judged_time(const struct verdict *verdict,
			    const struct metric_comparison *comparison,
			    struct cause_question *question)
{
	const struct judgement *judgement = &comparison->judgement;
	const struct sampled_runs *a = &baseline_runs(verdict, comparison)->sampled;
	double ratio = 1 + judgement->change_pct / 100;
	double low = 1 + judgement->low_pct / 100, high = 1 + judgement->high_pct / 100;
	if (!a->count || !outcome_is_change(comparison->outcome) || !isfinite(low + high) ||
	    low <= 0)
		return;
	if (metric_is(&comparison->metric, ELAPSED_METRIC)) {
		double ns = question->run_ns = judgement->median_a;
		question->added =
			(struct shift){ ns * (ratio - 1), ns * (low - 1), ns * (high - 1) };
	} else if (metric_is(&comparison->metric, FPS_METRIC)) {
		double frames = (double)a->sum->facts.frames / (double)a->count;
		double ns = question->run_ns = 1e9 * frames / judgement->median_a;
		question->added = (struct shift){ ns / ratio - ns, ns / high - ns, ns / low - ns };
	}
}

/* Of each run that has stacks. The caller frees them. */
static double *rates_of(const struct metric_comparison *comparison, const struct run_group *group)
{
	double *rates = xcalloc(group->sampled.count + 1, sizeof(*rates));
	for (size_t i = 0; i < group->run_count && comparison->metric.higher_is_better; i++) {
		const struct metric *rate = comparison_value(comparison, &group->runs[i]);
		if (rate && group->runs[i].sampled)
			rates[group->runs[i].sampled - 1] = rate->value;
	}
	return rates;
}

static struct error *find_causes(const struct verdict *verdict,
				 const struct metric_comparison *comparison, enum split_by by,
				 struct function_causes **out)
{
	const struct run_group *groups[] = { baseline_runs(verdict, comparison),
					     side_runs(comparison) };
	AUTO_FREE double *rates_a = rates_of(comparison, groups[0]);
	AUTO_FREE double *rates_b = rates_of(comparison, groups[1]);
	struct cause_question question = {
		.matching = { by,
			      groups[0]->untimed || groups[1]->untimed,
			      { rates_a, rates_b },
			      { verdict_baseline(verdict),
				verdict_side(verdict, comparison->side) } },
		.direction = comparison->outcome == OUTCOME_WORSE    ? 1
			     : comparison->outcome == OUTCOME_BETTER ? -1
								     : 0,
	};
	add_judged_time(verdict, comparison, &question);
	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; i < groups[side]->sum_count; i++)
			cause_question_offer(&question, side, &groups[side]->sums[i].total);
	}
	return function_causes_find(&groups[0]->sampled, &groups[1]->sampled, &question, out);
}

/* A library that was built otherwise may be slower in a hundred functions, each too small to test.
 */
static void fall_back_on_library(const struct verdict *verdict,
				 struct metric_comparison *comparison)
{
	double share = function_causes_share(comparison->functions);
	if (!outcome_is_change(comparison->outcome) || share > 0.5)
		return;
	AUTO(function_causes) *libraries = NULL;
	error_destroy(find_causes(verdict, comparison, BY_LIBRARY, &libraries));
	/* Where one library is nearly all there is, its name says nothing. */
	const struct function_row *library = libraries ? function_causes_main(libraries) : NULL;
	if (library && library->mean[0] < 0.8 * libraries->total[0])
		comparison->libraries = TAKE(libraries);
}

void comparison_find_functions(struct verdict *verdict, struct metric_comparison *comparison)
{
	const struct run_group *a = baseline_runs(verdict, comparison), *b = side_runs(comparison);
	const char *name = comparison->workload->name;
	if (!a->sampled.count && !b->sampled.count)
		return;
	AUTO(error) *err = find_causes(verdict, comparison,
				       verdict->options.by_library ? BY_LIBRARY : BY_FUNCTION,
				       &comparison->functions);
	if (err && a->run_count && b->run_count)
		strlist_addf(&verdict->runs.warnings, "%s%sno function can be named: %s", name,
			     *name ? ": " : "", err->message);
	if (!err && !verdict->options.by_library)
		fall_back_on_library(verdict, comparison);
}

const char *comparison_unlike_sampling(struct verdict *verdict,
				       const struct metric_comparison *comparison)
{
	if (!comparison->metric.last_resort || !comparison_has_stacks(verdict, comparison))
		return NULL;
	const struct sampled_runs *a = &baseline_runs(verdict, comparison)->sampled;
	const struct sampled_runs *b = &side_runs(comparison)->sampled;
	const struct stack_facts *of_a = &a->sum->facts, *of_b = &b->sum->facts;
	if (!stack_weights_match(of_a, of_b))
		return "the sides sampled different events";
	if (of_a->kernel_hidden != of_b->kernel_hidden)
		return arena_printf(&verdict->runs.arena, "the kernel was sampled on %s alone",
				    of_b->kernel_hidden ? verdict_baseline(verdict)
							: verdict_side(verdict, comparison->side));
	if (of_a->frames && of_b->frames &&
	    (double)of_a->frames / (double)a->count != (double)of_b->frames / (double)b->count)
		return "the sampled runs differ in frames";
	return !of_a->frames && (of_a->fixed_duration || of_b->fixed_duration)
		       ? "a timer ended the sampled runs, so their time says nothing of the work"
		       : NULL;
}

const char *comparison_main_function(const struct metric_comparison *comparison)
{
	const struct function_causes *causes = comparison->libraries ?: comparison->functions;
	const struct function_row *row = causes ? function_causes_main(causes) : NULL;
	if (!row || !strcmp(row->name, UNKNOWN_LIBRARY))
		return NULL;
	if (row->is_library && row->kind == CODE_GENERATED)
		return "generated code";
	return strcmp(row->name, KERNEL_LIBRARY) ? row->name : "the kernel";
}

/* A function may be certain where the run as a whole is too noisy to be. */
static unsigned wording_of(const struct metric_comparison *comparison)
{
	const struct function_causes *causes = comparison->functions;
	if (!causes || comparison->outcome == OUTCOME_SAME)
		return 0;
	if (comparison->outcome == OUTCOME_WORSE)
		return SAY_CAUSES | SAY_DOUBTS;
	bool names_one = causes->named && matching_has_repeats(&causes->matching) &&
			 (comparison->outcome == OUTCOME_BETTER || causes->question.direction > 0);
	return names_one && !comparison->unlike && !comparison->other_pictures
		       ? SAY_CAUSES | SAY_DOUBTS
		       : 0;
}

bool comparison_shows_functions(const struct metric_comparison *comparison)
{
	return wording_of(comparison);
}

void comparison_add_function_findings(const struct metric_comparison *comparison, bool in_full,
				      struct report *report)
{
	unsigned wording = in_full && comparison->functions ? SAY_ALL : wording_of(comparison);
	if (!wording)
		return;
	if (comparison->libraries) {
		function_causes_add_findings(comparison->libraries, wording, report);
		wording = SAY_CAUSES;
	}
	function_causes_add_findings(comparison->functions, wording, report);
}

void comparison_add_function_details(const struct verdict *verdict,
				     const struct metric_comparison *comparison, unsigned details,
				     struct report *report)
{
	if (!comparison->functions)
		return;
	size_t rows = verdict->options.cause_rows;
	struct row_limits limits = { details & CAUSES_TABLE ? rows ?: CAUSE_ROWS_FOR_PEOPLE : 0,
				     details & CAUSES_FOR_PROGRAMS ? rows ?: CAUSE_ROWS_FOR_PROGRAMS
								   : 0 };
	if (details & CAUSES_PLOT)
		function_causes_add_plot(comparison->functions, report);
	function_causes_add_table(comparison->functions, comparison->workload->name, limits,
				  report);
}
