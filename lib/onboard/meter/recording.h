/*
 * A perf.data in the format that perf writes to a pipe: it has no index, so what was written before
 * a crash can be read.
 *
 * The board's disk may be small, or its memory. Once the file has a quarter of the space that was
 * free, or 1 GiB, samples lose their copies of the stack, which leaves self time right. At a half
 * they are left out, and counted as lost.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* With a copy, the registers and the stack follow these. */
#define RECORDING_SAMPLE_TYPE                                                                      \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |                \
	 PERF_SAMPLE_CALLCHAIN)

union record {
	struct perf_event_header header;
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

struct recording {
	int fd;
	unsigned register_count; /* 0 without copies */
	uint64_t size, written, free_bytes;
	bool has_news, has_failed;
	uint64_t waiting_samples;
	uint64_t uncopied, unwritten; /* samples */
	size_t waiting_bytes;
	char *waiting;
};

/* Returns an errno or 0. */
int recording_open(struct recording *recording, const char *path,
		   const struct perf_event_attr *attr);
void recording_close(struct recording *recording);

/* One of the kernel's, which may be changed. */
void recording_add(struct recording *recording, union record *record);

/* What the kernel would have said of @thread earlier: @fields, and then @text unless it is NULL. */
struct made_record {
	uint32_t type;
	uint16_t misc;
	pid_t pid, thread;
	const void *fields;
	size_t fields_size;
	const char *text;
};

void recording_make(struct recording *recording, const struct made_record *made);

/* After every ring has been emptied once. A reader need sort only two rounds by time. */
void recording_end_round(struct recording *recording);
