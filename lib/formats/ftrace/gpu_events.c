#include "formats/ftrace/gpu_events.h"

#include "base/mem.h"

#include <string.h>

/* clang-format off */
#define FENCE { "context" }, { "seqno" }
#define AMDGPU_JOB { FENCE, { "timeline" } }
#define I915_REQUEST \
	{ { "ctx" }, { "seqno" }, { 0 }, { "class", "engine" }, { "instance", "engine", true } }, \
	"engine "
#define I915_OLD_REQUEST { { "ctx" }, { "seqno" }, { 0 }, { "ring" } }, "ring "
#define MSM_JOB { { "id" }, { 0 }, { 0 }, { "ringid", "ring" } }, "ring "
#define FENCE_ADDRESS { "fence", .hexadecimal = true }, { 0 }
#define FENCE_ID { "fence_context", "fence" }, { "fence_seqno", "fence", true }

static const struct gpu_kind kinds[] = {
	{ "drm_vblank_event", GPU_VBLANK, .fields = { { "crtc" }, { "seq" } } },

	{ "dma_fence_signaled", GPU_DONE, FAMILY_FENCE, { FENCE } },
	{ "fence_signaled", GPU_DONE, FAMILY_FENCE, { FENCE } },
	{ "amdgpu_cs_ioctl", GPU_SUBMIT, FAMILY_FENCE, AMDGPU_JOB },
	{ "amdgpu_sched_run_job", GPU_RUN, FAMILY_FENCE, AMDGPU_JOB },
	{ "i915_request_add", GPU_SUBMIT, FAMILY_FENCE, I915_REQUEST },
	{ "i915_request_in", GPU_RUN, FAMILY_FENCE, I915_REQUEST },
	{ "i915_gem_request_add", GPU_SUBMIT, FAMILY_FENCE, I915_OLD_REQUEST },
	{ "i915_gem_request_in", GPU_RUN, FAMILY_FENCE, I915_OLD_REQUEST },

	{ "msm_gpu_submit", GPU_SUBMIT, FAMILY_MSM, MSM_JOB },
	{ "msm_gpu_submit_flush", GPU_RUN, FAMILY_MSM, MSM_JOB },
	{ "msm_gpu_submit_retired", GPU_DONE, FAMILY_MSM, MSM_JOB },

	{ "drm_sched_job", GPU_SUBMIT, FAMILY_SCHEDULER, { FENCE_ADDRESS, { "name", "ring" } } },
	{ "drm_run_job", GPU_RUN, FAMILY_SCHEDULER, { FENCE_ADDRESS, { "name", "ring" } } },
	{ "drm_sched_process_job", GPU_DONE, FAMILY_SCHEDULER, { FENCE_ADDRESS } },
	{ "drm_sched_job_queue", GPU_SUBMIT, FAMILY_SCHEDULER, { FENCE_ID, { "name", "ring" } } },
	{ "drm_sched_job_run", GPU_RUN, FAMILY_SCHEDULER, { FENCE_ID, { "name", "ring" } } },
	{ "drm_sched_job_done", GPU_DONE, FAMILY_SCHEDULER, { FENCE_ID } },
};
/* clang-format on */

const struct gpu_kind *gpu_kind_find(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (*kinds[i].name == *name && strlen(kinds[i].name) == length &&
		    !memcmp(kinds[i].name, name, length))
			return &kinds[i];
	}
	return NULL;
}
