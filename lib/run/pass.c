#include "run/pass.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/text.h"
#include "run/board_state.h"
#include "run/description.h"
#include "run/meter.h"
#include "run/setup.h"
#include "run/stderr.h"

#define MAX_EXECUTIONS 4
/* Less is a header and a last line, which the error shows. */
#define LEAST_USEFUL_CAPTURE_BYTES 1024

void pass_deinit(struct pass *pass)
{
	job_deinit(&pass->job);
	pass->job = (struct job){ 0 };
	output_destroy(pass->download.output);
	pass->download = (struct download){ 0 };
	strlist_deinit(&pass->findings.totals);
	free(TAKE(pass->template));
	free(TAKE(pass->line));
	free(TAKE(pass->result_path));
	free(TAKE(pass->boot_id));
	pass->advice = pass->refusal = NULL;
	pass->executed = pass->workload_failed = false;
}

const char *pass_output_path(const struct pass *pass)
{
	return output_draft_path(pass->download.output);
}

void pass_keep_output(struct pass *pass)
{
	if (pass->download.output && pass->download.done)
		run_add_artifact(pass->run, ARTIFACT_ATTACHMENT, ".out",
				 TAKE(pass->download.output));
}

static struct lease *lease_of(const struct pass *pass)
{
	return pass->run->side->testbed->lease;
}

static struct error *settle(struct pass *pass)
{
	struct testbed *testbed = pass->run->side->testbed;
	if (pass->pictures) /* which are not timed */
		return NULL;
	if (testbed->has_replayed && testbed->options.delay_ns > 0)
		TRY(interrupt_sleep(testbed->options.delay_ns));
	testbed->has_replayed = true;
	return control_wait(testbed->lease, testbed->control, &pass->run->record.flags);
}

static bool needs_state(const struct testbed *testbed)
{
	return testbed->options.record_state || control_is_wanted(testbed->control);
}

/* The record keeps the state before the first pass and after the last. @sample may be NULL. */
static struct error *note_state(struct run *run, const char *sample, struct readings *state)
{
	struct testbed *testbed = run->side->testbed;
	if (!needs_state(testbed))
		return NULL;
	readings_deinit(state);
	TRY(sample ? board_state_take(testbed->lease, sample, state)
		   : board_state_read(testbed->lease, state));
	testbed->one_look_suffices = !board_state_may_need_second_look(state);
	board_state_flag_throttling(&run->record.state_before, state, &testbed->pinned,
				    &run->record.flags);
	return NULL;
}

static struct error *run_job(struct pass *pass)
{
	struct run *run = pass->run;
	struct testbed *testbed = run->side->testbed;
	progress_begin(testbed->lease->progress,
		       pass->kind->frame_mark ? PROGRESS_FRAMES : PROGRESS_TIME,
		       pass->expected_frames, pass->title ? "%s %s, %s pass" : "%s %s%s",
		       run->runner->verb, run->title, text_or(pass->title, ""));
	AUTO_FREE char *shown = secrets_mask(pass->line, &run->env);
	log_detail("%s: %s", run->side->name, shown);
	STRBUF(sampling);
	if (needs_state(testbed))
		board_state_add_sampling(testbed->lease, &sampling);
	pass->job = (struct job){
		.line = pass->line,
		.env = &run->env,
		.wrapper = &run->wrapper,
		.wrapper_awaits_start = run->wrapper_awaits_start,
		.timeout_ns = testbed_timeout_ns(testbed),
		.kill_line = testbed->profiler->kill_command,
		.duration_s = pass->may_be_stopped ? testbed->profiler->duration_s : 0,
		.ends_at_ctrl_c = pass->may_be_stopped && testbed->profiler->live,
		.measured = true,
		.meter = testbed->shell_times ? NULL : testbed->meter,
		.result_path = pass->result_path,
		.frame_mark = pass->kind->frame_mark,
		.watch = run->watch,
		.may_stop_when = run->may_stop_when,
		.prologue = pass->job_reads_state ? sampling.data : NULL,
		.epilogue = sampling.data,
	};
	pass->executions++;
	if (pass->opens_run)
		run->started = time(NULL);
	struct error *err = job_run(testbed->lease, &pass->job);
	pass->job.prologue = pass->job.epilogue = NULL;
	pass->workload_failed = err && err->kind != ERROR_LINK && err->kind != ERROR_INTERRUPTED;
	run->uptime_ns = pass->job.uptime_ns;
	run->elapsed_ns = pass->job.elapsed_ns;
	run->was_stopped = pass->job.was_stopped;
	if (pass->job.prologue_output)
		err = error_first(
			err, note_state(run, pass->job.prologue_output, &run->record.state_before));
	return err;
}

