/*
 * What texts that were read before stand for. A text is told by a hash of 128 bits alone, so a
 * look-up touches one place, and the hashing can be done on another thread. A zeroed struct knows
 * none. All are forgotten when they are too many.
 */
#pragma once

#include "formats/perf_script/lines.h"

struct digest {
	uint64_t low, high;
};

struct digest digest_of(struct script_text text);

struct meaning {
	struct digest key;
	uint32_t id;	/* plus one; 0 until the caller sets it */
	uint32_t lines; /* of the text */
};

struct known {
	struct meaning *slots; /* open addressing */
	size_t slot_count, count;
};

void known_deinit(struct known *known);

/* A text has one meaning in each @context. The result is valid until the next look-up. */
struct meaning *known_look_up(struct known *known, struct digest text, uint64_t context);
