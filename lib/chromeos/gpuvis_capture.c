#include "chromeos/gpuvis_capture.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "experiment/loose_files.h"
#include "remote/download.h"
#include "remote/job.h"
#include "remote/upload.h"
#include "run/collectors/ftrace.h"

#define NEEDED_FREE_MIB 50
#define SCRIPT_TIMEOUT_NS (300 * NS_PER_S)
#define STOP_UNDO "1-gpuvis"

static const char *const script_names[] = {
	"trace-cmd-setup.sh",	"trace-cmd-start-tracing.sh", "trace-cmd-capture.sh",
	"trace-cmd-command.sh", "trace-cmd-status.sh",	      "trace-cmd-stop-tracing.sh",
};

void gpuvis_capture_deinit(struct gpuvis_capture *capture)
{
	free(capture->script_dir);
	strlist_deinit(&capture->files);
}

static char *find_scripts(const char *local_dir)
{
	static const char *const places[] = { "sample", "scripts" };
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *dir = path_join(local_dir, places[i]);
		AUTO_FREE char *first = path_join(dir, script_names[0]);
		if (path_exists(first))
			return TAKE(dir);
	}
	return NULL;
}

static struct error *inspect_host(const struct gpuvis_capture *capture)
{
	STRBUF(script);
	lease_begin_script(capture->host, &script);
	strbuf_adds(
		&script,
		"echo \"free $(free_kib \"$work\")\"\n"
		"cd /sys/kernel/debug/tracing/events/i915 2>/dev/null || cd /sys/kernel/tracing/events/i915 2>/dev/null || exit 0\n"
		"for event in i915_request_in i915_request_out i915_request_submit; do\n"
		"[ -e $event ] || echo \"missing $event\"; done");
	STRBUF(answer);
	TRY(board_run(capture->host->board, script.data, &answer));
	int64_t free_kib;
	if (answer_int(&answer, "free", &free_kib) && free_kib < NEEDED_FREE_MIB << 10)
		return error_new("%s has %s free, and a capture needs %d MiB",
				 capture->host->trace_dir, text_bytes(free_kib * 1024.0).text,
				 NEEDED_FREE_MIB);
	AUTO_FREE char *missing = answer_text(&answer, "missing");
	if (missing)
		log_warning(
			"the kernel lacks %s, so GpuVis will show less of the GPU: it needs CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS",
			missing);
	return NULL;
}

static struct error *upload_scripts(const struct gpuvis_capture *capture)
{
	for (size_t i = 0; i < ARRAY_SIZE(script_names); i++) {
		AUTO_FREE char *local = path_join(capture->script_dir, script_names[i]);
		AUTO_FREE char *remote =
			xasprintf("%s/gpuvis/%s", capture->host->work_dir, script_names[i]);
		AUTO(payload) *payload = NULL;
		TRY(payload_open(local, &payload));
		payload->status.st_mode = 0755;
		TRY(upload_run(capture->host, &(struct upload){ payload, remote }));
	}
	return NULL;
}

/* The scripts report some failures only by printing ERROR. */
static char *script_line(const struct gpuvis_capture *capture, const char *calls)
{
	STRBUF(line);
	shell_assign(&line, "work", capture->host->work_dir);
	strbuf_addf(&line,
		    "cd \"$work/gpuvis\" || exit\n{ %s; } >../log 2>&1\nstatus=$?\ncat ../log\n"
		    "! grep ERROR ../log && exit $status",
		    calls);
	return strbuf_take(&line);
}

static struct error *run_scripts(const struct gpuvis_capture *capture, const char *calls)
{
	AUTO_FREE char *line = script_line(capture, calls);
	JOB(job, .line = line, .env = &capture->config->env, .timeout_ns = SCRIPT_TIMEOUT_NS,
	    .show_stdout = true);
	TRY(error_prefix(job_run(capture->host, &job), "%s", calls));
	return error_prefix(job_check(&job), "%s", calls);
}

struct error *gpuvis_capture_start(struct gpuvis_capture *capture)
{
	TRY(inspect_host(capture));
	const struct gpuvis_config *config = capture->config;
	AUTO_FREE char *dir = find_scripts(config->local_dir);
	if (!config->use_scripts) {
		if (dir)
			log_note(
				"Tracing with the ftrace collector. GpuVis.useScripts would run the scripts in %s.",
				dir);
		return ftrace_start(capture->host, capture->profiler);
	}
	if (!dir)
		return error_new(
			"GpuVis.useScripts is set, but %s has neither sample/%s nor scripts/%s",
			text_or(config->local_dir, "."), script_names[0], script_names[0]);
	log_warning(
		"GpuVis's scripts change the host OS for good: they make trace-cmd setuid root and trace_marker writable by all, and end everybody else's tracing");
	capture->script_dir = TAKE(dir);
	TRY(upload_scripts(capture));
	AUTO_FREE char *stop = script_line(capture, "./trace-cmd-stop-tracing.sh");
	JOB(undo, .line = stop, .env = &capture->config->env, .timeout_ns = SCRIPT_TIMEOUT_NS);
	TRY(job_record_undo(capture->host, STOP_UNDO, &undo));
	return run_scripts(capture, "./trace-cmd-setup.sh && ./trace-cmd-start-tracing.sh");
}

