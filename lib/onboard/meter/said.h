/* Both ends of what a workload writes to stderr, however much that is. */
#pragma once

#include <stddef.h>

struct said {
	int fd; /* to read from; -1 after its end */
	size_t kept_bytes;
	char *bytes;
	size_t length;
};

void said_init(struct said *said, size_t kept_bytes);

/* Reads once. */
void said_read(struct said *said);

/*
 * Reads to the end, writes the first and last kept bytes to our own stderr, with one too many if
 * any were left out, and frees all.
 */
void said_finish(struct said *said);
