/* Where records go: the tracer's file, and GStreamer's debug log in the form that GstShark has. */
#pragma once

#include "onboard/gst-plugin/settings.h"
#include "onboard/tracer/boardprof_tracer.h"

/*
 * Both functions run on the tracer's thread: @sample many times a second, and @window at each end
 * of one that is taken from outside. Says why if it fails.
 */
bool output_start(void (*sample)(void), void (*window)(bool opens));
void output_stop(void);

extern struct bpt_type *output_types[GSTREC_KINDS];

#define RECORD_WITH(write, kind, time_ns, ...)                                                     \
	do {                                                                                       \
		const uint64_t values_[] = { __VA_ARGS__ };                                        \
		G_STATIC_ASSERT(G_N_ELEMENTS(values_) == GSTREC_##kind##_FIELDS);                  \
		write(output_types[GSTREC_##kind], BPT_THREAD, time_ns, values_,                   \
		      G_N_ELEMENTS(values_));                                                      \
	} while (0)

/* Into the calling thread's ring, which may be full. The values are in the order of records.h. */
#define RECORD(...) RECORD_WITH(bpt_record, __VA_ARGS__)

/* For rare records that others depend on: by way of the tracer's thread, whose ring has room. */
#define RECORD_SAFELY(...) RECORD_WITH(output_hand_over, __VA_ARGS__)
void output_hand_over(const struct bpt_type *type, uint32_t track, int64_t time_ns,
		      const uint64_t *values, unsigned count);

uint32_t output_text(const char *text);

/* Whether GST_DEBUG had GST_TRACER:7 at the start. */
extern bool output_logs;
void output_log(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define LOG_TIME "(string)%" GST_TIME_FORMAT
#define LOG_U64 "(guint64)%" G_GUINT64_FORMAT

/* For "%s" in a log line: printf would follow the application's locale. */
#define LOG_REAL(value)                                                                            \
	g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){ 0 }, G_ASCII_DTOSTR_BUF_SIZE, "%f", value)
