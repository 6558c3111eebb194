/*
 * What a capture can hold, whatever files it came from. Each part keeps its own compact columns.
 * Some lie in the columns of another, or are derived from them: that one is their host, and a
 * capture that stores the host holds them too.
 */
#pragma once

#include "model/apitrace_profile.h"
#include "model/frame_log.h"
#include "model/pipeline.h"
#include "model/sched.h"
#include "model/spans.h"
#include "model/stacks.h"
#include "model/window.h"

/* Of a run's parts, the first in this order leads: it gives the primary metric, and answers where
 * several could. */
enum part_kind {
	PART_FRAMES,
	PART_CALLS,
	PART_PIPELINE,
	PART_SPANS,
	PART_COUNTERS,
	PART_SCHED,
	PART_GPU,
	PART_STACKS,
	PART_KINDS,
};

/* A set of parts is a mask of these. */
#define PART_BIT(kind) (1u << (kind))
#define FOR_EACH_PART(kind, set)                                                                   \
	for (enum part_kind(kind) = 0; (kind) < PART_KINDS; (kind)++)                              \
		if ((set)&PART_BIT(kind))

/* What a reader fills. A part that the files do not give stays NULL. */
struct parts {
	struct frame_log *frame_log;
	struct apitrace_profile *profile;
	struct pipeline *pipeline;
	struct span_trace *spans;
	struct sched_trace *sched;
	struct stacks *stacks;
	struct strlist warnings; /* each begins with the name of a file */
};

#define PARTS(name) CLEANUP(parts_deinit) struct parts name = { 0 }
void parts_deinit(struct parts *parts);

/* What is said of every part. */
struct part_facts {
	bool complete; /* the run reached its end, and so does the file */
	bool empty;
	struct time_axis times;
	char extent[64]; /* how much was read: "300 frames" */
	/* An extra of a file that is about another part. It has its own commands, but neither leads
	 * nor is judged. */
	bool is_extra;
};

struct part_type {
	const char *name;	 /* as scripts see it, also before a command: "sched" */
	const char *description; /* "a kernel trace" */
	unsigned guests;	 /* the parts whose host it is */
	/* False if @parts does not store it. NULL for a part that is only ever a guest. */
	bool (*find_facts)(const struct parts *parts, struct part_facts *facts);
};

extern const struct part_type part_types[PART_KINDS];

/* The set that has columns of its own, without guests. */
unsigned parts_stored(const struct parts *parts);
unsigned parts_with_guests(unsigned set);
/* The one among @stored that @kind is, or lies in; @kind itself if there is none. */
enum part_kind part_host(unsigned stored, enum part_kind kind);
/* Those of a guest are its host's. */
struct part_facts part_facts(const struct parts *parts, enum part_kind kind);
