/* What a MediaPipe trace holds beyond spans: what its own reporter counts, and its histograms. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A PROCESS record of a calculator. */
struct calculator_call {
	int64_t time_ns; /* its start, own or borrowed; else its finish */
	int64_t duration_ns, input_latency_ns;
	uint32_t name;
	int32_t thread;
	bool has_start; /* of its own */
	bool completed;
};

/* The sum of all that were written for one calculator and measure. */
struct calculator_histogram {
	uint32_t calculator, measure; /* names of the trace */
	int64_t total_ns, interval_ns;
	int64_t *counts; /* the last has no upper end */
	size_t count;
};

struct calculator_setup {
	uint32_t calculator;
	int64_t open_ns, close_ns; /* -1 if not measured */
};

struct calculators {
	struct calculator_call *calls;
	size_t call_count;
	int64_t first_start_ns, last_finish_ns; /* of all PROCESS records */
	struct calculator_histogram *histograms;
	size_t histogram_count;
	struct calculator_setup *setups;
	size_t setup_count;
};

void calculators_destroy(struct calculators *calculators);
