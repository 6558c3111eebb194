/* Any shell line as a workload: it is timed, and its output is kept. */
#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/pass.h"

#define NOT_FOUND_STATUS 127

/* A helper that takes a moment to die, as the X server of xvfb-run does, changes a time of this
 * length by too little to matter. */
#define LONG_RUN_NS (20 * JOB_BRIEF_NS)

#define USER_METRIC "user_total_ns"
#define SYSTEM_METRIC "system_total_ns"
#define MEMORY_METRIC "peak_memory_bytes"

static bool recognises(const char *entry, const struct trace *trace)
{
	(void)trace;
	return !entry;
}

static const char *own_line(const struct side *side)
{
	return side->command;
}

static struct error *write_line(struct pass *pass)
{
	pass->template = xstrdup(pass->run->side->command);
	STRBUF(line);
	strbuf_adds(&line, "exec >");
	shell_add_word(&line, pass->result_path);
	strbuf_addf(&line, "\n%s", pass->template);
	pass->line = strbuf_take(&line);
	pass->may_be_stopped = true;
	return NULL;
}

static bool review(struct pass *pass)
{
	if (pass->job.status == NOT_FOUND_STATUS)
		pass->advice =
			"The program must be on the board. Each word after -- is one argument; "
			"for a line of shell, use -- sh -c LINE.";
	return false;
}

/* Says so if the job's time is not that of the work. */
static void doubt_time(const struct pass *pass, struct run_record *record)
{
	const struct job *job = &pass->job;
	if (record->untimed) /* by what it printed */
		return;
	if (job->was_stopped || pass->run->side->testbed->profiler->only_collects) {
		record->untimed = xstrdup("it was stopped after a set duration");
	} else if (job->leftover && !(job->leftover_was_brief && job->elapsed_ns >= LONG_RUN_NS)) {
		record->untimed =
			xasprintf("it ended while a process of it, %s, still ran", job->leftover);
		strlist_addf(&record->flags, "not timed: %s. %s", record->untimed,
			     strstr(pass->template, "&>")
				     ? "In a POSIX shell &> starts a command in the background: "
				       "write >FILE 2>&1"
				     : "Keep the work in the foreground, or end the command with "
				       "wait; start a daemon in a variant's setup");
	}
}

static void add_usage(const struct job *job, struct run_record *record)
{
	run_record_add_metric(record, USER_METRIC, (double)job->user_ns, LOWER_IS_BETTER);
	run_record_add_metric(record, SYSTEM_METRIC, (double)job->system_ns, LOWER_IS_BETTER);
	run_record_add_metric(record, MEMORY_METRIC, (double)job->peak_bytes, LOWER_IS_BETTER);
}

static struct error *finish(struct run *run, struct pass *passes, size_t count)
{
	(void)count;
	run_record_add_metric(&run->record, ELAPSED_METRIC, (double)passes->job.elapsed_ns,
			      LOWER_IS_BETTER);
	run->record.timer = xstrdup(passes->job.meter ? TIMER_METER : TIMER_SHELL);
	run->record.timer_step_ns = passes->job.timer_step_ns;
	doubt_time(passes, &run->record);
	/* The meter's figures lack whatever was left running. */
	if (passes->job.meter && !(run->record.untimed && passes->job.leftover))
		add_usage(&passes->job, &run->record);
	return NULL;
}

const struct runner command_runner = {
	.noun = "command",
	.verb = "running",
	.figure = { ELAPSED_METRIC, "Elapsed time", UNIT_NS },
	.metrics = METRICS(USER_METRIC, SYSTEM_METRIC, MEMORY_METRIC),
	.recognises = recognises,
	.own_line = own_line,
	.write_line = write_line,
	.review = review,
	.finish = finish,
};
