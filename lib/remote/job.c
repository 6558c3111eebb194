#include "remote/job.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/secrets.h"
#include "base/shell.h"
#include "base/text.h"
#include "onboard/meter/workload.h"

#include <ctype.h>

#define STOP_TIMEOUT_NS (30 * NS_PER_S)
#define GRACE_NS (10 * NS_PER_S) /* as in job.sh */
#define UPTIME_STEP_NS (10 * NS_PER_MS)
#define PROLOGUE_END "prologue ends"
#define EPILOGUE_START "epilogue starts"
#define KEPT_BYTES 16384 /* of each end of what a measured job says */

static const char job_script[] = {
#include "remote/job.sh.inc"
};
static const char undo_script[] = {
#include "remote/undo.sh.inc"
};

void job_deinit(struct job *job)
{
	free(job->result_last_line);
	strbuf_deinit(&job->result_content);
	free(job->prologue_output);
	free(job->epilogue_output);
	free(job->said);
	free(job->leftover);
}

struct listener {
	struct job *job;
	struct progress *progress;
	struct strbuf *answer;
};

/* The file came as one line, with carriage returns for its newlines. */
static void pass_watched_on(const struct watch *watch, const char *start, const char *end)
{
	AUTO_FREE char *text = xstrndup(start, end - start);
	for (char *at = text; (at = strchr(at, '\r'));)
		*at = '\n';
	watch->hear(watch->context, text);
}

/* Returns whether the answer is past that. */
static bool take_prologue(struct job *job, struct strbuf *answer)
{
	if (!job->prologue || job->prologue_output)
		return true;
	const char *end = strstr(strbuf_text(answer), PROLOGUE_END "\n");
	if (!end)
		return false;
	job->prologue_output = xstrndup(answer->data, end - answer->data);
	strbuf_drop_front(answer, end - answer->data + strlen(PROLOGUE_END "\n"));
	return true;
}

static struct error *hear(void *context, const char *bytes, size_t length)
{
	struct listener *listener = context;
	strbuf_add(listener->answer, bytes, length);
	if (!take_prologue(listener->job, listener->answer))
		return NULL;
	for (char *line, *end; (line = listener->answer->data) && (end = strchr(line, '\n'));) {
		if (text_after(line, "frames "))
			progress_set(listener->progress, strtoull(strchr(line, ' '), NULL, 10));
		else if (listener->job->watch.path && text_after(line, "watched "))
			pass_watched_on(&listener->job->watch, strchr(line, ' ') + 1, end);
		else
			break;
		strbuf_drop_front(listener->answer, end + 1 - line);
	}
	return NULL;
}

static struct error *pass_tick_on(void *context)
{
	const struct job *job = ((struct listener *)context)->job;
	return job->tick ? job->tick(job->context) : NULL;
}

/* "SECONDS.FRACTION", with that many digits in the fraction. */
static bool parse_stamp(const char *text, size_t digits, int64_t *ns)
{
	char *point;
	int64_t seconds = strtoll(text, &point, 10), fraction;
	if (seconds < 0 || seconds > INT64_MAX / 2 / NS_PER_S || *point != '.' ||
	    strlen(point + 1) != digits || !text_to_int(point + 1, &fraction))
		return false;
	for (; digits < 9; digits++)
		fraction *= 10;
	*ns = seconds * NS_PER_S + fraction;
	return true;
}

static bool parse_span(const struct strbuf *answer, const char *key, size_t digits,
		       int64_t *start_ns, int64_t *ns)
{
	AUTO_FREE char *text = answer_text(answer, key);
	STRLIST(stamps);
	strlist_split(&stamps, text_or(text, ""), " ");
	int64_t end_ns;
	if (stamps.count != 2 || !parse_stamp(stamps.items[0], digits, start_ns) ||
	    !parse_stamp(stamps.items[1], digits, &end_ns))
		return false;
	*ns = end_ns - *start_ns;
	return true;
}

/* The wall clock is fine, but can be set, and busybox may lack %N; the uptime has 10 ms steps. */
static void read_times(const struct strbuf *answer, struct job *job)
{
	int64_t coarse_ns = 0, wall_ns, fine_ns;
	parse_span(answer, "uptime", 2, &job->uptime_ns, &coarse_ns);
	bool trusted = parse_span(answer, "wall", 9, &wall_ns, &fine_ns) && fine_ns > 0 &&
		       llabs(fine_ns - coarse_ns) < 100 * NS_PER_MS;
	job->elapsed_ns = trusted ? fine_ns : coarse_ns;
	job->timer_step_ns = trusted ? 1 : UPTIME_STEP_NS;
}

static void read_usage(const struct strbuf *answer, struct job *job)
{
	answer_int(answer, "uptime_ns", &job->uptime_ns);
	answer_int(answer, "elapsed_ns", &job->elapsed_ns);
	answer_int(answer, "user_ns", &job->user_ns);
	answer_int(answer, "system_ns", &job->system_ns);
	answer_int(answer, "peak_bytes", &job->peak_bytes);
	job->timer_step_ns = 1;
}

