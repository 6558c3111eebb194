/* What a log of frames holds. Of a profile, the part of its calls says that. */
#include "console/frames/commands.h"

#define PID 4000000 /* which no real process has */

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "format", .audience = FOR_PROGRAMS },
	{ "source", "Source" },
	{ "complete", "Complete", UNIT_BOOL },
	{ "frames", "Frames", UNIT_COUNT },
	{ "duration_ns", "Duration", UNIT_NS },
	{ "fps", "FPS", UNIT_NUMBER },
	{ 0 },
};
static const struct table_schema schema = { "profiles", columns, .layout = LAYOUT_RECORD };

static struct error *add_rows(const struct query *query, const struct view *view,
			      struct report *report)
{
	(void)query;
	if (!view->frame_log)
		return NULL;
	FRAMES(frames, view);
	struct frame_stats stats = frame_stats_of(&frames);
	bool is_stated = view->frame_log->stated.frames && frames.count == view->frame_log->count;
	struct stated_rate rate = is_stated ? view->frame_log->stated
					    : (struct stated_rate){ (int64_t)frames.count,
								    stats.timed ? stats.fps : 0 };
	struct table *table = report_table(report, &schema);
	table_set_title(table, "%s", view->label);
	TABLE_ADD(table, cell_text(view->label), cell_text(part_types[PART_FRAMES].name),
		  cell_text(view->frame_log->source), cell_bool(!view->frame_log->cut_off),
		  cell_if(rate.frames, cell_int(rate.frames)),
		  cell_if(rate.fps > 0,
			  cell_int(is_stated ? llround(MIN((double)rate.frames / rate.fps * 1e9,
							   0x1p62))
					     : stats.total_ns)),
		  cell_if(rate.fps > 0, cell_real(rate.fps)));
	return NULL;
}

static struct error *add_tracks(const struct query *query, struct export *export)
{
	const struct view *view = query_first_view(query);
	const struct frame_log *log = view->frame_log;
	if (!log)
		return NULL;
	struct chrome_event event = { { PID, 1 },
				      .category = "frame",
				      .start_ns = log->first_ns - view->window.origin_ns };
	chrome_trace_process(export->out, PID, view->label);
	chrome_trace_thread(export->out, event.track, "Frames");
	for (size_t i = 0; i < view->end_frame && chrome_trace_ok(export->out); i++) {
		AUTO_FREE char *name = xasprintf("frame %zu", i);
		event.name = name;
		event.duration_ns = measured_or_zero(log->frames[i].time_ns);
		if (i >= view->first_frame)
			chrome_trace_span(export->out, &event);
		event.start_ns += event.duration_ns;
	}
	export->frames += (int64_t)view_whole_frames(view);
	return NULL;
}

void greet_frame_times(const struct view *view, struct report *report)
{
	FRAMES(frames, view);
	struct frame_stats stats = frame_stats_of(&frames);
	if (stats.timed)
		report_line(report, "  median frame %s; the slowest, frame %zu, %s",
			    TIME_TEXT(stats.p50_ns), stats.slowest, TIME_TEXT(stats.max_ns));
}

static void greet(const struct query *query, const struct view *view, struct report *report,
		  struct strlist *next)
{
	(void)query;
	struct stated_rate rate = view->frame_log->stated;
	if (rate.frames)
		report_line(report, "  %lld frames at %.2f fps", (long long)rate.frames, rate.fps);
	else
		report_line(report, "  %zu frames", view->end_frame);
	greet_frame_times(view, report);
	strlist_split(next, "frame-stats plot", " ");
}

const struct part_console frames_console = {
	.title = "A log of frames",
	.to[SHOW_PROF] = &(const struct contribution){ .rows = add_rows },
	.to[PLOT] = &frames_plot,
	.to[EXPORT] = &(const struct contribution){ .tracks = add_tracks, .shows = has_frames },
	.to[REPORT] = &frames_page,
	.greet = greet,
	.narrow = narrow_to_frames,
};
