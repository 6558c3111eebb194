/*
 * Streams the records of one file of the tracer library (docs/results.md). A file holds one
 * process, and makes sense alone even if it is one of a rotated set.
 *
 * A thread's events come in the order in which it recorded them, which is the order of their times
 * unless it gave the times itself. Threads take turns in batches, so the file as a whole is not
 * sorted. Times are CLOCK_MONOTONIC nanoseconds. The kinds of event and their values are those of
 * enum bpt_kind. Strings last as long as the reader, except a note's text.
 */
#pragma once

#include "io/input.h"
#include "onboard/tracer/boardprof_tracer.h"
#include "onboard/tracer/layout.h"

#define TRACER_PRODUCER_APP "app"
#define TRACER_PRODUCER_GSTREAMER "gstreamer"

/* The key of the notes that bpt_pause() and bpt_resume() leave: "paused" or "recording". */
#define TRACER_NOTE_STATE BPT_NOTE_STATE

/* Files with the same pid and start_ns are a rotated set, to be read in order of sequence. */
struct tracer_process {
	const char *producer;
	const char *name;
	const char *clock;   /* what was read: "tsc", "cntvct" or "clock_gettime" */
	const char *boot_id; /* or "" */
	int32_t pid, parent_pid;
	int64_t start_ns;	    /* when tracing began */
	int64_t realtime_offset_ns; /* add it to a time for Unix time */
	uint64_t sequence;	    /* from 0; a set that begins later has lost its oldest files */
};

struct tracer_type {
	uint32_t id; /* dense from 0; the same in all files of a rotated set, as are strings' ids */
	const char *name;
	const char *fields; /* "a,b", or "" */
};

enum tracer_record_kind {
	TRACER_EVENT,
	TRACER_THREAD, /* tid, text: its name. Precedes its events, and comes again if renamed */
	TRACER_NOTE,   /* tid, time_ns, key, track, text. Rotated files repeat earlier notes */
	TRACER_LOSS,   /* tid (0: unknown) lost events here, between time_ns and until_ns */
};

struct tracer_record {
	enum tracer_record_kind what;
	int32_t tid;
	int64_t time_ns;
	uint32_t track; /* a string's id, or 0 for the thread itself */

	enum bpt_kind kind; /* events of kinds that are newer than this reader are skipped */
	const struct tracer_type *type;
	uint32_t count;
	uint64_t values[BPT_MAX_VALUES]; /* 0 from count on */

	const char *key;
	const char *text; /* a note's lasts until the next record */

	uint64_t lost;
	int64_t until_ns;
};

enum tracer_ending {
	TRACER_CUT,	/* the program was killed or still runs, or the disk was full */
	TRACER_ROTATED, /* whole, and continued in the next file */
	TRACER_CLOSED,	/* whole, and the last */
};

/* What has been read so far; final after the last record. */
struct tracer_totals {
	enum tracer_ending ending;
	uint64_t events, lost;
	int64_t written_ns; /* the time of the last whole write, or of the start */
	uint64_t cut_bytes; /* of an unfinished chunk at the end */
};

/* Whether @head (input_head()) begins such a file, from @producer or, if that is NULL, from any. */
bool tracer_file_sniff(const char *head, size_t length, const char *producer);

struct tracer_reader;

/* Reads the header. @input must outlast the reader. */
MUST_CHECK struct error *tracer_reader_open(struct input *input, struct tracer_reader **out);
void tracer_reader_destroy(struct tracer_reader *reader);
DEFINE_AUTO(tracer_reader)

/* *@record lasts until the next call, and is NULL at the end. A file cut short is no error. */
MUST_CHECK struct error *tracer_reader_next(struct tracer_reader *reader,
					    const struct tracer_record **record);

const struct tracer_process *tracer_reader_process(const struct tracer_reader *reader);
const struct tracer_totals *tracer_reader_totals(const struct tracer_reader *reader);

/* The text of a track, a stream or a value from bpt_intern(); NULL for 0 or an unknown id. */
const char *tracer_reader_string(const struct tracer_reader *reader, uint64_t id);
