/*
 * One pass over what glretrace printed, as events in the order of the file. Memory does not grow
 * with the rows. The loader and merge are built on this, so all three take the same inputs.
 *
 * A scan hands out GPU durations as they stand: which are implausible is known only at the end,
 * from apitrace_gpu_is_plausible(). Any duration from 0 to the largest start so far is plausible.
 */
#pragma once

#include "base/names.h"
#include "io/input.h"
#include "model/apitrace_facts.h"
#include "model/apitrace_row.h"

enum apitrace_event_kind {
	APITRACE_END,  /* comes last, and again if asked; the facts are now whole */
	APITRACE_ROWS, /* some calls of the current frame */
	APITRACE_FRAME_END,
	APITRACE_FRAME_FINISHED, /* --pframe-times: follows its frame's end */
	APITRACE_FRAME_METRICS,	 /* --pframes: one row for a whole frame; the last is the tail's */
	APITRACE_RENDERED,	 /* now the last of the facts' Rendered lines */
};

struct apitrace_event {
	enum apitrace_event_kind kind;
	const struct apitrace_row *rows; /* valid until the next event */
	size_t count;
	int64_t finished_ns; /* an absolute time */
};

struct apitrace_scan_options {
	bool allow_empty; /* a file with no result, such as an error text, is no error */

	/* These three change the speed alone. */
	unsigned threads; /* 0 means all cores */
	size_t chunk_bytes;
	const struct apitrace_tokenizer *tokenizer; /* NULL means the fastest */
};

/* Whether @head, as from input_head(), is the replayer's output, its error texts included. */
bool apitrace_sniff(const char *head, size_t length);

/* @input must outlive the scan. @options may be NULL. */
struct apitrace_scan *apitrace_scan_create(struct input *input,
					   const struct apitrace_scan_options *options);
void apitrace_scan_destroy(struct apitrace_scan *scan);
DEFINE_AUTO(apitrace_scan)

MUST_CHECK struct error *apitrace_scan_next(struct apitrace_scan *scan,
					    struct apitrace_event *event);

/* Both grow as the scan goes. After the end, a caller may move either out and leave it zeroed. */
struct names *apitrace_scan_names(struct apitrace_scan *scan);
struct apitrace_facts *apitrace_scan_facts(struct apitrace_scan *scan);

/*
 * The facts of a file, in one call. An empty file or an error text is no error here: see
 * complete and error_line. @name is as for input_open_as(). On success the caller owes an
 * apitrace_facts_deinit().
 */
MUST_CHECK struct error *apitrace_overview(const char *path, const char *name,
					   struct apitrace_facts *facts);
