#include "experiment/harvest.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/text.h"
#include "experiment/bisect.h"
#include "experiment/check.h"
#include "experiment/experiment.h"
#include "experiment/next_step.h"
#include "experiment/refusals.h"
#include "experiment/scores.h"
#include "experiment/stopping.h"
#include "run/collectors/gstreamer_top.h"

#include <inttypes.h>

static bool wants_verdict(const struct plan *plan, const struct harvest_options *options)
{
	/* One shard's verdict would leave the others' workloads out of its statistics. */
	return options->verdict.gated ||
	       (plan->side_count > 1 && plan->settings.runs > 1 && !plan->options.shards);
}

static struct error *check_options(const struct plan *plan, const struct harvest_options *options)
{
	TRY(bisect_check(plan, options));
	if (options->verdict.gated && plan->side_count < 2)
		return error_of(ERROR_USAGE,
				"-fail-above needs two sides: two devices, or variants");
	TRY(refusals_check_scores(plan));
	if (plan->side_count > 1 && (options->verdict.gated || plan->settings.runs > 1))
		TRY(refusals_check(plan, options->verdict.gated));
	size_t least = verdict_least_runs(true);
	if (plan->side_count > 1 && plan->result_dir && (size_t)plan->settings.runs < least)
		log_warning(
			"with runs = %" PRId64
			", every verdict will be inconclusive: that is too few; at least %zu are needed",
			plan->settings.runs, least);
	return options->output.path ? options->output.check(plan, options->output.path) : NULL;
}

static void list_results(const struct store *store, struct report *report)
{
	if (store->dir) {
		report_line(report, "Results: %s", store->dir);
		return;
	}
	const struct manifest *manifest = store->manifest;
	STRLIST(files);
	for (size_t i = 0; i < manifest->run_count; i++) {
		strlist_add_all(&files, &manifest->runs[i].captures);
		strlist_add_all(&files, &manifest->runs[i].attachments);
	}
	report_line(report, files.count ? "Results:" : "No results.");
	for (size_t i = 0; i < files.count; i++)
		report_line(report, "  %s", files.items[i]);
}

static struct error *add_verdict(const struct store *store, const struct harvest_options *options,
				 struct report *report, enum exit_status *status, bool *has_causes)
{
	AUTO(verdict) *verdict = NULL;
	TRY(verdict_reach(store->dir, NULL, &options->verdict, &verdict));
	verdict_report(verdict, false, report);
	*status = verdict_status(verdict);
	*has_causes = verdict_has_causes(verdict);

	AUTO_FREE char *markdown = path_join(store->dir, "verdict.md");
	AUTO_FREE char *junit = path_join(store->dir, "verdict.xml");
	AUTO_FREE char *html = path_join(store->dir, "report.html");
	TRY(verdict_save(verdict, &(struct verdict_files){ markdown, junit, html }));
	report_line(report, "\nReport%s: %s (also verdict.md and verdict.xml)",
		    verdict_has_flames(verdict) ? " with a flame graph" : "", html);
	return NULL;
}

static struct error *conclude(const struct store *store, const struct harvest_options *options,
			      enum exit_status *status, bool *has_causes)
{
	const struct plan *plan = store->plan;
	AUTO(report) *report = report_create();
	struct error *err = NULL;
	if (wants_verdict(plan, options) && plan->workload_count)
		err = add_verdict(store, options, report, status, has_causes);
	if (!report->count && plan->workload_count)
		scores_report(store, report);
	list_results(store, report);

	if (options->output.path)
		err = error_first(err, options->output.write(store, options->output.path, report));
	struct render_options rendering = render_options_for(stdout, REPORT_TEXT);
	return error_first(err, report_render(report, &rendering, stdout));
}

/* For profile, whose stdout is for scripts. */
static void note_scores(const struct store *store)
{
	const struct plan *plan = store->plan;
	for (size_t i = 0; i < plan->workload_count; i++) {
		struct score score = score_of(store, &plan->workloads[i], plan->sides);
		if (!isnan(score.value) && plan->workloads[i].runner->figure.unit == UNIT_NS)
			log_note("%s: %s", score.workload, TIME_TEXT(score.value));
		else if (!isnan(score.value))
			log_note("%s: %.2f %s", score.workload, score.value,
				 plan->workloads[i].runner->figure.metric);
	}
}

static void note_pipelines(const struct store *store)
{
	const struct manifest *manifest = store->manifest;
	if (!strlist_has(&store->plan->sides->testbed->profiler->collect, "gstreamer"))
		return;
	for (size_t i = 0; i < manifest->run_count; i++) {
		const struct strlist *captures = &manifest->runs[i].captures;
		STRLIST(paths);
		for (size_t j = 0; j < captures->count && run_record_is_ok(&manifest->runs[i]);
		     j++) {
			AUTO_FREE char *path = path_join(store->dir, captures->items[j]);
			strlist_add(&paths, path);
		}
		gstreamer_show_rankings(&paths);
	}
}

/* Every round is run. But the first may show that none can settle anything, and then the user
 * should not have to wait for the last to hear of it. */
static struct error *look_after_first_round(const struct round_policy *policy, struct round *round)
{
	if (round->number != 2)
		return NULL;
	AUTO(verdict) *verdict = NULL;
	AUTO(error) *err = round_verdict(round, policy->context, &verdict);
	AUTO_FREE char *obstacle = err ? xstrdup(err->message) : verdict_obstacle(verdict);
	if (obstacle && !interrupt_count())
		log_warning("%s: going by the first round, there will be no verdict: %s",
			    round->workload->source, obstacle);
	return NULL;
}

struct error *harvest_run(struct config *config, const struct harvest_options *options,
			  enum exit_status *status)
{
	*status = STATUS_OK;
	AUTO(plan) *plan = NULL;
	TRY(plan_create(config, &options->plan, &plan));
	TRY(check_options(plan, options));
	if (options->check)
		return check_plan(plan);
	if (plan->settings.bisect)
		return bisect_run(plan, options, status);

	AUTO(store) *store = NULL;
	TRY(store_open(plan, options->resume, &store));
	size_t failures;
	struct round_policy policy = { look_after_first_round, &options->verdict };
	if (plan->settings.max_runs)
		policy = stopping_policy(&options->verdict);
	struct error *err = experiment_run(
		plan, store,
		plan->settings.max_runs || wants_verdict(plan, options) ? &policy : NULL,
		&failures);
	if (err)
		return store_advise_resume(store, err);

	bool has_causes = false;
	if (plan->options.single_board) {
		note_scores(store);
		note_pipelines(store);
	} else {
		err = conclude(store, options, status, &has_causes);
	}
	fflush(stdout);
	if (failures)
		*status = STATUS_FAILURE;
	else if (!err)
		next_step_note(store, has_causes);
	return err;
}
