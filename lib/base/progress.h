/*
 * One line about long work: its phase, how far it is, its rate and the time left. A terminal gets
 * a live line for each progress that exists, once a phase has lasted long enough to be seen.
 * Every function accepts NULL, and may be called from any thread.
 */
#pragma once

#include "base/mem.h"

#include <stdbool.h>
#include <stdint.h>

enum progress_unit {
	PROGRESS_TIME, /* nothing to count: shows the time so far */
	PROGRESS_BYTES,
	PROGRESS_FRAMES,
};

/* With @plain_lines, a log that is no terminal gets each phase, and the state every 10 s. */
struct progress *progress_create(const char *label, bool plain_lines);
void progress_destroy(struct progress *progress);
DEFINE_AUTO(progress)

/* Starts a phase of @total units; 0 means unknown. */
void progress_begin(struct progress *progress, enum progress_unit unit, uint64_t total,
		    const char *format, ...) PRINTF(4, 5);
void progress_set(struct progress *progress, uint64_t done);
void progress_add(struct progress *progress, uint64_t more);

/* Shows @lines below the phase's own until the next call; a log that is no terminal keeps them. */
void progress_show(struct progress *progress, const char *lines);

/* Ends the phase, and takes its line away. */
void progress_end(struct progress *progress);
