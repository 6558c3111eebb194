#include "onboard/gst-plugin/periodic.h"

#include "base/clock.h"
#include "onboard/gst-plugin/graph.h"
#include "onboard/gst-plugin/live.h"
#include "onboard/gst-plugin/machine.h"
#include "onboard/gst-plugin/threads.h"

#include <math.h>

/* A load over less than this would be noise. The time goes to the next period, if there is one. */
#define MIN_LOAD_SPAN_NS (20 * NS_PER_MS)

static GMutex lock;
static bool is_early, is_finishing; /* the period is cut short; and there will be no other */

/*
 * Per second since @before, which moves on; negative if that cannot be told. A stream's first
 * window starts with its first push, and its last ends with its last.
 */
static double rate_since(const struct traced_pad *pad, struct live_reading *before,
			 const counter *count, const counter *first_count, int64_t now_ns)
{
	int64_t last_ns = counter_get(&pad->last_ns);
	if (!last_ns)
		return -1;
	if (!before->time_ns)
		*before = (struct live_reading){ counter_get(&pad->first_ns),
						 counter_get(first_count) };
	struct live_reading now = { is_finishing ? last_ns : now_ns, counter_get(count) };
	if (now.time_ns <= before->time_ns)
		return -1;
	double rate = (double)(now.count - before->count) * NS_PER_S /
		      (double)(now.time_ns - before->time_ns);
	*before = now;
	return round(rate);
}

struct rates {
	enum gstrec_tracer tracer;
	int64_t now_ns;
	GPtrArray *lines;
};

static void add_rate(struct traced_pad *pad, void *data)
{
	struct rates *rates = data;
	if (!(pad->element->tracers & rates->tracer))
		return;
	bool is_frames = rates->tracer == GSTREC_FRAMERATE;
	double rate = is_frames ? rate_since(pad, &pad->frames_logged, &pad->buffers,
					     &pad->first_buffers, rates->now_ns)
				: 8 * rate_since(pad, &pad->bytes_logged, &pad->bytes,
						 &pad->first_bytes, rates->now_ns);
	if (rate < 0)
		return;
	g_autofree char *label = g_strdelimit(g_strdup(pad->label), "-", '_');
	g_ptr_array_add(
		rates->lines,
		is_frames
			? g_strdup_printf("framerate, pad=(string)%s, fps=(uint)%.0f;", label, rate)
			: g_strdup_printf("bitrate, pad=(string)%s, bitrate=(guint64)%.0f;", label,
					  rate));
}

static void log_rates(enum gstrec_tracer tracer, int64_t now_ns, int64_t span_ns)
{
	if (!output_logs || !span_ns)
		return;
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	graph_each_pad(add_rate, &(struct rates){ tracer, now_ns, lines });
	for (unsigned i = 0; i < lines->len; i++)
		output_log("%s", (char *)lines->pdata[i]);
}

static void log_frame_rates(int64_t now_ns, int64_t span_ns)
{
	log_rates(GSTREC_FRAMERATE, now_ns, span_ns);
}

static void log_bit_rates(int64_t now_ns, int64_t span_ns)
{
	log_rates(GSTREC_BITRATE, now_ns, span_ns);
}

static void record_totals(int64_t now_ns, int64_t span_ns)
{
	graph_record_totals(now_ns);
	machine_sample_process(now_ns, span_ns);
	live_update(is_early ? 0 : span_ns);
}

static struct periodic_job {
	enum gstrec_tracer tracer; /* 0: always */
	void (*run)(int64_t now_ns, int64_t span_ns);
	int64_t min_span_ns;
	int64_t last_ns, due_ns;
} jobs[] = {
	{ GSTREC_CPUUSAGE, machine_sample_cpus, MIN_LOAD_SPAN_NS },
	{ GSTREC_THREADMONITOR, threads_sample, MIN_LOAD_SPAN_NS },
	{ GSTREC_FRAMERATE, log_frame_rates },
	{ GSTREC_BITRATE, log_bit_rates },
	{ 0, record_totals },
};

static int64_t run_jobs(bool early, bool finish)
{
	g_mutex_lock(&lock);
	is_early = early;
	is_finishing = finish;
	int64_t now_ns = bpt_now();
	for (struct periodic_job *job = jobs; job < jobs + G_N_ELEMENTS(jobs); job++) {
		if ((job->tracer && !(settings.tracers & job->tracer)) ||
		    (!early && now_ns < job->due_ns) ||
		    (job->last_ns && now_ns - job->last_ns <= job->min_span_ns))
			continue;
		job->run(now_ns, job->last_ns ? now_ns - job->last_ns : 0);
		job->last_ns = now_ns;
		int64_t period_ns =
			job->tracer ? settings_period_ns(job->tracer) : settings.shortest_period_ns;
		bool is_on_time = !early && now_ns - job->due_ns < period_ns / 2;
		job->due_ns = (is_on_time ? job->due_ns : now_ns) + period_ns;
	}
	g_mutex_unlock(&lock);
	return now_ns;
}

void periodic_poll(void)
{
	run_jobs(false, false);
}

void periodic_finish(void)
{
	run_jobs(true, true);
}

int64_t periodic_cut(void)
{
	return run_jobs(true, false);
}
