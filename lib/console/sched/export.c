/* A kernel trace as tracks: CPUs, their interrupts, the states of threads, GPU jobs and vblanks. */
#include "console/sched/commands.h"

#include "measures/sched/gpu_jobs.h"
#include "measures/sched/vblanks.h"

/* No real process has these. */
enum {
	CPUS_PID = 5000000,
	THREADS_PID,
	RINGS_PID,
	DISPLAYS_PID,
	INTERRUPTS_PID,
};

struct sched_track_writer {
	const struct sched_trace *trace;
	struct window window;
	struct chrome_trace *out;
	struct export *counts;
};

static void write_cpu(struct sched_track_writer *writer, size_t number)
{
	const struct sched_cpu *cpu = &writer->trace->cpus[number];
	struct window window = writer->window;
	struct chrome_track track = { CPUS_PID, (int64_t)number + 1 };
	AUTO_FREE char *name = xasprintf("CPU %zu", number);
	if (cpu->slice_count)
		chrome_trace_thread(writer->out, track, name);
	size_t begun = sched_slices_until(cpu, window.first_ns);
	size_t end = sched_slices_until(cpu, window.last_ns);
	for (size_t i = begun ? begun - 1 : 0; i < end && chrome_trace_ok(writer->out); i++) {
		int64_t start_ns = MAX(cpu->starts_ns[i], window.first_ns);
		int64_t end_ns = i + 1 < end ? cpu->starts_ns[i + 1] : window.last_ns;
		const struct sched_task *task = &writer->trace->tasks[cpu->tasks[i]];
		if (cpu->tasks[i] == TASK_IDLE || end_ns <= start_ns)
			continue;
		const struct chrome_arg args[] = {
			{ "tid", cell_if(task->tid > 0, cell_int(task->tid)) },
			{ 0 },
		};
		chrome_trace_span(writer->out, &(struct chrome_event){ track, task->name, "sched",
								       start_ns - window.origin_ns,
								       end_ns - start_ns, args });
		writer->counts->cpu_spans++;
	}
}

static void write_interrupts(struct sched_track_writer *writer, size_t number)
{
	const struct sched_cpu *cpu = &writer->trace->cpus[number];
	struct window window = writer->window;
	struct chrome_track track = { INTERRUPTS_PID, (int64_t)number + 1 };
	AUTO_FREE char *name = xasprintf("CPU %zu", number);
	if (cpu->interrupt_count)
		chrome_trace_thread(writer->out, track, name);
	for (size_t i = sched_interrupts_before(cpu, window.first_ns);
	     i < cpu->interrupt_count && chrome_trace_ok(writer->out); i++) {
		const struct sched_interrupt *interrupt = sched_interrupt_at(cpu, i);
		int64_t ns = window_overlap(window, interrupt->start_ns, interrupt->end_ns);
		if (!ns)
			break;
		int64_t start_ns = MAX(interrupt->start_ns, window.first_ns) - window.origin_ns;
		chrome_trace_span(
			writer->out,
			&(struct chrome_event){ track, writer->trace->tasks[interrupt->task].name,
						"irq", start_ns, ns });
		writer->counts->interrupt_spans++;
	}
}

/* An ordinary sleep is left blank, so that the rest stands out. */
static bool is_drawn(const struct sched_piece *piece)
{
	if (piece->state == SCHED_BLOCKED)
		return piece->step->leave == LEAVE_DISK || piece->step->leave == LEAVE_STOPPED;
	return piece->state != SCHED_UNKNOWN;
}

static void write_thread(struct sched_track_writer *writer, const struct sched_task *task)
{
	struct window window = writer->window;
	struct chrome_track track = { THREADS_PID, task->tid };
	struct sched_walk walk = sched_walk(writer->trace, task, window.first_ns, window.last_ns);
	bool named = false;
	for (struct sched_piece piece;
	     chrome_trace_ok(writer->out) && sched_walk_next(&walk, &piece);) {
		if (!is_drawn(&piece))
			continue;
		if (!named)
			chrome_trace_thread(writer->out, track, task->name);
		named = true;
		const char *waker = piece.state == SCHED_WOKEN
					    ? writer->trace->tasks[piece.step->waker].name
					    : NULL;
		const struct chrome_arg args[] = {
			{ "cpu", cell_int(piece.step->cpu) },
			{ "waker", cell_text(waker) },
			{ 0 },
		};
		chrome_trace_span(writer->out,
				  &(struct chrome_event){ track, sched_piece_name(&piece), "sched",
							  piece.start_ns - window.origin_ns,
							  piece.end_ns - piece.start_ns, args });
		writer->counts->state_spans++;
	}
}