struct error *gpuvis_capture_take(struct gpuvis_capture *capture)
{
	if (!capture->script_dir)
		return ftrace_stop(capture->host);
	TRY(run_scripts(capture, "./trace-cmd-capture.sh"));
	return error_prefix(lease_undo(capture->host, STOP_UNDO, SCRIPT_TIMEOUT_NS),
			    "./trace-cmd-stop-tracing.sh");
}

struct transfer {
	struct lease *lease;
	struct download download;
};

static struct error *try_transfer(void *context)
{
	struct transfer *transfer = context;
	if (!transfer->download.size)
		TRY(download_size(transfer->lease, transfer->download.path,
				  &transfer->download.size));
	return download_run(transfer->lease, &transfer->download);
}

static struct error *fetch_draft(const struct gpuvis_capture *capture, const char *name,
				 struct output **draft)
{
	TRY(output_open_draft(text_or(capture->config->local_dir, "."), draft));
	AUTO_FREE char *path = path_join(capture->host->work_dir, name);
	struct transfer transfer = { capture->host, { path, path_base(name), .output = *draft } };
	TRY(lease_persist(capture->host, try_transfer, &transfer));
	return output_flush(*draft);
}

/* An earlier capture of the same name stays, and this one gets a number. */
static struct error *keep(struct gpuvis_capture *capture, struct output *draft, const char *name)
{
	bool taken = true;
	for (int number = 1; taken; number++) {
		AUTO_FREE char *file =
			number > 1 ? xasprintf("%s_%d_%s", capture->prefix, number, name)
				   : xasprintf("%s_%s", capture->prefix, name);
		AUTO_FREE char *path = path_join(capture->config->local_dir, file);
		TRY(output_commit_new(draft, path, &taken));
		if (!taken)
			strlist_add(&capture->files, path);
	}
	return NULL;
}

static struct error *fetch_ours(struct gpuvis_capture *capture)
{
	AUTO(output) *meta = NULL;
	AUTO(output) *pages = NULL;
	AUTO(output) *dat = NULL;
	TRY(fetch_draft(capture, FTRACE_META_FILE, &meta));
	TRY(fetch_draft(capture, FTRACE_PAGES_FILE, &pages));
	TRY(output_open_draft(text_or(capture->config->local_dir, "."), &dat));
	STRLIST(flags);
	TRY(ftrace_assemble(output_draft_path(meta), output_draft_path(pages), dat, &flags));
	for (size_t i = 0; i < flags.count; i++)
		log_warning("%s", flags.items[i]);
	AUTO_FREE char *stem = stamped_name("trace", '_', time(NULL));
	AUTO_FREE char *name = xasprintf("%s.dat", stem);
	return keep(capture, dat, name);
}

/* From 3.1 on trace-cmd writes version 7, which GpuVis rejects. The eleventh byte is the version.
 */
static struct error *convert_to_version_6(const struct gpuvis_capture *capture)
{
	AUTO_FREE char *line = script_line(
		capture,
		"is_7() { [ \"$(dd if=\"$1\" bs=1 skip=10 count=1 2>/dev/null)\" = 7 ]; }\n"
		"for file in *.dat; do ! is_7 \"$file\" || {\n"
		"trace-cmd convert --file-version 6 --compression none -i \"$file\" -o ../6.dat &&\n"
		"! is_7 ../6.dat && mv -f ../6.dat \"$file\"; } || echo ERROR; done");
	JOB(job, .line = line, .env = &capture->config->env, .timeout_ns = SCRIPT_TIMEOUT_NS);
	TRY(job_run(capture->host, &job));
	if (job.status)
		log_warning(
			"the capture is a trace.dat of version 7, which analyze reads but GpuVis does not, and the host OS could not convert it. Try: trace-cmd convert --file-version 6 --compression none -i FILE -o NEW");
	return NULL;
}

struct error *gpuvis_capture_fetch(struct gpuvis_capture *capture)
{
	if (!capture->script_dir)
		return fetch_ours(capture);
	TRY(convert_to_version_6(capture));
	STRBUF(script);
	lease_begin_script(capture->host, &script);
	strbuf_adds(
		&script,
		"cd \"$work\" && for file in gpuvis/*.*dat; do [ ! -f \"$file\" ] || printf '%s\\n' \"$file\"; done");
	STRBUF(answer);
	TRY(board_run(capture->host->board, script.data, &answer));
	STRLIST(names);
	strlist_split(&names, strbuf_text(&answer), "\n");
	for (size_t i = 0; i < names.count; i++) {
		AUTO(output) *draft = NULL;
		TRY(fetch_draft(capture, names.items[i], &draft));
		TRY(keep(capture, draft, path_base(names.items[i])));
	}
	return NULL;
}
