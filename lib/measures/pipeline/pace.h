/*
 * What sets a pipeline's pace, and whether it is kept. A pipeline that runs as fast as it can
 * always has a bottleneck. One that a live source, a sender or the clock paces has one only if it
 * falls behind: it drops buffers, a backlog grows, or what should wait for its time never has to.
 */
#pragma once

#include "measures/pipeline/loads.h"

struct pace {
	const struct element *set_by; /* NULL if nothing holds the element back */
	bool is_missed;
};

struct pace pace_of(const struct view *view, const struct loads *loads, const struct load *load);

/* How busy it is for the time that its thread had a CPU, or needed none. */
double saturation_pct(const struct load *load);

/* Whether the element's own time limits what gets through it. */
bool limits_throughput(const struct view *view, const struct loads *loads, const struct load *load);

/* A burst at the start limits nothing. */
bool ran_throughout(const struct loads *loads, const struct load *load);

/* A live source or an appsrc that delivers far fewer frames than its caps say, though nothing holds
 * it up. Returns the pad, or NULL. */
const struct pad *source_falls_short(const struct view *view, const struct load *source);

/* How the application kept up with an appsink, for as long as buffers came. */
struct consumption {
	int64_t offered, taken, left; /* the rest was dropped */
	double take_interval_ns, offer_interval_ns;
	bool falls_behind;
};

struct consumption consumption_of(const struct load *appsink);
