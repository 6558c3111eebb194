#include "experiment/check.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/collector.h"
#include "run/runners/apitrace/replayer.h"
#include "run/runners/apitrace/template.h"

static const char check_script[] = {
#include "experiment/check.sh.inc"
};

struct checker {
	struct plan *plan;
	uint64_t largest_trace;
	size_t failures;
};

static void PRINTF(4, 5)
	say(struct checker *checker, bool good, const char *what, const char *format, ...)
{
	STRBUF(text);
	STRBUF_ADD_ARGS(&text, format);
	STRBUF(shown);
	strbuf_add_printable(&shown, strbuf_text(&text));
	log_result("  %-4s  %-9s %s", good ? "ok" : "FAIL", what, strbuf_text(&shown));
	checker->failures += !good;
}

/* Says what @err says, if there is one, and destroys it. */
static bool failed(struct checker *checker, const char *what, struct error *err)
{
	if (!err)
		return false;
	say(checker, false, what, "%s", err->message);
	error_destroy(err);
	return true;
}

static void check_traces(struct checker *checker)
{
	const struct plan *plan = checker->plan;
	if (!plan->settings.command && plan->workload_count)
		log_result("traces");
	for (size_t i = 0; i < plan->workload_count && !plan->settings.command; i++) {
		uint64_t size = 0;
		struct error *err =
			trace_check(plan->workloads[i].entry, plan->options.single_board, &size);
		if (!failed(checker, "trace", err))
			say(checker, true, "trace", "%s (%s)", plan->workloads[i].source,
			    size ? text_bytes(size).text : "size unknown");
		checker->largest_trace = MAX(checker->largest_trace, size);
	}
}

static void check_results(struct checker *checker, const struct testbed *testbed)
{
	const char *dir = text_or(checker->plan->result_dir,
				  text_or(testbed->profiler->local_profile_dir, "."));
	AUTO_FREE char *existing = xstrdup(dir);
	while (!path_exists(existing) && strcmp(existing, ".")) {
		AUTO_FREE char *child = existing;
		existing = path_dir(child);
	}
	if (path_is_dir(existing) && !access(existing, W_OK))
		say(checker, true, "results", "go to %s", dir);
	else
		say(checker, false, "results",
		    "cannot write to %s. Choose another directory for them", dir);
}

/* The program that a line starts with; NULL if only a shell could tell. */
static char *plain_program(const char *line)
{
	AUTO_FREE char *word = template_program(line);
	return shell_is_plain(text_or(text_after(word, "~"), word)) ? TAKE(word) : NULL;
}

static bool will_be_uploaded(const struct testbed *testbed, const char *program)
{
	for (size_t i = 0; i < testbed->tool_count; i++)
		if (!strcmp(path_base(testbed->tools[i].path), path_base(program)))
			return true;
	return false;
}

static void check_replayer(struct checker *checker, struct side *side)
{
	const struct testbed *testbed = side->testbed;
	const struct pass_kind *passes[MAX_PASSES];
	replayer_passes(side, passes);
	AUTO_FREE char *template = NULL;
	AUTO(error) *err = replayer_template(side, passes[0], &template);
	const char *wanted = text_or(side->variant->replayer, testbed->profiler->replayer);
	if (!err)
		say(checker, true, "replayer", "%s", side->replayer);
	else if (wanted ? will_be_uploaded(testbed, wanted)
			: will_be_uploaded(testbed, "glretrace") ||
				  will_be_uploaded(testbed, "eglretrace"))
		say(checker, true, "replayer", "will be uploaded");
	else
		failed(checker, "replayer", TAKE(err));
}

static void check_program(struct checker *checker, const struct side *side, const char *program,
			  const struct strbuf *answer)
{
	const char *what = checker->plan->settings.command ? "command" : "replayer";
	AUTO_FREE char *found = answer_text(answer, "program");
	if (!program)
		say(checker, true, what,
		    "not checked, as the line does not start with a plain program name");
	else if (found || will_be_uploaded(side->testbed, program))
		say(checker, true, what, "%s", text_or(found, "will be uploaded"));
	else
		say(checker, false, what,
		    "%s is not on the board. Install it, give its full path, or upload it with localProfAppPath",
		    program);
}

