/* What a kernel trace says of GPU jobs and displays, whatever the driver. */
#pragma once

#include <stdint.h>

enum gpu_role {
	GPU_SUBMIT, /* the detail is the scheduler's entity, or 0 */
	GPU_RUN,
	GPU_OUT,    /* of the engine: done if the detail is not 0, else preempted */
	GPU_DONE,   /* the detail is the run time in ns by the GPU's own clock, or 0 */
	GPU_VBLANK, /* the key is the CRTC and the sequence number */
};

/* Who tells. One job may be told of by its driver, by the DRM scheduler and by its fence. */
enum gpu_source {
	GPU_BY_FENCE,
	GPU_BY_SCHEDULER,
	GPU_BY_AMDGPU,
	GPU_BY_I915,
	GPU_BY_MSM,
	GPU_SOURCES
};

/* Keys mean something only among their own kind. */
enum gpu_key_kind {
	GPU_KEY_FENCE, /* its context and sequence number */
	GPU_KEY_ADDRESS,
	GPU_KEY_MSM,
};

#define GPU_NO_NAME UINT32_MAX

struct gpu_event {
	int64_t ns;
	uint64_t key, detail;
	uint32_t subkey;
	uint32_t ring, device; /* among the trace's GPU names. A fence's ring is its timeline */
	uint32_t task;	       /* in whose context it happened */
	uint8_t role, source, key_kind;
};
