/*
 * What the GStreamer plugin writes into a tracer file: the contract between it and its readers.
 *
 * A record is a BPT_RECORD event of the type that GSTREC_TYPES names, with the values listed below.
 * A text is one of the values: its number from bpt_intern(). Kinds and fields are only ever added
 * at the end of their lists; a reader skips those that it does not know.
 * Times are nanoseconds of CLOCK_MONOTONIC. Records are in order within a thread but not across
 * threads, so one may name an element or a pad before that is declared.
 *
 * Elements, pads and buffers have ids above 0, each unique in its process; 0 is none. Only real
 * pads appear: a push through the ghost pads of any number of bins is one push.
 *
 * Records for each buffer (WORK, PUSH, JOIN, LATENCY, and the dumps) are lost when they come faster
 * than they can be written; the tracer counts those. The TOTALS are counted in memory and are exact
 * regardless. So take counts, sums and maxima from the last TOTALS plus the records that follow it
 * (a killed program has some), take percentiles from the records, and say so where they are fewer.
 *
 * Version 1 ends with the kind DETECTION, and lacks the fields and values that are marked (2).
 */
#pragma once

#define GSTREC_PRODUCER "gstreamer"
#define GSTREC_VERSION 2
#define GSTREC_UNKNOWN (-1) /* not measured, or unset: the bits of GST_CLOCK_TIME_NONE */

enum gstrec_kind {
	GSTREC_START,
	GSTREC_ELEMENT,
	GSTREC_PAD,
	GSTREC_LINK,
	GSTREC_CAPS,
	GSTREC_STATE,
	GSTREC_WORK,
	GSTREC_PUSH,
	GSTREC_JOIN,
	GSTREC_LATENCY,
	GSTREC_QUEUE,
	GSTREC_DROP,
	GSTREC_ELEMENT_TOTALS,
	GSTREC_PAD_TOTALS,
	GSTREC_THREAD,
	GSTREC_CPU,
	GSTREC_TICK,
	GSTREC_BUFFER,
	GSTREC_DETECTION,
	GSTREC_CPU_WAIT,
	GSTREC_AGE,
	GSTREC_TAKE,
	GSTREC_CROSSING,
	GSTREC_LOSS,
	GSTREC_WINDOW,
	GSTREC_KINDS,
};

/* When the first element starts. A file without it is from a process that ran no pipeline. */
enum {
	GSTREC_START_VERSION,
	GSTREC_START_TRACERS,	/* enum gstrec_tracer */
	GSTREC_START_GSTREAMER, /* text: its version */
	GSTREC_START_FIELDS,
};

/*
 * Somebody begins to take a window of a process that has already started. Declarations and TOTALS
 * are repeated; what belongs to the window comes after this record's time.
 */
enum {
	GSTREC_WINDOW_FIELDS = GSTREC_START_FIELDS /* the same ones */
};

/* Declarations, TOTALS and TICK are always written; the rest, if its tracer is on. */
enum gstrec_tracer {
	GSTREC_PROCTIME = 1 << 0,      /* WORK, CPU_WAIT */
	GSTREC_INTERLATENCY = 1 << 1,  /* PUSH, JOIN, LATENCY, AGE, CROSSING */
	GSTREC_SCHEDULETIME = 1 << 2,  /* PUSH */
	GSTREC_FRAMERATE = 1 << 3,     /* PAD_TOTALS suffices */
	GSTREC_BITRATE = 1 << 4,       /* the same */
	GSTREC_QUEUELEVEL = 1 << 5,    /* QUEUE, TAKE */
	GSTREC_BUFFERDROP = 1 << 6,    /* DROP, LOSS */
	GSTREC_CPUUSAGE = 1 << 7,      /* CPU */
	GSTREC_THREADMONITOR = 1 << 8, /* THREAD */
	GSTREC_GRAPHIC = 1 << 9,       /* a DOT file; ELEMENT, PAD, LINK and CAPS hold the graph */
	GSTREC_BUFFERS = 1 << 10,      /* BUFFER */
	GSTREC_DETECTIONS = 1 << 11,   /* DETECTION */
	GSTREC_NUMERATOR = 1 << 12,    /* frame numbers in the offsets of BUFFER and DETECTION */
};

