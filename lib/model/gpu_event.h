/* What a kernel trace says of GPU jobs and displays, whatever the driver. */
#pragma once

#include <stdint.h>

enum gpu_role {
	GPU_SUBMIT,
	GPU_RUN,
	GPU_DONE,
	GPU_VBLANK, /* the key is the CRTC and the sequence number */
};

/* Keys mean something only within a family. */
enum gpu_family {
	FAMILY_FENCE,
	FAMILY_SCHEDULER,
	FAMILY_MSM,
};

#define GPU_NO_RING UINT32_MAX

struct gpu_event {
	int64_t ns;
	uint64_t key;
	uint32_t subkey;
	uint32_t ring; /* among the trace's GPU names */
	uint32_t task; /* in whose context it happened */
	uint8_t role, family;
};
