#include "run/pass.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/board_state.h"
#include "run/collector.h"
#include "run/description.h"
#include "run/runners/apitrace/template.h"

#define MAX_EXECUTIONS 4
#define NOT_FOUND_STATUS 127

static void forget_execution(struct pass *pass)
{
	job_deinit(&pass->job);
	pass->job = (struct job){ 0 };
	output_destroy(pass->download.output);
	pass->download = (struct download){ 0 };
	free(TAKE(pass->template));
	free(TAKE(pass->line));
	free(TAKE(pass->result_path));
	free(TAKE(pass->boot_id));
	pass->executed = false;
}

void pass_deinit(struct pass *pass)
{
	forget_execution(pass);
	apitrace_facts_deinit(&pass->facts);
}

uint64_t pass_frames(const struct pass *pass)
{
	uint64_t frames = 0;
	for (size_t i = 0; i < pass->facts.rendered_count; i++)
		frames += pass->facts.rendered[i].frames;
	return frames;
}

static struct error *set_up_variant(struct pass *pass)
{
	const struct side *side = pass->run->side;
	struct lease *lease = side->testbed->lease;
	if (*pass->set_up_generation == lease->generation)
		return NULL;
	if (side->variant->cleanup) {
		JOB(job, .line = side->variant->cleanup, .env = &side->env,
		    .timeout_ns = testbed_timeout_ns(side->testbed));
		TRY(job_record_undo(lease, VARIANT_UNDO, &job));
	}
	if (side->variant->setup) {
		JOB(job, .line = side->variant->setup, .env = &side->env, .show_stdout = true,
		    .timeout_ns = testbed_timeout_ns(side->testbed));
		TRY(error_prefix(job_run(lease, &job), "setup"));
		TRY(error_prefix(job_check(&job), "setup"));
	}
	*pass->set_up_generation = lease->generation;
	return NULL;
}

static struct error *write_line(struct pass *pass)
{
	struct run *run = pass->run;
	const char *work_dir = run->side->testbed->lease->work_dir;
	pass->result_path = path_join(work_dir, "result");
	STRBUF(line);
	if (run->trace) {
		TRY(replayer_template(run->side, pass->kind, &pass->template));
		AUTO_FREE char *alias = path_join(work_dir, "alias.trace");
		TRY(template_fill(pass->template, run->side->testbed->trace_path, alias,
				  pass->result_path, &line));
	} else {
		pass->template = xstrdup(text_or(run->side->variant->command, run->command));
		strbuf_adds(&line, "exec >");
		shell_add_word(&line, pass->result_path);
		strbuf_addf(&line, "\n%s", pass->template);
	}
	pass->line = strbuf_take(&line);
	return NULL;
}

static struct error *settle(struct pass *pass)
{
	struct testbed *testbed = pass->run->side->testbed;
	if (testbed->has_replayed && testbed->options.delay_ns > 0)
		TRY(interrupt_sleep(testbed->options.delay_ns));
	testbed->has_replayed = true;
	return control_wait(testbed->lease, testbed->control, &pass->run->record.flags);
}

/* The record keeps the state before the first pass and after the last. */
static struct error *note_state(struct run *run, struct readings *state)
{
	struct testbed *testbed = run->side->testbed;
	if (!testbed->options.record_state && !control_is_wanted(testbed->control))
		return NULL;
	readings_deinit(state);
	TRY(board_state_read(testbed->lease, state));
	board_state_flag_throttling(&run->record.state_before, state, &testbed->pinned,
				    &run->record.flags);
	return NULL;
}

static struct error *run_job(struct pass *pass)
{
	struct run *run = pass->run;
	struct testbed *testbed = run->side->testbed;
	bool counted = pass->kind->lists_calls;
	progress_begin(testbed->lease->progress, counted ? PROGRESS_FRAMES : PROGRESS_TIME,
		       pass->expected_frames, "%s %s%s%s%s", run->trace ? "replaying" : "running",
		       run->title, pass->kind->flags ? ", " : "",
		       pass->kind->flags ? pass->kind->name : "", pass->kind->flags ? " pass" : "");
	log_detail("%s: %s", run->side->name, pass->line);
	pass->job = (struct job){
		.line = pass->line,
		.env = pass->is_first ? &run->env : &run->side->env,
		.timeout_ns = testbed_timeout_ns(testbed),
		.kill_line = testbed->profiler->kill_command,
		.duration_s = run->trace ? 0 : testbed->profiler->duration_s,
		.ends_at_ctrl_c = !run->trace && testbed->profiler->live,
		.measured = true,
		.result_path = pass->result_path,
		.count_frames = counted,
		.watch = pass->is_first ? run->watch : (struct watch){ 0 },
	};
	pass->executions++;
	if (pass->is_first)
		run->started = time(NULL);
	TRY(job_run(testbed->lease, &pass->job));
	if (pass->is_first) {
		run->uptime_ns = pass->job.uptime_ns;
		run->elapsed_ns = pass->job.elapsed_ns;
	}
	return NULL;
}

