#include "measures/sched/gpu.h"

#define MAX_DISPLAYS 256

struct joiner {
	const struct sched_trace *trace;
	struct gpu_jobs jobs;
	struct names keys;
	size_t *latest; /* for each key, its last job: addresses of fences come round again */
	size_t key_count;
	struct ring_state {
		int64_t done_ns;
		bool has_own_events; /* the driver's, which say all that the scheduler's do */
	} * rings;
};

static int64_t first_time(const struct gpu_job *job)
{
	return job->submit_ns != GPU_NEVER ? job->submit_ns : job->run_ns;
}

/* The job that @event continues, or else a new one; but for a signal, NULL. */
static struct gpu_job *find_job(struct joiner *joiner, const struct gpu_event *event)
{
	const uint64_t key[] = { event->key, (uint64_t)event->family << 32 | event->subkey };
	uint32_t id;
	if (joiner->key_count && names_find(&joiner->keys, (const char *)key, sizeof(key), &id)) {
		struct gpu_job *job = &joiner->jobs.items[joiner->latest[id]];
		if (event->role != GPU_SUBMIT && job->done_ns == GPU_NEVER &&
		    !sched_has_gap(joiner->trace, first_time(job), event->ns))
			return job;
	}
	if (event->role == GPU_DONE)
		return NULL;
	id = names_intern(&joiner->keys, (const char *)key, sizeof(key));
	*(id < joiner->key_count ? &joiner->latest[id]
				 : ARRAY_PUSH(joiner->latest, joiner->key_count)) =
		joiner->jobs.count;
	struct gpu_job *job = ARRAY_PUSH(joiner->jobs.items, joiner->jobs.count);
	*job = (struct gpu_job){ GPU_NEVER,   GPU_NEVER,    GPU_NEVER,	  GPU_NEVER,
				 event->ring, TASK_UNKNOWN, event->family };
	joiner->rings[event->ring].has_own_events |= event->family != FAMILY_SCHEDULER;
	return job;
}

static void join(struct joiner *joiner, const struct gpu_event *event)
{
	struct gpu_job *job = find_job(joiner, event);
	if (!job)
		return;
	struct ring_state *ring = &joiner->rings[job->ring];
	if (event->role == GPU_SUBMIT) {
		job->submit_ns = event->ns;
		job->task = event->task;
	} else if (event->role == GPU_RUN && job->run_ns == GPU_NEVER) {
		job->run_ns = event->ns;
		job->ring = event->ring;
	} else if (event->role == GPU_DONE &&
		   (job->family != FAMILY_SCHEDULER || !ring->has_own_events)) {
		job->done_ns = event->ns;
		if (job->run_ns != GPU_NEVER)
			job->start_ns = MAX(job->run_ns, ring->done_ns);
		ring->done_ns = event->ns;
	}
}

static int by_run(const void *a, const void *b)
{
	const struct gpu_job *left = a, *right = b;
	return (left->run_ns > right->run_ns) - (left->run_ns < right->run_ns);
}

struct gpu_jobs gpu_jobs_find(const struct sched_trace *trace)
{
	struct joiner joiner = { trace };
	joiner.rings = xcalloc(trace->gpu_names.count + 1, sizeof(*joiner.rings));
	const struct gpu_event *events = trace->gpu_events.data;
	for (size_t i = 0; i < trace->gpu_event_count; i++) {
		if (events[i].role != GPU_VBLANK)
			join(&joiner, &events[i]);
	}
	struct gpu_jobs jobs = { joiner.jobs.items };
	for (size_t i = 0; i < joiner.jobs.count; i++) {
		struct gpu_job job = jobs.items[i];
		if (job.family != FAMILY_SCHEDULER || !joiner.rings[job.ring].has_own_events)
			jobs.items[jobs.count++] = job;
	}
	if (jobs.count)
		qsort(jobs.items, jobs.count, sizeof(*jobs.items), by_run);
	names_deinit(&joiner.keys);
	free(joiner.latest);
	free(joiner.rings);
	return jobs;
}

void gpu_jobs_deinit(struct gpu_jobs *jobs)
{
	free(jobs->items);
}

static void add_sample(struct durations *samples, struct window window, int64_t start_ns,
		       int64_t end_ns)
{
	if (window_has(window, start_ns) && window_has(window, end_ns))
		durations_add(samples, end_ns - start_ns);
}

