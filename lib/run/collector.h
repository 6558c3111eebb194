/*
 * Something that is recorded on the board around a pass. It may set variables for the workload,
 * wrap it in a command, and run beside it. To add one, write its struct and give it a row in
 * collector.c.
 *
 * A lost link may cut a run short at any point, after which it starts again from start(). So a
 * collector keeps no state here, tags what it leaves running (lease_begin_script() does), and
 * records its undo with the lease before it changes anything.
 */
#pragma once

#include "run/run.h"

/* What it does to the workload's speed, and so whether it keeps out of the pass that is judged. */
enum collector_cost {
	COST_NONE,
	COST_LIGHT, /* gets a pass of its own, unless running twice might do harm, as for a command
		     */
	COST_HEAVY, /* always gets one */
};

struct collector {
	const char *name;
	enum collector_cost cost;
	/* That it can give a run, up to a NULL, without any ":TASK" or ":METER". May be NULL. */
	const char *const *metrics;
	bool measures_work;    /* so that runs of a set duration can be judged */
	const char *own_lines; /* a line of stderr with this is not the workload's; may be NULL */

	/* Optional, for -check: whether the board allows it. */
	struct error *(*check)(struct lease *lease);
	/* Optional, instead: the same, and also before the first round, so that none is wasted. It
	 * may add to @remark what will be missing. */
	struct error *(*require)(struct testbed *testbed, struct strbuf *remark);
	/* May add to the run's env and wrapper. */
	struct error *(*start)(struct run *run);
	/* Names its files with run_expect_file(). */
	struct error *(*stop)(struct run *run);
	/* Optional. Once the files are here: may add artifacts, metrics and flags. It and stop()
	 * are also called when the workload has failed. After an ERROR_LINK from it the pass is
	 * executed again. */
	struct error *(*digest)(struct run *run);
};

/* Up to a NULL. */
extern const struct collector *const collectors[];

void collector_list_names(struct strlist *names);

/* The error lists those that there are. */
MUST_CHECK struct error *collector_find(const char *name, const struct collector **found);

/* Asks each of the board's collectors that has a require(), and shows their remarks once. */
MUST_CHECK struct error *collectors_require(struct testbed *testbed);

/* For digest(): an error, or just a flag where an error would discard other results. */
MUST_CHECK struct error *collector_found_nothing(struct run *run, const char *name,
						 const char *why);

extern const struct collector app_collector;
extern const struct collector fetch_collector; /* has no row: a config's "fetch" asks for it */
extern const struct collector frames_collector;
extern const struct collector ftrace_collector;
extern const struct collector gstreamer_collector;
extern const struct collector sensors_collector;
extern const struct collector stacks_collector;
