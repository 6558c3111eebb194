#include "base/path.h"
#include "base/text.h"
#include "history/trends.h"
#include "verdict/junit.h"

static void settle_options(struct history *history)
{
	struct verdict_options *options = &history->options.verdict;
	const struct stored_result *newest = history->builds[history->build_count - 1].results[0];
	if (!options->same_within_pct)
		options->same_within_pct = newest->same_within_pct ?: VERDICT_SAME_WITHIN_PCT;
	options->no_check |= newest->no_check;
}

struct error *history_read(const char *dir, const struct history_options *options,
			   struct history **out)
{
	AUTO(history) *history = xcalloc(1, sizeof(*history));
	size_t length = strlen(dir);
	while (length > 1 && dir[length - 1] == '/')
		length--;
	history->dir = arena_strndup(&history->arena, dir, length);
	history->options = *options;
	if (options->verdict.metric)
		history->options.verdict.metric =
			arena_strdup(&history->arena, options->verdict.metric);
	TRY(history_read_results(history));
	TRY(history_list_builds(history));
	settle_options(history);
	TRY(history_find_trends(history));
	history_judge_newest(history);
	*out = TAKE(history);
	return NULL;
}

void history_destroy(struct history *history)
{
	if (!history)
		return;
	FOR_EACH_TREND(trend, history)
	{
		for (size_t i = 0; i < trend->step_count; i++)
			report_destroy(trend->steps[i].contrast.causes);
		report_destroy(trend->newest.contrast.causes);
		free(trend->steps);
		free(trend->points);
		free(trend->valued);
		free(trend->values);
	}
	for (size_t i = 0; i < history->build_count; i++)
		free(history->builds[i].results);
	for (size_t i = 0; i < history->result_count; i++)
		stored_result_deinit(&history->results[i]);
	free(history->trends);
	free(history->builds);
	free(history->results);
	strlist_deinit(&history->warnings);
	strlist_deinit(&history->notes);
	arena_deinit(&history->arena);
	free(history);
}

static void add_method(const struct history *history, struct report *report)
{
	bool has_line = false, lacks_cause = false;
	FOR_EACH_TREND(trend, history)
	{
		has_line |= trend->newest.contrast.bisect != NULL;
		for (size_t i = 0; i < trend->step_count; i++) {
			has_line |= trend->steps[i].contrast.bisect != NULL;
			lacks_cause |= !trend->steps[i].contrast.causes;
		}
	}
	for (size_t i = 0; i < history->notes.count; i++)
		report_note(report, "%s", history->notes.items[i]);
	if (has_line)
		report_note(
			report,
			"After -build, LINE is your command that builds a checkout, and "
			"puts its products in [[files]], which the workload must use. Add your flags, such as -i, -send and -collect.");
	if (lacks_cause)
		report_note(report,
			    "A step has a cause only where captures from before and after it "
			    "are kept; -collect stacks records some for any command.");
	report_note(
		report,
		"Each build is one sample: the median of its runs. Of steady histories, "
		"at most 5%% show a step in any workload, unless a board's weather lasts for nights.");
}

void history_report(const struct history *history, unsigned details, struct report *report)
{
	history_add_findings(history, details, report);
	history_add_tables(history, details, report);
	add_method(history, report);
	if (details & HISTORY_PLOTS)
		history_add_plots(history, report);
}

struct report *history_page(const struct history *history, bool with_plots)
{
	AUTO_FREE char *title = xasprintf("History of %s", path_base(history->dir));
	struct report *page = report_create();
	report_set_title(page, title, NULL);
	history_report(history, with_plots ? HISTORY_PLOTS : 0, page);
	return page;
}

static void add_case(struct junit_suite *suite, const struct history *history,
		     const struct trend *trend)
{
	const struct newest_verdict *newest = &trend->newest;
	STRBUF(message);
	newest_describe(history, trend, &message);
	*message.data = 'T';
	if (history->options.verdict.gated) {
		strbuf_addc(&message, ' ');
		newest_describe_gate(history, trend, &message);
	}
	STRLIST(lines);
	strlist_add(&lines, message.data);
	contrast_list(&newest->contrast, &lines);
	AUTO_FREE char *details = strlist_join(&lines, "\n");
	struct judgement figures = newest->judgement;
	figures.runs_a = newest->count;
	figures.runs_b = newest->point->runs;
	enum junit_result result = junit_result_of(&history->options.verdict, newest->gate,
						   figures.outcome, newest->point->failed);
	junit_add_case(suite,
		       (struct junit_case){ newest->point->side, newest->point->workload, result,
					    message.data, details, &figures, trend->metric.name });
}

static struct error *save_junit(const struct history *history, const char *path)
{
	struct junit_suite suite = { 0 };
	FOR_EACH_TREND(trend, history)
	{
		if (trend->newest.point)
			add_case(&suite, history, trend);
	}
	if (history->gap)
		junit_add_gap(&suite, &history->options.verdict, "newest build", history->gap);
	return junit_save(&suite, "earlier builds", &history->warnings, path);
}

static struct error *save_page(const struct history *history, enum report_format format,
			       const char *path)
{
	if (!path)
		return NULL;
	AUTO(report) *page = history_page(history, format == REPORT_HTML);
	return report_save(page, format, path);
}

struct error *history_save(const struct history *history, const struct verdict_files *files)
{
	TRY(save_page(history, REPORT_MARKDOWN, files->markdown));
	TRY(save_page(history, REPORT_HTML, files->html));
	return files->junit ? save_junit(history, files->junit) : NULL;
}

enum exit_status history_status(const struct history *history)
{
	return gate_status(&history->options.verdict, history->gate);
}
