/* All of a trace.dat but its events: how they are laid out, and where they lie. */
#pragma once

#include "formats/ftrace/dat_events.h"

struct dat_cpu {
	uint32_t number;
	uint64_t offset, size;
};

/* The ring buffers of one tracing instance. */
struct dat_buffer {
	char *name; /* empty for the top one */
	char clock[32];
	uint32_t page_size;
	bool packed;
	struct dat_cpu *cpus; /* those with data */
	size_t cpu_count;
};

/* What a CPU's "stats" file said. */
struct dat_cpu_stats {
	uint64_t cpu, overrun, read_events;
};

struct dat_header {
	struct dat_cursor file;
	int version;
	uint32_t page_size;
	struct dat_field commit, page_data; /* in each page, after its timestamp */
	struct dat_events *events;
	struct dat_buffer *buffers;
	size_t buffer_count;
	struct dat_cpu_stats *stats; /* of the top instance */
	size_t stats_count;
	uint32_t tick_multiplier, tick_shift; /* from ticks to nanoseconds; 0 if not needed */
};

void dat_header_deinit(struct dat_header *header);

#define DAT_MAGIC "\x17\x08\x44tracing"

/* The header is zeroed but for its cursor, which knows the input and the size. */
MUST_CHECK struct error *dat_header_read(struct dat_header *header);
