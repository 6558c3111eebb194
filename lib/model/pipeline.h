/*
 * What is known of the pipelines of one process, whoever recorded it: our plugin, GstShark, the
 * TAPPAS tracers or GStreamer's own. A reader puts here only what is true. What a tracer logs under
 * a misleading name is corrected or left out, and stays in the raw series for show-records.
 *
 * Everything lies in the pipeline's arena or is freed with it, and stays in place.
 */
#pragma once

#include "base/column.h"
#include "base/names.h"
#include "base/strlist.h"
#include "model/series.h"

#define NOT_SET INT64_C(-1)
#define MILLION 1000000

/* Of elements, pads, threads and raw series: more would be a damaged file. */
#define PIPELINE_MAX_OBJECTS 100000

enum element_role {
	ROLE_OTHER,
	ROLE_SOURCE,
	ROLE_SINK,
	ROLE_QUEUE,
	ROLE_BIN,
};

enum drop_reason {
	DROP_FULL, /* by a leaky queue, appsrc or appsink */
	DROP_LATE,
	DROP_RATE,     /* on purpose */
	DROP_UNUSABLE, /* by a decoder, though they were not late */
	DROP_UNKNOWN,  /* by a decoder: late or unusable */
	DROP_REASONS,
};

struct element {
	size_t index;
	const char *name;    /* with its bins' in front, where it would be ambiguous without */
	const char *factory; /* or its type; NULL if unknown */
	struct element *bin;
	enum element_role role;
	bool live, synced, leaky;
	bool receives; /* data enters the process here, when a sender or the application has some */
	bool application;  /* an appsrc or appsink */
	bool takes_unseen; /* an appsink: when the application takes buffers is unknown */
	bool clipped;	   /* its logged times overlapped other work, and were cut to fit */
	uint64_t thread;   /* that it last worked in; 0 if unknown */
	bool changed_thread;

	struct series work;	 /* the wall time of each call */
	struct series side_work; /* of calls that handle no buffer through */
	struct series cpu, wait;
	struct series cpu_wait; /* ready to run without a CPU; neither work nor @wait */
	const struct series *thread_cpu_wait;	   /* that of all elements in @thread, or NULL */
	struct series worker_cpu, worker_cpu_wait; /* of threads that it started, each period */
	size_t workers;
	struct series drops[DROP_REASONS];
	struct series
		lost_packets; /* before they came here; negative when one turns up after all */
	struct series taken;  /* by the application: how long each had lain in the appsink */

	struct pad **pads;
	struct pad_link **inputs;
	size_t pad_count, input_count;
};

enum level {
	LEVEL_BUFFERS,
	LEVEL_BYTES,
	LEVEL_NS,
	LEVELS,
};

/* The push at @at_ns sent on what @from had pushed @held_ns earlier. */
struct parent_push {
	int64_t at_ns, held_ns;
	const struct pad *from;
};

/* A buffer of the push at @at_ns left the process or entered it. Both ends give it one @key. */
struct crossing {
	int64_t at_ns;
	uint64_t key;
};

struct pad {
	size_t index;
	struct element *element;
	const char *name;
	const char *label;   /* "element:pad" */
	const char *caps;    /* the latest; NULL if unknown */
	double frames_per_s; /* the least that its caps have promised, or 0 */
	bool is_src, pulled;
	bool has_bytes;	       /* in @pushes */
	bool opaque_lists;     /* it pushes lists, and the tracer took each for a buffer */
	struct pad_link *link; /* the latest */

	struct series pushes;
	int64_t uncounted;			     /* pushes before the first of those */
	struct series list_extra;		     /* for each list, its members but one */
	struct series intervals;		     /* if empty, they follow from the pushes */
	struct series counted_buffers, counted_bits; /* since the reading before */
	struct series held;			     /* how long the data was in the element */
	struct series joined;			     /* the same for a mixer's further inputs */
	struct series ages;	    /* of a live source's buffers, by their timestamps */
	struct series since_source; /* as logged */
	int64_t unmatched;	    /* pushes whose input is unknown */
	int64_t unstamped;	    /* pushes without a timestamp */
	int64_t sequence;	    /* of the latest push, while loading */

	/* Both by time. */
	struct parent_push *parents;
	struct crossing *crossings;
	size_t parent_count, crossing_count;
	bool sends;	       /* its crossings leave */
	bool crosses_in_order; /* on the way, none of them is lost or overtaken */

	struct series
		levels[LEVELS]; /* of the queue that it drains, or of the appsink that it fills */
	int64_t limits[LEVELS]; /* 0 is none */
	bool limits_unknown;
};

struct pad_link {
	struct pad *from;
	struct element *to;
	const char *to_pad; /* NULL if unknown */
	int64_t from_ns, until_ns;
};

/* @by pushed into the sink at @at_ns, @latency_ns after the origin had. */
struct sink_arrival {
	int64_t at_ns, latency_ns;
	int64_t done_ns; /* the time of its readings */
	const struct pad *by;
};

