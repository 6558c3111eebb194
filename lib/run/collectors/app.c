/* The app collector: turns on the tracer library in the workload, and brings its files back. */
#include "run/collector.h"

#include "base/shell.h"
#include "base/text.h"
#include "formats/tracer_file/reader.h"
#include "run/collectors/tracer_files.h"
#include "run/template.h"

/* A program that links the library, in either way, has one of these two texts in it. */
#define LOOK_INSIDE                                                                                \
	"file=$(command -v \"$program\") && [ -r \"$file\" ] || exit 0\n"                          \
	"grep -q -e BOARDPROF_OUTPUT -e libboardprof-tracer \"$file\" && echo linked yes ||"       \
	" echo linked no"

static char *why_no_file(struct run *run)
{
	AUTO_FREE char *program =
		template_program(text_or(runner_own_line(run->runner, run->side), ""));
	STRBUF(script);
	shell_assign(&script, "program", program);
	strbuf_adds(&script, LOOK_INSIDE);
	STRBUF(output);
	error_destroy(board_run(run->side->testbed->lease->board, script.data, &output));
	AUTO_FREE char *linked = answer_text(&output, "linked");
	if (linked && !strcmp(linked, "no"))
		return xasprintf("%s does not link the tracer library, and nothing that it loaded "
				 "or started wrote a trace; see docs/tracer.md",
				 program);
	return xasprintf("%s; or it reached no traced code, names an output of its own, or ran "
			 "without BOARDPROF_OUTPUT (sudo, set-user-id)",
			 linked ? "the program could not write on the board"
				: "the workload does not link the tracer library");
}

static struct error *digest(struct run *run)
{
	size_t files;
	uint64_t events;
	TRY(tracer_files_digest(run, TRACER_PRODUCER_APP, &files, &events));
	const struct profiler_config *profiler = run->side->testbed->profiler;
	if (events || (profiler->collects_any && !files))
		return NULL;
	if (profiler->pid)
		return collector_found_nothing(run, "app",
					       "the process reached no traced code meanwhile");
	AUTO_FREE char *why = files ? xstrdup("the tracer was on, but paused, muted, or killed "
					      "before its first write")
				    : why_no_file(run);
	return collector_found_nothing(run, "app", why);
}

const struct collector app_collector = {
	.name = "app",
	.cost = COST_LIGHT,
	.metrics = METRICS("end_to_end_p50_ns", "end_to_end_p99_ns", "span_total_ns"),
	.measures_work = true,
	.start = tracer_files_prepare,
	.stop = tracer_files_expect,
	.digest = digest,
};
