#include "console/verdict_commands.h"

#include "base/text.h"
#include "console/common/page.h"
#include "console/culprit_commands.h"
#include "console/destination.h"
#include "console/history_commands.h"
#include "console/stacks/commands.h"
#include "history/history.h"
#include "measures/causes.h"
#include "model/sched.h"
#include "verdict/comparison.h"

const struct command_option option_metric = {
	.name = "metric",
	.type = OPTION_TEXT,
	.argument = "NAME",
	.help = "the primary metric (default: each workload's first)",
};
const struct command_option option_judged_task = {
	.name = "task",
	.type = OPTION_TEXT,
	.argument = "NAME",
	.help = "judge this task of kernel traces, by " PRIMARY_TASK_STATISTIC " or the metric",
	.alias = "thread",
};
const struct command_option option_baseline = {
	.name = "baseline",
	.type = OPTION_TEXT,
	.argument = "SIDE",
	.help = "the side to compare with (default: the manifest's, or p1)",
};
const struct command_option option_same = {
	.name = "same",
	.type = OPTION_NUMBER,
	.argument = "PERCENT",
	.help = "the margin for \"same\" (default: the manifest's, or 2)",
};
static const struct command_option option_tolerance = {
	.name = "tolerance",
	.type = OPTION_NUMBER,
	.argument = "PERCENT",
	.help = "of a picture's pixels that may differ (default: the manifest's)",
};
const struct command_option option_every_row = {
	.name = "all",
	.type = OPTION_FLAG,
	.help = "show every row, and plot every run",
};
const struct command_option option_markdown = {
	.name = "markdown",
	.type = OPTION_FILE,
	.argument = "FILE",
	.help = "also write Markdown, for a merge request",
};
const struct command_option option_junit = {
	.name = "junit",
	.type = OPTION_FILE,
	.argument = "FILE",
	.help = "also write JUnit XML, for CI",
};
const struct command_option option_html = {
	.name = "html",
	.type = OPTION_FILE,
	.argument = "FILE",
	.help = "also write a page with every run plotted",
};

bool verdict_has_sides(const struct workspace *workspace)
{
	const char *dir = workspace_directory(workspace);
	return workspace->count > 1 || (dir && results_lie_in(dir));
}

static bool has_sides(const struct query *query)
{
	return verdict_has_sides(query->workspace) || workspace_is_history(query->workspace);
}

struct error *query_verdict_options(const struct query *query, struct verdict_options *options,
				    char **of_task)
{
	const struct workspace *workspace = query->workspace;
	const char *metric = query_text(query, &option_metric, NULL);
	const char *task = query_text(query, &option_judged_task, NULL);
	/* The kernel keeps only the start of a longer name. */
	*of_task = task ? xasprintf("%s:%.*s", text_or(metric, PRIMARY_TASK_STATISTIC),
				    SCHED_NAME_BYTES - 1, task)
			: NULL;
	const struct argument *tolerance = query_argument(query, &option_tolerance);
	if (tolerance && (tolerance->number < 0 || tolerance->number > 100))
		return error_new("tolerance: expected a percentage from 0 to 100");
	*options = (struct verdict_options){
		.picture_tolerance_pct = tolerance ? &tolerance->number : NULL,
		.metric = task ? *of_task : metric,
		.baseline = query_text(query, &option_baseline, NULL),
		.same_within_pct = query_number(query, &option_same, 0),
		.gated = workspace->gate.set,
		.fail_above_pct = workspace->gate.fail_above_pct,
		.no_check = workspace->gate.no_check,
		.by_library = query_integer(query, &option_split, BY_FUNCTION) == BY_LIBRARY,
		.cause_rows =
			query_argument(query, &option_limit) ? query_row_limits(query).programs : 0,
	};
	if (query_argument(query, &option_same) && options->same_within_pct <= 0)
		return error_new("same: expected a percentage above 0");
	return NULL;
}

static struct error *reach(const struct query *query, struct verdict **out)
{
	struct verdict_options options;
	AUTO_FREE char *metric = NULL;
	TRY(query_verdict_options(query, &options, &metric));
	return verdict_reach_operands(query->workspace->operands, query->workspace->count, &options,
				      out);
}

struct error *query_verdict_files(const struct query *query, struct verdict_files *files)
{
	*files = (struct verdict_files){ 0 };
	if (query_argument(query, &option_markdown))
		TRY(query_destination(query, &option_markdown, NULL, &files->markdown));
	if (query_argument(query, &option_junit))
		TRY(query_destination(query, &option_junit, NULL, &files->junit));
	if (query_argument(query, &option_html))
		TRY(query_destination(query, &option_html, NULL, &files->html));
	return NULL;
}