/* Fails if the job's status is a failure of the run. Sets *@again if the runner has another way. */
static struct error *review_job(struct pass *pass, bool *again)
{
	const struct runner *runner = pass->run->runner;
	*again = runner->review && runner->review(pass);
	struct error *err = *again || pass->refusal ? NULL : job_check(&pass->job);
	pass->workload_failed = err;
	if (!pass->advice && (strcasestr(pass->job.said, "open display") ||
			      strcasestr(text_or(pass->job.result_last_line, ""), "open display")))
		pass->advice = "Name the board's X display with -display or targetDisplay.";
	return pass->advice ? error_append(err, "\n  %s", pass->advice) : err;
}

/* Starts the collectors from @index on, runs the job, and stops them in the reverse order. */
static struct error *run_collected(struct pass *pass, size_t index, bool *again)
{
	if (index == pass->collector_count) {
		TRY(run_job(pass));
		return review_job(pass, again);
	}
	const struct collector *collector = pass->collectors[index];
	TRY(error_prefix(collector->start(pass->run), "%s", collector->name));
	struct error *err = run_collected(pass, index + 1, again);
	if (err && (err->kind == ERROR_LINK || err->kind == ERROR_INTERRUPTED))
		return err; /* the board stops them by itself */
	return error_first(err, error_prefix(collector->stop(pass->run), "%s", collector->name));
}

/* Takes back what the collectors of an earlier pass or execution have asked for. */
static void reset_launch(struct pass *pass)
{
	struct run *run = pass->run;
	run_drop_artifacts(run, pass->first_artifact);
	free(TAKE(run->watch.path));
	run->may_stop_when = NULL;
	strlist_deinit(&run->wrapper);
	run->wrapper_awaits_start = false;
	strlist_deinit(&run->env);
	strlist_add_all(&run->env, &run->side->env);
}

static struct error *execute(struct pass *pass)
{
	struct run *run = pass->run;
	struct lease *lease = lease_of(pass);
	for (bool again = true; again;) {
		pass_deinit(pass);
		reset_launch(pass);
		TRY(testbed_prepare(run->side->testbed, run->trace));
		TRY(meter_provide(run->side->testbed, run->runner));
		TRY(setup_perform(run));
		side_describe(run->side, run->runner, run->trace);
		pass->result_path = path_join(lease->work_dir, "result");
		run->boot_id = pass->boot_id = xstrdup(lease->boot_id);
		run->generation = lease->generation;
		TRY(run->runner->write_line(pass));
		if (pass->refusal)
			return NULL;
		TRY(settle(pass));
		pass->job_reads_state = pass->opens_run && run->side->testbed->one_look_suffices;
		if (pass->opens_run && !pass->job_reads_state)
			TRY(note_state(run, NULL, &run->record.state_before));
		TRY(run_collected(pass, 0, &again));
	}
	TRY(note_state(run, pass->job.epilogue_output, &run->record.state_after));
	pass->download.size = pass->job.result_bytes;
	pass->executed = true;
	return NULL;
}

static struct error *fetch(struct pass *pass)
{
	struct run *run = pass->run;
	pass->download.path = pass->result_path;
	pass->download.title = run->title;
	if (!pass->download.output)
		TRY(run_open_draft(run, &pass->download.output));
	const struct strbuf *content = &pass->job.result_content;
	if (!pass->download.done && content->length == pass->download.size) {
		TRY(output_write(pass->download.output, content->data, content->length));
		pass->download.done = content->length;
	}
	TRY(download_run(lease_of(pass), &pass->download));
	TRY(output_flush(pass->download.output));
	for (size_t i = pass->first_artifact; i < run->artifact_count; i++) {
		TRY(download_run(lease_of(pass), &run->artifacts[i].download));
		TRY(output_flush(run->artifacts[i].download.output));
	}
	return NULL;
}

