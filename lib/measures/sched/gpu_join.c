#include "measures/sched/gpu_join.h"

#include "measures/sched/gpu_drivers.h"

/* From a pair of numbers to an index. A zeroed struct is empty. */
struct index_map {
	struct names keys;
	size_t *values;
	size_t count;
};

static void index_map_deinit(struct index_map *map)
{
	names_deinit(&map->keys);
	free(map->values);
}

static const size_t *map_find(const struct index_map *map, uint64_t first, uint64_t second)
{
	const uint64_t key[] = { first, second };
	uint32_t id;
	return map->count && names_find(&map->keys, (const char *)key, sizeof(key), &id)
		       ? &map->values[id]
		       : NULL;
}

static void map_set(struct index_map *map, uint64_t first, uint64_t second, size_t value)
{
	const uint64_t key[] = { first, second };
	uint32_t id = names_intern(&map->keys, (const char *)key, sizeof(key));
	*(id < map->count ? &map->values[id] : ARRAY_PUSH(map->values, map->count)) = value;
}

struct joiner {
	const struct sched_trace *trace;
	struct gpu_jobs *jobs;
	struct index_map
		latest; /* for each key, its last job: addresses of fences come round again */
	struct task_state {
		const struct gpu_event
			*unpaired; /* its last, if that may yet be told a second time */
		size_t job;	   /* of that event */
		const struct gpu_event *slot_signal;
		size_t unstarted; /* one more than the job that it has just ended, if that had no
				     run */
	} * tasks;
	const struct gpu_event **own_names; /* for a scheduler's name of a ring, a driver's event */
};

static uint64_t second_key(const struct gpu_event *event)
{
	return (uint64_t)event->key_kind << 32 | event->subkey;
}

static bool is_open(const struct joiner *joiner, const struct gpu_job *job, int64_t ns)
{
	return job->done_ns == GPU_NEVER &&
	       !sched_has_gap(joiner->trace, gpu_job_first_ns(job), ns);
}

/* The job that has the key of @event and is not past it, or NULL. */
static struct gpu_job *find_by_key(const struct joiner *joiner, const struct gpu_event *event)
{
	const size_t *index = map_find(&joiner->latest, event->key, second_key(event));
	struct gpu_job *job = index ? &joiner->jobs->items[*index] : NULL;
	if (!job || !is_open(joiner, job, event->ns))
		return NULL;
	bool is_told_again = event->key_kind == GPU_KEY_FENCE && job->run_ns == GPU_NEVER;
	return event->role != GPU_SUBMIT || is_told_again ? job : NULL;
}

static bool may_pair(const struct gpu_event *event)
{
	return event->source == GPU_BY_SCHEDULER || gpu_drivers[event->source].shares_jobs;
}

/*
 * A driver's events and the scheduler's may have no key in common. But one thread emits both, with
 * no other between: the driver's first at a submission, and the scheduler's first at a run.
 */
static struct gpu_job *find_by_pair(struct joiner *joiner, const struct gpu_event *event)
{
	const struct task_state *task = &joiner->tasks[event->task];
	const struct gpu_event *first = task->unpaired;
	bool is_scheduler = event->source == GPU_BY_SCHEDULER;
	if (!first || !may_pair(event) || first->role != event->role ||
	    (first->source == GPU_BY_SCHEDULER) == is_scheduler ||
	    (is_scheduler != (event->role == GPU_SUBMIT) && first->ns != event->ns))
		return NULL;
	struct gpu_job *job = &joiner->jobs->items[task->job];
	if (!is_open(joiner, job, event->ns))
		return NULL;
	joiner->own_names[(is_scheduler ? event : first)->ring] = is_scheduler ? first : event;
	return job;
}

static struct gpu_job *add_job(struct gpu_jobs *jobs, const struct gpu_event *event)
{
	struct gpu_job *job = ARRAY_PUSH(jobs->items, jobs->count);
	*job = (struct gpu_job){ GPU_NEVER,
				 GPU_NEVER,
				 GPU_NEVER,
				 GPU_NEVER,
				 .task = TASK_UNKNOWN,
				 .first = event,
				 .queue = event->ring,
				 .device = GPU_NO_NAME,
				 .slot = GPU_NO_NAME };
	return job;
}

/* For a job that was taken for two. The other is left without times, and dropped at the end. */
static void absorb(struct gpu_job *job, struct gpu_job *other)
{
	if (job->submit_ns == GPU_NEVER) {
		job->submit_ns = other->submit_ns;
		job->task = other->task;
	}
	if (other->first->ns < job->first->ns)
		job->first = other->first;
	other->submit_ns = other->run_ns = GPU_NEVER;
	other->done_ns = other->first->ns;
}

