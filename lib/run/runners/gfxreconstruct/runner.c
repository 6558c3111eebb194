/*
 * Replays of gfxreconstruct's Vulkan captures. The result is a measurement file as its newer
 * versions write them: the frame rate of a clean pass, and each frame's time from a second one.
 */
#include "base/log.h"
#include "base/secrets.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/defaults.h"
#include "formats/frame_logs/measurements.h"
#include "io/textfile.h"
#include "results/capture.h"
#include "run/checklist.h"
#include "run/overlay.h"
#include "run/pass.h"
#include "run/pictures.h"
#include "run/runners/gfxreconstruct/capture_file.h"
#include "run/template.h"

#include <inttypes.h>

#define PROGRAM "gfxrecon-replay"

static const char replayer_script[] = {
#include "run/runners/gfxreconstruct/replayer.sh.inc"
};

static const struct pass_kind fps_pass = { "fps" },
			      frames_pass = { "frames", .is_profiled = true,
					      .metrics = METRICS(FRAME_METRICS) };

/* The notes on a side. */
struct gfxr_replayer {
	char *start; /* of a command line; NULL until it has been looked for */
	char *display, *renderer;
	bool measures, offscreen, overlay;

	char *counted; /* the hash of the capture that has so many frames: */
	uint64_t frames;
};

static struct gfxr_replayer *notes_of(struct side *side)
{
	return side_notes(side, &gfxreconstruct_runner);
}

static void forget(void *notes)
{
	struct gfxr_replayer *replayer = notes;
	free(replayer->start);
	free(replayer->display);
	free(replayer->renderer);
	free(replayer->counted);
}

static bool recognises(const char *entry, const struct trace *trace)
{
	return trace ? gfxr_is_capture(trace->payload) : entry && strstr(entry, ".gfxr");
}

static uint64_t skipped_frames(const struct side *side, uint64_t frames)
{
	struct optional_int asked = side->testbed->profiler->skip_frames;
	return asked.given ? (uint64_t)asked.value : MIN(DEFAULT_SKIPPED_REPLAY_FRAMES, frames - 1);
}

/* The replayer plays a capture that is cut short or empty, and exits with 0. */
static struct error *count_frames(const struct side *side, const struct payload *file,
				  uint64_t *count)
{
	struct frame_marks frames = { 0 };
	struct error *err = gfxr_list_frames(file, &frames);
	free(frames.items);
	*count = frames.count;
	if (!err && !*count)
		return error_new("%s: the capture holds no whole frame", file->path);
	if (!err && skipped_frames(side, *count) >= *count)
		return error_new("%s: skipFrames leaves none of its %" PRIu64 " frames", file->path,
				 *count);
	return err;
}

static struct error *vet(const struct side *side, const struct trace *trace)
{
	TRY(template_vet_replay(side));
	return trace ? count_frames(side, trace->payload, &(uint64_t){ 0 }) : NULL;
}

static size_t list_passes(const struct side *side, const struct pass_kind *kinds[RUNNER_MAX_PASSES])
{
	static const struct pass_kind own;
	const struct strlist *wanted = &side->testbed->profiler->passes;
	kinds[0] = template_of_replay(side) ? &own : &fps_pass;
	kinds[1] = &frames_pass;
	bool fps_alone = wanted->count == 1 && strlist_has(wanted, "fps");
	return kinds[0] == &own || fps_alone ? 1 : 2;
}

static struct error *find_replayer(struct side *side)
{
	struct gfxr_replayer *replayer = notes_of(side);
	if (replayer->start)
		return NULL;
	const char *wanted = text_or(side->variant->replayer, side->testbed->profiler->replayer);
	if (wanted && strstr(wanted, "retrace")) /* for the config's other traces */
		wanted = NULL;
	AUTO_FREE char *first = template_program(text_or(wanted, PROGRAM));
	AUTO_FREE char *tools = testbed_tool_dir(side->testbed);
	STRBUF(script);
	lease_begin_script(side->testbed->lease, &script);
	shell_export(&script, &side->env);
	shell_assign_path(&script, "wanted", wanted);
	shell_assign_path(&script, "first", first);
	shell_assign_path(&script, "tools", tools);
	overlay_add_probe(&script);
	strbuf_adds(&script, replayer_script);
	STRBUF(answer);
	TRY(board_run(side->testbed->lease->board, script.data, &answer));

