#include "measures/sched/gpu_drivers.h"

#include "base/text.h"

const struct gpu_driver gpu_drivers[GPU_SOURCES] = {
	[GPU_BY_SCHEDULER] = {
		.start_advice = "that takes gpu_scheduler:drm_run_job, which Linux 5.4 and older lack",
	},
	[GPU_BY_AMDGPU] = {
		.shares_jobs = true,
		.start_advice = "record amdgpu:amdgpu_sched_run_job too",
	},
	[GPU_BY_I915] = {
		.preempts = true,
		.start_advice = "that takes i915_request_in, which a kernel has only with "
				"CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS. Total times may be too long, as a "
				"fence that nobody waits for is signalled late",
	},
	[GPU_BY_MSM] = {
		.shares_jobs = true,
		.start_advice = "Adreno 5xx has no msm_gpu_submit_flush, so record the events of "
				"gpu_scheduler too",
	},
};

/* panfrost calls the schedulers of all its job slots "pan_js". */
bool gpu_timeline_is_slot(const char *timeline)
{
	return text_after(timeline, "panfrost-js-");
}

/* xe gives each queue a scheduler, named by the class of engine and the queue's number. */
const char *gpu_engine_of_queue(const char *ring)
{
	static const char *const classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs", "gsccs" };
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		const char *number = text_after(ring, classes[i]);
		if (number && *number && !number[strspn(number, "0123456789")])
			return classes[i];
	}
	return NULL;
}
