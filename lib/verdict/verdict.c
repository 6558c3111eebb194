#include "verdict/comparison.h"

#include "base/path.h"
#include "base/text.h"
#include "verdict/flames.h"

static const char *operand_directory(const struct operand *operand)
{
	return operand->directory ? operand->directory : operand->run_directory;
}

static const char *operand_path(const struct operand *operand)
{
	const char *dir = operand_directory(operand);
	return dir ? dir : operand->captures[0]->path;
}

/* By the last part of each path, unless those are alike. */
static void name_sides(struct runs *runs, const struct operand operands[2])
{
	const char *paths[2];
	for (int side = 0; side < 2; side++) {
		const char *path = operand_path(&operands[side]);
		size_t length = strlen(path);
		while (length > 1 && path[length - 1] == '/')
			length--;
		paths[side] = arena_strndup(&runs->arena, path, length);
	}
	char *names[2];
	path_tell_apart(paths[0], paths[1], names);
	for (int side = 0; side < 2; side++) {
		runs_add_side(runs, names[side]);
		free(names[side]);
	}
	runs->origin = arena_printf(&runs->arena, "%s and %s", paths[0], paths[1]);
}

static struct error *read_directory(struct runs *runs, const char *dir, size_t side)
{
	if (results_lie_in(dir))
		return runs_read_results_as(runs, dir, side);
	return results_have_side_in(dir) ? runs_read_side_folder(runs, dir, side)
					 : runs_read_directory(runs, dir, side);
}

static struct error *read_two(struct runs *runs, const struct operand operands[2])
{
	name_sides(runs, operands);
	/* Directories come first, so that a lone capture can join their workload. */
	for (size_t side = 0; side < 2; side++) {
		const char *dir = operand_directory(&operands[side]);
		if (dir)
			TRY(read_directory(runs, dir, side));
	}
	for (size_t side = 0; side < 2; side++) {
		if (!operand_directory(&operands[side]))
			TRY(runs_read_capture(runs, operands[side].captures[0], side));
	}
	return NULL;
}

static struct error *read_operands(struct runs *runs, const struct operand *operands, size_t count)
{
	if (count == 2)
		return read_two(runs, operands);
	runs->origin = arena_strdup(&runs->arena, operand_path(operands));
	if (!operands->directory)
		return error_new("%s is one side; name a second, or one result directory",
				 runs->origin);
	return runs_read_results(runs, operands->directory);
}

struct error *runs_read_any(struct runs *runs, const struct operand *operands, size_t count)
{
	const char *dir = operand_directory(operands);
	if (count == 2 || !dir || results_have_sides(dir)) {
		TRY(read_operands(runs, operands, count));
		if (count == 2)
			runs_join_lone_workloads(runs, true);
		return NULL;
	}
	runs->origin = arena_strdup(&runs->arena, dir);
	runs_add_side(runs, dir);
	return read_directory(runs, dir, 0);
}

static struct error *settle_options(struct verdict *verdict)
{
	struct runs *runs = &verdict->runs;
	struct verdict_options *options = &verdict->options;
	options->metric = text_is_empty(options->metric)
				  ? runs->metric
				  : arena_strdup(&runs->arena, options->metric);
	if (!options->same_within_pct)
		options->same_within_pct =
			runs->same_within_pct ? runs->same_within_pct : VERDICT_SAME_WITHIN_PCT;
	options->no_check |= runs->no_check;
	if (options->picture_tolerance_pct)
		runs->picture_tolerance_pct = *TAKE(options->picture_tolerance_pct);
	const char *baseline = TAKE(options->baseline);
	if (text_is_empty(baseline))
		return NULL;
	runs->baseline = runs_side_index(runs, baseline);
	if (runs->baseline < runs->sides.count)
		return NULL;
	AUTO_FREE char *sides = strlist_join(&runs->sides, ", ");
	return error_new("no side is named \"%s\"; there are %s", baseline, sides);
}

struct error *verdict_conclude(struct verdict *verdict)
{
	TRY(settle_options(verdict));
	if (!verdict->runs.paired)
		runs_join_lone_workloads(&verdict->runs, verdict->options.no_check);
	runs_warn_of_differences(&verdict->runs);
	return verdict_compare(verdict);
}

struct error *verdict_reach_operands(const struct operand *operands, size_t count,
				     const struct verdict_options *options, struct verdict **out)
{
	AUTO(verdict) *verdict = xcalloc(1, sizeof(*verdict));
	verdict->options = *options;
	verdict->runs.scope = options->scope;
	TRY(read_operands(&verdict->runs, operands, count));
	TRY(verdict_conclude(verdict));
	*out = TAKE(verdict);
	return NULL;
}

