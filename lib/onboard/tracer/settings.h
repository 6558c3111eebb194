/* A tracer's options, after the environment has had its say and defaults are filled in. */
#pragma once

#include "onboard/tracer/boardprof_tracer.h"
#include "onboard/tracer/layout.h"

#include <limits.h>

enum bpt_clock_choice {
	BPT_CLOCK_AUTO,
	BPT_CLOCK_SYSTEM,
	BPT_CLOCK_COUNTER
};

struct bpt_settings {
	char output[PATH_MAX]; /* absolute, or "" for none */
	char producer[BPT_MAX_PRODUCER + 1];
	uint64_t ring_bytes; /* a power of two */
	uint64_t policy, interval_ms, margin_ms, sample_ms;
	uint64_t file_count, file_writes, file_bytes;
	uint64_t keep; /* never replace a file */
	uint64_t clock;
	void (*sample)(void *data);
	void *sample_data;
	void (*window)(void *data, bool opens);
};

int bpt_settings_init(struct bpt_settings *settings, const struct bpt_options *options);

/* What the environment asks for. */
const char *bpt_settings_output(void);
enum bpt_clock_choice bpt_settings_clock(void);
bool bpt_settings_mute(const char *type_name);