/* From a push at @origin to the data's arrival at @sink. */
struct latency_route {
	struct pad *origin;
	struct element *sink;
	struct series latency; /* empty where there is nothing between the two to measure */
	struct series in_sink;
	struct sink_arrival *arrivals; /* by time; of our plugin only */
	size_t arrival_count;
};

/* The load of a thread, a CPU or the process. */
struct gauge {
	const char *name;
	int64_t id;	    /* NOT_SET if unknown */
	struct series load; /* millionths of a percent */
	/* If known, for each reading: what the load is a quotient of. Nanoseconds but for a CPU. */
	struct series used, span;
	struct element *owner; /* of a worker thread, or NULL */
	bool bogus;	       /* the tracer logged nonsense */
};

struct buffer_row {
	int64_t at_ns, pts_ns, dts_ns, duration_ns, offset, bytes; /* each may be NOT_SET */
	uint32_t pad, flags;
};

struct detection_row {
	int64_t at_ns, offset;
	int32_t box[4], confidence; /* xmin, ymin, xmax, ymax; millionths, or NOT_SET */
	uint32_t pad, label;
};

/* One field of one kind of record, for one key, exactly as logged. */
struct raw_series {
	const char *record, *key, *field;
	bool fractional; /* in millionths */
	const struct series *series;
};

struct record_count {
	const char *record;
	int64_t count;
};

enum pipeline_origin {
	ORIGIN_PLUGIN,
	ORIGIN_LOG,
	ORIGIN_DOT,
};

struct pipeline {
	enum pipeline_origin origin;
	const char *program, *version; /* NULL if unknown */
	const char *boot_id;	       /* the same; where two have one, they have one clock */
	int64_t pid;		       /* 0 if unknown */
	struct time_axis times;
	bool complete, links_inferred, counts_drops;
	bool is_version_1; /* of the plugin, which knew of no ages, losses or waits for a CPU */
	int64_t records, lost, other_lines, damaged_lines;
	struct strlist warnings; /* without the file's name */

	struct element **elements;
	struct pad **pads;
	struct pad_link **links;
	struct latency_route **routes;
	struct gauge **threads, **cpus;
	size_t element_count, pad_count, link_count, route_count, thread_count, cpu_count;
	struct gauge process;
	struct series resident_bytes;

	struct column buffers, detections;
	size_t buffer_count, detection_count;
	struct names labels;

	struct raw_series *raw;
	struct record_count *record_counts;
	size_t raw_count, record_kind_count;
	struct series **logged; /* what the raw series point to, and others borrow */
	size_t logged_count;
	struct arena arena;

	/* The other processes of its run that ran at the same time, which it owns. */
	struct pipeline **others;
	size_t other_count;
	const char *label; /* of one of those */
};

struct pipeline *pipeline_create(enum pipeline_origin origin);
void pipeline_destroy(struct pipeline *pipeline);
DEFINE_AUTO(pipeline)

/* Whether they ran at the same time on one board. */
bool pipelines_coincide(const struct pipeline *a, const struct pipeline *b);

/* These copy their strings. */
struct element *pipeline_add_element(struct pipeline *pipeline, const char *name);
struct pad *pipeline_add_pad(struct pipeline *pipeline, const char *name);
struct latency_route *pipeline_add_route(struct pipeline *pipeline, struct pad *origin,
					 struct element *sink);
struct gauge *pipeline_add_thread(struct pipeline *pipeline, const char *name, int64_t id);
struct gauge *pipeline_add_cpu(struct pipeline *pipeline, int64_t number);
struct series *pipeline_add_logged(struct pipeline *pipeline);

/* Ends the pad's earlier link, if it has one. */
void pipeline_link(struct pipeline *pipeline, struct pad *from, struct element *to,
		   const char *to_pad, int64_t at_ns);

void element_adopt(struct element *element, struct pad *pad);
struct pad *element_find_pad(const struct element *element, const char *name);

/* Whether buffers are known to have been pushed into it. */
bool element_is_fed(const struct element *element);

/* Refuses a circle of bins. */
void element_set_bin(struct element *element, struct element *bin);

MUST_CHECK struct error *gauge_add(struct gauge *gauge, int64_t at_ns, int64_t used, int64_t span);
MUST_CHECK struct error *pipeline_add_buffer(struct pipeline *pipeline, struct buffer_row row);
MUST_CHECK struct error *pipeline_add_detection(struct pipeline *pipeline,
						struct detection_row row);

/* Ends a load: sorts by time, and makes names unique. Every pad must have its element. */
void pipeline_finish(struct pipeline *pipeline);

/* GstBufferFlags from, and as, "DISCONT+MARKER". The first also takes the full names. */
uint32_t buffer_flags_parse(const char *text);
void buffer_flags_add(struct strbuf *buf, uint32_t flags);
