/* Private to merge: which rows of two runs of one frame are partners, and in what order they go. */
#pragma once

#include "model/apitrace_row.h"

#include <stddef.h>

/* The most rows of one frame that are held from each file, and so how far partners may drift. */
#define PAIRING_WINDOW_ROWS 65536

#define NO_PARTNER UINT32_MAX

struct row_window {
	struct apitrace_row rows[PAIRING_WINDOW_ROWS];
	uint32_t partners[PAIRING_WINDOW_ROWS]; /* in the other window */
	size_t count;
	bool ends_frame; /* no more rows of this frame will come */
};

struct pairing {
	struct row_window gpu, cpu;

	/* The CPU rows that are still free, as a list in file order for each hash of a number. */
	uint32_t first[2 * PAIRING_WINDOW_ROWS], next[PAIRING_WINDOW_ROWS];
};

/* One of the two may be NULL. Returns false to stop. */
typedef bool pairing_fn(void *context, const struct apitrace_row *gpu,
			const struct apitrace_row *cpu);

/*
 * Each window is full or ends its frame. Passes on and removes all rows if both end it, and
 * otherwise at least one: those that cannot find a partner among the rows to come.
 */
bool pairing_flush(struct pairing *pairing, pairing_fn *emit, void *context);