/* Names are unique only within a bin. Declared again, under the same id, if anything changes. */
enum {
	GSTREC_ELEMENT_ID,
	GSTREC_ELEMENT_BIN, /* 0 for a pipeline */
	GSTREC_ELEMENT_KIND,
	GSTREC_ELEMENT_FLAGS,
	GSTREC_ELEMENT_NAME,	/* text */
	GSTREC_ELEMENT_FACTORY, /* text; the type's name if there is no factory */
	GSTREC_ELEMENT_FIELDS,
};

enum gstrec_element_kind {
	GSTREC_IS_OTHER,
	GSTREC_IS_SOURCE,
	GSTREC_IS_SINK,
	GSTREC_IS_QUEUE, /* queue, queue2, multiqueue, rtpjitterbuffer and the like */
	GSTREC_IS_BIN,
};

enum gstrec_element_flag {
	GSTREC_LIVE = 1 << 0,	/* a source that the clock or a device paces */
	GSTREC_SYNCED = 1 << 1, /* it holds buffers until the clock says that they are due */
	GSTREC_LEAKY = 1 << 2,	/* a queue that drops when it is full */
	GSTREC_MERGES = 1 << 3, /* it waits for several inputs: a mixer or a muxer */
	/* (2) */
	GSTREC_RECEIVES = 1 << 4,     /* a source that waits for a sender, or for the application */
	GSTREC_APPLICATION = 1 << 5,  /* appsrc or appsink */
	GSTREC_TAKES_UNSEEN = 1 << 6, /* an appsink whose TAKE records cannot be relied on */
};

enum {
	GSTREC_PAD_ID,
	GSTREC_PAD_ELEMENT,
	GSTREC_PAD_IS_SRC,
	GSTREC_PAD_NAME, /* text */
	GSTREC_PAD_FIELDS,
};

/* From now on, the src pad feeds this sink pad. */
enum {
	GSTREC_LINK_SRC,
	GSTREC_LINK_SINK,
	GSTREC_LINK_FIELDS,
};

/* A src pad's caps, each time they are negotiated. */
enum {
	GSTREC_CAPS_PAD,
	GSTREC_CAPS_TEXT, /* without the values that are buffers */
	GSTREC_CAPS_FIELDS,
};

/* A pipeline reached a state: 1 null, 2 ready, 3 paused, 4 playing. */
enum {
	GSTREC_STATE_ELEMENT,
	GSTREC_STATE_STATE,
	GSTREC_STATE_FIELDS,
};

/*
 * One call of an element, timed at its end: one with a buffer or a list, or, for an element that
 * pushes from a thread of its own (source, queue, mixer, demuxer), the time between two pushes.
 * What other elements did meanwhile in that thread is left out.
 *
 * WALL is the processing time. It includes sleeping and waiting for a device, but not WAIT, the
 * time known to be spent waiting for something else: a full or empty queue, a mixer's other inputs,
 * the clock, preroll, a live source's next frame. Nor does it include CPU_WAIT (2). So the element
 * with the greatest share of WALL over a stretch of time is the busiest, whatever its kind.
 *
 * CPU is the thread's CPU time. Its clock costs a system call, and is read only at the end of a
 * stretch of 10 µs or more in one element; a shorter stretch counts as CPU time throughout.
 *
 * BUFFERS is 0 for a call that adds to the element's sums but is no sample of its processing time,
 * such as a queue's or a mixer's taking a buffer in. A queue's WAIT in those is back-pressure.
 */
enum {
	GSTREC_WORK_ELEMENT,
	GSTREC_WORK_BUFFERS,
	GSTREC_WORK_WALL_NS,
	GSTREC_WORK_CPU_NS,
	GSTREC_WORK_WAIT_NS,
	GSTREC_WORK_FIELDS,
};

