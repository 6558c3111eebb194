#include "console/join.h"

#include "base/programs.h"
#include "console/range.h"

#define PROBES_PER_TRACK 200
/* The tracer's clock may be a microsecond off, and text traces are rounded to one. */
#define PROBE_REACH_NS 2000

const int split_of_state[SCHED_STATES] = {
	[SCHED_UNKNOWN] = SPLIT_UNKNOWN, [SCHED_RUNNING] = SPLIT_RUNNING,
	[SCHED_WOKEN] = SPLIT_WAITING,	 [SCHED_PREEMPTED] = SPLIT_WAITING,
	[SCHED_BLOCKED] = SPLIT_BLOCKED,
};

static struct time_axis axis_of(const struct operand *operand, enum part_kind kind)
{
	return part_facts(&operand_find(operand, kind)->parts, kind).times;
}

/* Within one file, times that have nothing in common come from two clocks. */
bool parts_share_axis(const struct operand *operand, enum part_kind one, enum part_kind other)
{
	struct time_axis a = axis_of(operand, one), b = axis_of(operand, other);
	if (operand_find(operand, one) == operand_find(operand, other))
		return a.first_ns <= b.last_ns && b.first_ns <= a.last_ns;
	return a.monotonic && b.monotonic;
}

static struct error *check_axis(const struct operand *operand, enum part_kind one,
				enum part_kind other)
{
	if (parts_share_axis(operand, one, other))
		return NULL;
	const char *labels[] = { operand_find(operand, one)->label,
				 operand_find(operand, other)->label };
	if (labels[0] == labels[1])
		return error_new("the parts of %s have no time in common, so their clocks differ",
				 labels[0]);
	int odd = axis_of(operand, one).monotonic;
	const char *clock = axis_of(operand, odd ? other : one).clock;
	if ((odd ? other : one) != PART_SCHED)
		return error_new(
			"%s does not say which clock it is on, so it shares no axis with %s; "
			"the files of the tracer library and the plugin do",
			labels[odd], labels[!odd]);
	return error_new("%s is on %s%s, and shares no axis with %s; record it with the "
			 "trace clock \"mono\"",
			 labels[odd], clock ? "the clock " : "an unknown clock", text_or(clock, ""),
			 labels[!odd]);
}

struct error *query_join(const struct query *query, const struct view *own, enum part_kind kind,
			 struct view *other)
{
	const struct operand *operand = &query->workspace->operands[own->side];
	enum part_kind host = part_host(operand_parts(operand), kind);
	if (host == PART_SCHED && part_consoles[own->kind]->on_threads) {
		JOIN(join);
		TRY(join_scheduler(query, own, &join));
	}
	TRY(check_axis(operand, own->kind, host));
	const struct capture *capture = operand_find(operand, kind);
	*other = view_of(&capture->parts, kind, capture->label);
	other->side = own->side;
	return query_narrow(query, other);
}

void join_deinit(struct join *join)
{
	span_trace_destroy(join->made);
}

bool has_scheduler(const struct query *query, const struct view *view)
{
	return operand_find(&query->workspace->operands[view->side], PART_SCHED);
}

static const struct sched_task *task_of_track(const struct sched_trace *sched,
					      const struct span_track *track)
{
	return track->tid > 0 && track->tid <= INT32_MAX
		       ? sched_find_task(sched, (int32_t)track->tid)
		       : NULL;
}

const struct sched_task *join_task(const struct join *join, uint32_t track)
{
	return task_of_track(join->sched, &join->spans.spans->tracks[track]);
}

void join_split(const struct join *join, const struct span *stretch, int64_t splits_ns[SPAN_SPLITS])
{
	struct sched_times times = sched_task_times(join->sched, join_task(join, stretch->track),
						    stretch->start_ns, stretch->end_ns);
	for (enum sched_state state = 0; state < SCHED_STATES; state++)
		splits_ns[split_of_state[state]] += times.ns[state];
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

struct error *join_scheduler(const struct query *query, const struct view *view, struct join *join)
{
	const struct operand *operand = &query->workspace->operands[view->side];
	const struct capture *kernel = operand_find(operand, PART_SCHED);
	if (!kernel)
		return error_new(
			"%s has no scheduler trace open beside it; open both by the start of their names, or record with \"%sprofile -collect "
			"%s,ftrace -out DIR\", and open DIR",
			view->label, programs_prefix("profile"),
			view->kind == PART_PIPELINE ? "gstreamer" : "app");
	TRY(check_axis(operand, view->kind, PART_SCHED));
	join->spans = *view;
	if (part_consoles[view->kind]->make_spans) {
		TRY(part_consoles[view->kind]->make_spans(view, &join->made));
		join->spans.spans = join->made;
	}
	struct probes probes = probe_starts(join->spans.spans, kernel->parts.sched);
	if (!probes.known)
		return error_new(
			"%s has none of the threads of %s at the times of their spans: they are "
			"of different runs or boards, or the program ran in a PID namespace; open them one at a time",
			kernel->label, view->label);
	if (2 * probes.running < probes.known)
		return error_new(
			"%s and %s do not fit together: threads were running at only %zu of %zu "
			"starts of their spans. They are of different runs or boards; open them one at a time",
			kernel->label, view->label, probes.running, probes.known);
	join->sched = kernel->parts.sched;
	return NULL;
}

bool join_scheduler_if_any(const struct query *query, const struct view *view, struct join *join,
			   struct report *report)
{
	AUTO(error) *err = has_scheduler(query, view) ? join_scheduler(query, view, join) : NULL;
	if (err && report)
		report_warning(report, "the scheduler is left out: %s", err->message);
	return join->sched;
}
