/*
 * What a program said about itself, whoever wrote it down: spans and instants on tracks, the links
 * along which work passed between them, and counters. Readers fill it through builder.h. Times are
 * on the file's own clock.
 */
#pragma once

#include "base/column.h"
#include "base/names.h"
#include "base/strlist.h"
#include "model/gap.h"

#include <stdio.h>

#define NO_SPAN UINT32_MAX
/* Times lie within this of zero, and so does the sum of all durations. */
#define SPAN_MAX_NS (INT64_MAX / 2)

enum span_kind {
	SPAN_NESTED,
	SPAN_OVERLAPPING, /* it begins inside another of its track and ends after it */
	SPAN_ASYNC,	  /* a lifetime rather than a thread's work; summed apart */
	SPAN_INSTANT,
	SPAN_UNCLOSED, /* its end is not known, and is given as its start */
};

struct span {
	int64_t start_ns, end_ns;
	int64_t self_ns; /* without the spans directly inside it */
	uint32_t name;
	uint32_t track : 24;
	uint32_t kind : 4;
	uint32_t has_input : 1; /* whether or not the span that made it was found */
	uint32_t has_output : 1;
	uint32_t feeds : 1; /* a link leaves it */
};

struct span_process {
	const char *name; /* may be NULL */
	int64_t pid;	  /* 0 if there is none */
};

struct span_track {
	const char *name;
	uint32_t process;
	int64_t tid;	   /* 0 unless it is a thread with a number */
	bool is_summary;   /* holds a total of other spans, dressed as one */
	size_t begin, end; /* its part of the trace's order */
};

struct span_link {
	uint32_t from, to; /* @from never starts after @to */
	bool is_packet;
	bool id_is_own; /* the program gave it, and no reader numbered it */
	uint64_t id;	/* of a packet, its timestamp */
};

struct counter {
	const char *name, *series; /* @series may be empty */
	const char *id;		   /* tells counters of one name apart; may be NULL */
	uint32_t process;
};

struct counter_sample {
	int64_t time_ns;
	double value;
	uint32_t counter;
};

enum span_source {
	SOURCE_CHROME,
	SOURCE_SMT,
	SOURCE_MEDIAPIPE,
	SOURCE_TRACER,
	SOURCE_MARKERS, /* of a kernel trace */
};

enum leftover {
	LEFT_UNCLOSED,
	LEFT_UNMATCHED,
	LEFT_INVALID,
	LEFT_UNSUPPORTED,
	LEFT_UNBOUND,
	LEFT_LOST,
	LEFT_MALFORMED,
	LEFT_NO_NUMBER,
	LEFT_SAMPLES,
	LEFTOVERS,
};

/* Events of one kind: a phase of Chrome's, a type of MediaPipe's, or one of the tracer's calls. */
struct event_count {
	char name[24];
	int64_t count;
};
#define SPAN_EVENT_KINDS 256

struct span_trace {
	enum span_source source;
	struct names names;
	struct column spans; /* struct span, as they were read */
	size_t span_count;
	uint32_t *order; /* of the spans: by track, then by start, parents first */
	struct span_process *processes;
	size_t process_count;
	struct span_track *tracks;
	size_t track_count;
	struct span_link *links; /* by @to */
	size_t link_count;
	struct gap *gaps; /* in order, and apart */
	size_t gap_count;
	struct counter *counters;
	size_t counter_count;
	struct column samples; /* struct counter_sample, by time */
	size_t sample_count;
	struct calculators *calculators; /* MediaPipe's; else NULL */

	int64_t first_ns, last_ns;
	int64_t files, events;
	struct event_count kinds[SPAN_EVENT_KINDS];
	int64_t leftovers[LEFTOVERS];
	bool cut_off;
	struct strlist warnings;
	struct arena arena;
};

void span_trace_destroy(struct span_trace *trace);
DEFINE_AUTO(span_trace)

struct leftover_name {
	const char *key, *phrase;
};
extern const struct leftover_name leftover_names[LEFTOVERS];

/* "chrome", "smt", "mediapipe", "tracer" or "markers". */
const char *span_source_name(enum span_source source);

/* For readers. @name is that of all events of this @kind. */
static inline void span_trace_count(struct span_trace *trace, uint8_t kind, const char *name)
{
	struct event_count *counted = &trace->kinds[kind];
	trace->events++;
	if (!counted->count++)
		snprintf(counted->name, sizeof(counted->name), "%s", name);
}

static inline struct span *span_at(const struct span_trace *trace, size_t index)
{
	return (struct span *)trace->spans.data + index;
}

static inline const char *span_name(const struct span_trace *trace, const struct span *span)
{
	return names_text(&trace->names, span->name);
}

static inline int64_t span_duration(const struct span *span)
{
	return span->end_ns - span->start_ns;
}

/* Whether it is time that a track was busy. */
static inline bool span_is_work(const struct span *span)
{
	return span->kind <= SPAN_OVERLAPPING;
}

/* Its name, with its process if there are several. The caller frees it. */
char *span_track_label(const struct span_trace *trace, uint32_t track);
char *span_process_label(const struct span_trace *trace, uint32_t process);
char *counter_label(const struct counter *counter);
