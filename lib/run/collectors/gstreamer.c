/*
 * The gstreamer collector. It tries the ways of tracing a pipeline from the best to the worst, each
 * on a small pipeline in the workload's environment, and sets the variables of the first that
 * works.
 */
#include "run/collector.h"

#include "base/log.h"
#include "base/path.h"
#include "base/programs.h"
#include "base/shell.h"
#include "base/text.h"
#include "onboard/gst-plugin/records.h"
#include "remote/job.h"
#include "run/collectors/gstreamer_top.h"
#include "run/collectors/process_window.h"
#include "run/collectors/tracer_files.h"

#define DIRECTORY "gstreamer"
#define PLUGIN_FILE "libgstboardprof.so"
#define MAX_LOGS 100

static const char gstreamer_script[] = {
#include "run/collectors/gstreamer.sh.inc"
};

static const struct fallback {
	const char *function, *name, *tracers;
} fallbacks[] = {
	{ "try_shark", "GstShark's tracers",
	  "proctime;interlatency;scheduletime;framerate;bitrate;queuelevel;cpuusage" },
	{ "try_core", "GStreamer's core tracers", "latency(flags=pipeline+element);rusage" },
};

static char *board_path(const struct run *run, const char *name)
{
	return xasprintf("%s/" DIRECTORY "/%s", run->side->testbed->lease->work_dir, name);
}

static struct error *call(struct run *run, const char *commands, struct strbuf *answer)
{
	struct lease *lease = run->side->testbed->lease;
	STRBUF(script);
	lease_begin_script(lease, &script);
	strbuf_adds(&script, "dir=$work/" DIRECTORY "\nplugin=$dir/plugin/" PLUGIN_FILE "\n");
	shell_export(&script, &run->side->env);
	strbuf_adds(&script, commands);
	return board_run(lease->board, script.data, answer);
}

/* Sets *@why_not, or else adds the variables that the way needs. @is_foreign may be NULL. */
static struct error *try_way(struct run *run, const char *function, char **why_not,
			     bool *is_foreign)
{
	STRBUF(answer);
	AUTO_FREE char *commands = xasprintf("%s%s", gstreamer_script, function);
	TRY(call(run, commands, &answer));
	free(TAKE(*why_not));
	AUTO_FREE char *foreign = answer_text(&answer, "foreign");
	if (is_foreign)
		*is_foreign = foreign;
	AUTO_FREE char *works = answer_text(&answer, "works");
	if (!works) {
		*why_not = answer_text(&answer, "why") ?: xstrdup("the trial gave no answer");
		return NULL;
	}
	STRLIST(lines);
	strlist_split(&lines, answer.data, "\n");
	for (size_t i = 0; i < lines.count; i++)
		if (text_after(lines.items[i], "env "))
			strlist_add(&run->env, text_after(lines.items[i], "env "));
	return NULL;
}

/* Installed, a link to it lies beside the programs; else it is in the checkout. */
static const char *const own_plugins[] = {
	PLUGIN_FILE,
	"../build/gstreamer-1.0/" PLUGIN_FILE,
	"../build/board-arm64/gstreamer-1.0/" PLUGIN_FILE,
};

static struct error *try_upload(struct run *run, const char *local, char **why_not,
				bool *is_foreign)
{
	AUTO(payload) *payload = NULL;
	TRY(payload_open(local, &payload));
	AUTO_FREE char *remote = board_path(run, "plugin/" PLUGIN_FILE);
	TRY(upload_run(run->side->testbed->lease, &(struct upload){ payload, remote }));
	return try_way(run, "try_uploaded", why_not, is_foreign);
}

/* Sets *@why_not if our plugin cannot be had. One that the user named must work. */
static struct error *provide_plugin(struct run *run, char **why_not)
{
	const char *named = run->side->testbed->profiler->gstreamer_plugin;
	if (named) {
		TRY(try_upload(run, named, why_not, NULL));
		return *why_not ? error_new("%s cannot be used: %s", named, *why_not) : NULL;
	}
	TRY(try_way(run, "try_plugin", why_not, NULL));
	if (!*why_not)
		return NULL;
	free(*why_not);
	*why_not = xstrdup("it was not built here");
	bool was_tried = false;
	for (size_t i = 0; *why_not && i < ARRAY_SIZE(own_plugins); i++) {
		AUTO_FREE char *path = programs_path(own_plugins[i]);
		AUTO_FREE char *own = realpath(path, NULL);
		/* That one is for another processor says nothing of why the right one failed. */
		AUTO_FREE char *why = NULL;
		bool is_foreign = false;
		if (own)
			TRY(try_upload(run, own, &why, &is_foreign));
		if (own && !(is_foreign && was_tried)) {
			free(*why_not);
			*why_not = TAKE(why);
		}
		was_tried |= own != NULL;
	}
	return NULL;
}

/* The user's own value stays in front. */
static void extend(struct run *run, const char *name, char separator, const char *more)
{
	const char *given = env_value(&run->side->env, name);
	if (text_is_empty(given))
		strlist_addf(&run->env, "%s=%s", name, more);
	else
		strlist_addf(&run->env, "%s=%s%c%s", name, given, separator, more);
}