struct error *verdict_reach(const char *a, const char *b, const struct verdict_options *options,
			    struct verdict **out)
{
	struct operand operands[2] = { 0 };
	struct error *err = operand_open(a, &operands[0]);
	if (!err && b)
		err = operand_open(b, &operands[1]);
	if (!err)
		err = verdict_reach_operands(operands, b ? 2 : 1, options, out);
	operand_deinit(&operands[0]);
	operand_deinit(&operands[1]);
	return err;
}

void verdict_destroy(struct verdict *verdict)
{
	if (!verdict)
		return;
	FOR_EACH_COMPARISON(comparison, verdict) {
		function_causes_destroy(comparison->functions);
		function_causes_destroy(comparison->libraries);
	}
	runs_deinit(&verdict->runs);
	free(verdict->comparisons);
	free(verdict->pictures);
	free(verdict);
}

static void add_workloads(const struct verdict *verdict, struct report *report)
{
	const struct compared_workload *open = NULL;
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->workload != open && comparison->metric.name) {
			open = comparison->workload;
			report_heading(report, "%s", text_or(open->name, "Runs"));
			verdict_plot_sweep(verdict, comparison, report);
			verdict_plot_runs(verdict, comparison, report);
		}
		if (comparison->primary && comparison->outcome == OUTCOME_WORSE)
			comparison_add_cause_details(verdict, comparison,
						     CAUSES_PLOT | CAUSES_TABLE, report);
		if (comparison_shows_functions(comparison))
			comparison_add_function_details(verdict, comparison,
							CAUSES_PLOT | CAUSES_TABLE, report);
	}
}

void verdict_report(const struct verdict *verdict, bool full, struct report *report)
{
	verdict_add_findings(verdict, report);
	verdict_add_picture_findings(verdict, report);
	verdict_add_tables(verdict, full, report);
	verdict_add_pictures(verdict, full, report);
	verdict_add_hardware_table(verdict, full, report);
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->primary && comparison->outcome == OUTCOME_WORSE)
			comparison_add_cause_details(verdict, comparison, CAUSES_FOR_PROGRAMS,
						     report);
		if (comparison_shows_functions(comparison))
			comparison_add_function_details(verdict, comparison, CAUSES_FOR_PROGRAMS,
							report);
	}
	if (full)
		verdict_plot_changes(verdict, report);
	verdict_add_method(verdict, report);
	verdict_add_flagged(verdict, full, report);
	if (full)
		add_workloads(verdict, report);
	verdict_add_exploratory(verdict, full, report);
}

struct report *verdict_page(const struct verdict *verdict, bool full)
{
	const struct runs *runs = &verdict->runs;
	STRBUF(title);
	for (size_t side = 0; side < runs->sides.count; side++) {
		if (side != runs->baseline)
			strbuf_addf(&title, "%s%s", title.length ? ", " : "",
				    verdict_side(verdict, side));
	}
	strbuf_addf(&title, " against %s", verdict_baseline(verdict));
	struct report *page = report_create();
	report_set_title(page, title.data, full ? runs->origin : NULL);
	verdict_report(verdict, full, page);
	if (full)
		verdict_page_add_flames(verdict, page);
	return page;
}

static struct error *save_page(const struct verdict *verdict, enum report_format format,
			       const char *path)
{
	if (!path)
		return NULL;
	AUTO(report) *page = verdict_page(verdict, format == REPORT_HTML);
	return report_save(page, format, path);
}

struct error *verdict_save(const struct verdict *verdict, const struct verdict_files *files)
{
	TRY(save_page(verdict, REPORT_MARKDOWN, files->markdown));
	TRY(save_page(verdict, REPORT_HTML, files->html));
	return files->junit ? verdict_save_junit(verdict, files->junit) : NULL;
}

bool verdict_has_causes(const struct verdict *verdict)
{
	FOR_EACH_COMPARISON(comparison, verdict) {
		if (comparison->functions || (baseline_runs(verdict, comparison)->sum_count &&
					      side_runs(comparison)->sum_count))
			return true;
	}
	return false;
}

enum exit_status gate_status(const struct verdict_options *options, enum gate gate)
{
	static const enum exit_status statuses[GATES] = { STATUS_OK, STATUS_INCONCLUSIVE,
							  STATUS_REGRESSION };
	return options->gated ? statuses[gate] : STATUS_OK;
}

enum exit_status verdict_status(const struct verdict *verdict)
{
	return gate_status(&verdict->options, verdict->gate);
}