/*
 * During the call that ends at this time, the thread was ready to run and had no CPU. It is
 * measured for stretches that were off the CPU for 100 µs or more, where the kernel has schedstat.
 */
enum {
	GSTREC_CPU_WAIT_ELEMENT,
	GSTREC_CPU_WAIT_NS,
	GSTREC_CPU_WAIT_FIELDS,
};

/*
 * A buffer or a list left a src pad, pushed or pulled, for the sink pad of the latest LINK. The
 * differences between a pad's times are its intervals, except where SEQUENCE shows a loss.
 *
 * PARENT is the push that brought the same data into the element, HELD_NS earlier: for a queue,
 * that is the true wait, and for an encoder it includes look-ahead. Following parents gives a
 * buffer's path, along which HELD_NS adds up to the latency. They are 0 and unknown at a source,
 * and where no input has the output's timestamp (a demuxer, say): the buffer is then unmatched, and
 * a path starts.
 */
enum {
	GSTREC_PUSH_PAD,
	GSTREC_PUSH_SEQUENCE, /* 1, 2, 3... on that pad */
	GSTREC_PUSH_BUFFERS,  /* the members of a list, else 1 */
	GSTREC_PUSH_BYTES,
	GSTREC_PUSH_PTS, /* of a list's first member */
	GSTREC_PUSH_PARENT_PAD,
	GSTREC_PUSH_PARENT_SEQUENCE,
	GSTREC_PUSH_HELD_NS,
	GSTREC_PUSH_FIELDS,
};

/* A further parent of the mixer's PUSH that it follows. That PUSH names the one with the oldest
 * data. */
enum {
	GSTREC_JOIN_PAD,
	GSTREC_JOIN_SEQUENCE,
	GSTREC_JOIN_PARENT_PAD,
	GSTREC_JOIN_PARENT_SEQUENCE,
	GSTREC_JOIN_HELD_NS,
	GSTREC_JOIN_FIELDS,
};

/*
 * A PUSH arrived at a sink: one record for each src pad at which a path to it starts, up to the
 * four oldest. The time runs from that pad's push to this arrival. SINK_NS comes on top: what the
 * sink then took, its wait for the clock included. The record is timed at the end of that.
 */
enum {
	GSTREC_LATENCY_PAD,
	GSTREC_LATENCY_SEQUENCE,
	GSTREC_LATENCY_SINK, /* the element */
	GSTREC_LATENCY_ORIGIN_PAD,
	GSTREC_LATENCY_NS,
	GSTREC_LATENCY_SINK_NS,
	GSTREC_LATENCY_FIELDS,
};

/* At a live source's PUSH: the pipeline's clock, less the time that the buffer is stamped with. */
enum {
	GSTREC_AGE_PAD,
	GSTREC_AGE_NS, /* negative if that is in the future */
	GSTREC_AGE_FIELDS,
};

/* The application took a buffer from an appsink, where it had lain ready for HELD_NS. */
enum {
	GSTREC_TAKE_ELEMENT,
	GSTREC_TAKE_HELD_NS,
	GSTREC_TAKE_FIELDS,
};

/*
 * At a PUSH, for each buffer that leaves the process or enters it as RTP, UDP or shared memory. KEY
 * is a hash of its size, some of its bytes and, for shared memory, the socket's path.
 */
enum {
	GSTREC_CROSSING_PAD,
	GSTREC_CROSSING_FLAGS,
	GSTREC_CROSSING_KEY,
	GSTREC_CROSSING_FIELDS,
};

enum gstrec_crossing_flag {
	GSTREC_LEAVES = 1 << 0,
	GSTREC_IN_ORDER = 1 << 1, /* on the way nothing is lost or overtaken */
};

/* RTP sequence numbers that were skipped where packets enter; -1 when one comes after all. */
enum {
	GSTREC_LOSS_ELEMENT,
	GSTREC_LOSS_PACKETS,
	GSTREC_LOSS_FIELDS,
};

