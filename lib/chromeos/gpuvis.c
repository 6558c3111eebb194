#include "chromeos/gpuvis.h"

#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "chromeos/frame_loop.h"
#include "chromeos/gpuvis_capture.h"
#include "run/runners/apitrace/replayer.h"
#include "run/template.h"

#include <poll.h>

struct gpuvis {
	struct side *side;
	const struct trace *trace;
	const struct frame_loop *loop; /* NULL if none is asked for */
	struct gpuvis_capture capture;
	bool asks, captured;
};

static struct error *check_config(const struct gpuvis_config *config, struct frame_loop *loop)
{
	if (!config->working_dir)
		return error_new("GpuVis.chromeOSWorkingDir is missing");
	for (size_t i = 0; i < config->env.count; i++) {
		const char *entry = config->env.items[i];
		if (!shell_name_length(entry) || entry[shell_name_length(entry)] != '=')
			return error_new("GpuVis.chromeOSEnvVar: expected NAME=value, found \"%s\"",
					 entry);
	}
	return config->frame_loop ? frame_loop_parse(config->frame_loop, loop) : NULL;
}

static struct error *write_template(struct gpuvis *gpuvis, char **template)
{
	struct side *side = gpuvis->side;
	const struct pass_kind *passes[RUNNER_MAX_PASSES];
	apitrace_runner.list_passes(side, passes);
	AUTO_FREE char *plain = NULL;
	TRY(replayer_template(side, gpuvis->trace, passes[0], &plain));
	if (gpuvis->loop) {
		AUTO_FREE char *probe = frame_loop_probe(plain);
		JOB(job, .line = probe, .env = &side->env,
		    .timeout_ns = testbed_timeout_ns(side->testbed));
		TRY(job_run(side->testbed->lease, &job));
		if (job.status) {
			log_warning(
				"the replayer has no --loop-begin option, so frameLoop is ignored, and the whole replay is captured");
			gpuvis->loop = NULL;
		}
	}
	*template = frame_loop_apply(plain, gpuvis->loop);
	return NULL;
}

static struct error *watch_for_enter(void *context)
{
	struct gpuvis *gpuvis = context;
	char line[256];
	if (!gpuvis->asks || gpuvis->captured ||
	    poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 0) <= 0 ||
	    read(STDIN_FILENO, line, sizeof(line)) < 0)
		return NULL;
	progress_begin(gpuvis->capture.host->progress, PROGRESS_TIME, 0, "capturing");
	TRY(gpuvis_capture_take(&gpuvis->capture));
	gpuvis->captured = true;
	return error_of(ERROR_TIMEOUT, "the replay is no longer needed");
}

static struct error *replay_and_capture(struct gpuvis *gpuvis)
{
	struct testbed *testbed = gpuvis->side->testbed;
	struct lease *lease = testbed->lease;
	AUTO_FREE char *template = NULL;
	TRY(write_template(gpuvis, &template));
	AUTO_FREE char *line = NULL;
	TRY(template_fill(template, testbed, "/dev/null", &line));
	TRY(error_prefix(gpuvis_capture_start(&gpuvis->capture), "%s", gpuvis->capture.host->name));
	progress_end(gpuvis->capture.host->progress);

	gpuvis->asks = gpuvis->loop && isatty(STDIN_FILENO);
	progress_begin(lease->progress, PROGRESS_TIME, 0, "replaying %s", gpuvis->trace->name);
	if (gpuvis->asks)
		log_note("Press Enter once the loop is playing, to capture it.");
	JOB(job, .line = line, .env = &gpuvis->side->env, .timeout_ns = testbed_timeout_ns(testbed),
	    .kill_line = testbed->profiler->kill_command, .measured = true, .tick = watch_for_enter,
	    .context = gpuvis);
	AUTO(error) *err = job_run(lease, &job);
	progress_end(lease->progress);
	if (gpuvis->captured)
		return NULL;
	if (err || (err = job_check(&job)))
		return error_prefix(TAKE(err), "%s: %s", lease->name, gpuvis->trace->name);
	if (gpuvis->asks)
		return error_new(
			"the replay ended before Enter was pressed, so nothing was captured. Raise the count in frameLoop");
	return gpuvis_capture_take(&gpuvis->capture);
}

