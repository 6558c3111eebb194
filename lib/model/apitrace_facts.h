/* What a profile says besides its rows. Every way of reading one yields these facts. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"
#include "base/strlist.h"

#include <stdint.h>

#define APITRACE_HEADER                                                                            \
	"# call no gpu_start gpu_dura cpu_start cpu_dura vsize_start vsize_dura rss_start "        \
	"rss_dura pixels program name"
#define APITRACE_TRAILER_MARK ">>>>>> Extra Tracing Info <<<<<<"

/* The trailer's "FORMAT: boardprof-profile 1". */
#define APITRACE_FORMAT_NAME "boardprof-profile"
#define APITRACE_FORMAT_VERSION 1

/* "Rendered 300 frames in 2.5 secs, average of 120 fps" */
struct apitrace_rendered {
	uint64_t frames;
	double seconds, fps;
	char *line; /* as printed, without its line end */
};

/* A trailer line of the form "KEY: value", glxinfo's included, without the blanks around each. */
struct apitrace_key {
	char *key, *value;
};

struct apitrace_facts {
	uint64_t rows;	    /* calls, the tail's included */
	uint64_t frames;    /* frame_end lines; for a table of frames alone, its whole frames */
	uint64_t tail_rows; /* calls after the last frame_end */
	struct apitrace_rendered *rendered;
	size_t rendered_count;

	bool has_header;      /* false for the output of -b */
	bool metric_table;    /* from --pframes, --pcalls or --pdrawcalls */
	bool separate_passes; /* merged: the CPU and GPU columns share no clock */
	bool cut_line;	      /* the file ends inside a line, which was left out */
	bool cut_trace;	      /* the replayer warned that its trace ended too soon */
	bool complete;	      /* if not, a warning says why */
	char *error_line;     /* the replayer's first "error: ..." line, or NULL */
	uint64_t skipped_lines;

	/* No GPU duration can be longer: the reported time or the largest start, if that is more.
	 */
	int64_t run_ns;

	struct strbuf trailer; /* from its mark on, with LF line ends; empty if there is none */
	struct apitrace_key *keys;
	size_t key_count;

	struct strlist warnings; /* for the caller to show; each begins with the file's name */
};

void apitrace_facts_deinit(struct apitrace_facts *facts);

/* Adds a warning, unless it is there already. */
void apitrace_facts_warn(struct apitrace_facts *facts, const char *format, ...) PRINTF(2, 3);

/* For a profile whose draws have GPU starts, but no duration other than 0. */
void apitrace_facts_warn_of_no_gpu_timer(struct apitrace_facts *facts, const char *file);

/* The value of the first trailer line with this key, or NULL. */
const char *apitrace_trailer_value(const struct apitrace_facts *facts, const char *key);

static inline bool apitrace_gpu_is_plausible(const struct apitrace_facts *facts, int64_t gpu_ns)
{
	return gpu_ns >= 0 && gpu_ns <= facts->run_ns;
}