static void take_beginning(struct joiner *joiner, const struct gpu_event *event)
{
	struct gpu_job *paired = find_by_pair(joiner, event), *job = find_by_key(joiner, event);
	if (!job)
		job = paired ? paired : add_job(joiner->jobs, event);
	size_t index = job - joiner->jobs->items;
	if (paired && paired != job) {
		map_set(&joiner->latest, paired->first->key, second_key(paired->first), index);
		absorb(job, paired);
	}
	map_set(&joiner->latest, event->key, second_key(event), index);
	if (may_pair(event)) {
		joiner->tasks[event->task].unpaired = paired ? NULL : event;
		joiner->tasks[event->task].job = index;
	}

	if (event->device != GPU_NO_NAME)
		job->device = event->device;
	if (event->role == GPU_SUBMIT && job->submit_ns == GPU_NEVER) {
		job->submit_ns = event->ns;
		job->task = event->task;
	} else if (event->role == GPU_RUN && job->run_ns == GPU_NEVER) {
		job->run_ns = event->ns;
		job->queue = event->ring;
	}
}

static void take_end(struct joiner *joiner, const struct gpu_event *event)
{
	struct task_state *task = &joiner->tasks[event->task];
	if (event->source == GPU_BY_FENCE && event->ring != GPU_NO_NAME &&
	    gpu_timeline_is_slot(names_text(&joiner->trace->gpu_names, event->ring))) {
		task->slot_signal = event;
		return;
	}
	/* The scheduler learns of the end from that signal, and tells of it at once. */
	const struct gpu_event *slot_signal =
		event->source == GPU_BY_SCHEDULER ? TAKE(task->slot_signal) : NULL;
	struct gpu_job *job = find_by_key(joiner, event);
	size_t unstarted = task->unstarted;
	task->unstarted = 0;
	if (!job || (event->role == GPU_OUT && !event->detail))
		return;
	job->done_ns = event->ns;
	/* Of amdgpu's own jobs in Linux 5.4, the scheduler tells only the submission and the driver
	 * only the run. They meet at the end: the scheduler's is followed by the fence's signal. */
	if (event->source == GPU_BY_SCHEDULER && job->run_ns == GPU_NEVER)
		task->unstarted = job - joiner->jobs->items + 1;
	else if (unstarted && job->submit_ns == GPU_NEVER && job->first->source == GPU_BY_AMDGPU &&
		 joiner->jobs->items[unstarted - 1].submit_ns <= job->run_ns)
		absorb(job, &joiner->jobs->items[unstarted - 1]);
	if (event->role == GPU_DONE)
		job->own_run_ns = (int64_t)MIN(event->detail, INT64_MAX);
	if (slot_signal)
		job->slot = slot_signal->ring;
}

/*
 * What later jobs tell of earlier ones. An entity keeps to one slot. And the fences of one context
 * complete in order, so a signal that comes after the end of a later job is just late.
 */
static void learn_from_others(const struct joiner *joiner)
{
	CLEANUP(index_map_deinit) struct index_map slots = { 0 }, next_in_context = { 0 };
	struct gpu_job *items = joiner->jobs->items;
	for (size_t i = joiner->jobs->count; i--;) {
		struct gpu_job *job = &items[i];
		if (job->slot != GPU_NO_NAME && job->first->role == GPU_SUBMIT)
			map_set(&slots, job->first->detail, 0, job->slot);
		if (job->first->key_kind != GPU_KEY_FENCE || job->done_ns == GPU_NEVER)
			continue;
		const size_t *next = map_find(&next_in_context, job->first->key, 0);
		if (next && items[*next].first->subkey > job->first->subkey &&
		    items[*next].done_ns >= MAX(job->submit_ns, job->run_ns))
			job->done_ns = MIN(job->done_ns, items[*next].done_ns);
		map_set(&next_in_context, job->first->key, 0, i);
	}
	for (struct gpu_job *job = items; job < items + joiner->jobs->count; job++) {
		const size_t *slot =
			job->first->detail ? map_find(&slots, job->first->detail, 0) : NULL;
		if (job->slot == GPU_NO_NAME && slot)
			job->slot = *slot;
		if (joiner->own_names[job->queue])
			job->queue = joiner->own_names[job->queue]->ring;
	}
}

void gpu_join(const struct sched_trace *trace, struct gpu_jobs *jobs)
{
	struct joiner joiner = { trace, jobs };
	joiner.tasks = xcalloc(trace->task_count + 1, sizeof(*joiner.tasks));
	joiner.own_names = xcalloc(trace->gpu_names.count + 1, sizeof(struct gpu_event *));
	const struct gpu_event *events = trace->gpu_events.data;
	for (size_t i = 0; i < trace->gpu_event_count; i++) {
		if (events[i].role == GPU_SUBMIT || events[i].role == GPU_RUN)
			take_beginning(&joiner, &events[i]);
		else if (events[i].role != GPU_VBLANK)
			take_end(&joiner, &events[i]);
	}
	size_t kept = 0;
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i].submit_ns != GPU_NEVER || jobs->items[i].run_ns != GPU_NEVER)
			jobs->items[kept++] = jobs->items[i];
	jobs->count = kept;
	if (jobs->count)
		learn_from_others(&joiner);
	index_map_deinit(&joiner.latest);
	free(joiner.tasks);
	free(joiner.own_names);
}