static void read_content(const struct strbuf *answer, struct strbuf *content)
{
	static const char key[] = "\ncontent ";
	for (const char *at = strbuf_text(answer); (at = strstr(at, key));)
		for (at += strlen(key);
		     isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1]); at += 2)
			strbuf_addc(content,
				    (char)strtol((char[]){ at[0], at[1], '\0' }, NULL, 16));
}

/* Users' lines were written for the login shell, so bash runs them where that is bash. The shell is
 * looked up before the user's variables, among which PATH may be, are set. */
static void write_line(const struct job *job, struct strbuf *line)
{
	STRBUF(inner);
	/* Anyone on the board can read a shell's arguments, so secrets are set before it starts. */
	for (size_t i = 0; job->env && i < job->env->count; i++)
		shell_export(secret_is_assigned(job->env->items[i]) ? line : &inner,
			     &(struct strlist){ job->env->items + i, 1 });
	if (job->meter || job->wrapper_awaits_start) /* which starts its clock here */
		strbuf_addf(&inner,
			    "{ echo >&%1$d && read -r _ <&%1$d; } 2>/dev/null; exec %1$d>&-; ",
			    METER_START_FD);
	/* A shell with a trap does not exec its last command, so the group keeps a tagged member
	 * even under "env -i". The one for SIGINT makes it wait for its child to end. */
	strbuf_addf(&inner, "trap %s; %s",
		    job->duration_s > 0 || job->ends_at_ctrl_c ? "exit INT" : ": EXIT", job->line);
	strbuf_adds(line,
		    "case $SHELL in */bash) set -- \"$SHELL\" --norc ;; *) set -- sh ;; esac\n"
		    "launch ");
	if (job->wrapper)
		shell_add_words(line, job->wrapper->items, job->wrapper->count);
	strbuf_adds(line, " \"$@\" -c ");
	shell_add_word(line, inner.data);
}

static char *new_tag(struct lease *lease)
{
	return xasprintf("%s-%u-%u", lease->owner->id, lease->number, ++lease->serial);
}

static void assign_line(const struct job *job, const char *tag, struct strbuf *script)
{
	STRBUF(line);
	write_line(job, &line);
	shell_assign(script, "line", line.data);
	shell_assign(script, "tag", tag);
}

struct error *job_record_undo(struct lease *lease, const char *name, const struct job *job)
{
	AUTO_FREE char *tag = new_tag(lease);
	STRBUF(script);
	lease_begin_script(lease, &script);
	assign_line(job, tag, &script);
	strbuf_addf(&script, job->timeout_ns > 0 ? "limit_s=%lld\n" : "limit_s=\n",
		    (long long)(job->timeout_ns / NS_PER_S));
	strbuf_adds(&script, undo_script);
	return lease_record_undo(lease, name, script.data);
}

/* A measured job runs in the kept shell. Any other may leave a daemon behind. */
static void write_script(struct lease *lease, const struct job *job, const char *tag,
			 struct strbuf *script)
{
	if (job->measured) {
		kept_shell_define(&lease->shell, job_script);
		lease_begin_kept_script(lease, script);
	} else {
		lease_begin_script(lease, script);
		strbuf_adds(script, job_script);
	}
	assign_line(job, tag, script);
	shell_assign(script, "meter", job->meter);
	shell_assign(script, "show_stdout", job->show_stdout ? "yes" : "");
	shell_assign(script, "frame_mark", job->frame_mark);
	shell_assign_int(script, "kept_bytes", KEPT_BYTES);
	strbuf_addf(script, job->duration_s > 0 ? "duration=%.7g\n" : "duration=\n",
		    job->duration_s);
	shell_assign(script, "may_stop_when", job->may_stop_when);
	shell_assign(script, "watched", job->watch.path);
	shell_assign(script, "result", job->result_path);
	if (job->prologue)
		strbuf_addf(script, "%s\necho " PROLOGUE_END "\n", job->prologue);
	strbuf_adds(script, job->measured ? "run_measured\n" : "run_unmeasured\n");
	if (job->epilogue)
		strbuf_addf(script, "echo " EPILOGUE_START "\n%s", job->epilogue);
}

static struct error *end_processes(struct lease *lease, const char *tag)
{
	STRBUF(script);
	lease_begin_script(lease, &script);
	strbuf_addf(&script, "end_tagged %s; true", tag);
	COMMAND(command, .script = script.data, .is_cleanup = true);
	return command_run(lease->board, &command);
}

static struct error *stop(struct lease *lease, const struct job *job, struct board_command *command,
			  const char *tag)
{
	if (job->kill_line) {
		JOB(killer, .line = job->kill_line, .env = job->env, .timeout_ns = STOP_TIMEOUT_NS,
		    .show_stdout = true);
		AUTO(error) *err = job_run(lease, &killer);
		if (err || (err = job_check(&killer)))
			log_warning("%s: killCommand: %s", lease->name, err->message);
	}
	TRY(end_processes(lease, tag));
	command_set_timeout(command, STOP_TIMEOUT_NS);
	return command_wait(command, 1);
}

