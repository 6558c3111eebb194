/*
 * boardprof's tracer, for C and C++: pkg-config --cflags --libs boardprof-tracer.
 *
 *	void decode(struct frame *frame)
 *	{
 *		BPT_SCOPE("decode");
 *		...
 *	}
 *
 *	$ BOARDPROF_OUTPUT=run.bpt ./player && analyze -c show-spans run.bpt
 *
 * Each thread records into a ring of its own, without locks, and a background thread writes the
 * rings to a file. While tracing is off, paused or muted, an event is one load and one branch.
 *
 * Times are CLOCK_MONOTONIC nanoseconds. Any thread may call any function, though not from a signal
 * handler. Strings are copied. The library never exits, raises no signal, leaves errno alone while
 * recording, and prints at most one line. Where it returns an int, that is 0 or a negative errno.
 * A NULL tracer is one that is always off.
 *
 * Later versions add functions, constants, and members at the end of structs.
 */
#ifndef BOARDPROF_TRACER_H
#define BOARDPROF_TRACER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The static library's symbols are hidden, so a plugin that contains it clashes with nothing. */
#ifdef BPT_BUILD_SHARED
#define BPT_API __attribute__((visibility("default")))
#else
#define BPT_API
#endif

#define BPT_MAX_VALUES 8 /* in one event */
#define BPT_NOW 0	 /* as a time: read the clock */
#define BPT_THREAD 0	 /* as a track: the calling thread */

/* ---- Tracers ---- */

struct bpt_tracer;

enum bpt_policy {
	BPT_OVERWRITE_OLDEST,
	BPT_DROP_NEWEST
};

/* Zero is the default of every member. BOARDPROF_OPTIONS overrides the numbers. */
struct bpt_options {
	size_t size;	      /* sizeof(struct bpt_options) */
	const char *output;   /* NULL: $BOARDPROF_OUTPUT. Unset, empty or /dev/null: no file */
	const char *producer; /* for readers to tell files apart: 1-31 of [a-z0-9-]; "app" */
	uint64_t ring_bytes;  /* for each thread; 4 MiB. An event takes 16, and 8 for each value */
	uint32_t policy;      /* enum bpt_policy: what a full ring loses */
	uint32_t interval_ms; /* between writes; 100. A ring that fills up is written sooner */
	uint32_t margin_ms;   /* a periodic write leaves events younger than this to the next */
	uint32_t file_count;  /* 2 or more: rotate among that many files */
	uint32_t file_writes; /* rotate after this many writes; 100 unless file_bytes is set */
	uint32_t sample_ms;   /* between calls of sample; interval_ms */
	uint64_t file_bytes;  /* rotate after the write that reaches this size */
	/* Runs on the background thread, periodically and once more in bpt_stop(); not in a forked
	 * child. It may record and query, but not flush, stop or destroy. */
	void (*sample)(void *data);
	void *sample_data;
	/* Likewise, with sample_data: when `profile -pid` has opened a window on the program, and
	 * just before that closes. It may record again what a reader of the window alone would
	 * lack. */
	void (*window)(void *data, bool opens);
};

/* The process's own tracer. If BOARDPROF_OUTPUT is set, it starts when it gets its first type. */
BPT_API struct bpt_tracer *bpt_default(void);

/* A separate tracer, which is off until bpt_start(). NULL if memory is short. */
BPT_API struct bpt_tracer *bpt_create(void);
/* Stops and frees a tracer from bpt_create(), with its types. No thread may still use them. */
BPT_API void bpt_destroy(struct bpt_tracer *tracer);

/* Turns tracing on, once in a tracer's life (else -EALREADY). @options may be NULL. */
BPT_API int bpt_start(struct bpt_tracer *tracer, const struct bpt_options *options);
/*
 * Writes the rest and closes the file; exit() does the same. Other threads may go on calling the
 * library, and queries still work. This and bpt_flush() return the error that ended the writing.
 */
BPT_API int bpt_stop(struct bpt_tracer *tracer);
/* Returns when everything recorded so far is in the file. Call it before exec or _exit(). */
BPT_API int bpt_flush(struct bpt_tracer *tracer);

BPT_API void bpt_pause(struct bpt_tracer *tracer);
BPT_API void bpt_resume(struct bpt_tracer *tracer);

/* Events that will never reach the file. With no file: those that queries can no longer see. */
BPT_API uint64_t bpt_lost(struct bpt_tracer *tracer);

/* ---- Names. These take a lock: call them once, and keep the result. ---- */

/* What an event is called. Only the library makes these, and they are larger than shown. */
struct bpt_type {
	int on;
};

/*
 * Finds or registers a type; never NULL. @fields, which may be NULL, names the values of its
 * BPT_RECORD events, as in "bytes,pts_ns".
 */
BPT_API struct bpt_type *bpt_register(struct bpt_tracer *tracer, const char *name,
				      const char *fields);
BPT_API void bpt_mute(struct bpt_type *type, bool muted);

