/* What a verdict knows of metrics and traits by their names, whoever recorded them. */
#pragma once

#include "model/summary.h"
#include "report/cell.h"

#define FPS_METRIC "fps"
#define PIPELINE_RATE_METRIC "buffers_per_s"
#define SPAN_TOTAL_METRIC "span_total_ns"

#define FRAME_COUNT_TRAIT "frame count"
#define TRACE_HASH_TRAIT "trace hash"

/* Of /proc/uptime, which times a command where the board's date has no %N. */
#define UPTIME_STEP_NS 10000000

bool metric_is(const struct metric *metric, const char *name);

/* A rate, a score or a latency: it holds however long the run was, and is of the whole workload. */
bool metric_tells_of_work(const struct metric *metric);

/* Such a sum grows with the length of the run. */
bool metric_is_sum_of_times(const struct metric *metric);

/* How far its value lies from the next that could have been read; 0 if there is no such gap. */
double metric_step(const struct metric *metric, int64_t timer_step_ns);

enum unit metric_unit(const struct metric *metric);

/* For prose: "p99 wakeup latency of Xorg". The caller frees both. */
char *metric_label(const struct metric *metric);
char *key_in_words(const char *key, size_t length);