/* A ring runs one job at a time, so their spans do not overlap. */
static void write_jobs(struct sched_track_writer *writer)
{
	const struct sched_trace *trace = writer->trace;
	struct window window = writer->window;
	CLEANUP(gpu_jobs_deinit) struct gpu_jobs jobs = gpu_jobs_find(trace);
	AUTO_FREE bool *named = xcalloc(jobs.ring_names.count + 1, sizeof(*named));
	bool any = false;
	for (size_t i = 0; i < jobs.count; i++) {
		const struct gpu_job *job = &jobs.items[i];
		int64_t ns = window_overlap(window, job->start_ns, job->done_ns);
		if (job->start_ns == GPU_NEVER || !ns)
			continue;
		struct chrome_track track = { RINGS_PID, job->ring + 1 };
		if (!any)
			chrome_trace_process(writer->out, RINGS_PID, "GPU rings");
		any = true;
		writer->counts->gpu_spans++;
		if (!named[job->ring])
			chrome_trace_thread(writer->out, track,
					    names_text(&jobs.ring_names, job->ring));
		named[job->ring] = true;
		const struct chrome_arg args[] = {
			{ "queue_ns", cell_if(job->submit_ns != GPU_NEVER,
					      cell_int(job->run_ns - job->submit_ns)) },
			{ "ring_wait_ns", cell_int(job->start_ns - job->run_ns) },
			{ 0 },
		};
		int64_t start_ns = MAX(job->start_ns, window.first_ns) - window.origin_ns;
		chrome_trace_span(writer->out,
				  &(struct chrome_event){ track, trace->tasks[job->task].name,
							  "gpu", start_ns, ns, args });
	}
}

static void write_vblanks(struct sched_track_writer *writer)
{
	CLEANUP(vblanks_deinit) struct vblanks vblanks = vblanks_find(writer->trace);
	struct names tracks = { 0 };
	for (size_t i = 0; i < vblanks.count; i++) {
		const struct gpu_event *event = vblanks.items[i].event;
		const struct display *display = &vblanks.displays[vblanks.items[i].display];
		if (!window_has(writer->window, event->ns))
			continue;
		AUTO_FREE char *name =
			display->number > 1
				? xasprintf("CRTC %" PRIu64 " (%u)", display->crtc, display->number)
				: xasprintf("CRTC %" PRIu64, display->crtc);
		size_t known = tracks.count;
		struct chrome_track track = { DISPLAYS_PID,
					      names_intern(&tracks, name, strlen(name)) + 1 };
		if (!known)
			chrome_trace_process(writer->out, DISPLAYS_PID, "Displays");
		if (tracks.count > known)
			chrome_trace_thread(writer->out, track, name);
		const struct chrome_arg args[] = { { "seq", cell_int(event->subkey) }, { 0 } };
		chrome_trace_instant(writer->out,
				     &(struct chrome_event){ track, "vblank", "gpu",
							     event->ns - writer->window.origin_ns,
							     .args = args });
	}
	names_deinit(&tracks);
}

static struct error *add_sched_tracks(const struct query *query, struct export *export)
{
	struct views views;
	TRY(query_task_views(query, &views));
	const struct view *view = views.items;
	const struct sched_trace *trace = view->sched;
	struct sched_track_writer writer = { trace, view->window, export->out, export };
	chrome_trace_process(export->out, CPUS_PID, "CPUs");
	chrome_trace_process(export->out, THREADS_PID, "Thread states");
	if (trace->has_interrupts)
		chrome_trace_process(export->out, INTERRUPTS_PID, "Interrupts");
	for (size_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		write_cpu(&writer, cpu);
		write_interrupts(&writer, cpu);
	}
	if (view->task)
		export_add_thread(export, view->task->tid);
	for (size_t i = FIRST_THREAD; i < trace->task_count && !export->threads.count; i++)
		write_thread(&writer, &trace->tasks[i]);
	for (size_t i = 0; i < export->threads.count; i++) {
		const struct sched_task *task = sched_find_task(trace, export_thread(export, i));
		if (task)
			write_thread(&writer, task);
	}
	return NULL;
}

const struct contribution sched_export = {
	.tracks = add_sched_tracks,
	.options = OPTIONS(&sched_option_any_task),
	.help = "Who ran on each CPU, its interrupts, and the states of threads: all, or those of\n"
		"the run's other parts and the task.",
};

static struct error *add_gpu_tracks(const struct query *query, struct export *export)
{
	const struct view *view = query_first_view(query);
	struct sched_track_writer writer = { view->sched, view->window, export->out, export };
	write_jobs(&writer);
	write_vblanks(&writer);
	return NULL;
}

const struct contribution gpu_export = {
	.tracks = add_gpu_tracks,
	.help = "The jobs of each GPU ring, and vblanks.",
};
