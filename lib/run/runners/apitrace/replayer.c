#include "run/runners/apitrace/replayer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "formats/apitrace/scan.h"
#include "run/runners/apitrace/template.h"

#include <inttypes.h>

#define SURFACELESS "WAFFLE_PLATFORM=surfaceless_egl"
/* eglretrace looks for libEGL.so, which only boards with the development package have. */
#define PRELOAD_EGL "LD_PRELOAD=\"libEGL.so.1 $LD_PRELOAD\""
#define GL_INFO_TIMEOUT_NS (30 * NS_PER_S)

static const char replayer_script[] = {
#include "run/runners/apitrace/replayer.sh.inc"
};

/* With both clocks in one run, the CPU columns would be read from the GPU's. A --min-cpu-time
 * other than 0 drops rows, and also skips the call of that number. */
static const struct pass_kind pass_kinds[MAX_PASSES] = {
	{ "fps", "-b" },
	{ "cpu", "--pcpu --min-cpu-time=0", true },
	{ "gpu", "--pgpu", true },
};

size_t replayer_passes(const struct side *side, const struct pass_kind *passes[MAX_PASSES])
{
	static const struct pass_kind own = { "replay" }, own_profiled = { "replay", NULL, true };
	const char *template = side_replay_template(side);
	if (template) {
		passes[0] = strstr(template, " --p") ? &own_profiled : &own;
		return 1;
	}
	const struct strlist *wanted = &side->testbed->profiler->passes;
	size_t count = 0;
	for (size_t i = 0; i < MAX_PASSES; i++)
		if (!wanted->count || strlist_has(wanted, pass_kinds[i].name))
			passes[count++] = &pass_kinds[i];
	return count;
}

static struct error *find_replayer(struct side *side)
{
	const struct testbed *testbed = side->testbed;
	AUTO_FREE char *tools = testbed_tool_dir(testbed);
	STRBUF(script);
	lease_begin_script(testbed->lease, &script);
	shell_export(&script, &side->env);
	shell_assign_path(&script, "wanted",
			  text_or(side->variant->replayer, testbed->profiler->replayer));
	shell_assign_path(&script, "tools", tools);
	shell_assign(&script, "no_display", side->display_failed ? "yes" : "");
	strbuf_adds(&script, replayer_script);
	STRBUF(answer);
	TRY(board_run(testbed->lease->board, script.data, &answer));

	AUTO_FREE char *words = answer_text(&answer, "words");
	AUTO_FREE char *program = words ? template_program(words) : answer_text(&answer, "program");
	AUTO_FREE char *surfaceless = answer_text(&answer, "surfaceless");
	side->surfaceless = surfaceless != NULL;
	STRBUF(start);
	strbuf_adds(&start, surfaceless ? SURFACELESS " " : "");
	if (text_ends_with(text_or(program, ""), "eglretrace"))
		strbuf_adds(&start, PRELOAD_EGL " ");
	if (words)
		strbuf_adds(&start, words);
	else
		shell_add_word(&start, text_or(program, ""));
	strbuf_adds(&start, surfaceless ? " --headless" : "");
	side->replayer = strbuf_take(&start);
	free(side->replayer_path);
	side->replayer_path = TAKE(program);
	return NULL;
}

char *replayer_path(struct side *side)
{
	if (!side->replayer)
		error_destroy(find_replayer(side));
	return side->replayer_path ? xstrdup(side->replayer_path) : NULL;
}

struct error *replayer_template(struct side *side, const struct pass_kind *pass, char **template)
{
	if (!pass->flags) {
		*template = xstrdup(side_replay_template(side));
		return NULL;
	}
	if (!side->replayer)
		TRY(find_replayer(side));
	*template = xasprintf("%s %s " TRACE_PLACEHOLDER " > " RESULT_PLACEHOLDER, side->replayer,
			      pass->flags);
	return NULL;
}

bool replayer_fall_back(struct side *side, const struct job *job)
{
	bool no_display = strstr(job->said, "unable to open display") ||
			  strstr(job->said, "waffle_display_connect failed");
	/* A display that is lost later is a failure: replays without it would not compare. */
	side->display_worked |= !job->status;
	if (side->display_worked || !no_display || !side->replayer || side->surfaceless ||
	    side->display_failed || side_getenv(side, "WAFFLE_PLATFORM"))
		return false;
	log_warning(
		"%s: the display %s cannot be opened, so replays run without one (surfaceless EGL)",
		side->name, text_or(side_getenv(side, "DISPLAY"), "of the login"));
	side->display_failed = true;
	side->gl_info_generation = 0;
	free(TAKE(side->replayer));
	return true;
}

const char *replayer_refusal(const struct pass_kind *pass, const struct job *job)
{
	if (strcmp(pass->name, "gpu") || !job->status)
		return NULL;
	return strstr(text_or(job->result_last_line, ""), "cannot profile");
}

struct error *replayer_describe_gl(struct side *side, const char *template)
{
	struct lease *lease = side->testbed->lease;
	if (side->gl_info_generation == lease->generation)
		return NULL;
	int length = (int)template_assignments_length(template);
	AUTO_FREE char *line = xasprintf(
		strstr(template, SURFACELESS) ? "%.*s wflinfo -p surfaceless_egl -a gl 2>/dev/null"
					      : "%.*s glxinfo -B 2>/dev/null",
		length, template);
	JOB(job, .line = line, .env = &side->env, .timeout_ns = GL_INFO_TIMEOUT_NS,
	    .show_stdout = true);
	AUTO(error) *err = job_run(lease, &job);
	if (err && err->kind != ERROR_TIMEOUT)
		return TAKE(err);
	free(side->gl_info);
	side->gl_info = xstrdup(err || job.status ? "" : job.said);
	side->gl_info_generation = lease->generation;
	return NULL;
}

static struct error *find_fault(const struct job *job, const char *template,
				const struct apitrace_facts *facts)
{
	if (facts->cut_trace || strstr(job->said, "unexpected end of file"))
		return error_new("the trace is cut short, so only a part of it was replayed");
	uint64_t frames = 0;
	for (size_t i = 0; i < facts->rendered_count; i++)
		frames += facts->rendered[i].frames;
	if (facts->rendered_count && !frames)
		return error_new("no frame was rendered: is this a trace with whole frames?");
	if (facts->rendered_count && facts->has_header && !facts->metric_table &&
	    frames != facts->frames)
		return error_new("%" PRIu64 " frames were rendered, but %" PRIu64 " are listed",
				 frames, facts->frames);
	if (facts->rendered_count && !facts->cut_line)
		return NULL;
	if (facts->has_header || facts->error_line || facts->cut_line ||
	    strstr(template, "retrace") || strstr(template, "apitrace"))
		return error_new("the run is not whole: its output has no Rendered line%s%s",
				 facts->error_line ? ", and says " : "",
				 text_or(facts->error_line, ""));
	return NULL;
}

struct error *replayer_judge(const struct job *job, const char *template, const char *path,
			     struct apitrace_facts *facts)
{
	struct error *err = NULL;
	if (!job->result_bytes)
		err = error_new("the command wrote nothing to " RESULT_PLACEHOLDER);
	else if (!(err = apitrace_overview(path, facts)))
		err = find_fault(job, template, facts);
	else if (text_after(err->message, path)) /* a name that means nothing to the user */
		err = error_first(error_of(err->kind, "its output%s", err->message + strlen(path)),
				  err);

	if (err && job->free_kib >= 0 && job->free_kib < 1024)
		err = error_append(err,
				   "; the board's disk is full (no space left in targetTraceDir)");
	return job_explain(job, err);
}