/*
 * A number for @text, from 1, that every file can resolve: a track, a stream, or a value of a
 * record. Equal texts get equal numbers, and are kept for good. 0 if there is no room.
 */
BPT_API uint32_t bpt_intern(struct bpt_tracer *tracer, const char *text);

/*
 * Records a text of up to 16 MiB, with the time. Notes bypass the rings, so none is overwritten,
 * and each rotated file repeats the latest for every @key and @track (0 if it is about none).
 */
BPT_API int bpt_note(struct bpt_tracer *tracer, const char *key, uint32_t track, const char *text);

/* Names the calling thread, in place of the kernel's 15 characters. Call it after starting. */
BPT_API void bpt_name_thread(struct bpt_tracer *tracer, const char *name);

/* ---- Recording ---- */

/* The kinds of event, and their values. An id of 0 is none. */
enum bpt_kind {
	BPT_BEGIN,	  /* input ids: each links to the latest span that gave it as an output */
	BPT_END,	  /* output ids. Closes the track's innermost open span of this type */
	BPT_SPAN,	  /* duration, input id, output id; the time is its beginning */
	BPT_INSTANT,	  /* none */
	BPT_COUNTER,	  /* an int64_t */
	BPT_COUNTER_REAL, /* the bits of a double */
	BPT_PACKET_IN,	  /* stream, timestamp, data: the open span of this type took a packet */
	BPT_PACKET_OUT,	  /* likewise: it sent one */
	BPT_RECORD	  /* whatever the type's fields say */
};

/* CLOCK_MONOTONIC to within a microsecond, from the cycle counter where that can be trusted. */
BPT_API int64_t bpt_now(void);

/* The general form of all that follows. @track is BPT_THREAD or from bpt_intern(). */
BPT_API void bpt_emit(const struct bpt_type *type, enum bpt_kind kind, uint32_t track,
		      int64_t time_ns, const uint64_t *values, unsigned count);

/* Names that end in _ are for this header alone. These two are short cuts, for a type that is on.
 */
BPT_API void bpt_emit_plain_(const struct bpt_type *type, enum bpt_kind kind);
BPT_API void bpt_emit_value_(const struct bpt_type *type, enum bpt_kind kind, uint64_t value);

static inline bool bpt_is_on(const struct bpt_type *type)
{
	return __builtin_expect(__atomic_load_n(&type->on, __ATOMIC_RELAXED), 0);
}

#define BPT_EMIT_(type, kind, track, time_ns, ...)                                                 \
	do {                                                                                       \
		if (bpt_is_on(type)) {                                                             \
			const uint64_t bpt_values[] = { __VA_ARGS__ };                             \
			bpt_emit(type, kind, track, time_ns, bpt_values,                           \
				 sizeof(bpt_values) / sizeof(bpt_values[0]));                      \
		}                                                                                  \
	} while (0)

static inline void bpt_begin(const struct bpt_type *type)
{
	if (bpt_is_on(type))
		bpt_emit_plain_(type, BPT_BEGIN);
}

static inline void bpt_end(const struct bpt_type *type)
{
	if (bpt_is_on(type))
		bpt_emit_plain_(type, BPT_END);
}

static inline void bpt_begin_flow(const struct bpt_type *type, uint64_t input_id)
{
	if (bpt_is_on(type))
		bpt_emit_value_(type, BPT_BEGIN, input_id);
}

static inline void bpt_end_flow(const struct bpt_type *type, uint64_t output_id)
{
	if (bpt_is_on(type))
		bpt_emit_value_(type, BPT_END, output_id);
}

/* A span that was timed elsewhere, such as on a GPU. */
static inline void bpt_span_at(const struct bpt_type *type, uint32_t track, int64_t begin_ns,
			       int64_t end_ns, uint64_t input_id, uint64_t output_id)
{
	BPT_EMIT_(type, BPT_SPAN, track, begin_ns, (uint64_t)end_ns - (uint64_t)begin_ns, input_id,
		  output_id);
}

static inline void bpt_instant(const struct bpt_type *type)
{
	if (bpt_is_on(type))
		bpt_emit_plain_(type, BPT_INSTANT);
}

static inline void bpt_counter(const struct bpt_type *type, int64_t value)
{
	if (bpt_is_on(type))
		bpt_emit_value_(type, BPT_COUNTER, (uint64_t)value);
}

static inline void bpt_counter_real(const struct bpt_type *type, double value)
{
	uint64_t bits;
	__builtin_memcpy(&bits, &value, sizeof(bits));
	if (bpt_is_on(type))
		bpt_emit_value_(type, BPT_COUNTER_REAL, bits);
}

/* A packet is known by its @stream, from bpt_intern(), and @timestamp, which is no clock's. */
static inline void bpt_packet_in(const struct bpt_type *type, uint32_t stream, int64_t timestamp,
				 uint64_t data)
{
	BPT_EMIT_(type, BPT_PACKET_IN, BPT_THREAD, BPT_NOW, stream, (uint64_t)timestamp, data);
}