/* Takes @path over. */
static void watch_live(struct run *run, char *path)
{
	run->watch =
		(struct watch){ path, gstreamer_show_live, run->side->testbed->lease->progress };
}

static struct error *start_plugin(struct run *run)
{
	if (!strstr(text_or(env_value(&run->side->env, "GST_TRACERS"), ""), "boardprof"))
		extend(run, "GST_TRACERS", ';', "boardprof");
	if (run->side->testbed->profiler->live) {
		watch_live(run, board_path(run, "live"));
		strlist_addf(&run->env, "BOARDPROF_GST_LIVE=%s", run->watch.path);
	}
	return tracer_files_prepare(run);
}

static void start_fallback(struct run *run, const struct fallback *fallback, const char *why)
{
	AUTO_FREE char *log = board_path(run, "log.%p"), *folder = board_path(run, "shark");
	extend(run, "GST_TRACERS", ';', fallback->tracers);
	extend(run, "GST_DEBUG", ',', "GST_TRACER:7");
	strlist_addf(&run->env, "GST_DEBUG_FILE=%s", log);
	strlist_add(&run->env, "GST_DEBUG_NO_COLOR=1");
	strlist_add(&run->env, "GST_SHARK_CTF_DISABLE=1");
	strlist_addf(&run->env, "GST_SHARK_LOCATION=%s", folder);
	strlist_addf(&run->env, "HAILO_PROFILE_LOCATION=%s", folder);
	log_warning(
		"%s: using %s, which cost more and tell less%s. boardprof's plugin is not on the "
		"board, and cannot be sent: %s. Build it for the board (make board-arm64), and "
		"install it there or name it with -gstreamer-plugin",
		run->side->name, fallback->name,
		run->side->testbed->profiler->live ? ", and have no live view" : "", why);
}

static struct error *gstreamer_start(struct run *run)
{
	const struct profiler_config *profiler = run->side->testbed->profiler;
	if (profiler->pid && profiler->live)
		watch_live(run, process_window_live_path(run));
	if (profiler->pid)
		return tracer_files_prepare(run);
	AUTO_FREE char *why_not_ours = NULL;
	AUTO_FREE char *why_not = NULL;
	TRY(call(run, "mkdir -p \"${plugin%/*}\"", NULL));
	TRY(provide_plugin(run, &why_not_ours));
	if (!why_not_ours)
		return start_plugin(run);
	for (size_t i = 0; i < ARRAY_SIZE(fallbacks); i++) {
		TRY(try_way(run, fallbacks[i].function, &why_not, NULL));
		if (!why_not) {
			start_fallback(run, &fallbacks[i], why_not_ours);
			return NULL;
		}
	}
	return error_new("no tracer works on the board: %s. As for boardprof's plugin: %s", why_not,
			 why_not_ours);
}

static bool fell_back(const struct run *run)
{
	AUTO_FREE char *log = board_path(run, "log.%p");
	AUTO_FREE char *setting = xasprintf("GST_DEBUG_FILE=%s", log);
	return strlist_has(&run->env, setting);
}

static struct error *gstreamer_stop(struct run *run)
{
	if (!fell_back(run))
		return tracer_files_expect(run);
	STRBUF(listing);
	TRY(call(run, "cd \"$dir\" && grep -ls ':0:: ' log.* || true", &listing));
	STRLIST(names);
	strlist_split(&names, strbuf_text(&listing), "\n");
	if (names.count > MAX_LOGS)
		strlist_addf(&run->record.flags, "lost files: only %d of %zu logs were fetched",
			     MAX_LOGS, names.count);
	for (size_t i = 0; i < MIN(names.count, MAX_LOGS); i++) {
		AUTO_FREE char *name = path_join(DIRECTORY, names.items[i]);
		AUTO_FREE char *suffix = i ? xasprintf(".gst-%zu.log", i + 1) : xstrdup(".gst.log");
		TRY(run_expect_file(run, name, suffix, ARTIFACT_CAPTURE));
	}
	return NULL;
}

static struct error *gstreamer_digest(struct run *run)
{
	size_t files = 0;
	uint64_t events = 0;
	if (!fell_back(run))
		TRY(tracer_files_digest(run, GSTREC_PRODUCER, &files, &events));
	if (events || run_file_path(run, ".gst.log"))
		return NULL;
	const struct profiler_config *profiler = run->side->testbed->profiler;
	if (profiler->collects_any && !files)
		return NULL;
	if (profiler->pid)
		return collector_found_nothing(run, "gstreamer",
					       "the process has not started a pipeline");
	return collector_found_nothing(
		run, "gstreamer",
		files ? "the workload started GStreamer, but no pipeline, or was killed at once"
		      : "the workload ran no GStreamer pipeline, or ran it without the variables "
			"that it was given (sudo, a container, a service, GST_TRACERS or "
			"GST_PLUGIN_PATH set inside it; use -env for those)");
}

const struct collector gstreamer_collector = {
	.name = "gstreamer",
	.cost = COST_LIGHT,
	.metrics = METRICS("buffers_per_s", "latency_p50_ns", "latency_p99_ns", "element_total_ns",
			   "cpu_total_ns"),
	.measures_work = true,
	.start = gstreamer_start,
	.stop = gstreamer_stop,
	.digest = gstreamer_digest,
};
