/*
 * The lines of a GStreamer debug log that are tracer records:
 *
 *	0:00:00.396815667 15431 0x563696122760 TRACE GST_TRACER :0:: proctime, element=(string)...
 *
 * Strings in a record are not quoted, so it is matched against a pattern rather than split.
 */
#pragma once

#include "io/input_chunks.h"

enum record_kind {
	RECORD_PROCTIME,
	RECORD_INTERLATENCY,
	RECORD_SCHEDULETIME,
	RECORD_BUFFER,
	RECORD_QUEUELEVEL,
	RECORD_DETECTIONS,
	RECORD_FRAMERATE,
	RECORD_BITRATE,
	RECORD_CPUUSAGE,
	RECORD_THREADMONITOR,
	RECORD_BUFFERDROP,
	RECORD_ELEMENT_LATENCY,
	RECORD_LATENCY,
	RECORD_PAD_LATENCY, /* between two "element_pad" */
	RECORD_REPORTED_LATENCY,
	RECORD_THREAD_RUSAGE,
	RECORD_PROC_RUSAGE,
	RECORD_STATS_BUFFER,
	RECORD_NEW_ELEMENT,
	RECORD_NEW_PAD,
	RECORD_ACCEPTED_CAPS,
	RECORD_KINDS,
	RECORD_OTHER = RECORD_KINDS, /* only counted; its name is the first text */
};

#define RECORD_MAX_LAYOUTS 32
#define RECORD_MAX_TEXTS 4
#define RECORD_MAX_NUMBERS 6

/* Numbers with a fraction are held in millionths. */
#define RECORD_ONE 1000000
#define RECORD_UNSET INT64_C(-1)

struct slice {
	const char *text;
	size_t length;
};

/* Its texts and numbers are in the order of its pattern, in lines.c. */
struct log_record {
	enum record_kind kind : 8;
	uint8_t layout;
	uint32_t pid;
	int64_t at_ns;
	uint64_t thread;
	struct slice texts[RECORD_MAX_TEXTS];
	int64_t numbers[RECORD_MAX_NUMBERS];
};

/* What one chunk holds. Texts point into it. */
struct log_chunk {
	struct log_record *records;
	size_t count, capacity;
	uint64_t lines;
	uint64_t damaged, first_damaged_line; /* from 1, within the chunk */
};

/* Makes a chunk's state a struct log_chunk. */
extern const struct chunk_options log_chunk_options;

/* Whether any line of @head comes from GStreamer's debug log. */
bool log_sniff(const char *head, size_t length);

/* As the log spells it. */
const char *record_layout_name(size_t layout);

/* Whether records of this name are read, or known to add nothing. */
bool record_is_known(const char *name);