/*
 * A queue's fill just after a buffer came in or left, at most once a millisecond each way. A limit
 * of 0 is none. PAD is the src pad, which tells a multiqueue's queues apart. An appsrc is a queue
 * too, and so is an appsink, at its sink pad (2).
 */
enum {
	GSTREC_QUEUE_ELEMENT,
	GSTREC_QUEUE_PAD,
	GSTREC_QUEUE_BUFFERS,
	GSTREC_QUEUE_BYTES,
	GSTREC_QUEUE_NS,
	GSTREC_QUEUE_MAX_BUFFERS,
	GSTREC_QUEUE_MAX_BYTES,
	GSTREC_QUEUE_MAX_NS,
	GSTREC_QUEUE_FIELDS,
};

/* An element dropped this many more buffers. */
enum {
	GSTREC_DROP_ELEMENT,
	GSTREC_DROP_BUFFERS,
	GSTREC_DROP_REASON,
	GSTREC_DROP_FIELDS,
};

enum gstrec_drop_reason {
	GSTREC_DROPPED_FULL,	 /* by a leaky queue, appsrc or appsink: blame what is behind it */
	GSTREC_DROPPED_LATE,	 /* by a sink, or upstream on its advice (QoS) */
	GSTREC_DROPPED_RATE,	 /* on purpose, by videorate */
	GSTREC_DROPPED_UNUSABLE, /* (2) by a decoder, though they were not late */
};

/* Sums since the start: each period, when a pipeline stops, and when the element or pad goes. */
enum {
	GSTREC_ELEMENT_TOTALS_ELEMENT,
	GSTREC_ELEMENT_TOTALS_CALLS, /* those with BUFFERS above 0 */
	GSTREC_ELEMENT_TOTALS_WALL_NS,
	GSTREC_ELEMENT_TOTALS_CPU_NS,
	GSTREC_ELEMENT_TOTALS_WAIT_NS,
	GSTREC_ELEMENT_TOTALS_MAX_NS, /* the greatest WALL of those calls */
	GSTREC_ELEMENT_TOTALS_DROPPED,
	GSTREC_ELEMENT_TOTALS_CPU_WAIT_NS, /* (2) */
	GSTREC_ELEMENT_TOTALS_FIELDS,
};

/* For src pads that have carried a buffer. */
enum {
	GSTREC_PAD_TOTALS_PAD,
	GSTREC_PAD_TOTALS_PUSHES, /* the latest SEQUENCE */
	GSTREC_PAD_TOTALS_BUFFERS,
	GSTREC_PAD_TOTALS_BYTES,
	GSTREC_PAD_TOTALS_UNMATCHED, /* pushes without a parent; 0 at a source */
	GSTREC_PAD_TOTALS_FIRST_NS,  /* the times of the first and the latest push */
	GSTREC_PAD_TOTALS_LAST_NS,
	GSTREC_PAD_TOTALS_PULLED, /* 1 in pull mode */
	GSTREC_PAD_TOTALS_FIELDS,
};

/* Each period, for each thread of the process. */
enum {
	GSTREC_THREAD_TID,
	GSTREC_THREAD_CPU_NS, /* used within the last SPAN_NS */
	GSTREC_THREAD_SPAN_NS,
	GSTREC_THREAD_NAME,	   /* text: element:pad, in full, for a streaming thread */
	GSTREC_THREAD_OWNER,	   /* (2) the element that started it as its worker, or 0 */
	GSTREC_THREAD_CPU_WAIT_NS, /* (2) of a worker, within the last SPAN_NS; else unknown */
	GSTREC_THREAD_FIELDS,
};

/* Each period, for each CPU of the machine: the load is BUSY / ALL. Idle and iowait are not busy.
 */
enum {
	GSTREC_CPU_NUMBER,
	GSTREC_CPU_BUSY_TICKS,
	GSTREC_CPU_ALL_TICKS,
	GSTREC_CPU_FIELDS,
};