	AUTO_FREE char *program = answer_text(&answer, "program");
	STRBUF(start);
	shell_add_word(&start, text_or(program, ""));
	replayer->start = answer_text(&answer, "words") ?: strbuf_take(&start);
	replayer->display = answer_text(&answer, "display");
	replayer->renderer = answer_text(&answer, "renderer");
	replayer->measures = answer_int(&answer, "measures", &(int64_t){ 0 });
	replayer->offscreen = answer_int(&answer, "offscreen", &(int64_t){ 0 });
	replayer->overlay = answer_int(&answer, "overlay", &(int64_t){ 0 });
	return NULL;
}

static struct error *learn_frames(struct run *run)
{
	struct gfxr_replayer *replayer = notes_of(run->side);
	const char *hash;
	TRY(payload_sha256(run->trace->payload, &hash));
	if (replayer->counted && !strcmp(replayer->counted, hash))
		return NULL;
	TRY(count_frames(run->side, run->trace->payload, &replayer->frames));
	free(replayer->counted);
	replayer->counted = xstrdup(hash);
	return NULL;
}

static struct error *write_own_template(struct pass *pass, const char *flags)
{
	const char *line = template_of_replay(pass->run->side);
	pass->template = pass->pictures ? template_add_flags(line, PROGRAM, flags) : xstrdup(line);
	if (!pass->template)
		pass->refusal = "the replay command does not run " PROGRAM;
	return NULL;
}

/* Its results and its complaints are mixed on stdout, so all of that is read as stderr is. */
static struct error *write_template(struct pass *pass, const char *picture_flags)
{
	struct side *side = pass->run->side;
	const struct gfxr_replayer *replayer = notes_of(side);
	TRY(find_replayer(side));
	STRBUF(line);
	strbuf_adds(&line, replayer->start);
	/* An older one can only leave out the surface, by being told of one that never is. */
	if (!replayer->display)
		strbuf_adds(&line, replayer->offscreen ? " --swapchain offscreen"
						       : " --surface-index 9999 --log-level error");
	if (pass->pictures)
		strbuf_addf(&line, " %s", picture_flags);
	else
		strbuf_addf(&line,
			    " --measurement-frame-range %" PRIu64 "-%" PRIu64
			    " --flush-measurement-range",
			    skipped_frames(side, replayer->frames) + 1, replayer->frames + 1);

	if (!replayer->display && !replayer->offscreen &&
	    (pass->pictures || pass->kind == &frames_pass))
		pass->refusal = "this " PROGRAM " shows no frames without a display";
	else if (pass->kind == &frames_pass && !replayer->measures && !replayer->overlay)
		pass->refusal = "they need a newer " PROGRAM ", or Mesa's overlay layer";
	else if (pass->kind == &frames_pass && !replayer->measures)
		overlay_enable(pass->run, pass->result_path);
	if (replayer->measures) /* which it would otherwise leave in the home directory */
		strbuf_adds(&line, " --measurement-file " RESULT_PLACEHOLDER);
	pass->template = xasprintf("%s " TRACE_PLACEHOLDER " >&2", line.data);
	return NULL;
}

static struct error *write_line(struct pass *pass)
{
	struct side *side = pass->run->side;
	TRY(learn_frames(pass->run));
	AUTO_FREE char *flags =
		xasprintf("--screenshots %s --screenshot-dir \"$" PICTURES_VARIABLE "\"",
			  text_or(pass->pictures, ""));
	TRY((template_of_replay(side) ? write_own_template : write_template)(pass, flags));
	return pass->refusal ? NULL
			     : template_fill(pass->template, side->testbed, pass->result_path,
					     &pass->line);
}

static bool review(struct pass *pass)
{
	if (strstr(pass->job.said, "Failed to create a window"))
		pass->advice = "Name the board's X display with -display or targetDisplay.";
	else if (strstr(pass->job.said, "VK_ERROR_INCOMPATIBLE_DRIVER"))
		pass->advice = "The board has no Vulkan driver that can be loaded.";
	return false;
}

/* "Replay FPS: 189.594430 fps, 0.632930 seconds, 120 frames", or the same for a range. */
static const char *read_totals(const char *text, struct pass_findings *findings)
{
	const char *last = NULL;
	for (const char *at = text; (at = strstr(at, " FPS: ")); at++)
		last = at;
	const char *frames = last ? strstr(last, " seconds, ") : NULL;
	if (!frames)
		return NULL;
	findings->fps = strtod(last + strlen(" FPS: "), NULL);
	findings->frames = strtoull(frames + strlen(" seconds, "), NULL, 10);
	return last;
}