static void check_display(struct checker *checker, const char *line, const struct strbuf *answer)
{
	AUTO_FREE char *display = answer_text(answer, "display");
	AUTO_FREE char *renderer = answer_text(answer, "renderer");
	if (renderer)
		say(checker, true, "display", "%s, renderer %s", display, renderer);
	else if (line && (strstr(line, "WAFFLE_PLATFORM=") || strstr(line, "DISPLAY=")))
		say(checker, true, "display", "chosen by the command");
	else if (display)
		say(checker, false, "display",
		    "cannot open %s. Start an X server there and allow this user (xhost +si:localuser:NAME), or correct targetDisplay",
		    display);
	else if (line && strstr(line, "glretrace") && !strstr(line, "eglretrace"))
		say(checker, false, "display",
		    "none, but glretrace needs one. Set targetDisplay, or use passes, which can do without");
	else
		say(checker, true, "display", "none%s",
		    line ? "" : ", so replays use surfaceless EGL");
}

static void check_space(struct checker *checker, const struct lease *lease,
			const struct strbuf *answer)
{
	int64_t free_kib;
	uint64_t needed = checker->largest_trace + UPLOAD_SPARE_BYTES;
	if (!answer_int(answer, "free", &free_kib))
		say(checker, true, "disk", "df does not tell how much is free in %s",
		    lease->trace_dir);
	else if ((uint64_t)free_kib * 1024 >= needed)
		say(checker, true, "disk", "%s free in %s", text_bytes(free_kib * 1024.0).text,
		    lease->trace_dir);
	else
		say(checker, false, "disk",
		    "%s free in %s, but %s is needed. Free some space, or choose another targetTraceDir",
		    text_bytes(free_kib * 1024.0).text, lease->trace_dir, text_bytes(needed).text);
}

static void check_side(struct checker *checker, struct side *side)
{
	struct lease *lease = side->testbed->lease;
	const char *command = checker->plan->settings.command;
	const char *line =
		command ? text_or(side->variant->command, command) : side_replay_template(side);
	AUTO_FREE char *program = line ? plain_program(line) : NULL;
	STRBUF(script);
	lease_begin_script(lease, &script);
	shell_export(&script, &side->env);
	shell_assign(&script, "dir", lease->trace_dir);
	shell_assign_path(&script, "program", program);
	strbuf_adds(&script, check_script);
	STRBUF(answer);
	if (side->variant->name)
		log_result(" as %s", side->name);
	if (failed(checker, "shell", board_run(lease->board, script.data, &answer)))
		return;
	if (line)
		check_program(checker, side, program, &answer);
	else
		check_replayer(checker, side);
	if (!command)
		check_display(checker, line, &answer);
	check_space(checker, lease, &answer);
}

static void check_collectors(struct checker *checker, const struct testbed *testbed)
{
	const struct strlist *names = &testbed->profiler->collect;
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];
		const struct collector *collector;
		if (!failed(checker, name, collector_find(name, &collector)) && collector->check &&
		    !failed(checker, name, collector->check(testbed->lease)))
			say(checker, true, name, "can be collected");
	}
}

static void check_testbed(struct checker *checker, struct testbed *testbed)
{
	struct lease *lease = testbed->lease;
	log_result("%s", lease->name);
	check_results(checker, testbed);
	failed(checker, "tools", TAKE(lease->lost));
	if (failed(checker, "login", board_advise(board_connect(lease->board))))
		return;
	say(checker, true, "login", "%s", lease->board->label);

	AUTO_FREE char *holder = NULL;
	if (failed(checker, "disk", lease_try(lease, &holder)))
		return;
	if (holder) {
		say(checker, true, "lock",
		    "in use by the %s, so it is not disturbed with more checks", holder);
		return;
	}
	const struct plan *plan = checker->plan;
	for (size_t i = 0; i < plan->side_count; i++)
		if (plan->sides[i].testbed == testbed)
			check_side(checker, &plan->sides[i]);
	check_collectors(checker, testbed);
	if (!failed(checker, "clocks", control_pin(lease, testbed->control, &testbed->pinned)) &&
	    testbed->pinned.count)
		say(checker, true, "clocks", "%zu can be pinned", testbed->pinned.count);
	progress_end(lease->progress);
	failed(checker, "cleanup", lease_release(lease));
}

struct error *check_plan(struct plan *plan)
{
	struct checker checker = { plan };
	check_traces(&checker);
	for (size_t i = 0; i < plan->testbed_count; i++) {
		check_testbed(&checker, plan->testbeds[i]);
		TRY(interrupt_check());
	}
	if (checker.failures)
		return error_new("%zu of the checks failed", checker.failures);
	log_result("Ready: run it without -check.");
	return NULL;
}
