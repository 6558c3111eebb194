/*
 * Something that is recorded on the board around a run; with several passes, around the first. To
 * add one, write its struct and give it a row in collector.c.
 *
 * A lost link may cut a run short at any point, after which it starts again from start(). So a
 * collector keeps no state here, tags what it leaves running (lease_begin_script() does), and
 * records its undo with the lease before it changes anything.
 */
#pragma once

#include "run/run.h"

struct collector {
	const char *name;
	/* Optional, for -check: whether the board allows it. */
	struct error *(*check)(struct lease *lease);
	/* May add to the run's env. */
	struct error *(*start)(struct run *run);
	/* Also called when the workload failed. Names its files with run_expect_file(). */
	struct error *(*stop)(struct run *run);
	/* Optional. Once the files are here: may add metrics and flags to the record. */
	struct error *(*digest)(struct run *run);
};

void collector_list_names(struct strlist *names);

/* The error lists those that there are. */
MUST_CHECK struct error *collector_find(const char *name, const struct collector **found);

/* For digest(): an error, or just a flag where an error would discard other results. */
MUST_CHECK struct error *collector_found_nothing(struct run *run, const char *name,
						 const char *why);

extern const struct collector app_collector;
extern const struct collector ftrace_collector;
extern const struct collector gstreamer_collector;
extern const struct collector sensors_collector;
