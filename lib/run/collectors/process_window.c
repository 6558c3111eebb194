#include "run/collectors/process_window.h"

#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "formats/tracer_file/reader.h"
#include "onboard/gst-plugin/live.h"

static const char finding_script[] = {
#include "run/collectors/find_process.sh.inc"
};
static const char window_script[] = {
#include "run/collectors/process_window.sh.inc"
};

char *process_window_live_path(const struct run *run)
{
	return path_join(run->side->testbed->lease->work_dir, "window.live");
}

static struct error *call(struct run *run, struct strbuf *script, const char *function,
			  struct strbuf *answer)
{
	struct lease *lease = run->side->testbed->lease;
	STRBUF(whole);
	lease_begin_script(lease, &whole);
	strbuf_addf(&whole, "%s%s%s%s", strbuf_text(script), finding_script, window_script,
		    function);
	return board_run(lease->board, whole.data, answer);
}

struct error *process_window_open(struct run *run, const char *output)
{
	const struct profiler_config *profiler = run->side->testbed->profiler;
	if (!profiler->pid)
		return NULL;
	bool wants_app = strlist_has(&profiler->collect, "app");
	bool wants_plugin = strlist_has(&profiler->collect, "gstreamer");
	AUTO_FREE char *producers =
		xasprintf("%s %s", wants_plugin ? TRACER_PRODUCER_GSTREAMER : "",
			  wants_app ? TRACER_PRODUCER_APP : "");
	AUTO_FREE char *live = profiler->live ? process_window_live_path(run) : NULL;
	const char *needed = !profiler->collects_any ? producers
			     : live		     ? TRACER_PRODUCER_GSTREAMER
						     : "";
	const char *const variables[][2] = {
		{ "process", profiler->pid },
		{ "producers", producers },
		{ "needed", needed },
		{ "output", output },
		{ "live", text_or(live, "") },
		{ "request_name", BPT_WINDOW_REQUEST },
		{ "data_name", BPT_WINDOW_DATA },
		{ "live_name", LIVE_MEMORY_FILE },
		{ "stop", (const char[]){ BPT_WINDOW_STOP, 0 } },
	};
	STRBUF(script);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		shell_assign(&script, variables[i][0], variables[i][1]);
	STRBUF(answer);
	TRY(call(run, &script, "open_windows", &answer));
	AUTO_FREE char *why = answer_text(&answer, "why");
	return why ? error_new("-pid %s: %s", profiler->pid, why) : NULL;
}

struct error *process_find(struct lease *lease, const char *process, int64_t *pid)
{
	STRBUF(script);
	lease_begin_kept_script(lease, &script);
	shell_assign(&script, "process", process);
	/* The id of a thread stands for its process. */
	strbuf_addf(&script,
		    "%schoose_process $(list_living)\n"
		    "sed -n 's/^Tgid:[^0-9]*/pid /p' \"/proc/$pid/status\"",
		    finding_script);
	STRBUF(answer);
	TRY(lease_run(lease, script.data, &answer));
	AUTO_FREE char *why = answer_text(&answer, "why");
	return answer_int(&answer, "pid", pid)
		       ? NULL
		       : error_new("-pid %s: %s", process, text_or(why, "it has ended"));
}

struct error *process_window_close(struct run *run)
{
	if (!run->side->testbed->profiler->pid)
		return NULL;
	STRBUF(script);
	STRBUF(answer);
	TRY(call(run, &script, "close_windows", &answer));
	AUTO_FREE char *early = answer_text(&answer, "early");
	if (early)
		strlist_addf(&run->record.flags, "lost events: the window ended early: %s", early);
	return NULL;
}