static struct error *judge(struct pass *pass)
{
	struct side *side = pass->run->side;
	STRBUF(printed);
	if (template_of_replay(side))
		TRY(textfile_read_bytes(pass_output_path(pass), TEXTFILE_MAX_BYTES, &printed));
	const char *totals = read_totals(pass->job.said, &pass->findings)
				     ?: read_totals(strbuf_text(&printed), &pass->findings);
	if (!totals || !(pass->findings.fps > 0 && isfinite(pass->findings.fps)))
		return error_new("the run is not whole: the replayer gave no frame rate");
	uint64_t expected = notes_of(side)->frames;
	if (!template_of_replay(side))
		expected -= skipped_frames(side, expected);
	else if (strstr(pass->template, "--measurement-frame-range") ||
		 strstr(pass->template, "--mfr"))
		return NULL;
	return pass->findings.frames == expected
		       ? NULL
		       : error_new("%" PRIu64 " frames were replayed, of %" PRIu64,
				   pass->findings.frames, expected);
}

/* A row of the overlay layer is the time from one frame's end to the next's, so it lacks the first
 * frames, and has those that are skipped. */
static struct error *take_frame_times(const struct pass *pass, struct capture **log,
				      struct measurements *result)
{
	if (pass->refusal)
		return error_new("%s", pass->refusal);
	AUTO(error) *err = capture_open(pass_output_path(pass), log);
	if (err || (err = capture_load(*log)) || !(*log)->parts.frame_log)
		return error_new("the frames pass logged none");
	const struct frame_log *frames = (*log)->parts.frame_log;
	result->timed_count = MIN(frames->count, result->frames);
	result->timed = frames->frames + frames->count - result->timed_count;
	return NULL;
}

static struct error *finish(struct run *run, struct pass *passes, size_t count)
{
	const struct gfxr_replayer *replayer = notes_of(run->side);
	run->record.renderer = replayer->renderer ? xstrdup(replayer->renderer) : NULL;
	struct measurements result = {
		.frames = passes->findings.frames,
		.fps = passes->findings.fps,
		.trace_sha256 = run->record.trace_sha256,
		.renderer = replayer->renderer,
		.commands = &run->record.commands,
		.env = &run->record.env,
		.said = strbuf_text(&run->said),
	};
	AUTO(capture) *log = NULL;
	AUTO(error) *untimed = count > 1 ? take_frame_times(&passes[1], &log, &result) : NULL;
	if (untimed)
		log_warning("%s: %s: no frame times: %s", run->side->name, run->title,
			    untimed->message);

	struct output *file = NULL;
	TRY(run_open_draft(run, &file));
	run_add_artifact(run, ARTIFACT_PROFILE, ".prof", file);
	AUTO_FREE char *text = measurements_format(&result);
	strbuf_deinit(&run->said);
	output_destroy(TAKE(passes->download.output));
	return output_write(file, text, strlen(text));
}

static char *player(struct side *side, const struct trace *trace)
{
	(void)trace;
	const char *line = template_of_replay(side);
	if (!line)
		error_destroy(find_replayer(side)); /* why there is none is for a pass to say */
	return template_program(text_or(line, text_or(notes_of(side)->start, PROGRAM)));
}

static void check(struct side *side, struct checklist *list)
{
	const struct gfxr_replayer *replayer = notes_of(side);
	if (template_of_replay(side))
		return;
	if (testbed_uploads(side->testbed, PROGRAM)) {
		checklist_add(list, true, "replayer", "will be uploaded");
		return;
	}
	if (checklist_failed(list, "replayer", find_replayer(side)))
		return;
	checklist_add(list, true, "replayer", "%s", replayer->start);
	checklist_add(list, true, "vulkan", "%s",
		      text_or(replayer->renderer,
			      "no device is named by vulkaninfo, if the board has it"));
	bool shows_frames = replayer->display || replayer->offscreen;
	checklist_add(list, true, "display", "%s%s", text_or(replayer->display, "none"),
		      shows_frames ? "" : ", so there will be no frame times or pictures");
	if (shows_frames && !replayer->measures && !replayer->overlay)
		checklist_add(list, true, "frames", "no times: they need Mesa's overlay layer");
}

const struct runner gfxreconstruct_runner = {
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
	.list_frames = gfxr_list_frames,
	.player = player,
	.check = check,
	.notes_size = sizeof(struct gfxr_replayer),
	.forget = forget,
};
