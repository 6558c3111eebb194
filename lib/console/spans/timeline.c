/* A trace as a plot: a row for each track and depth, and a series for each name. */
#include "console/spans/commands.h"

#include "stats/order.h"

#define MAX_NAMES 400
#define MAX_DEPTH 12
#define MAX_ROWS 80

const struct plot_axis span_time_axis = { "time", UNIT_NS };

/* Red and green are kept for the states of threads. */
static const enum plot_color colors[] = { COLOR_BLUE, COLOR_AMBER, COLOR_PURPLE, COLOR_TEAL,
					  COLOR_PINK, COLOR_BROWN, COLOR_NAVY,	 COLOR_OLIVE };

/* The frame that a span worked on, as chain-latency and critical-path name it. */
struct span_frame {
	enum {
		FRAMES_NONE,
		FRAMES_ONE,
		FRAMES_SEVERAL
	} known;
	int64_t id;
};

struct timeline {
	const struct view *view;
	struct plot *plot;
	struct plot_series **series;	 /* by name */
	const struct span_frame *frames; /* by span; NULL without chains */
	size_t left_out;
};

/* The names of spans that are drawn, those with most time first. */
static size_t *rank_names(const struct span_trace *trace, size_t *count)
{
	AUTO_FREE int64_t *weights = xcalloc(trace->names.count + 1, sizeof(*weights));
	for (size_t i = 0; i < trace->span_count; i++) {
		const struct span *span = span_at(trace, i);
		if (span_is_work(span) && !trace->tracks[span->track].is_summary)
			weights[span->name] += span_duration(span) + 1;
	}
	size_t *order = order_falling(weights, trace->names.count);
	for (*count = 0; *count < trace->names.count && weights[order[*count]];)
		++*count;
	return order;
}

/* The names that take the most time get their own, and grey is for the others. A name has the
 * colour that it has in @model, so that two timelines can be compared. */
static void add_series(struct timeline *timeline, const struct span_trace *model)
{
	const struct span_trace *trace = timeline->view->spans;
	size_t count, model_count = 0;
	AUTO_FREE size_t *order = rank_names(trace, &count);
	AUTO_FREE size_t *model_order = model == trace ? NULL : rank_names(model, &model_count);
	struct plot_series *series = NULL;
	for (size_t i = 0; i < count; i++) {
		const char *name = names_text(&trace->names, order[i]);
		size_t rank = i;
		for (size_t at = 0; i < MAX_NAMES && at < MIN(model_count, MAX_NAMES); at++) {
			if (!strcmp(name, names_text(&model->names, model_order[at])))
				rank = at;
		}
		if (i < MAX_NAMES)
			series = plot_add_series(timeline->plot, name, MARK_BLOCK,
						 colors[rank % ARRAY_SIZE(colors)]);
		else if (i == MAX_NAMES)
			series = plot_add_series(timeline->plot, "(another name)", MARK_BLOCK,
						 COLOR_GREY);
		timeline->series[order[i]] = series;
	}
}

static struct span_frame *find_frames(const struct span_trace *trace, const struct chains *chains)
{
	if (!chains->count)
		return NULL;
	struct span_frame *frames = xcalloc(trace->span_count, sizeof(*frames));
	for (const struct chain *chain = chains->items; chain < chains->items + chains->count;
	     chain++) {
		int64_t id = chain->has_id ? chain->id : chain->frame;
		uint32_t spans[CHAIN_MAX_SPANS];
		for (size_t i = chain_walk(trace, chain->last, spans); i--;) {
			struct span_frame *frame = &frames[spans[i]];
			if (frame->known == FRAMES_NONE)
				*frame = (struct span_frame){ FRAMES_ONE, id };
			else if (frame->id != id)
				frame->known = FRAMES_SEVERAL;
		}
	}
	return frames;
}

/* A span takes the first of its track's rows that is free, which puts it under those around it.
 * Returns whether the track got any. */
