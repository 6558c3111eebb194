/*
 * Which files belong together. Files of one recording, such as a rotated set, are one capture, and
 * captures of different parts that were made together are one run.
 */
#pragma once

#include "results/capture.h"

struct gathering {
	struct operand *runs; /* their captures, in the order of their parts */
	size_t count;
	struct strlist others; /* the paths of what is no capture, or one of our own exports */
};

#define GATHERING(name) CLEANUP(gathering_deinit) struct gathering name = { 0 }
void gathering_deinit(struct gathering *gathering);

/* Recognises the files in @dir. None of them stays open. */
MUST_CHECK struct error *gather_directory(const char *dir, struct gathering *gathering);

/* The same, for the files whose names have that @start. */
MUST_CHECK struct error *gather_starting(const char *dir, const char *start,
					 struct gathering *gathering);

/* Of files known to be one run's: makes @capture whole from @paths, and takes those out. */
void gather_files(struct capture *capture, struct strlist *paths);
/* The same, for the files of its own recording alone. */
void gather_recording(struct capture *capture, struct strlist *paths);

/* Whether @path is named as what profile leaves beside its captures. */
bool is_attachment(const char *path);

/* profile names its results NAME.YYYYMMDD-HHMMSS and a suffix. Finds that dot, or gives NULL. */
const char *stamp_in_name(const char *file);
