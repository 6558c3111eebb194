/*
 * The frames collector. Mesa's overlay layer logs a Vulkan program from its first frame, so it goes
 * first; MangoHud logs OpenGL, and Vulkan too where there is no such layer.
 */
#include "run/collector.h"

#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "formats/frame_logs/columns.h"
#include "io/input_lines.h"
#include "measures/frames/frame_stats.h"
#include "results/capture.h"
#include "run/overlay.h"

#include <math.h>

#define DIRECTORY "frames"
#define OVERLAY_FILE "overlay.csv"
#define SUFFIX ".frames.csv"
#define RAW "raw-frames"

/* Up to 0.6.8, MangoHud writes its log in one go, when log_duration ends. That counts from a second
 * after the start, and rows begin up to so much later still. */
#define LATE_START_S 2
#define LOG_IS_WRITTEN                                                                             \
	"size=$(cat \"$work\"/" DIRECTORY "/*[0-9].csv 2>/dev/null | wc -c); "                     \
	"[ -s \"$work/" DIRECTORY "/" OVERLAY_FILE "\" ] || { [ $size -gt 0 ] && nap && nap && "   \
	"[ $size = $(cat \"$work\"/" DIRECTORY "/*[0-9].csv | wc -c) ]; }"

static const char frames_script[] = {
#include "run/collectors/frames.sh.inc"
};

static bool says(const struct strbuf *answer, const char *key)
{
	return answer_int(answer, key, &(int64_t){ 0 });
}

static struct error *probe(struct lease *lease, const struct strlist *env, struct strbuf *answer)
{
	STRBUF(script);
	lease_begin_script(lease, &script);
	shell_export(&script, env);
	overlay_add_probe(&script);
	strbuf_adds(&script, frames_script);
	TRY(board_run(lease->board, script.data, answer));
	if (says(answer, "overlay") || says(answer, "mangohud"))
		return NULL;
	return error_new(
		"the board has nothing to log frames with. Install MangoHud (mangohud), or "
		"for Vulkan, Mesa's overlay layer (in Debian, mesa-vulkan-drivers)");
}

static struct error *check(struct lease *lease)
{
	STRBUF(answer);
	return probe(lease, &(struct strlist){ 0 }, &answer);
}

static void enable_mangohud(struct run *run, const char *dir, const struct strbuf *answer)
{
	double duration_s = run->side->testbed->profiler->duration_s;
	bool flushes = says(answer, "flushes");
	if (!flushes && !duration_s) /* it would cost, and write nothing */
		return;
	STRLIST(lines);
	strlist_split(&lines, answer->data, "\n");
	for (size_t i = 0; i < lines.count; i++)
		if (text_after(lines.items[i], "env "))
			strlist_add(&run->env, text_after(lines.items[i], "env "));
	strlist_add(&run->env, says(answer, "overlay") ? "DISABLE_MANGOHUD=1" : "MANGOHUD=1");
	/* From 0.7.1, no_display also keeps the log from starting, so there the display is empty.
	 */
	AUTO_FREE char *own = flushes ? xstrdup("legacy_layout=0,background_alpha=0")
				      : xasprintf("no_display,log_duration=%.0f",
						  ceil(duration_s) + LATE_START_S);
	strlist_addf(&run->env,
		     "MANGOHUD_CONFIG=output_folder=%s,autostart_log=1,log_interval=0,%s", dir,
		     own);
	if (!flushes)
		run->may_stop_when = LOG_IS_WRITTEN;
}

static struct error *start(struct run *run)
{
	struct lease *lease = run->side->testbed->lease;
	STRBUF(answer);
	TRY(probe(lease, &run->side->env, &answer));
	AUTO_FREE char *dir = path_join(lease->work_dir, DIRECTORY);
	AUTO_FREE char *overlay = path_join(dir, OVERLAY_FILE);
	if (says(&answer, "overlay"))
		overlay_enable(run, overlay);
	if (says(&answer, "mangohud"))
		enable_mangohud(run, dir, &answer);
	return run_make_directory(run, DIRECTORY);
}

static struct error *stop(struct run *run)
{
	STRLIST(names);
	TRY(run_list_directory(run, DIRECTORY, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *name = path_join(DIRECTORY, names.items[i]);
		if (!text_ends_with(name, "_summary.csv"))
			TRY(run_expect_file(run, name, RAW, ARTIFACT_SCRATCH));
	}
	return NULL;
}

/* Without the frames of the warm-up, and without the row in which the program was stopped. */
static struct error *copy_log(const char *path, int64_t skipped, struct output *copy)
{
	AUTO(input) *input = NULL;
	TRY(input_open(path, &input));
	AUTO(line_reader) *lines = line_reader_create(input);
	for (bool in_rows = false;;) {
		struct line line;
		TRY(line_reader_next(lines, &line));
		if (!line.text || line.unterminated)
			return output_flush(copy);
		if (!in_rows || skipped-- <= 0)
			fprintf(output_stream(copy), "%s\n", line.text);
		in_rows = in_rows || frame_header_read(line.text, line.text + line.length,
						       &(struct frame_header){ 0 });
	}
}

/* Of several, as from a launcher and its game, the longest is taken. */
static struct error *digest(struct run *run)
{
	const struct profiler_config *profiler = run->side->testbed->profiler;
	const struct artifact *longest = NULL;
	size_t logs = 0;
	for (const struct artifact *file = run->artifacts;
	     file < run->artifacts + run->artifact_count; file++) {
		if (strcmp(file->suffix, RAW) != 0 || !file->download.size)
			continue;
		logs++;
		longest = longest && longest->download.size > file->download.size ? longest : file;
	}
	AUTO(output) *copy = NULL;
	AUTO(capture) *capture = NULL;
	TRY(run_open_draft(run, &copy));
	if (longest)
		TRY(copy_log(output_draft_path(longest->download.output),
			     profiler->skip_frames.value, copy));
	AUTO(error) *err = capture_open(output_draft_path(copy), &capture);
	if (err || (err = capture_load(capture)) || !capture->parts.frame_log)
		return collector_found_nothing(
			run, "frames",
			longest ? "too few frames were logged, or left after skipFrames"
				: "the workload showed no frames of OpenGL or Vulkan. OpenGL needs "
				  "MangoHud, which starts after a second; up to its version 0.6.8 it also "
				  "needs -duration, and a program that runs four seconds beyond that");
	if (logs > 1)
		strlist_addf(&run->record.flags, "frames: of %zu logs, the longest was kept", logs);
	struct view view = view_of(&capture->parts, PART_FRAMES, "");
	FRAMES(frames, &view);
	struct frame_stats stats = frame_stats_of(&frames);
	if (stats.timed)
		log_note("%s: %zu frames, %.2f fps, 1%% low %.2f fps", run->title, stats.timed,
			 stats.fps, stats.low_1_fps);
	run_add_artifact(run, ARTIFACT_CAPTURE, SUFFIX, TAKE(copy));
	return NULL;
}

const struct collector frames_collector = {
	.name = "frames",
	.cost = COST_LIGHT,
	.metrics = METRICS(FRAME_METRICS),
	.measures_work = true,
	.own_lines = "[MANGOHUD]",
	.check = check,
	.start = start,
	.stop = stop,
	.digest = digest,
};