/* As at the end of a duration. */
static struct error *wind_down(struct lease *lease, struct board_command *command, const char *tag)
{
	interrupt_clear();
	log_note("Stopping; another Ctrl-C gives the capture up");
	STRBUF(script);
	lease_begin_script(lease, &script);
	strbuf_addf(&script, "true >\"$work/expired.%s\"; signal_tagged INT %s; true", tag, tag);
	TRY(board_run(lease->board, script.data, NULL));
	command_set_timeout(command, GRACE_NS);
	AUTO(error) *err = command_wait(command, 1);
	return err && err->kind == ERROR_TIMEOUT ? stop(lease, &(struct job){ 0 }, command, tag)
						 : TAKE(err);
}

/* The board sends one byte too many where it has left some out. */
static char *take_said(struct strbuf *errors)
{
	for (size_t i = 0; i < errors->length; i++)
		if (!errors->data[i])
			errors->data[i] = ' ';
	if (errors->length <= 2 * KEPT_BYTES)
		return strbuf_take(errors);
	return xasprintf("%.*s\n[...]\n%s", KEPT_BYTES, errors->data,
			 errors->data + errors->length - KEPT_BYTES);
}

static void read_results(const struct strbuf *answer, struct job *job)
{
	if (job->meter)
		read_usage(answer, job);
	else
		read_times(answer, job);
	read_content(answer, &job->result_content);
	int64_t truth;
	job->was_stopped = answer_int(answer, "stopped", &truth);
	job->leftover = answer_text(answer, "leftover");
	job->leftover_was_brief = answer_int(answer, "brief", &truth);
	answer_int(answer, "size", &job->result_bytes);
	if (!answer_int(answer, "free", &job->free_kib))
		job->free_kib = -1;
	job->result_last_line = answer_text(answer, "last");
	const char *epilogue = strstr(strbuf_text(answer), "\n" EPILOGUE_START "\n");
	if (epilogue)
		job->epilogue_output = xstrdup(epilogue + strlen("\n" EPILOGUE_START "\n"));
}

struct error *job_run(struct lease *lease, struct job *job)
{
	STRBUF(answer);
	struct listener listener = { job, lease->progress, &answer };
	AUTO_FREE char *tag = new_tag(lease);
	STRBUF(script);
	write_script(lease, job, tag, &script);
	struct kept_shell *shell = job->measured ? &lease->shell : NULL;
	COMMAND(command, .script = script.data, .shell = shell, .sink = hear, .tick = pass_tick_on,
		.context = &listener, .progress = lease->progress,
		.timeout_ns = job->timeout_ns > 0 ? job->timeout_ns : COMMAND_NO_TIMEOUT);
	struct error *err = command_run(lease->board, &command);
	if (err && err->kind == ERROR_INTERRUPTED && job->ends_at_ctrl_c &&
	    interrupt_count() == 1) {
		error_destroy(err);
		err = wind_down(lease, &command, tag);
	}
	if (err && err->kind == ERROR_TIMEOUT)
		err = error_first(stop(lease, job, &command, tag), err);
	else if (err && err->kind == ERROR_INTERRUPTED) /* before anything is undone beneath it */
		err = error_first(err, end_processes(lease, tag));
	if (job->watch.path) /* its last word may still be on the way */
		kept_shell_close(&lease->shell);
	job->said = take_said(&command.errors);
	read_results(&answer, job);
	if (err)
		return job_explain(job, err);

	int64_t status;
	if (!answer_int(&answer, "status", &status) || status < 0 || status > INT_MAX)
		return job_explain(job, error_new("the command's shell was killed"));
	job->status = job->was_stopped ? 0 : (int)status;
	return NULL;
}

struct error *job_explain(const struct job *job, struct error *err)
{
	STRLIST(lines);
	AUTO_FREE char *said = err ? secrets_mask(text_or(job->said, ""), job->env) : NULL;
	strlist_split(&lines, text_or(said, ""), "\r\n");
	const char *last = text_or(job->result_last_line, "");
	if (!strncasecmp(last, "error", strlen("error")))
		strlist_add(&lines, last);
	if (lines.count)
		err = error_append(err, "\n  The board said:");
	for (size_t i = lines.count - MIN(lines.count, JOB_SHOWN_LINES); i < lines.count; i++)
		err = error_append(err, "\n  | %.300s", lines.items[i]);
	return err;
}

struct error *job_check(const struct job *job)
{
	if (!job->status)
		return NULL;
	int signal_number = job->status - 128;
	if (signal_number > 0 && signal_number < 32)
		return job_explain(job, error_new("exit status %d (%s)", job->status,
						  strsignal(signal_number)));
	return job_explain(job, error_new("exit status %d", job->status));
}
