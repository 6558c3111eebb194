/* Replays of apitrace's traces: by passes of our own, or by the user's replay command. */
#include "base/text.h"
#include "formats/apitrace/scan.h"
#include "run/pictures.h"
#include "run/runners/apitrace/profile_file.h"
#include "run/runners/apitrace/replayer.h"
#include "run/runners/apitrace/trace_file.h"
#include "run/template.h"

#include <inttypes.h>

#define FRAME_MARK "frame_end"

/* With both clocks in one run, the CPU columns would be read from the GPU's. A number in
 * --min-cpu-time also skips the call of that number, and in a trimmed trace call 0 may create the
 * context; with none, every row is kept and no call skipped. */
static const struct pass_kind pass_kinds[] = {
	{ "fps", "-b" },
	{ "cpu", "--pcpu --min-cpu-time=", true, FRAME_MARK,
	  METRICS("cpu_total_ns", FRAME_TIME_METRICS) },
	{ "gpu", "--pgpu", true, FRAME_MARK, METRICS("gpu_total_ns", FRAME_TIME_METRICS) },
};

/* Anything else is the user's own program, which may read and print what it likes. */
static bool runs_apitrace(const char *line)
{
	return strstr(line, "retrace") || strstr(line, "apitrace");
}

static bool recognises(const char *entry, const struct trace *trace)
{
	return entry && trace && trace_file_api(trace->payload);
}

static struct error *vet(const struct side *side, const struct trace *trace)
{
	const char *line = template_of_replay(side);
	TRY(template_vet_replay(side));
	if (!trace)
		return NULL;
	TRY(trace_file_check_whole(trace->payload));
	const char *player = text_or(line, replayer_wanted(side));
	bool gets_file = !line || strstr(line, TRACE_PLACEHOLDER);
	if (gets_file && (!player || runs_apitrace(player)) && !trace_file_api(trace->payload))
		return error_new(
			"%s is no trace of apitrace's or gfxreconstruct's. \"apitrace trace PROGRAM\" records "
			"one; to run a command, put -- before it",
			trace->payload->path);
	return NULL;
}

static size_t list_passes(const struct side *side, const struct pass_kind *kinds[RUNNER_MAX_PASSES])
{
	static const char *const all[] = { "cpu_total_ns", "gpu_total_ns", FRAME_TIME_METRICS,
					   NULL };
	static const struct pass_kind own = { .metrics = all },
				      own_profiled = { NULL, NULL, true, FRAME_MARK, all };
	const char *line = template_of_replay(side);
	if (line) {
		kinds[0] = strstr(line, " --p") ? &own_profiled : &own;
		return 1;
	}
	const struct strlist *wanted = &side->testbed->profiler->passes;
	size_t count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(pass_kinds); i++)
		if (!wanted->count || strlist_has(wanted, pass_kinds[i].name))
			kinds[count++] = &pass_kinds[i];
	return count;
}

/* With the user's own flags, as those may be what changes the picture. */
static struct error *write_picture_line(struct pass *pass)
{
	struct side *side = pass->run->side;
	const char *line = template_of_replay(side);
	AUTO_FREE char *flags = xasprintf("-s \"$" PICTURES_VARIABLE "/\" -S %s", pass->pictures);
	if (line)
		pass->template = template_add_flags(line, "retrace", flags)
					 ?: template_add_flags(line, "apitrace replay", flags);
	else
		TRY(replayer_template(side, pass->run->trace,
				      &(struct pass_kind){ .arguments = flags }, &pass->template));
	if (pass->template)
		return template_fill(pass->template, side->testbed, pass->result_path, &pass->line);
	pass->refusal = "its replay command does not run apitrace's replayer itself";
	return NULL;
}

static struct error *write_line(struct pass *pass)
{
	struct side *side = pass->run->side;
	if (pass->pictures)
		return write_picture_line(pass);
	TRY(replayer_template(side, pass->run->trace, pass->kind, &pass->template));
	TRY(template_fill(pass->template, side->testbed, pass->result_path, &pass->line));
	return replayer_describe_gl(side, pass->template);
}

