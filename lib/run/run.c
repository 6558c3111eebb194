#include "run/run.h"

#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "run/pass.h"
#include "run/printed.h"
#include "run/setup.h"
#include "run/stderr.h"

#include <inttypes.h>

void run_drop_artifacts(struct run *run, size_t first)
{
	while (run->artifact_count > first) {
		struct artifact *artifact = &run->artifacts[--run->artifact_count];
		output_destroy(artifact->download.output);
		free(artifact->suffix);
		free(artifact->remote_path);
	}
	if (!first)
		free(TAKE(run->artifacts));
}

void run_deinit(struct run *run)
{
	run_drop_artifacts(run, 0);
	strlist_deinit(&run->env);
	strlist_deinit(&run->wrapper);
	strbuf_deinit(&run->said);
	free(run->watch.path);
	run_record_deinit(&run->record);
}

struct error *run_open_draft(const struct run *run, struct output **draft)
{
	TRY(path_make_dirs(run->dir));
	return output_open_draft(run->dir, draft);
}

struct artifact *run_add_artifact(struct run *run, enum artifact_kind kind, const char *suffix,
				  struct output *draft)
{
	struct artifact *artifact = ARRAY_PUSH(run->artifacts, run->artifact_count);
	*artifact = (struct artifact){ kind, xstrdup(suffix), .download.output = draft };
	return artifact;
}

struct error *run_expect_file(struct run *run, const char *name, const char *suffix,
			      enum artifact_kind kind)
{
	struct lease *lease = run->side->testbed->lease;
	struct output *draft = NULL;
	TRY(run_open_draft(run, &draft));
	struct artifact *artifact = run_add_artifact(run, kind, suffix, draft);
	artifact->remote_path = path_join(lease->work_dir, name);
	artifact->download.path = artifact->remote_path;
	artifact->download.title = path_base(artifact->remote_path);
	return download_size(lease, artifact->remote_path, &artifact->download.size);
}

static struct error *use_directory(const struct run *run, const char *name, const char *commands,
				   struct strbuf *output)
{
	struct lease *lease = run->side->testbed->lease;
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	strbuf_addf(&script, "dir=$work/%s\n%s", name, commands);
	return lease_run(lease, script.data, output);
}

struct error *run_make_directory(const struct run *run, const char *name)
{
	return use_directory(run, name, "rm -rf \"$dir\" && mkdir \"$dir\"", NULL);
}

struct error *run_list_directory(const struct run *run, const char *name, struct strlist *names)
{
	STRBUF(listing);
	TRY(use_directory(run, name, "ls \"$dir\" 2>/dev/null || true", &listing));
	strlist_split(names, strbuf_text(&listing), "\n");
	strlist_sort(names);
	return NULL;
}

const char *run_file_path(const struct run *run, const char *suffix)
{
	for (size_t i = 0; i < run->artifact_count; i++)
		if (!strcmp(run->artifacts[i].suffix, suffix))
			return output_draft_path(run->artifacts[i].download.output);
	return NULL;
}

static bool keeps_out(const struct collector *collector, const struct side *side,
		      const struct runner *runner)
{
	const struct profiler_config *profiler = side->testbed->profiler;
	if (profiler->only_collects && profiler->collect.count == 1) /* nothing else is measured */
		return false;
	const struct pass_kind *kinds[RUNNER_MAX_PASSES];
	runner_list_passes(runner, side, kinds);
	return collector->cost == COST_HEAVY ||
	       (collector->cost == COST_LIGHT && runner->is_repeatable && !kinds[0]->is_profiled);
}

void run_list_slowing_collectors(const struct side *side, const struct runner *runner,
				 struct strlist *names)
{
	for (const struct collector *const *each = side->testbed->collectors; *each; each++)
		if ((*each)->cost != COST_NONE && !keeps_out(*each, side, runner))
			strlist_add(names, (*each)->name);
}