static inline void bpt_packet_out(const struct bpt_type *type, uint32_t stream, int64_t timestamp,
				  uint64_t data)
{
	BPT_EMIT_(type, BPT_PACKET_OUT, BPT_THREAD, BPT_NOW, stream, (uint64_t)timestamp, data);
}

static inline void bpt_record(const struct bpt_type *type, uint32_t track, int64_t time_ns,
			      const uint64_t *values, unsigned count)
{
	if (bpt_is_on(type))
		bpt_emit(type, BPT_RECORD, track, time_ns, values, count);
}

/* The default tracer's type of a constant @name, looked up once for each place where it stands. */
#define BPT_TYPE(name)                                                                             \
	__extension__({                                                                            \
		static struct bpt_type *bpt_site;                                                  \
		bpt_site_type_(&bpt_site, name);                                                   \
	})

/* A span from here to the end of the block. */
#define BPT_SCOPE(name) BPT_SCOPE_OF(BPT_TYPE(name))
#define BPT_SCOPE_OF(type)                                                                         \
	__attribute__((cleanup(bpt_scope_leave_), unused)) const struct bpt_type *BPT_JOIN_(       \
		bpt_scope_, __COUNTER__) = bpt_scope_enter_(type)

#define BPT_JOIN_(a, b) BPT_PASTE_(a, b)
#define BPT_PASTE_(a, b) a##b

static inline struct bpt_type *bpt_site_type_(struct bpt_type **site, const char *name)
{
	struct bpt_type *type = __atomic_load_n(site, __ATOMIC_ACQUIRE);
	if (__builtin_expect(!type, 0)) {
		type = bpt_register(bpt_default(), name, NULL);
		__atomic_store_n(site, type, __ATOMIC_RELEASE);
	}
	return type;
}

static inline const struct bpt_type *bpt_scope_enter_(const struct bpt_type *type)
{
	if (!bpt_is_on(type))
		return NULL;
	bpt_emit_plain_(type, BPT_BEGIN);
	return type;
}

static inline void bpt_scope_leave_(const struct bpt_type **type)
{
	if (*type)
		bpt_end(*type);
}

/* ---- Queries see what the rings hold, written or not, and consume nothing. ---- */

#define BPT_NO_TIME INT64_MIN

struct bpt_event {
	int64_t time_ns;
	const struct bpt_type *type;
	const char *name;
	uint32_t kind; /* enum bpt_kind */
	uint32_t track;
	int32_t tid;
	uint32_t count;
	const uint64_t *values;
};

struct bpt_packet {
	uint32_t stream;
	int64_t timestamp;
	uint64_t data;
	int64_t sent_ns;  /* BPT_NO_TIME for an input that was sent outside the window */
	int64_t taken_ns; /* BPT_NO_TIME for an output */
};

struct bpt_span {
	int64_t begin_ns, end_ns; /* BPT_NO_TIME if outside the window */
	const struct bpt_type *type;
	const char *name;
	uint32_t track;
	int32_t tid;
	uint64_t input_id, output_id; /* the first of each */
	size_t packet_count;
	const struct bpt_packet *const *packets;
};

/* Both visit what lies in begin_ns <= time < end_ns, oldest first, holding no lock. */
BPT_API int bpt_query_events(struct bpt_tracer *tracer, int64_t begin_ns, int64_t end_ns,
			     void (*visit)(const struct bpt_event *event, void *data), void *data);
BPT_API int bpt_query_spans(struct bpt_tracer *tracer, int64_t begin_ns, int64_t end_ns,
			    void (*visit)(const struct bpt_span *span, void *data), void *data);
/* One more than the largest packet timestamp seen before @time_ns; -ENOENT if there is none. */
BPT_API int bpt_timestamp_after(struct bpt_tracer *tracer, int64_t time_ns, int64_t *timestamp);

/* ---- Pacing keeps one frame in flight between a decoder and its encoders. ---- */

enum bpt_pacing {
	BPT_PACE_END_TO_END, /* the decoder waits until every encoder is done with the last frame */
	BPT_PACE_ENCODE	     /* encoders also wait until the decoder is done with theirs */
};

struct bpt_pacer;

/* A wait ends after @timeout_ms (0: 200) and returns false. A NULL pacer never waits. */
BPT_API struct bpt_pacer *bpt_pacer_create(enum bpt_pacing mode, unsigned encoders,
					   unsigned timeout_ms);
BPT_API void bpt_pacer_destroy(struct bpt_pacer *pacer);
BPT_API bool bpt_pacer_before_decode(struct bpt_pacer *pacer);
BPT_API void bpt_pacer_after_decode(struct bpt_pacer *pacer);
BPT_API bool bpt_pacer_before_encode(struct bpt_pacer *pacer, unsigned encoder);
BPT_API void bpt_pacer_after_encode(struct bpt_pacer *pacer, unsigned encoder);

#ifdef __cplusplus
}
#endif

#endif
