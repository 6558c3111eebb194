#include "verdict/metrics.h"

#include "base/text.h"
#include "results/manifest.h"

#include <math.h>
#include <stdio.h>

#define PRINTED_FPS_DIGITS 6 /* by the replayer, which drops zeros at the end */

/* By a name without its statistic and its unit of time. */
static const struct {
	const char *key, *label;
} labels[] = {
	{ FPS_METRIC, "FPS" },
	{ SCENE_METRIC, "FPS" },
	{ "low_1pct_fps", "1% low FPS" },
	{ PIPELINE_RATE_METRIC, "buffers a second" },
	{ "elapsed", "elapsed time" },
	{ "user", "user time" },
	{ "system", "system time" },
	{ "peak_memory_bytes", "peak memory" },
	{ "cpu", "CPU time" },
	{ "sampled", "sampled CPU time" },
	{ "gpu", "GPU time" },
	{ "frame", "frame time" },
	{ "element", "time in elements" },
	{ "span", "time in spans" },
	{ "end_to_end", "end-to-end latency" },
	{ "wakeup", "wakeup latency" },
	{ "preemption", "preemption latency" },
	{ "activation", "activation latency" },
	{ "runtime", "run time" },
	{ "energy_j", "energy" },
	{ "peak_celsius", "peak temperature" },
	{ "cpu_load_pct", "CPU load" },
};

enum statistic_kind {
	STATISTIC_SUM,
	STATISTIC_PERCENTILE,
	STATISTIC_OTHER,
};

static const struct time_statistic {
	const char *ending, *word;
	enum statistic_kind kind;
} statistics[] = {
	{ "_total_ns", "total ", STATISTIC_SUM },
	{ "_p50_ns", "median ", STATISTIC_PERCENTILE },
	{ "_p99_ns", "p99 ", STATISTIC_PERCENTILE },
	{ "_max_ns", "longest ", STATISTIC_OTHER },
	{ "_ns", "", STATISTIC_OTHER },
	{ "", "", STATISTIC_OTHER },
};

/* A task or a meter may follow a colon. */
static const struct time_statistic *statistic_of(const struct metric *metric)
{
	const char *name = text_or(metric->name, "");
	AUTO_FREE char *key = xstrndup(name, strcspn(name, ":"));
	const struct time_statistic *statistic = statistics;
	while (!text_ends_with(key, statistic->ending))
		statistic++;
	return statistic;
}

bool metric_is(const struct metric *metric, const char *name)
{
	return metric->name && !strcmp(metric->name, name);
}

bool metric_tells_of_work(const struct metric *metric)
{
	return !metric->of_task &&
	       (metric->higher_is_better || statistic_of(metric)->kind == STATISTIC_PERCENTILE);
}

bool metric_is_sum_of_times(const struct metric *metric)
{
	return statistic_of(metric)->kind == STATISTIC_SUM;
}

double metric_step(const struct metric *metric, int64_t timer_step_ns)
{
	if (metric->step > 0)
		return metric->step;
	if (metric_is(metric, ELAPSED_METRIC))
		return (double)timer_step_ns;
	if (!metric_is(metric, FPS_METRIC) || metric->value <= 0)
		return 0;
	char printed[32];
	snprintf(printed, sizeof(printed), "%.*g", PRINTED_FPS_DIGITS, metric->value);
	double read;
	if (!text_to_double(printed, &read) || read != metric->value)
		return 0;
	return pow(10, floor(log10(metric->value)) + 1 - PRINTED_FPS_DIGITS);
}

enum unit metric_unit(const struct metric *metric)
{
	if (!strcmp(metric->unit, "ns"))
		return UNIT_NS;
	return !strcmp(metric->unit, "bytes") ? UNIT_BYTES : UNIT_NUMBER;
}

char *key_in_words(const char *key, size_t length)
{
	char *words = xstrndup(key, length);
	for (char *gap = words; (gap = strchr(gap, '_'));)
		*gap = ' ';
	return words;
}

char *metric_label(const struct metric *metric)
{
	if (!metric->name)
		return xstrdup("no metric");
	const struct time_statistic *statistic = statistic_of(metric);
	const char *owner = metric->name + strcspn(metric->name, ":");
	size_t length = (size_t)(owner - metric->name) - strlen(statistic->ending);
	AUTO_FREE char *words = key_in_words(metric->name, length);
	const char *label = words;
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (strlen(labels[i].key) == length && !memcmp(labels[i].key, metric->name, length))
			label = labels[i].label;
	}
	return xasprintf("%s%s%s%s", statistic->word, label, *owner ? " of " : "",
			 *owner ? owner + 1 : "");
}
