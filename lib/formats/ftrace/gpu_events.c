#include "formats/ftrace/gpu_events.h"

#include "base/mem.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_NAME 64

/* Linux 6.17 prints "fence=CONTEXT:SEQNO". */
static const struct gpu_field joined_context = { "fence" }, joined_seqno = { "fence", NULL, true };

/* clang-format off */
#define FENCE \
	[GPU_KEY] = { "context", .otherwise = &joined_context }, \
	[GPU_SUBKEY] = { "seqno", .otherwise = &joined_seqno }
#define SIGNAL GPU_BY_FENCE, GPU_KEY_FENCE, { FENCE, [GPU_RING_NAME] = { "timeline", .optional = true } }

#define AMDGPU_JOB GPU_BY_AMDGPU, GPU_KEY_FENCE, { FENCE, [GPU_RING_NAME] = { "timeline" } }

#define I915_FENCE \
	[GPU_KEY] = { "ctx" }, [GPU_SUBKEY] = { "seqno" }, [GPU_DEVICE_NUMBER] = { "dev", .optional = true }
#define I915_REQUEST \
	GPU_BY_I915, GPU_KEY_FENCE, { I915_FENCE, [GPU_RING_NUMBER] = { "class", "engine" }, \
				      [GPU_RING_SUBNUMBER] = { "instance", "engine", true } }, "engine "
#define I915_OLD_REQUEST GPU_BY_I915, GPU_KEY_FENCE, { I915_FENCE, [GPU_RING_NUMBER] = { "ring" } }, "ring "

#define MSM_JOB \
	GPU_BY_MSM, GPU_KEY_MSM, { [GPU_KEY] = { "id" }, [GPU_RING_NUMBER] = { "ringid", "ring" }, \
				   [GPU_DETAIL] = { "elapsed", .optional = true } }, "ring "

#define SCHEDULER_RING [GPU_RING_NAME] = { "name", "ring" }, [GPU_DEVICE_NAME] = { "dev", .optional = true }
#define BY_ADDRESS(...) \
	GPU_BY_SCHEDULER, GPU_KEY_ADDRESS, { [GPU_KEY] = { "fence", .hexadecimal = true }, __VA_ARGS__ }
#define ENTITY [GPU_DETAIL] = { "entity", .hexadecimal = true, .optional = true }
#define BY_ID(...) \
	GPU_BY_SCHEDULER, GPU_KEY_FENCE, \
	{ [GPU_KEY] = { "fence_context", "fence" }, [GPU_SUBKEY] = { "fence_seqno", "fence", true }, __VA_ARGS__ }

static const struct gpu_kind kinds[] = {
	{ "drm_vblank_event", GPU_VBLANK, .fields = { [GPU_KEY] = { "crtc" }, [GPU_SUBKEY] = { "seq" } } },

	{ "dma_fence_signaled", GPU_DONE, SIGNAL },
	{ "fence_signaled", GPU_DONE, SIGNAL },

	{ "amdgpu_cs_ioctl", GPU_SUBMIT, AMDGPU_JOB },
	{ "amdgpu_sched_run_job", GPU_RUN, AMDGPU_JOB },

	{ "i915_request_add", GPU_SUBMIT, I915_REQUEST },
	{ "i915_request_in", GPU_RUN, I915_REQUEST },
	{ "i915_request_out", GPU_OUT, GPU_BY_I915, GPU_KEY_FENCE,
	  { I915_FENCE, [GPU_DETAIL] = { "completed", "completed?" } } },
	{ "i915_gem_request_add", GPU_SUBMIT, I915_OLD_REQUEST },
	{ "i915_gem_request_in", GPU_RUN, I915_OLD_REQUEST },

	{ "msm_gpu_submit", GPU_SUBMIT, MSM_JOB },
	{ "msm_gpu_submit_flush", GPU_RUN, MSM_JOB },
	{ "msm_gpu_submit_retired", GPU_DONE, MSM_JOB },

	{ "drm_sched_job", GPU_SUBMIT, BY_ADDRESS(SCHEDULER_RING, ENTITY) },
	{ "drm_run_job", GPU_RUN, BY_ADDRESS(SCHEDULER_RING) },
	{ "drm_sched_process_job", GPU_DONE, BY_ADDRESS() },
	{ "drm_sched_job_queue", GPU_SUBMIT, BY_ID(SCHEDULER_RING, [GPU_DETAIL] = { "fence_context", "fence" }) },
	{ "drm_sched_job_run", GPU_RUN, BY_ID(SCHEDULER_RING) },
	{ "drm_sched_job_done", GPU_DONE, BY_ID() },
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

static uint32_t intern_text(struct names *names, struct gpu_text text)
{
	return text.at ? names_intern(names, text.at, strnlen(text.at, MIN(text.length, MAX_NAME)))
		       : GPU_NO_NAME;
}

static uint32_t intern_number(struct names *names, const char *prefix, const uint64_t *numbers,
			      bool has_two)
{
	char name[MAX_NAME];
	int length = snprintf(name, sizeof(name), "%s%" PRIu64, prefix, numbers[0]);
	if (has_two)
		length += snprintf(name + length, sizeof(name) - length, ":%" PRIu64, numbers[1]);
	return names_intern(names, name, length);
}

struct gpu_event gpu_event_from(const struct gpu_kind *kind, const struct gpu_values *values,
				struct names *names)
{
	const uint64_t *numbers = values->numbers;
	struct gpu_event event = {
		.key = numbers[GPU_KEY],
		.subkey = (uint32_t)numbers[GPU_SUBKEY],
		.detail = numbers[GPU_DETAIL],
		.role = kind->role,
		.source = kind->source,
		.key_kind = kind->key_kind,
	};
	event.ring = kind->ring_prefix
			     ? intern_number(names, kind->ring_prefix, &numbers[GPU_RING_NUMBER],
					     kind->fields[GPU_RING_SUBNUMBER].name)
			     : intern_text(names, values->texts[GPU_RING_NAME]);
	event.device = kind->fields[GPU_DEVICE_NUMBER].name
			       ? intern_number(names, "card", &numbers[GPU_DEVICE_NUMBER], false)
			       : intern_text(names, values->texts[GPU_DEVICE_NAME]);
	return event;
}
