#include "console/scheduled/join.h"

#include "base/programs.h"
#include "console/sched/format.h"
#include "console/sched/timeline.h"
#include "console/spans/format.h"

#define PROBES_PER_TRACK 200
/* The tracer's clock may be a microsecond off, and text traces are rounded to one. */
#define PROBE_REACH_NS 2000

static const int part_of_state[SCHED_STATES] = {
	[SCHED_UNKNOWN] = PART_UNKNOWN, [SCHED_RUNNING] = PART_RUNNING,
	[SCHED_WOKEN] = PART_WAITING,	[SCHED_PREEMPTED] = PART_WAITING,
	[SCHED_BLOCKED] = PART_BLOCKED,
};

static const struct capture *scheduler_capture(const struct query *query, int side)
{
	return operand_find(&query->workspace->operands[side], &sched_format);
}

bool joins_scheduler(const struct workspace *workspace)
{
	return operand_find(workspace->operands, &spans_format) &&
	       operand_find(workspace->operands, &sched_format);
}

const struct sched_task *task_of_track(const struct sched_trace *sched,
				       const struct span_track *track)
{
	return track->tid > 0 && track->tid <= INT32_MAX
		       ? sched_find_task(sched, (int32_t)track->tid)
		       : NULL;
}

void split_stretch(const struct sched_trace *sched, const struct sched_task *task,
		   const struct span *stretch, int64_t parts_ns[SPAN_PARTS])
{
	struct sched_times times =
		sched_task_times(sched, task, stretch->start_ns, stretch->end_ns);
	for (enum sched_state state = 0; state < SCHED_STATES; state++)
		parts_ns[part_of_state[state]] += times.ns[state];
}

struct probes {
	size_t known, running;
};

/* A kernel trace does not name its boot. But a thread that begins a span is running, and in the
 * trace of another board or run it will mostly be absent or asleep. */
static struct probes probe_starts(const struct span_trace *spans, const struct sched_trace *sched)
{
	struct probes probes = { 0 };
	for (size_t index = 0; index < spans->track_count; index++) {
		const struct span_track *track = &spans->tracks[index];
		const struct sched_task *task = task_of_track(sched, track);
		size_t stride = (track->end - track->begin) / PROBES_PER_TRACK + 1;
		for (size_t i = track->begin; task && i < track->end; i += stride) {
			int64_t ns = span_at(spans, spans->order[i])->start_ns;
			struct sched_times times = sched_task_times(
				sched, task, ns - PROBE_REACH_NS, ns + PROBE_REACH_NS);
			probes.known += !times.ns[SCHED_UNKNOWN];
			probes.running += !times.ns[SCHED_UNKNOWN] && times.ns[SCHED_RUNNING];
		}
	}
	return probes;
}

struct error *query_scheduler(const struct query *query, int side, const struct sched_trace **sched)
{
	const struct capture *kernel = scheduler_capture(query, side), *own = query->captures[side];
	if (!kernel)
		return error_new(
			"%s has no scheduler trace open beside it; open both by the start of their names, or record with \"%sprofile -collect "
			"app,ftrace -out DIR\", and open DIR",
			own->label, programs_prefix("profile"));
	const struct span_trace *spans = own->data;
	*sched = kernel->data;
	if (spans->source != SOURCE_TRACER)
		return error_new(
			"%s does not say which clock it is on, so it shares no axis with %s; "
			"the tracer library's files do",
			own->label, kernel->label);
	if (!(*sched)->monotonic)
		return error_new("%s is on %s%s, and shares no axis with %s; record it with the "
				 "trace clock \"mono\"",
				 kernel->label,
				 *(*sched)->clock ? "the clock " : "an unknown clock",
				 (*sched)->clock, own->label);
	struct probes probes = probe_starts(spans, *sched);
	if (!probes.known)
		return error_new(
			"%s has none of the threads of %s at the times of their spans: they are "
			"of different runs or boards, or the program ran in a PID namespace; open them one at a time",
			kernel->label, own->label);
	if (2 * probes.running < probes.known)
		return error_new(
			"%s and %s do not fit together: threads were running at only %zu of %zu "
			"starts of their spans. They are of different runs or boards; open them one at a time",
			kernel->label, own->label, probes.running, probes.known);
	return NULL;
}

