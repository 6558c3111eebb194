/*
 * Writes Chrome trace-event JSON as a stream, in the subset that both Perfetto and Chrome's
 * DevTools read: strict JSON, integer ids, named tracks, whole spans, and flows inside spans.
 * Times are nanoseconds, and are written exactly. Writing needs no checks: a failure or Ctrl-C
 * makes chrome_trace_ok() false, and the commit reports it.
 */
#pragma once

#include "base/error.h"
#include "report/cell.h"

struct chrome_trace;

/* Neither may be 0, which viewers read as absent. */
struct chrome_track {
	int64_t pid, tid;
};

struct chrome_arg {
	const char *key;
	struct cell value; /* left out if it was not measured */
};

struct chrome_event {
	struct chrome_track track;
	const char *name;
	const char *category;
	int64_t start_ns, duration_ns;
	const struct chrome_arg *args; /* up to one without a key; may be NULL */
};

MUST_CHECK struct error *chrome_trace_open(const char *path, struct chrome_trace **out);
void chrome_trace_destroy(struct chrome_trace *trace);
DEFINE_AUTO(chrome_trace)

/* Whether a file that begins with @head was written here. */
bool chrome_trace_is_ours(const char *head);

bool chrome_trace_ok(const struct chrome_trace *trace);

/* The file appears only now. @note, unless NULL, goes into its metadata. */
MUST_CHECK struct error *chrome_trace_commit(struct chrome_trace *trace, const char *note);

/* Viewers list processes, and the threads of each, in the order of their ids. */
void chrome_trace_process(struct chrome_trace *trace, int64_t pid, const char *name);
void chrome_trace_thread(struct chrome_trace *trace, struct chrome_track track, const char *name);

/* The spans of a track must nest. */
void chrome_trace_span(struct chrome_trace *trace, const struct chrome_event *event);

/* A span that may overlap any other. */
void chrome_trace_async(struct chrome_trace *trace, const struct chrome_event *event);
void chrome_trace_instant(struct chrome_trace *trace, const struct chrome_event *event);

/* Each argument is a series of the counter. */
void chrome_trace_counter(struct chrome_trace *trace, const struct chrome_event *event);

enum chrome_flow {
	FLOW_START,
	FLOW_STEP,
	FLOW_END,
};

/*
 * Ties the span that starts at @event's time on its track into flow @id. All events of a flow
 * need one name and one category, and DevTools needs that to be the category of the spans.
 */
void chrome_trace_flow(struct chrome_trace *trace, const struct chrome_event *event,
		       enum chrome_flow phase, int64_t id);

/*
 * Threads for spans that may overlap without nesting, such as GPU work. Set the first two members.
 * A span goes to the first lane that is free, and is async if none is. Lanes are named when first
 * used, and take the tids from @first's on.
 */
#define CHROME_MAX_LANES 16
struct chrome_lanes {
	struct chrome_track first;
	const char *name;
	size_t used;
	int64_t busy_until_ns[CHROME_MAX_LANES];
};
void chrome_trace_lane_span(struct chrome_trace *trace, struct chrome_lanes *lanes,
			    struct chrome_event event);