static struct error *use_boards(struct gpuvis *gpuvis, struct lease **leases)
{
	for (int i = 0; i < 2; i++)
		if (leases[i]->lost)
			return error_new("%s: %s", leases[i]->name, leases[i]->lost->message);
	TRY(testbed_stage(gpuvis->side->testbed, gpuvis->trace));
	TRY(replay_and_capture(gpuvis));
	return gpuvis_capture_fetch(&gpuvis->capture);
}

static struct error *capture_on_boards(struct gpuvis *gpuvis)
{
	struct testbed *testbed = gpuvis->side->testbed;
	struct lease *leases[] = { testbed->lease, gpuvis->capture.host };
	struct error *err = lease_take_all(leases, 2);
	if (!err)
		err = use_boards(gpuvis, leases);
	progress_end(leases[1]->progress);
	err = error_first(err, lease_release(leases[1]));
	err = error_first(err, testbed_unstage(testbed));
	return error_first(err, lease_release(leases[0]));
}

static char *file_ending_in(const struct strlist *files, const char *ending)
{
	for (size_t i = 0; i < files->count; i++)
		if (text_ends_with(files->items[i], ending))
			return files->items[i];
	return NULL;
}

static struct error *show(const struct gpuvis_config *config, const struct strlist *files)
{
	for (size_t i = 0; i < files->count; i++)
		log_result("OutFile=%s", files->items[i]);
	char *cpu = file_ending_in(files, ".dat"), *gpu = file_ending_in(files, ".i915-dat");
	if (!cpu)
		return error_new("trace-cmd-capture.sh left no .dat file");
	if (!config->viewer)
		return NULL;
	AUTO_FREE char *viewer = path_join(text_or(config->local_dir, "."), config->viewer);
	STRBUF(line);
	shell_add_words(&line, (char *const[]){ viewer, cpu, gpu }, gpu ? 3 : 2);
	log_note("Running %s", line.data);
	strbuf_adds(&line, " >/dev/null");
	AUTO(board) *here = board_create_local();
	COMMAND(command, .script = line.data, .timeout_ns = COMMAND_NO_TIMEOUT);
	return error_prefix(command_run(here, &command), "runGpuVis");
}

struct error *gpuvis_run(struct config *config, const struct plan_options *options)
{
	const struct gpuvis_config *settings = &config->gpuvis;
	struct frame_loop loop;
	TRY(error_prefix(check_config(settings, &loop), "%s", config->path));
	AUTO(plan) *plan = NULL;
	TRY(plan_create(config, options, &plan));
	if (plan->settings.command)
		return error_new(
			"%s: -tool gpuvis replays a trace; for a command, use collect: [\"ftrace\"]",
			config->path);
	if (plan->side_count > 1 || plan->workload_count > 1)
		log_warning(
			"-tool gpuvis uses only the first device and the first trace: %s and %s",
			plan->sides->name, plan->workloads->source);
	TRY(path_make_dirs(text_or(settings->local_dir, ".")));

	const struct testbed *testbed = plan->sides->testbed;
	const struct device_config *guest = testbed->lease->device;
	struct profiler_config host_settings = { .target_trace_dir = settings->working_dir };
	struct device_config host = { .profile = { guest->profile.tunnel
							   ? &guest->profile.tunnel->server
							   : guest->profile.ssh,
						   .profiler = &host_settings } };
	AUTO(lease) *host_lease = NULL;
	TRY(lease_create(&plan->owner, &host, "host OS", &host_lease));
	AUTO(trace) *trace = NULL;
	TRY(trace_obtain(plan->workloads->entry, &plan->settings, false, testbed->lease->progress,
			 &trace));

	struct gpuvis gpuvis = {
		plan->sides,
		trace,
		settings->frame_loop ? &loop : NULL,
		{ host_lease, settings, testbed->profiler,
		  text_or(guest->device.exec_env, plan->sides->name) },
	};
	TRY(plan_vet(plan, &apitrace_runner, trace));
	struct error *err = capture_on_boards(&gpuvis);
	if (!err)
		err = show(settings, &gpuvis.capture.files);
	gpuvis_capture_deinit(&gpuvis.capture);
	return err;
}
