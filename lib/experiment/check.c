#include "experiment/check.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/checklist.h"
#include "run/collector.h"
#include "run/libraries.h"
#include "run/sent_files.h"
#include "run/template.h"

static const char check_script[] = {
#include "experiment/check.sh.inc"
};

struct checker {
	struct plan *plan;
	uint64_t largest_trace;
	struct checklist list;
};

static void check_traces(struct checker *checker)
{
	const struct plan *plan = checker->plan;
	for (const struct workload *workload = plan->workloads;
	     workload < plan->workloads + plan->workload_count && workload->entry; workload++) {
		if (workload == plan->workloads)
			log_result("traces");
		uint64_t size = 0;
		struct error *err =
			trace_check(workload->entry, workload->may_have_any_name, &size);
		if (!checklist_failed(&checker->list, "trace",
				      err ? err : plan_vet_local(plan, workload)))
			checklist_add(&checker->list, true, "trace", "%s (%s)", workload->source,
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
		checklist_add(&checker->list, true, "results", "go to %s", dir);
	else
		checklist_add(&checker->list, false, "results",
			      "cannot write to %s. Choose another directory for them", dir);
}

/* The program that a line starts with; NULL if only a shell could tell. */
static char *plain_program(const char *line)
{
	AUTO_FREE char *word = template_program(line);
	return shell_is_plain(text_or(text_after(word, "~"), word)) ? TAKE(word) : NULL;
}

static void check_program(struct checker *checker, const struct side *side, const char *what,
			  const char *program, const struct strbuf *answer)
{
	AUTO_FREE char *found = answer_text(answer, "program");
	if (!program)
		checklist_add(&checker->list, true, what,
			      "not checked, as the line does not start with a plain program name");
	else if (found || testbed_uploads(side->testbed, program))
		checklist_add(&checker->list, true, what, "%s", text_or(found, "will be uploaded"));
	else
		checklist_add(
			&checker->list, false, what,
			"%s is not on the board. Install it, give its full path, or upload it with localProfAppPath",
			program);
}

static void check_space(struct checker *checker, const struct lease *lease,
			const struct strbuf *answer)
{
	int64_t free_kib;
	uint64_t needed = checker->largest_trace + UPLOAD_SPARE_BYTES;
	if (!answer_int(answer, "free", &free_kib))
		checklist_add(&checker->list, true, "disk",
			      "df does not tell how much is free in %s", lease->trace_dir);
	else if ((uint64_t)free_kib * 1024 >= needed)
		checklist_add(&checker->list, true, "disk", "%s free in %s",
			      text_bytes(free_kib * 1024.0).text, lease->trace_dir);
	else
		checklist_add(
			&checker->list, false, "disk",
			"%s free in %s, but %s is needed. Free some space, or choose another targetTraceDir",
			text_bytes(free_kib * 1024.0).text, lease->trace_dir,
			text_bytes(needed).text);
}

static void check_libraries(struct checker *checker, const struct side *side,
			    const struct runner *runner)
{
	AUTO_FREE char *tools = testbed_tool_dir(side->testbed);
	LIBRARY_FAULTS(faults);
	if (checklist_failed(&checker->list, "libraries", libraries_inspect(side, runner, &faults)))
		return;
	for (size_t i = 0; i < faults.fatal.count; i++) {
		bool may_come =
			side->variant->setup || strstr(faults.fatal.items[i], FILES_PLACEHOLDER) ||
			(tools &&
			 strstr(faults.fatal.items[i], text_or(text_after(tools, "~/"), tools)));
		checklist_add(
			&checker->list, may_come, "libraries", "%s. %s", faults.fatal.items[i],
			may_come
				? "It is looked for again after the uploads and the variant's setup"
				: "Correct the path, or take it out");
	}
	for (size_t i = 0; i < faults.doubtful.count; i++)
		checklist_add(&checker->list, true, "libraries", "%s", faults.doubtful.items[i]);
	if (faults.checked && !faults.fatal.count && !faults.doubtful.count)
		checklist_add(&checker->list, true, "libraries",
			      "all that the variables name is there");
}

/* A board that is checked alone is checked for a trace. */
static void check_side(struct checker *checker, struct side *side)
{
	const struct plan *plan = checker->plan;
	const struct runner *runner =
		plan->workload_count ? plan->workloads->runner
				     : runner_for(plan->settings.command ? NULL : "", NULL);
	struct lease *lease = side->testbed->lease;
	const char *line = runner_own_line(runner, side);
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
	if (checklist_failed(&checker->list, "shell",
			     board_run(lease->board, script.data, &answer)))
		return;
	if (line)
		check_program(checker, side, runner->player ? "replayer" : "command", program,
			      &answer);
	if (runner->check)
		runner->check(side, &checker->list);
	check_libraries(checker, side, runner);
	check_space(checker, lease, &answer);
}

static void check_collectors(struct checker *checker, struct testbed *testbed)
{
	for (const struct collector *const *each = testbed->collectors; *each; each++) {
		if (!(*each)->check && !(*each)->require)
			continue;
		STRBUF(remark);
		struct error *err = (*each)->check ? (*each)->check(testbed->lease)
						   : (*each)->require(testbed, &remark);
		if (!checklist_failed(&checker->list, (*each)->name, err))
			checklist_add(&checker->list, true, (*each)->name, "can be collected%s%s",
				      remark.length ? ", but " : "", strbuf_text(&remark));
	}
}

static void check_testbed(struct checker *checker, struct testbed *testbed)
{
	struct lease *lease = testbed->lease;
	log_result("%s", lease->name);
	check_results(checker, testbed);
	checklist_failed(&checker->list, "tools", TAKE(lease->lost));
	if (checklist_failed(&checker->list, "login", board_advise(board_connect(lease->board))))
		return;
	checklist_add(&checker->list, true, "login", "%s", lease->board->label);

	AUTO_FREE char *holder = NULL;
	if (checklist_failed(&checker->list, "disk", lease_try(lease, &holder)))
		return;
	if (holder) {
		checklist_add(&checker->list, true, "lock",
			      "in use by the %s, so it is not disturbed with more checks", holder);
		return;
	}
	const struct plan *plan = checker->plan;
	for (size_t i = 0; i < plan->side_count; i++)
		if (plan->sides[i].testbed == testbed)
			check_side(checker, &plan->sides[i]);
	check_collectors(checker, testbed);
	if (!checklist_failed(&checker->list, "clocks",
			      control_pin(lease, testbed->control, &testbed->pinned)) &&
	    testbed->pinned.count)
		checklist_add(&checker->list, true, "clocks", "%zu can be pinned",
			      testbed->pinned.count);
	progress_end(lease->progress);
	checklist_failed(&checker->list, "cleanup", lease_release(lease));
}

struct error *check_plan(struct plan *plan)
{
	struct checker checker = { plan };
	check_traces(&checker);
	for (size_t i = 0; i < plan->testbed_count; i++) {
		check_testbed(&checker, plan->testbeds[i]);
		TRY(interrupt_check());
	}
	if (checker.list.failures)
		return error_new("%zu of the checks failed", checker.list.failures);
	log_result("Ready: run it without -check.");
	return NULL;
}
