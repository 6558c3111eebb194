/* Reads the text of `perf script` into stacks, those of each event on their own. */
#pragma once

#include "formats/perf_script/lines.h"
#include "io/input.h"

#define SCRIPT_MAX_EVENTS 256
#define SCRIPT_QUOTED_BYTES 100

struct script_event {
	char *text; /* as printed */
	size_t length;
	struct event_name name;
	bool has_periods, has_callers, has_inlined;
	struct stacks *stacks;
};

struct script {
	struct script_event events[SCRIPT_MAX_EVENTS];
	size_t event_count;
	int64_t lost;
	bool cut_off; /* in a line, whose sample is left out */

	uint64_t understood, foreign; /* lines */
	uint64_t first_foreign;
	char first_foreign_text[SCRIPT_QUOTED_BYTES];
};

void script_deinit(struct script *script);

/* @script starts zeroed. */
MUST_CHECK struct error *script_read(struct input *input, struct script *script);