/* The runner's passes, after one for the collectors that would slow the first of those. That one
 * leads, so that a workload which always crashes is seen crashing. */
struct schedule {
	struct pass all[1 + RUNNER_MAX_PASSES];
	struct pass *first, *own, *end;
};

static void schedule_deinit(struct schedule *schedule)
{
	for (size_t i = 0; i < ARRAY_SIZE(schedule->all); i++)
		pass_deinit(&schedule->all[i]);
}

static void schedule_passes(struct run *run, struct schedule *schedule)
{
	const struct pass_kind *kinds[RUNNER_MAX_PASSES];
	size_t count = runner_list_passes(run->runner, run->side, kinds);
	struct pass *apart = schedule->all, *own = schedule->own = apart + 1;
	*apart = (struct pass){ run, kinds[0], "collectors'" };
	for (size_t i = 0; i < count; i++)
		own[i] = (struct pass){ run, kinds[i], kinds[i]->name };
	schedule->end = own + count;

	for (const struct collector *const *each = run->side->testbed->collectors; *each; each++) {
		struct pass *pass = keeps_out(*each, run->side, run->runner) ? apart : own;
		pass->collectors[pass->collector_count++] = *each;
	}
	schedule->first = apart->collector_count ? apart : own;
	schedule->first->opens_run = true;
}

static struct error *perform_passes(struct run *run, struct schedule *schedule)
{
	const struct pass *own = schedule->own;
	for (struct pass *pass = schedule->first; pass < schedule->end; pass++) {
		pass->expected_frames = schedule->first->findings.frames;
		struct error *err = pass_perform(pass);
		if (pass->job.line && pass >= own) {
			AUTO_FREE char *shown = secrets_mask(pass->template, &run->side->secrets);
			strlist_add(&run->record.commands, shown);
		}
		if (err)
			return err;
		if (pass > own && !pass->refusal && pass->findings.frames != own->findings.frames) {
			run->workload_failed = true;
			return error_new("the %s pass rendered %" PRIu64
					 " frames, but the %s pass %" PRIu64,
					 own->title, own->findings.frames, pass->title,
					 pass->findings.frames);
		}
	}
	return NULL;
}

static struct error *run_passes(struct run *run)
{
	CLEANUP(schedule_deinit) struct schedule schedule = { 0 };
	schedule_passes(run, &schedule);
	struct error *err = perform_passes(run, &schedule);
	TRY(error_first(err, setup_clean_up(run->side)));
	if (run->trace) {
		const char *digest;
		TRY(payload_sha256(run->trace->payload, &digest));
		run->record.trace_sha256 = xstrdup(digest);
	}
	run->record.fps = schedule.own->findings.fps;
	err = printed_metrics_take(schedule.own);
	if (err)
		pass_keep_output(schedule.own);
	TRY(err);
	if (run->runner->finish)
		TRY(run->runner->finish(run, schedule.own, schedule.end - schedule.own));
	pass_keep_output(schedule.own);
	return NULL;
}

struct error *run_perform(struct run *run)
{
	const struct strlist *env = &run->side->env;
	run->started = time(NULL);
	run->record.attempts = 1;
	for (size_t i = 0; i < env->count; i++) {
		AUTO_FREE char *shown = secrets_mask_variable(env->items[i]);
		strlist_add(&run->record.env, shown);
	}
	run_list_slowing_collectors(run->side, run->runner, &run->record.collectors);
	setup_flag_leftovers(run);
	struct error *err = run_passes(run);
	progress_end(run->side->testbed->lease->progress);
	if (err && !run->workload_failed)
		run_drop_artifacts(run, 0);
	err = error_first(err, stderr_attach(run));
	if (!err)
		return NULL;
	readings_deinit(&run->record.metrics);
	AUTO_FREE char *message = secrets_mask(err->message, &run->side->secrets);
	return error_first(error_of(err->kind, "%s", message), err);
}