/* Files from before a reboot may have their size and yet not their content. */
static struct error *result_is_intact(const struct pass *pass, bool *intact)
{
	uint64_t size = 0;
	*intact = pass->executed && !strcmp(pass->boot_id, lease_of(pass)->boot_id);
	if (*intact)
		TRY(download_size(lease_of(pass), pass->result_path, &size));
	*intact = *intact && size == pass->download.size;
	return NULL;
}

static struct error *try_pass(void *context)
{
	struct pass *pass = context;
	struct run *run = pass->run;
	bool intact;
	pass->workload_failed = false; /* an error that coincided with a lost link was the link's */
	TRY(result_is_intact(pass, &intact));
	if (!intact && pass->executions >= MAX_EXECUTIONS)
		return error_new("gave up after it was interrupted %u times", pass->executions);
	if (!intact && (pass->executed || pass->job.line)) {
		log_warning("%s: %s was interrupted, and is run again", run->side->name,
			    run->title);
		run->record.attempts++;
	}
	if (!intact)
		TRY(execute(pass));
	return pass->executed ? fetch(pass) : NULL;
}

static struct error *try_salvage(void *context)
{
	struct pass *pass = context;
	if (strcmp(pass->boot_id, lease_of(pass)->boot_id))
		return error_new("the board has been restarted");
	TRY(download_size(lease_of(pass), pass->result_path, &pass->download.size));
	return fetch(pass);
}

/* What a failed workload left is needed most. Returns whether it is here. */
static bool salvage(struct pass *pass)
{
	AUTO(error) *err = lease_persist(lease_of(pass), try_salvage, pass);
	if (err && err->kind != ERROR_INTERRUPTED)
		log_warning("%s: %s: what the failed run left is lost: %s", pass->run->side->name,
			    pass->run->title, err->message);
	return !err;
}

static struct error *digest(struct pass *pass)
{
	struct run *run = pass->run;
	struct error *first = NULL;
	for (size_t i = 0; i < pass->collector_count; i++) {
		const struct collector *collector = pass->collectors[i];
		size_t before = run->artifact_count;
		struct error *err = collector->digest ? collector->digest(run) : NULL;
		if (err)
			run_drop_artifacts(run, before);
		first = error_first(first, error_prefix(err, "%s", collector->name));
	}
	return first;
}

static struct error *judge(struct pass *pass)
{
	struct run *run = pass->run;
	if (pass->refusal || pass->pictures)
		return NULL;
	struct error *err = stderr_review(pass);
	if (!err && run->runner->judge) {
		err = run->runner->judge(pass);
		pass->workload_failed = err;
	}
	/* Nothing that is written to a full disk can be whole. */
	if (err && pass->job.free_kib >= 0 && pass->job.free_kib < 1024) {
		err = error_append(err,
				   "; the board's disk is full (no space left in targetTraceDir)");
		pass->workload_failed = false;
	}
	run->frames = pass->findings.frames;
	return job_explain(&pass->job, err);
}

/* Sets *@again if a digest needed the board as it was, and the link has been lost since. */
static struct error *perform(struct pass *pass, bool *again)
{
	struct run *run = pass->run;
	struct error *err = lease_persist(lease_of(pass), try_pass, pass);
	bool is_here = !err;
	pass->workload_failed &= err && err->kind != ERROR_LINK && !lease_of(pass)->lost;
	bool job_failed = pass->workload_failed;
	if (job_failed)
		is_here = salvage(pass);
	else if (is_here)
		err = judge(pass);

	stderr_keep(run, &pass->job);
	run->workload_failed |= pass->workload_failed;
	if (is_here)
		err = error_first(err, digest(pass));
	*again = is_here && err && err->kind == ERROR_LINK && !lease_of(pass)->lost;
	if (err && !(is_here && pass->workload_failed))
		run_drop_artifacts(run, pass->first_artifact);
	if (is_here && job_failed &&
	    (!run->runner->gives_capture || pass->download.size >= LEAST_USEFUL_CAPTURE_BYTES))
		pass_keep_output(pass);
	return err;
}

struct error *pass_perform(struct pass *pass)
{
	pass->first_artifact = pass->run->artifact_count;
	bool again;
	struct error *err;
	while ((err = perform(pass, &again)) && again) {
		error_destroy(err);
		pass->executed = false;
	}
	return pass->title ? error_prefix(err, "%s pass", pass->title) : err;
}
