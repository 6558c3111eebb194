/* Metrics from samples whose times are known. Each expected value is worked out by hand. */
#include "unit.h"

#include "run/board_state.h"
#include "run/collectors/sensor_samples.h"

#include <stdio.h>

#define RECORD(name) CLEANUP(run_record_deinit) struct run_record name = { 0 }
#define MIB (1 << 20)

static void digest(const char *path, double start_s, double end_s, struct run_record *record)
{
	struct sampled_run run = { { start_s, end_s }, .pinned = &(struct readings){ 0 } };
	assert_ok(sensor_samples_digest(path, &run, record));
}

static void digest_sample(const char *name, double start_s, double end_s, struct run_record *record)
{
	AUTO_FREE char *path =
		xasprintf("%s/sensors/%s.sensors", getenv("BOARDPROF_TEST_DATA"), name);
	digest(path, start_s, end_s, record);
}

static void digest_text(const char *text, double start_s, double end_s, struct run_record *record)
{
	FILE *file = fopen("made.sensors", "w");
	assert_true(file && fputs(text, file) >= 0 && !fclose(file));
	digest("made.sensors", start_s, end_s, record);
}

/* NaN for a metric that must be absent. */
static void assert_metric(const struct run_record *record, const char *name, double expected)
{
	double value = board_state_value(&record->metrics, name);
	if (isnan(value) != isnan(expected) || fabs(value - expected) > 1e-5 * expected)
		fail_msg("%s is %.10g, not %.10g", name, value, expected);
}

static void assert_flag(const struct run_record *record, const char *part)
{
	assert_int_equal(record->flags.count, 1);
	assert_non_null(strstr(record->flags.items[0], part));
}

TEST(version_1_is_read)
{
	RECORD(record);
	digest_sample("battery.v1", 1142.56, 1143.26, &record);
	assert_metric(&record, "energy_j", 4.68 * 0.7);
	assert_metric(&record, "peak_celsius", 30);
	assert_metric(&record, "cpu_load_pct",
		      100 * (0.2 * 3 / 43 + 0.4 * 1 / 41 + 0.1 * 3 / 40) / 0.7);
}

