/*
 * Results outside a result directory: NAME.YYYYMMDD-HHMMSS and the board's suffix, in its
 * localProfileDir. A collector's file has its own ending in place of ".prof". The stamp is all that
 * ties the files of a run together, so they share one that no other run has.
 */
#pragma once

#include "run/run.h"

/* @start, @separator and YYYYMMDD-HHMMSS, by local time. */
char *stamped_name(const char *start, char separator, time_t moment);

/* The first second, from the run's start on, under which no file of that name exists. */
time_t loose_files_moment(const struct run *run, const char *name);

/* Should another program take the name meanwhile, this file alone moves on. */
MUST_CHECK struct error *loose_file_commit(const struct run *run, const char *name, time_t moment,
					   const struct artifact *artifact, char **path);