/* Closes the records of a period, which all carry its time. */
enum {
	GSTREC_TICK_SPAN_NS, /* since the one before, or the start */
	GSTREC_TICK_CPU_NS,  /* of the whole process, within that */
	GSTREC_TICK_RESIDENT_BYTES,
	GSTREC_TICK_FIELDS,
};

/* One for each buffer, so for each member of a list. */
enum {
	GSTREC_BUFFER_PAD,
	GSTREC_BUFFER_PTS,
	GSTREC_BUFFER_DTS,
	GSTREC_BUFFER_DURATION,
	GSTREC_BUFFER_OFFSET,
	GSTREC_BUFFER_OFFSET_END,
	GSTREC_BUFFER_BYTES,
	GSTREC_BUFFER_FLAGS, /* GstBufferFlags; above bit 31, the reference count */
	GSTREC_BUFFER_FIELDS,
};

/*
 * One for each object on each buffer at each pad. The box is in millionths of the picture (unknown
 * where the caps give no size), and the confidence in millionths too.
 */
enum {
	GSTREC_DETECTION_PAD,
	GSTREC_DETECTION_OFFSET,
	GSTREC_DETECTION_XMIN,
	GSTREC_DETECTION_YMIN,
	GSTREC_DETECTION_XMAX,
	GSTREC_DETECTION_YMAX,
	GSTREC_DETECTION_CONFIDENCE,
	GSTREC_DETECTION_LABEL, /* text */
	GSTREC_DETECTION_FIELDS,
};

/* Each kind's type in the file, and the names of its values. */
#define GSTREC_TYPES(X)                                                                            \
	X(START, "gst.start", "version,tracers,gstreamer")                                         \
	X(ELEMENT, "gst.element", "id,bin,kind,flags,name,factory")                                \
	X(PAD, "gst.pad", "id,element,is_src,name")                                                \
	X(LINK, "gst.link", "src,sink")                                                            \
	X(CAPS, "gst.caps", "pad,text")                                                            \
	X(STATE, "gst.state", "element,state")                                                     \
	X(WORK, "gst.work", "element,buffers,wall_ns,cpu_ns,wait_ns")                              \
	X(PUSH, "gst.push", "pad,sequence,buffers,bytes,pts,parent_pad,parent_sequence,held_ns")   \
	X(JOIN, "gst.join", "pad,sequence,parent_pad,parent_sequence,held_ns")                     \
	X(LATENCY, "gst.latency", "pad,sequence,sink,origin_pad,ns,sink_ns")                       \
	X(QUEUE, "gst.queue", "element,pad,buffers,bytes,ns,max_buffers,max_bytes,max_ns")         \
	X(DROP, "gst.drop", "element,buffers,reason")                                              \
	X(ELEMENT_TOTALS, "gst.element_totals",                                                    \
	  "element,turns,wall_ns,cpu_ns,wait_ns,max_ns,dropped,cpu_wait_ns")                       \
	X(PAD_TOTALS, "gst.pad_totals",                                                            \
	  "pad,pushes,buffers,bytes,unmatched,first_ns,last_ns,pulled")                            \
	X(THREAD, "gst.thread", "tid,cpu_ns,span_ns,name,owner,cpu_wait_ns")                       \
	X(CPU, "gst.cpu", "number,busy_ticks,all_ticks")                                           \
	X(TICK, "gst.tick", "span_ns,cpu_ns,resident_bytes")                                       \
	X(BUFFER, "gst.buffer", "pad,pts,dts,duration,offset,offset_end,bytes,flags")              \
	X(DETECTION, "gst.detection", "pad,offset,xmin,ymin,xmax,ymax,confidence,label")           \
	X(CPU_WAIT, "gst.cpu_wait", "element,ns")                                                  \
	X(AGE, "gst.age", "pad,ns")                                                                \
	X(TAKE, "gst.take", "element,held_ns")                                                     \
	X(CROSSING, "gst.crossing", "pad,flags,key")                                               \
	X(LOSS, "gst.loss", "element,packets")                                                     \
	X(WINDOW, "gst.window", "version,tracers,gstreamer")