static bool review(struct pass *pass)
{
	const struct job *job = &pass->job;
	struct side *side = pass->run->side;
	if (replayer_fall_back(side, job))
		return true;
	const struct pass_kind *kinds[RUNNER_MAX_PASSES];
	bool has_others = list_passes(side, kinds) > 1;
	if (job->status && pass->kind == &pass_kinds[2] && has_others)
		pass->refusal = strstr(text_or(job->result_last_line, ""), "cannot profile");
	if (job->status && pass->kind->arguments && !trace_file_api(pass->run->trace->payload))
		pass->advice =
			"The file is no trace of apitrace's. \"apitrace trace PROGRAM\" records one.";
	if (replayer_of(side)->surfaceless && strstr(job->said, "unable to open display"))
		pass->advice =
			"Only an apitrace that was built with Waffle, as Debian's is, replays "
			"without a display. Name the board's with -display or targetDisplay.";
	return false;
}

static struct error *find_fault(const struct pass *pass, const struct apitrace_facts *facts)
{
	uint64_t frames = pass->findings.frames;
	if (facts->cut_trace || strstr(pass->job.said, "unexpected end of file"))
		return error_new("the trace is cut short, so only a part of it was replayed");
	if (facts->rendered_count && !frames)
		return error_new("no frame was rendered: is this a trace with whole frames?");
	if (facts->rendered_count && facts->has_header && !facts->metric_table &&
	    frames != facts->frames)
		return error_new("%" PRIu64 " frames were rendered, but %" PRIu64 " are listed",
				 frames, facts->frames);
	if (facts->rendered_count && !facts->cut_line)
		return NULL;
	if (facts->has_header || facts->error_line || facts->cut_line ||
	    runs_apitrace(pass->template))
		return error_new("the run is not whole: its output has no Rendered line%s%s",
				 facts->error_line ? ", and says " : "",
				 text_or(facts->error_line, ""));
	return NULL;
}

/* The replayer exits with 0 after many failures. Output of another program is let through. */
static struct error *judge(struct pass *pass)
{
	if (!pass->job.result_bytes)
		return error_new("the command wrote nothing to " RESULT_PLACEHOLDER);
	const char *path = pass_output_path(pass);
	CLEANUP(apitrace_facts_deinit) struct apitrace_facts facts = { 0 };
	TRY(apitrace_overview(path, "its output", &facts));
	for (size_t i = 0; i < facts.rendered_count; i++) {
		pass->findings.frames += facts.rendered[i].frames;
		strlist_add(&pass->findings.totals, facts.rendered[i].line);
	}
	pass->findings.fps = facts.rendered_count ? facts.rendered[0].fps : 0;
	return find_fault(pass, &facts);
}

static struct error *finish(struct run *run, struct pass *passes, size_t count)
{
	const char *renderer = strstr(replayer_of(run->side)->gl_info, "OpenGL renderer string: ");
	if (renderer) {
		renderer = strchr(renderer, ':') + 2;
		run->record.renderer = xstrndup(renderer, strcspn(renderer, "\r\n"));
	}
	return profile_file_make(run, passes, count);
}

static char *player(struct side *side, const struct trace *trace)
{
	if (template_of_replay(side))
		return template_program(template_of_replay(side));
	error_destroy(replayer_find(side, trace)); /* why there is none is for a pass to say */
	return replayer_of(side)->path ? xstrdup(replayer_of(side)->path) : NULL;
}

const struct runner apitrace_runner = {
	.noun = "trace",
	.verb = "replaying",
	.figure = { "fps", "FPS", UNIT_NUMBER },
	.is_repeatable = true,
	.gives_capture = true,
	.recognises = recognises,
	.vet = vet,
	.list_passes = list_passes,
	.own_line = template_of_replay,
	.write_line = write_line,
	.review = review,
	.judge = judge,
	.finish = finish,
	.list_frames = trace_file_list_frames,
	.player = player,
	.check = replayer_check,
	.notes_size = sizeof(struct replayer),
	.forget = replayer_forget,
};