/* Starts the collectors from @index on, runs the job, and stops them in the reverse order. */
static struct error *run_collected(struct pass *pass, size_t index)
{
	const struct strlist *names = &pass->run->side->testbed->profiler->collect;
	if (!pass->is_first || index == names->count)
		return run_job(pass);
	const struct collector *collector;
	TRY(collector_find(names->items[index], &collector));
	TRY(error_prefix(collector->start(pass->run), "%s", collector->name));
	struct error *err = run_collected(pass, index + 1);
	if (err && (err->kind == ERROR_LINK || err->kind == ERROR_INTERRUPTED))
		return err; /* the watchdog stops them */
	return error_first(err, error_prefix(collector->stop(pass->run), "%s", collector->name));
}

/* What to do about the usual failures of a first try. Passes NULL through. */
static struct error *advise(const struct pass *pass, struct error *err)
{
	const struct run *run = pass->run;
	if (run->trace && pass->kind->flags && !trace_looks_like_one(run->trace))
		return error_append(err,
				    "\n  Is %s a trace? \"apitrace trace PROGRAM\" records one.",
				    run->trace->name);
	if (!run->trace && pass->job.status == NOT_FOUND_STATUS)
		return error_append(
			err,
			"\n  The program must be on the board. Each word after -- is one argument; for a line of shell, use -- sh -c LINE.");
	if (strcasestr(pass->job.said, "open display") ||
	    strcasestr(text_or(pass->job.result_last_line, ""), "open display"))
		return error_append(
			err, "\n  Name the board's X display with -display or targetDisplay.");
	return err;
}

static struct error *execute(struct pass *pass)
{
	struct run *run = pass->run;
	struct side *side = run->side;
	forget_execution(pass);
	TRY(testbed_prepare(side->testbed, run->trace));
	TRY(set_up_variant(pass));
	side_describe(side, run->trace);
	TRY(write_line(pass));
	if (run->trace)
		TRY(replayer_describe_gl(side, pass->template));
	TRY(settle(pass));
	if (pass->is_first) {
		run_drop_artifacts(run);
		free(TAKE(run->watch.path));
		strlist_deinit(&run->env);
		strlist_add_all(&run->env, &side->env);
		TRY(note_state(run, &run->record.state_before));
	}
	TRY(run_collected(pass, 0));
	if (replayer_fall_back(side, &pass->job))
		return execute(pass);
	pass->refusal = pass->is_first ? NULL : replayer_refusal(pass->kind, &pass->job);
	if (!pass->refusal)
		TRY(advise(pass, job_check(&pass->job)));
	TRY(note_state(run, &run->record.state_after));

	pass->download = (struct download){ pass->result_path, run->title, pass->job.result_bytes };
	TRY(run_open_draft(run, &pass->download.output));
	pass->boot_id = xstrdup(side->testbed->lease->boot_id);
	pass->executed = true;
	return NULL;
}

/* Files from before a reboot may have their size and yet not their content. */
static struct error *result_is_intact(const struct pass *pass, bool *intact)
{
	struct lease *lease = pass->run->side->testbed->lease;
	uint64_t size = 0;
	*intact = pass->executed && !strcmp(pass->boot_id, lease->boot_id);
	if (*intact)
		TRY(download_size(lease, pass->result_path, &size));
	*intact = *intact && size == pass->download.size;
	return NULL;
}

static struct error *try_pass(void *context)
{
	struct pass *pass = context;
	struct run *run = pass->run;
	struct lease *lease = run->side->testbed->lease;
	bool intact;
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

	TRY(download_run(lease, &pass->download));
	TRY(output_flush(pass->download.output));
	for (size_t i = 0; i < run->artifact_count; i++) {
		TRY(download_run(lease, &run->artifacts[i].download));
		TRY(output_flush(run->artifacts[i].download.output));
	}
	return NULL;
}

struct error *pass_perform(struct pass *pass)
{
	struct error *err = lease_persist(pass->run->side->testbed->lease, try_pass, pass);
	if (!err && pass->run->trace && !pass->refusal)
		err = replayer_judge(&pass->job, pass->template,
				     output_draft_path(pass->download.output), &pass->facts);
	return pass->kind->flags ? error_prefix(err, "%s pass", pass->kind->name) : err;
}