void workspace_note_gate(struct workspace *workspace, enum exit_status status)
{
	workspace->gate.judged = true;
	if (workspace->gate.status != STATUS_REGRESSION && status != STATUS_OK)
		workspace->gate.status = status;
}

static struct error *run_verdict(const struct query *query, struct report *report)
{
	if (workspace_is_history(query->workspace))
		return history_answer(query, HISTORY_NEWEST, report);
	AUTO(verdict) *verdict = NULL;
	TRY(reach(query, &verdict));
	struct verdict_files files;
	TRY(query_verdict_files(query, &files));
	TRY(verdict_save(verdict, &files));
	verdict_report(verdict, query_argument(query, &option_every_row), report);

	struct workspace *workspace = query->workspace;
	if (!range_is_all(workspace->range) || !range_is_all(workspace->times.range))
		report_note(report, "A verdict takes whole runs, whatever the range.");
	workspace_note_gate(workspace, verdict_status(verdict));
	return NULL;
}

const struct command verdict_command = {
	.name = "verdict",
	.summary = "whether a side is really slower, from repeated runs",
	.help = "Takes one result directory of harvest, or a directory of its shards; or two\n"
		"directories of captures, grouped by trace; or two files of several runs each.\n"
		"A change is the side's metric against the baseline's, in percent. It is the\n"
		"same if its 95% interval lies within the margin, else worse or better if that\n"
		"excludes zero. Otherwise, or if the sides did unlike work or runs failed, it is\n"
		"inconclusive, with a reason.",
	.options = OPTIONS(&option_metric, &option_judged_task, &option_baseline, &option_same,
			   &option_tolerance, &option_every_row, &option_markdown, &option_junit,
			   &option_html),
	.run = run_verdict,
	.applies = has_sides,
	.compares = true,
};

static struct error *run_report(const struct query *query, struct report *report)
{
	if (workspace_is_bisection(query->workspace))
		return culprit_save_page(query, report);
	if (workspace_is_history(query->workspace))
		return history_save_page(query, report);
	AUTO(verdict) *verdict = NULL;
	TRY(reach(query, &verdict));
	AUTO(report) *page = verdict_page(verdict, !query_page_is_markdown(query));
	return query_save_page(query, page, report);
}

const struct command verdict_report_command = {
	.name = "report",
	.summary = "write the verdict as a page, with every run plotted",
	.options = OPTIONS(&option_page, &option_metric, &option_judged_task, &option_baseline,
			   &option_same),
	.run = run_report,
	.applies = has_sides,
	.compares = true,
};

static struct error *run_explain(const struct query *query, struct report *report)
{
	if (workspace_is_history(query->workspace))
		return history_answer(query, 0, report);
	AUTO(verdict) *verdict = NULL;
	TRY(reach(query, &verdict));
	bool explained = false, unlike_stacks = false,
	     only_stacks = query_argument(query, &option_split);
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (!comparison->primary)
			continue;
		STRBUF(text);
		comparison_describe(verdict, comparison, &text);
		if (*comparison->workload->name)
			report_heading(report, "%s", comparison->workload->name);
		report_finding(report, "%s", text.data);
		unsigned details = CAUSES_FOR_PROGRAMS | CAUSES_TABLE;
		if (!only_stacks)
			explained |= comparison_add_cause_findings(verdict, comparison, report);
		comparison_add_function_findings(comparison, true, report);
		if (!only_stacks)
			comparison_add_cause_details(verdict, comparison, details, report);
		comparison_add_function_details(verdict, comparison, details, report);
		explained |= comparison->functions != NULL;
		if (!comparison->functions && comparison_has_stacks(verdict, comparison))
			unlike_stacks = true;
	}
	verdict_add_warnings(verdict, report);
	if (!explained && unlike_stacks)
		return error_new(
			"the stacks of the two sides are empty, or of different events; show-prof on a file of each says which");
	if (!explained && only_stacks)
		return error_new(
			"no workload has stacks on both sides; record with -collect stacks");
	return explained ? NULL
			 : error_new("no workload has times by name on both sides; replay with the "
				     "pass \"cpu\" or \"gpu\" too, or record with -collect stacks");
}

const struct command verdict_explain_command = {
	.name = "explain",
	.summary = "where each side spends more or less time, over all runs",
	.options = OPTIONS(&option_split, &option_metric, &option_judged_task, &option_baseline,
			   &option_limit),
	.run = run_explain,
	.applies = has_sides,
	.compares = true,
};

struct error *verdict_greet(struct workspace *workspace, struct report *report)
{
	AUTO(verdict) *verdict = NULL;
	AUTO(error) *err = reach(&(struct query){ .workspace = workspace }, &verdict);
	if (err && err->kind != ERROR_USAGE)
		return TAKE(err);
	if (err)
		report_note(report, "So far no verdict: %s.", err->message);
	else
		verdict_add_findings(verdict, report);

	return NULL;
}
