#include "run/runners/apitrace/replayer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "run/checklist.h"
#include "run/runners/apitrace/trace_file.h"
#include "run/template.h"

#define SURFACELESS "WAFFLE_PLATFORM=surfaceless_egl"
/* eglretrace looks for libEGL.so, which only boards with the development package have. The first
 * library to define a function wins, so the user's come first. */
#define PRELOAD_EGL "LD_PRELOAD=\"$LD_PRELOAD libEGL.so.1\""
#define GL_INFO_TIMEOUT_NS (30 * NS_PER_S)

static const char replayer_script[] = {
#include "run/runners/apitrace/replayer.sh.inc"
};
static const char display_script[] = {
#include "run/runners/apitrace/display.sh.inc"
};

void replayer_forget(void *notes)
{
	struct replayer *replayer = notes;
	free(replayer->start);
	free(replayer->path);
	free(replayer->gl_info);
}

const char *replayer_wanted(const struct side *side)
{
	return text_or(side->variant->replayer, side->testbed->profiler->replayer);
}

struct error *replayer_find(struct side *side, const struct trace *trace)
{
	struct replayer *replayer = replayer_of(side);
	bool is_egl = trace && trace_file_api(trace->payload) == TRACE_API_EGL;
	if (replayer->start && replayer->is_for_egl == is_egl)
		return NULL;
	AUTO_FREE char *tools = testbed_tool_dir(side->testbed);
	STRBUF(script);
	lease_begin_script(side->testbed->lease, &script);
	shell_export(&script, &side->env);
	shell_assign_path(&script, "wanted", replayer_wanted(side));
	shell_assign_path(&script, "tools", tools);
	shell_assign(&script, "no_display", replayer->display_failed ? "yes" : "");
	shell_assign(&script, "egl", is_egl ? "yes" : "");
	strbuf_adds(&script, replayer_script);
	STRBUF(answer);
	TRY(board_run(side->testbed->lease->board, script.data, &answer));

	AUTO_FREE char *words = answer_text(&answer, "words");
	AUTO_FREE char *program = words ? template_program(words) : answer_text(&answer, "program");
	AUTO_FREE char *surfaceless = answer_text(&answer, "surfaceless");
	STRBUF(start);
	strbuf_adds(&start, surfaceless ? SURFACELESS " " : "");
	if (text_ends_with(text_or(program, ""), "eglretrace"))
		strbuf_adds(&start, PRELOAD_EGL " ");
	if (words)
		strbuf_adds(&start, words);
	else
		shell_add_word(&start, text_or(program, ""));
	strbuf_adds(&start, surfaceless ? " --headless" : "");
	free(replayer->start);
	free(replayer->path);
	replayer->start = strbuf_take(&start);
	replayer->path = TAKE(program);
	replayer->surfaceless = surfaceless != NULL;
	replayer->is_for_egl = is_egl;
	return NULL;
}

struct error *replayer_template(struct side *side, const struct trace *trace,
				const struct pass_kind *kind, char **template)
{
	if (!kind->arguments) {
		*template = xstrdup(template_of_replay(side));
		return NULL;
	}
	TRY(replayer_find(side, trace));
	*template = xasprintf("%s %s " TRACE_PLACEHOLDER " > " RESULT_PLACEHOLDER,
			      replayer_of(side)->start, kind->arguments);
	return NULL;
}

bool replayer_lacked_display(const struct job *job)
{
	return strstr(job->said, "unable to open display") ||
	       strstr(job->said, "waffle_display_connect failed");
}

bool replayer_fall_back(struct side *side, const struct job *job)
{
	struct replayer *replayer = replayer_of(side);
	/* A display that is lost later is a failure: replays without it would not compare. */
	replayer->display_worked |= !job->status;
	if (replayer->display_worked || !replayer_lacked_display(job) || !replayer->start ||
	    replayer->surfaceless || replayer->display_failed ||
	    env_value(&side->env, "WAFFLE_PLATFORM"))
		return false;
	log_warning(
		"%s: the display %s cannot be opened, so replays run without one (surfaceless EGL)",
		side->name, text_or(env_value(&side->env, "DISPLAY"), "of the login"));
	replayer->display_failed = true;
	replayer->gl_info_generation = 0;
	free(TAKE(replayer->start));
	return true;
}

struct error *replayer_describe_gl(struct side *side, const char *template)
{
	struct replayer *replayer = replayer_of(side);
	struct lease *lease = side->testbed->lease;
	if (replayer->gl_info_generation == lease->generation)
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
	free(replayer->gl_info);
	replayer->gl_info = xstrdup(err || job.status ? "" : job.said);
	replayer->gl_info_generation = lease->generation;
	return NULL;
}

static void check_program(struct side *side, struct checklist *list)
{
	const struct testbed *testbed = side->testbed;
	const char *wanted = replayer_wanted(side);
	AUTO(error) *err = replayer_find(side, NULL);
	if (!err)
		checklist_add(list, true, "replayer", "%s", replayer_of(side)->start);
	else if (wanted ? testbed_uploads(testbed, wanted)
			: testbed_uploads(testbed, "glretrace") ||
				  testbed_uploads(testbed, "eglretrace"))
		checklist_add(list, true, "replayer", "will be uploaded");
	else
		checklist_failed(list, "replayer", TAKE(err));
}

static void check_display(struct side *side, const char *line, struct checklist *list)
{
	STRBUF(script);
	lease_begin_script(side->testbed->lease, &script);
	shell_export(&script, &side->env);
	strbuf_adds(&script, display_script);
	STRBUF(answer);
	if (checklist_failed(list, "display",
			     board_run(side->testbed->lease->board, script.data, &answer)))
		return;
	AUTO_FREE char *display = answer_text(&answer, "display");
	AUTO_FREE char *renderer = answer_text(&answer, "renderer");
	if (renderer)
		checklist_add(list, true, "display", "%s, renderer %s", display, renderer);
	else if (line && (strstr(line, "WAFFLE_PLATFORM=") || strstr(line, "DISPLAY=")))
		checklist_add(list, true, "display", "chosen by the command");
	else if (display)
		checklist_add(
			list, false, "display",
			"cannot open %s. Start an X server there and allow this user (xhost +si:localuser:NAME), or correct targetDisplay",
			display);
	else if (line && strstr(line, "glretrace") && !strstr(line, "eglretrace"))
		checklist_add(
			list, false, "display",
			"none, but glretrace needs one. Set targetDisplay, or use passes, which can do without");
	else
		checklist_add(list, true, "display", "none%s",
			      line ? "" : ", so replays use surfaceless EGL");
}

void replayer_check(struct side *side, struct checklist *list)
{
	const char *line = template_of_replay(side);
	if (!line)
		check_program(side, list);
	check_display(side, line, list);
}
