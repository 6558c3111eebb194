/*
 * A kind of file that can be read: bytes in, parts out. A format is one constant struct in its own
 * folder, and one row of the table in format.c. Its reader fills parts and counts what it lost. It
 * measures nothing and has no commands: those belong to the parts.
 */
#pragma once

#include "io/input.h"
#include "model/parts.h"

/* The files of one capture, opened one after the other. */
struct capture_files {
	const struct format *format;
	struct input *input; /* NULL after the last */
	const char *choice;  /* what followed a # in the operand, for a file of several programs or
				events; or  NULL */
	struct strlist rest; /* the paths of those to come */
	struct input *owned;
};

#define CAPTURE_FILES(name, ...)                                                                   \
	CLEANUP(capture_files_deinit) struct capture_files name = { __VA_ARGS__ }
void capture_files_deinit(struct capture_files *files);
MUST_CHECK struct error *capture_files_next(struct capture_files *files);

struct format {
	/* What every such file gives. One may give other parts too. */
	enum part_kind part;
	/* Whether the first bytes of a file, once decompressed, are this format's. */
	bool (*sniff)(const char *head, size_t length);
	/*
	 * Reads the open file to its end, and those of the rest that fit in the same parts; any
	 * that it leaves are of other processes. What it has put into @parts is freed with them,
	 * also after an error. May run in several threads at once, on different captures.
	 */
	struct error *(*read)(struct capture_files *files, struct parts *parts);
	/* Optional, for captures of several files: a text, which the caller frees, that the files
	 * of one share. A file with none stands alone. */
	char *(*recording)(struct input *input);
	bool has_choices; /* FILE#NAME chooses among what a file holds */
};

extern const struct format apitrace_format, chrome_format, frame_json_format, frame_table_format,
	ftrace_format, gst_dot_format, gst_log_format, gst_plugin_format, mediapipe_format,
	folded_format, perf_script_format, stacks_file_format, tracer_format;

extern const struct format perf_data_format;

/* Up to a NULL, in the order in which they are tried. */
extern const struct format *const formats[];

/* The format of a file that has been opened, or NULL. */
const struct format *format_recognise(const struct input *input);
/* The set of parts that there are formats for. */
unsigned formats_parts(void);

/* For the readers of pipelines: hands @pipeline over, with its warnings under the file's @name. */
void parts_take_pipeline(struct parts *parts, struct pipeline *pipeline, const char *name);

/* For the readers of frames. Does nothing if @count is 0. */
void parts_warn_of_untimed_frames(struct parts *parts, const char *name, uint64_t count);
