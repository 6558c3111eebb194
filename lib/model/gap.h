/* A stretch of a capture in which events were lost or not recorded: after its first time, and
 * before its last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gap {
	int64_t first_ns, last_ns;
};

/* Whether any of @gaps, which are in order and apart, reaches in between the two times. */
bool gaps_overlap(const struct gap *gaps, size_t count, int64_t start_ns, int64_t end_ns);