TEST(each_driver_gives_its_busy_time_and_memory)
{
	static const struct {
		const char *sample, *metric;
		double value;
	} answers[] = {
		{ "amdgpu.v2", "gpu_busy_pct:gfx", 80 },
		{ "amdgpu.v2", "gpu_busy_pct:compute", 5 },
		{ "amdgpu.v2", "gpu_busy_ns:gfx:game", 0.8e9 },
		{ "amdgpu.v2", "gpu_busy_ns:gfx:helper", NAN },
		{ "amdgpu.v2", "gpu_peak_bytes", 297799680 },
		{ "i915.v2", "gpu_busy_pct:0000:00:02.0/render", 60 },
		{ "i915.v2", "gpu_busy_pct:0000:00:02.0/video", 60 },
		{ "i915.v2", "gpu_busy_ns:0000:00:02.0/video", 1.2e9 },
		{ "i915.v2", "gpu_busy_pct:0000:00:02.0/copy", 0 },
		{ "i915.v2", "gpu_busy_pct:0000:00:02.0/capacity-video", NAN },
		{ "i915.v2", "gpu_busy_pct:0000:04:00.0/render", 10 },
		{ "i915.v2", "gpu_peak_bytes", 96 * MIB },
		{ "msm.v2", "gpu_busy_pct:gpu", 70 },
		{ "msm.v2", "gpu_busy_ns:gpu:game", 0.6e9 },
		{ "msm.v2", "gpu_busy_ns:gpu:shot", 0.1e9 },
		{ "msm.v2", "gpu_peak_bytes", 66564096 },
		{ "msm.v2", "gpu_peak_bytes:shot", 4096 },
		{ "panfrost.v2", "gpu_busy_pct:fragment", 90 },
		{ "panfrost.v2", "gpu_busy_pct:vertex-tiler", 30 },
		{ "panfrost.v2", "gpu_busy_pct", 90 },
		{ "panfrost.v2", "gpu_busy_ns", 0.9e9 },
		{ "panthor-off.v2", "gpu_busy_pct", NAN },
		{ "panthor-off.v2", "gpu_peak_bytes:game", 40 * MIB },
		{ "v3d.v2", "gpu_busy_pct:bin", 10 },
		{ "v3d.v2", "gpu_busy_pct:render", 70 },
		{ "v3d.v2", "gpu_peak_bytes", 30 * MIB },
		{ "xe.v2", "gpu_busy_pct:rcs", 75 },
		{ "xe.v2", "gpu_busy_pct:ccs", 10 },
		{ "xe.v2", "gpu_peak_bytes", 52690944 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		RECORD(record);
		digest_sample(answers[i].sample, 100, 101, &record);
		assert_metric(&record, answers[i].metric, answers[i].value);
		if (strstr(answers[i].sample, "-off"))
			assert_flag(&record, "drivers/panthor/*/profiling");
		else
			assert_int_equal(record.flags.count, 0);
	}
}

#define CLIENT(pid, name, id, ms)                                                                  \
	pid "/comm:" name "\n" pid "/fdinfo/4:drm-driver:\tmsm\n" pid                              \
	    "/fdinfo/4:drm-client-id:\t" id "\n" pid "/fdinfo/4:drm-engine-gpu:\t" ms              \
	    "000000 ns\n"
#define GAME(ms) CLIENT("9", "a game", "1", ms)

/* Else the figure would depend on where between two samples the workload happened to end. */
TEST(a_workload_that_ends_between_samples_keeps_its_share)
{
	RECORD(record);
	digest_text("time_s 0.9\ntime_s 1.1\n" GAME("50") "time_s 1.3\n" GAME(
			    "150") "time_s 1.5\n" GAME("250") "time_s 1.7\n",
		    1, 1.68, &record);
	assert_metric(&record, "gpu_busy_pct", 50);
	assert_metric(&record, "gpu_busy_ns:gpu:a game", 0.34e9);
}

#define DESKTOP(ms) CLIENT("1", "systemd", "2", ms) CLIENT("80", "weston", "2", ms)

TEST(a_compositor_is_counted_within_the_run_and_logind_is_not_its_user)
{
	RECORD(record);
	digest_text("time_s 0\n" DESKTOP("7000") "time_s 2\n" DESKTOP("7200") "time_s 3\n" DESKTOP(
			    "7300") "time_s 4\n" DESKTOP("7400") "time_s 6\n" DESKTOP("7600"),
		    1, 5, &record);
	assert_metric(&record, "gpu_busy_ns:gpu:weston", 0.4e9);
	assert_metric(&record, "gpu_busy_ns:gpu:systemd", NAN);
}

TEST(what_cannot_be_known_is_left_out_and_said)
{
	const char *text =
		"time_s 1\n" GAME("0") "time_s 2\n" GAME("1500") "time_s 3\n" GAME("3000");
	RECORD(impossible);
	digest_text(text, 1, 3, &impossible);
	assert_int_equal(impossible.metrics.count, 0);
	assert_flag(&impossible, "more time than passed");
	RECORD(brief);
	digest_text(text, 1.9, 2.1, &brief);
	assert_int_equal(brief.metrics.count, 0);
	assert_flag(&brief, "they take 3 samples");
}

#define CLOCKS(time, real, asked)                                                                  \
	"time_s " time "\ncpu_khz:policy0 " real "\ncpu_asked_khz:policy0 " asked "\n"

TEST(a_clock_that_is_following_its_governor_is_not_held)
{
	RECORD(following);
	digest_text(CLOCKS("1", "600", "1800") CLOCKS("2", "600", "1200")
			    CLOCKS("3", "1200", "1200"),
		    1, 3, &following);
	assert_int_equal(following.flags.count, 0);
	RECORD(held);
	digest_text(CLOCKS("1", "1800", "1800") CLOCKS("2", "600", "1800")
			    CLOCKS("3", "600", "1800"),
		    1, 3, &held);
	assert_flag(&held, "policy0 ran at 600 kHz, though the kernel asked for 1800");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_1_is_read),
		cmocka_unit_test(each_driver_gives_its_busy_time_and_memory),
		cmocka_unit_test(a_workload_that_ends_between_samples_keeps_its_share),
		cmocka_unit_test(a_compositor_is_counted_within_the_run_and_logind_is_not_its_user),
		cmocka_unit_test(what_cannot_be_known_is_left_out_and_said),
		cmocka_unit_test(a_clock_that_is_following_its_governor_is_not_held),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