static void add_job(struct gpu_ring *ring, const struct gpu_job *job, struct window window,
		    struct window observed)
{
	int64_t last_ns = MAX(job->done_ns, MAX(job->run_ns, job->submit_ns));
	if (last_ns < window.first_ns || first_time(job) > window.last_ns)
		return;
	ring->jobs++;
	add_sample(&ring->samples[GPU_QUEUE_TIME], window, job->submit_ns, job->run_ns);
	add_sample(&ring->samples[GPU_RING_WAIT], window, job->run_ns, job->start_ns);
	add_sample(&ring->samples[GPU_RUN_TIME], window, job->start_ns, job->done_ns);
	add_sample(&ring->samples[GPU_TOTAL_TIME], window, job->submit_ns, job->done_ns);
	if (job->start_ns == GPU_NEVER)
		return;
	ring->finished++;
	ring->busy_ns +=
		window_overlap(observed, MAX(job->run_ns, ring->busy_until_ns), job->done_ns);
	ring->busy_until_ns = MAX(ring->busy_until_ns, job->done_ns);
}

/* In the order of their CRTCs. NULL if there are more than any device has. */
static struct gpu_display *find_display(struct gpu_measures *measures, uint64_t crtc)
{
	for (size_t i = 0; i < measures->display_count; i++) {
		if (measures->displays[i].crtc == crtc)
			return &measures->displays[i];
	}
	if (measures->display_count == MAX_DISPLAYS)
		return NULL;
	struct gpu_display *display = ARRAY_PUSH(measures->displays, measures->display_count);
	for (; display > measures->displays && display[-1].crtc > crtc; display--)
		*display = display[-1];
	*display = (struct gpu_display){ crtc };
	return display;
}

static void add_vblank(struct gpu_measures *measures, const struct sched_trace *trace,
		       const struct gpu_event *event)
{
	struct gpu_display *display = find_display(measures, event->key);
	if (!display)
		return;
	const struct gpu_event *last = display->last;
	display->last = event;
	display->vblanks++;
	if (!last || sched_has_gap(trace, last->ns, event->ns))
		return;
	durations_add(&display->intervals, event->ns - last->ns);
	int32_t advance = (int32_t)(event->subkey - last->subkey);
	display->missed += advance > 1 ? advance - 1 : 0;
}

struct gpu_measures gpu_measure(const struct sched_trace *trace, struct window window)
{
	struct gpu_measures measures = { .ring_count = trace->gpu_names.count };
	measures.rings = xcalloc(measures.ring_count + 1, sizeof(*measures.rings));
	for (size_t i = 0; i < measures.ring_count; i++)
		measures.rings[i].name = names_text(&trace->gpu_names, i);

	struct window observed = { MAX(window.first_ns, trace->whole_from_ns), window.last_ns };
	measures.observed_ns = window_overlap(observed, trace->first_ns, trace->last_ns);
	for (size_t i = 0; i < trace->gap_count; i++)
		measures.observed_ns -=
			window_overlap(observed, trace->gaps[i].first_ns, trace->gaps[i].last_ns);

	CLEANUP(gpu_jobs_deinit) struct gpu_jobs jobs = gpu_jobs_find(trace);
	for (size_t i = 0; i < jobs.count; i++)
		add_job(&measures.rings[jobs.items[i].ring], &jobs.items[i], window, observed);

	const struct gpu_event *events = trace->gpu_events.data;
	for (size_t i = 0; i < trace->gpu_event_count; i++) {
		if (!window_has(window, events[i].ns))
			continue;
		measures.signals += events[i].role == GPU_DONE;
		if (events[i].role == GPU_VBLANK)
			add_vblank(&measures, trace, &events[i]);
	}
	return measures;
}

void gpu_measures_deinit(struct gpu_measures *measures)
{
	for (size_t i = 0; i < measures->ring_count; i++) {
		for (size_t metric = 0; metric < GPU_METRICS; metric++)
			free(measures->rings[i].samples[metric].ns);
	}
	for (size_t i = 0; i < measures->display_count; i++)
		free(measures->displays[i].intervals.ns);
	free(measures->rings);
	free(measures->displays);
}
