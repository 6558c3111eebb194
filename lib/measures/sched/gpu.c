#include "measures/sched/gpu.h"

static void add_sample(struct durations *samples, struct window window, int64_t start_ns,
		       int64_t end_ns)
{
	if (window_has(window, start_ns) && window_has(window, end_ns))
		durations_add(samples, end_ns - start_ns);
}

static void add_job(struct ring_measures *ring, const struct gpu_job *job, struct window window,
		    struct window observed)
{
	int64_t last_ns = MAX(job->done_ns, MAX(job->run_ns, job->submit_ns));
	if (last_ns < window.first_ns || gpu_job_first_ns(job) > window.last_ns)
		return;
	ring->jobs++;
	add_sample(&ring->samples[GPU_QUEUE_TIME], window, job->submit_ns, job->run_ns);
	add_sample(&ring->samples[GPU_RING_WAIT], window, job->run_ns, job->start_ns);
	add_sample(&ring->samples[GPU_RUN_TIME], window, job->start_ns, job->done_ns);
	add_sample(&ring->samples[GPU_TOTAL_TIME], window, job->submit_ns, job->done_ns);
	ring->finished += job->done_ns != GPU_NEVER;
	if (job->start_ns == GPU_NEVER)
		return;
	ring->timed++;
	ring->busy_ns +=
		window_overlap(observed, MAX(job->run_ns, ring->busy_until_ns), job->done_ns);
	ring->busy_until_ns = MAX(ring->busy_until_ns, job->done_ns);
}

static void measure_rings(struct gpu_measures *measures, const struct sched_trace *trace,
			  struct window window)
{
	struct window observed = { MAX(window.first_ns, trace->whole_from_ns), window.last_ns };
	measures->observed_ns = window_overlap(observed, trace->first_ns, trace->last_ns);
	for (size_t i = 0; i < trace->gap_count; i++)
		measures->observed_ns -=
			window_overlap(observed, trace->gaps[i].first_ns, trace->gaps[i].last_ns);

	CLEANUP(gpu_jobs_deinit) struct gpu_jobs jobs = gpu_jobs_find(trace);
	measures->ring_count = jobs.ring_names.count;
	measures->rings = xcalloc(measures->ring_count + 1, sizeof(*measures->rings));
	for (size_t i = 0; i < measures->ring_count; i++)
		measures->rings[i] =
			(struct ring_measures){ xstrdup(names_text(&jobs.ring_names, i)),
						jobs.rings[i] };
	for (size_t i = 0; i < jobs.count; i++)
		add_job(&measures->rings[jobs.items[i].ring], &jobs.items[i], window, observed);
}

static void add_vblank(struct display_measures *display, const struct sched_trace *trace,
		       const struct gpu_event *event)
{
	const struct gpu_event *last = display->last;
	display->last = event;
	display->vblanks++;
	if (!last || sched_has_gap(trace, last->ns, event->ns))
		return;
	durations_add(&display->intervals, event->ns - last->ns);
	display->missed += MAX(vblank_advance(last, event), 1) - 1;
}

static int by_crtc(const void *a, const void *b)
{
	const struct display *left = &((const struct display_measures *)a)->display;
	const struct display *right = &((const struct display_measures *)b)->display;
	if (left->crtc != right->crtc)
		return left->crtc < right->crtc ? -1 : 1;
	return (int)left->number - (int)right->number;
}

static void measure_displays(struct gpu_measures *measures, const struct sched_trace *trace,
			     struct window window)
{
	CLEANUP(vblanks_deinit) struct vblanks vblanks = vblanks_find(trace);
	measures->stray_vblanks = vblanks.strays;
	measures->display_count = vblanks.display_count;
	measures->displays = xcalloc(vblanks.display_count + 1, sizeof(*measures->displays));
	for (size_t i = 0; i < vblanks.display_count; i++)
		measures->displays[i].display = vblanks.displays[i];
	for (size_t i = 0; i < vblanks.count; i++) {
		const struct vblank *vblank = &vblanks.items[i];
		if (window_has(window, vblank->event->ns))
			add_vblank(&measures->displays[vblank->display], trace, vblank->event);
	}
	qsort(measures->displays, measures->display_count, sizeof(*measures->displays), by_crtc);
}

struct gpu_measures gpu_measure(const struct sched_trace *trace, struct window window)
{
	struct gpu_measures measures = { 0 };
	measure_rings(&measures, trace, window);
	measure_displays(&measures, trace, window);
	const struct gpu_event *events = trace->gpu_events.data;
	for (size_t i = 0; i < trace->gpu_event_count; i++)
		measures.signals += events[i].role == GPU_DONE && window_has(window, events[i].ns);
	return measures;
}

void gpu_measures_deinit(struct gpu_measures *measures)
{
	for (size_t i = 0; i < measures->ring_count; i++) {
		free(measures->rings[i].name);
		for (size_t metric = 0; metric < GPU_METRICS; metric++)
			free(measures->rings[i].samples[metric].ns);
	}
	for (size_t i = 0; i < measures->display_count; i++)
		free(measures->displays[i].intervals.ns);
	free(measures->rings);
	free(measures->displays);
}