static bool joins(const struct query *query, int side, struct report *report)
{
	const struct sched_trace *sched;
	AUTO(error) *err = query_scheduler(query, side, &sched);
	if (err)
		report_warning(report, "the scheduler is left out: %s", err->message);
	return !err;
}

static void split(const struct query *query, int side, const struct span *stretch,
		  int64_t parts_ns[SPAN_PARTS])
{
	const struct sched_trace *sched = scheduler_capture(query, side)->data;
	const struct span_trace *spans = query->captures[side]->data;
	split_stretch(sched, task_of_track(sched, &spans->tracks[stretch->track]), stretch,
		      parts_ns);
}

static void add_tracks(const struct query *query, int side, const struct span_view *view,
		       struct chrome_trace *out, struct report *report)
{
	const struct capture *kernel = scheduler_capture(query, side);
	struct sched_timeline_options options = { 0 };
	AUTO(error) *err = capture_window(query->workspace, kernel, &options.window);
	if (err) {
		report_warning(report, "the scheduler is left out: %s", err->message);
		return;
	}
	AUTO_FREE int32_t *tids = xcalloc(view->trace->track_count + 1, sizeof(*tids));
	for (size_t i = 0; i < view->trace->track_count; i++) {
		const struct sched_task *task =
			task_of_track(kernel->data, &view->trace->tracks[i]);
		if (task)
			tids[options.tid_count++] = task->tid;
	}
	options.tids = tids;
	struct sched_timeline timeline = sched_timeline_write(kernel->data, &options, out);
	report_note(report,
		    "On the same axis, from %s: %zu slices on CPUs and %zu states of threads.",
		    kernel->label, timeline.cpu_spans, timeline.state_spans);
}

static struct plot_series *state_series(struct plot *plot, const char *name, enum plot_color color)
{
	for (size_t i = plot->series_count; i--;) {
		if (plot->series[i]->color == color && !strcmp(plot->series[i]->name, name))
			return plot->series[i];
	}
	return plot_add_series(plot, name, MARK_BLOCK, color);
}

/* Blocked is left blank. */
static void add_row(const struct query *query, int side, const struct span_view *view,
		    uint32_t track, struct plot *plot)
{
	const struct sched_trace *sched = scheduler_capture(query, side)->data;
	const struct sched_task *task = task_of_track(sched, &view->trace->tracks[track]);
	if (!task)
		return;
	struct plot_series *series[SPAN_PARTS] = { 0 };
	series[PART_RUNNING] = state_series(plot, "running", COLOR_GREEN);
	series[PART_WAITING] = state_series(plot, "waiting for a CPU", COLOR_RED);
	series[PART_UNKNOWN] = state_series(plot, "not known", COLOR_GREY);
	double row = plot_category(plot, "its CPU");
	struct window window = view->window;
	struct sched_walk walk = sched_walk(sched, task, window.first_ns, window.last_ns);
	for (struct sched_piece piece; sched_walk_next(&walk, &piece);) {
		if (piece.step && series[part_of_state[piece.state]])
			plot_add_block(series[part_of_state[piece.state]], row,
				       piece.start_ns - window.origin_ns,
				       piece.end_ns - window.origin_ns);
	}
}

static const struct span_company company = { joins, split, add_tracks, add_row,
					     &split_spans_command };

const struct command *const joined_commands[] = { &split_spans_command, NULL };

static const struct {
	const struct command *command;
	struct error *(*run)(const struct query *query, const struct span_company *company,
			     struct report *report);
} joined[] = {
	{ &critical_path_command, run_critical_path },
	{ &spans_export_command, run_spans_export },
	{ &spans_report_command, run_spans_report },
};

struct error *run_joined(const struct command *command, const struct query *query,
			 struct report *report)
{
	for (size_t i = 0; i < ARRAY_SIZE(joined); i++) {
		if (joined[i].command == command && joins_scheduler(query->workspace))
			return joined[i].run(query, &company, report);
	}
	return command->run(query, report);
}
