/* Private to merge: the state of one, which merge.c advances and merge_checks.c judges. */
#pragma once

#include "formats/apitrace/merge.h"
#include "formats/apitrace/pairing.h"
#include "formats/apitrace/scan.h"
#include "formats/apitrace/writer.h"

struct call_place {
	bool known;
	uint32_t number;
	uint64_t frame;
};

struct merge_input {
	struct input *input;
	struct apitrace_scan *scan;
	const char *file;
	const struct apitrace_facts *facts;
	const struct names *names;
	struct row_window *window;

	struct apitrace_event event; /* read, and not yet dealt with */
	int64_t finished_ns;	     /* of the frame before; 0 if none is waiting */
	bool has_gpu, has_cpu, has_pixels;

	/* Call numbers rise from frame to frame, unless the replay looped or had several traces. */
	struct call_place lowest;		   /* in this frame */
	struct call_place highest, highest_before; /* so far; in the frames before this */
	bool went_back;
};

struct merger {
	const struct apitrace_merge_options *options;
	struct apitrace_merge_result *result;
	struct merge_input gpu, cpu;
	const struct merge_input *timekeeper; /* whose rendering_finished lines are kept */
	size_t rendered_written;
	char *first_lone; /* describes the first row without a partner */
	char *first_crossing;
	unsigned crossings;
	struct error *refusal;
	uint32_t same_name[APITRACE_MAX_NAMES]; /* a GPU name's number in the CPU file, plus one */
	struct pairing pairing;
	struct profile_writer writer;
};

static inline bool merger_has_ended(const struct merger *merger)
{
	return merger->gpu.event.kind == APITRACE_END && merger->cpu.event.kind == APITRACE_END;
}

/* For each pair of rows, after each frame, and at the end. */
MUST_CHECK struct error *merger_check_pair(struct merger *merger, const struct apitrace_row *gpu,
					   const struct apitrace_row *cpu);
MUST_CHECK struct error *merger_check_frame(struct merger *merger);
MUST_CHECK struct error *merger_check_whole(struct merger *merger);
