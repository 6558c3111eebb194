/* The sensors collector: a shell loop (sensors.sh) that samples the board five times a second. */
#include "run/collector.h"

#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/defaults.h"
#include "run/board_state.h"
#include "run/collectors/sensor_samples.h"

#define SUFFIX ".sensors"

static const char sensors_script[] = {
#include "run/collectors/sensors.sh.inc"
};

static struct error *call(struct lease *lease, const char *function)
{
	STRBUF(script);
	board_state_begin_script(lease, &script);
	shell_assign_path(&script, "proc",
			  text_or(lease->device->profile.control.procfs_root, DEFAULT_PROCFS_ROOT));
	strbuf_addf(&script, "%s%s", sensors_script, function);
	return board_run(lease->board, script.data, NULL);
}

static struct error *sensors_check(struct lease *lease)
{
	return call(lease, "check_supply");
}

static struct error *sensors_start(struct run *run)
{
	return call(run->side->testbed->lease, "start_sampler");
}

static struct error *sensors_stop(struct run *run)
{
	TRY(call(run->side->testbed->lease, "stop_sampler"));
	return run_expect_file(run, "sensors", SUFFIX, ARTIFACT_ATTACHMENT);
}

static struct error *sensors_digest(struct run *run)
{
	double start_s = (double)run->uptime_ns / NS_PER_S;
	struct sampled_run sampled = {
		{ start_s, start_s + (double)run->elapsed_ns / NS_PER_S },
		run->frames,
		&run->side->testbed->pinned,
	};
	return sensor_samples_digest(run_file_path(run, SUFFIX), &sampled, &run->record);
}

const struct collector sensors_collector = {
	.name = "sensors",
	.check = sensors_check,
	.metrics = METRICS("peak_celsius", "cpu_load_pct", "energy_j", "energy_per_frame_j",
			   "gpu_busy_ns", "gpu_busy_pct", "gpu_peak_bytes"),
	.start = sensors_start,
	.stop = sensors_stop,
	.digest = sensors_digest,
};
