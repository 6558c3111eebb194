/* How hard elements worked and how much went through pads, within a stretch of time. */
#pragma once

#include "model/summary.h"
#include "model/view.h"

/* What was not measured is NOT_SET, or NaN. */
struct traffic {
	int64_t buffers, bytes;
	double buffers_per_s, bits_per_s;
	int64_t first_ns, last_ns;
};

struct traffic pad_traffic(const struct pad *pad, struct window window);

/* The gaps between its pushes. The caller frees them with series_deinit(). */
MUST_CHECK struct error *pad_intervals(const struct pad *pad, struct series *intervals);

/* Of the queue that @pad drains. Full is within one buffer of a limit. */
struct fill {
	double mean_buffers, full_pct;
};
struct fill pad_fill(const struct pad *pad, const struct view *view);

struct load {
	const struct element *element;
	struct figures calls;
	int64_t wall_ns, wait_ns, cpu_wait_ns;
	int64_t cpu_ns, worker_cpu_ns; /* the first includes the second */
	struct window active;	       /* from its first buffer to its last */
	int64_t active_ns;	       /* that, less a pause */
	double busy_pct;
	/* Of the active time, what its thread waited for a CPU, or for its workers to get one. */
	double thread_cpu_wait_pct;
	int64_t starved_ns; /* the part of @wall_ns in which its workers lacked a CPU, at most */
	int64_t buffers_in, buffers_out, bytes_in, bytes_out;
	double buffers_per_s; /* into a sink, out of anything else */
	int64_t drops[DROP_REASONS];
	int64_t lost_packets;
};

/* Those that something slow may have caused. */
static inline int64_t load_overload_drops(const struct load *load)
{
	return sum_add(load->drops[DROP_FULL], load->drops[DROP_LATE]);
}

static inline int64_t load_unwanted_drops(const struct load *load)
{
	return sum_add(load_overload_drops(load),
		       load->drops[DROP_UNUSABLE] + load->drops[DROP_UNKNOWN]);
}

static inline int64_t load_drops(const struct load *load)
{
	return load_unwanted_drops(load) + load->drops[DROP_RATE];
}

struct loads {
	struct load *items; /* by the index of the element. A bin's is the sum of its members'. */
	size_t count;
	int64_t wall_ns, cpu_ns; /* of all */
	int64_t active_ns;	 /* from the first buffer anywhere to the last */
	size_t measured;	 /* elements with a wall time */
};

#define LOADS(name, view) CLEANUP(loads_deinit) struct loads name = loads_of(view)
struct loads loads_of(const struct view *view);
void loads_deinit(struct loads *loads);

/* Queues are left out: their time is the time of what lies behind them. */
struct breakdown loads_breakdown(const struct loads *loads, bool cpu);

/* Where buffers leave slowest: a sink, or a pad with no known link. NaN if nothing tells. */
double slowest_output(const struct view *view, const struct loads *loads, const char **name);

/* The mean of its load in percent, or NaN. */
double gauge_mean(const struct gauge *gauge, struct window window);

/* @total plus @more, either of which may be NOT_SET. */
static inline int64_t add_measured(int64_t total, int64_t more)
{
	return more == NOT_SET ? total : sum_add(MAX(total, 0), more);
}
