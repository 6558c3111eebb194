/*
 * Reading a log takes three steps. collect.c sorts the records into streams, one for each kind and
 * key. model.c finds the elements and pads that the keys name. links.c works out what no tracer
 * logs: which pad feeds which element, which elements are queues, and how long data waits in them.
 */
#pragma once

#include "formats/gst_log/lines.h"
#include "model/pipeline.h"

#define STREAM_MAX_FIELDS 3

struct record_stream {
	enum record_kind kind;
	const char *texts[RECORD_MAX_TEXTS]; /* those that make up the key */
	int64_t numbers[RECORD_MAX_NUMBERS]; /* of the latest record */
	struct series *fields[STREAM_MAX_FIELDS];
	size_t index, records;

	/* At its first record: the thread, and what that had last logged of the same kind. */
	uint64_t thread;
	struct record_stream *previous;
	size_t previous_records;

	/* For times that began before the thread's record before them: the time since that
	 * record. */
	struct series overlaps;
	size_t garbled; /* buffer records that were made from a list */

	struct pad *pad; /* that pushed */
};

/* From the stats tracer. */
struct declaration {
	enum record_kind kind;
	int64_t index, parent;
	const char *name, *type;
	bool is_bin, is_ghost, is_src;
};

struct log {
	struct pipeline *pipeline;
	struct record_stream **streams; /* in order of their first records */
	size_t stream_count;
	struct declaration *declarations;
	size_t declaration_count;
};

void log_deinit(struct log *log);

/* Until the model is built, the pad of a buffer's or detection's row is its stream's index. */
MUST_CHECK struct error *log_collect(struct log *log, struct input *input);
MUST_CHECK struct error *log_infer_flow(struct log *log);