static bool add_track(struct timeline *timeline, uint32_t index)
{
	const struct span_trace *trace = timeline->view->spans;
	const struct span_track *track = &trace->tracks[index];
	struct window window = timeline->view->window;
	struct plot *plot = timeline->plot;
	size_t first_row = plot->category_count, rows = 0;
	int64_t busy_until_ns[MAX_DEPTH];
	for (size_t i = track->begin; i < track->end && !track->is_summary; i++) {
		const struct span *span = span_at(trace, trace->order[i]);
		if (!span_is_work(span) || span->end_ns < window.first_ns ||
		    span->start_ns > window.last_ns)
			continue;
		size_t row = 0;
		while (row < rows && busy_until_ns[row] > span->start_ns)
			row++;
		if (row == MAX_DEPTH || first_row + row >= MAX_ROWS) {
			timeline->left_out++;
			continue;
		}
		if (row == rows) {
			AUTO_FREE char *label = span_track_label(trace, index);
			plot_category(plot, rows++ ? "" : label);
		}
		busy_until_ns[row] = span->end_ns;
		struct plot_block *block =
			plot_add_block(timeline->series[span->name], (double)(first_row + row),
				       MAX(span->start_ns, window.first_ns) - window.origin_ns,
				       MIN(span->end_ns, window.last_ns) - window.origin_ns);
		if (timeline->frames) {
			block->has_frame = timeline->frames[trace->order[i]].known == FRAMES_ONE;
			block->frame = timeline->frames[trace->order[i]].id;
		}
	}
	return rows;
}

static struct plot_series *state_series(struct plot *plot, const char *name, enum plot_color color)
{
	for (size_t i = plot->series_count; i--;) {
		if (plot->series[i]->color == color && !strcmp(plot->series[i]->name, name))
			return plot->series[i];
	}
	return plot_add_series(plot, name, MARK_BLOCK, color);
}

/* A row under those of @track, for the states of its thread. Blocked is left blank. */
static void add_states(const struct join *join, uint32_t track, struct plot *plot)
{
	const struct sched_task *task = join_task(join, track);
	if (!task)
		return;
	struct plot_series *series[SPAN_SPLITS] = { 0 };
	series[SPLIT_RUNNING] = state_series(plot, "running", COLOR_GREEN);
	series[SPLIT_WAITING] = state_series(plot, "waiting for a CPU", COLOR_RED);
	series[SPLIT_UNKNOWN] = state_series(plot, "not known", COLOR_GREY);
	double row = plot_category(plot, "its CPU");
	struct window window = join->spans.window;
	struct sched_walk walk = sched_walk(join->sched, task, window.first_ns, window.last_ns);
	for (struct sched_piece piece; sched_walk_next(&walk, &piece);) {
		if (piece.step && series[split_of_state[piece.state]])
			plot_add_block(series[split_of_state[piece.state]], row,
				       piece.start_ns - window.origin_ns,
				       piece.end_ns - window.origin_ns);
	}
}

void report_span_timeline(const struct query *query, const struct view *view,
			  const struct chains *chains, struct report *report)
{
	JOIN(join);
	bool joins = join_scheduler_if_any(query, view, &join, NULL);
	const struct span_trace *trace = view->spans;
	AUTO(report) *draft = report_create();
	AUTO_FREE struct plot_series **series = xcalloc(trace->names.count + 1, sizeof(*series));
	AUTO_FREE struct span_frame *frames = find_frames(trace, chains);
	struct timeline timeline = {
		view, report_plot(draft, view->label, span_time_axis, (struct plot_axis){ 0 }),
		series, frames
	};
	add_series(&timeline, query_first_view(query)->spans);
	for (uint32_t track = 0; track < trace->track_count; track++) {
		if (add_track(&timeline, track) && joins)
			add_states(&join, track, timeline.plot);
	}
	if (timeline.left_out)
		report_note(
			draft,
			"%zu spans lie deeper than %d levels or past %d rows, and are not drawn; "
			"export writes all.",
			timeline.left_out, MAX_DEPTH, MAX_ROWS);
	if (timeline.plot->category_count)
		report_take(report, draft, ITEMS_ALL);
}
