#include "console/sched/commands.h"

#include "base/clock.h"
#include "measures/sched/gpu.h"
#include "measures/sched/gpu_drivers.h"

static const char *const metric_keys[GPU_METRICS] = { "queue", "ring_wait", "run", "total" };

static const struct table_column ring_columns[] = {
	LABEL_COLUMN,
	{ "ring", "ring" },
	{ "jobs", "jobs", UNIT_COUNT },
	{ "finished", "seen to finish", UNIT_COUNT },
	{ "busy_ns", "busy", UNIT_NS },
	{ "observed_ns", "of", UNIT_NS },
	{ "busy_pct", "share", UNIT_PERCENT },
	{ 0 },
};
static const struct table_column time_columns[] = {
	LABEL_COLUMN,
	{ "ring", "ring" },
	{ "metric", "time", .in_words = true },
	{ "count", "count", UNIT_COUNT },
	STATS_COLUMNS,
	{ 0 },
};
static const struct table_column vblank_columns[] = {
	LABEL_COLUMN,
	{ "crtc", "crtc", UNIT_COUNT },
	{ "counter", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "vblanks", "vblanks", UNIT_COUNT },
	{ "rate_hz", "Hz", UNIT_NUMBER },
	{ "missed", "missed", UNIT_COUNT },
	{ "late", "late", UNIT_COUNT },
	{ "count", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	STATS_COLUMNS,
	{ 0 },
};

enum {
	RINGS,
	TIMES,
	VBLANKS,
	TABLES
};
static const struct table_schema schemas[TABLES] = {
	{ "rings", ring_columns },
	{ "job_times", time_columns },
	{ "vblanks", vblank_columns },
};

static void add_ring(const struct view *view, struct ring_measures *ring, int64_t observed_ns,
		     struct table *tables[TABLES])
{
	TABLE_ADD(tables[RINGS], cell_text(view->label), cell_text(ring->name),
		  cell_int(ring->jobs), cell_int(ring->finished),
		  cell_if(ring->timed, cell_int(ring->busy_ns)), cell_int(observed_ns),
		  cell_if(ring->timed, cell_share(ring->busy_ns, observed_ns)));
	for (size_t metric = 0; metric < GPU_METRICS; metric++) {
		struct duration_stats stats = durations_stats(&ring->samples[metric]);
		TABLE_ADD(tables[TIMES], cell_text(view->label), cell_text(ring->name),
			  cell_text(metric_keys[metric]), cell_int(stats.count),
			  STATS_CELLS(stats));
	}
}

static void remark_on_ring(const struct view *view, const struct ring_measures *ring,
			   struct report *report)
{
	if (ring->finished && !ring->timed && !ring->samples[GPU_QUEUE_TIME].count)
		report_note(
			report,
			"In %s no job of %s is seen to start, so run times and the busy share are unknown: %s.",
			view->label, ring->name, gpu_drivers[ring->ring.source].start_advice);
	if (ring->ring.is_shared)
		report_note(
			report,
			"In %s the firmware shares %s among queues. It is busy while any of them is, and run times include the turns of other queues.",
			view->label, ring->name);
	if (ring->ring.out_of_order)
		report_warning(
			report,
			"%s: %" PRId64
			" jobs of %s finished out of order, so that name stands for several rings, as of two GPUs or of Mali's job slots. Its run times are too short, and its ring waits too long. To tell GPUs apart takes Linux 6.17, and to tell slots apart, dma_fence:dma_fence_signaled",
			view->label, ring->ring.out_of_order, ring->name);
}

static void add_display(const struct view *view, struct display_measures *display,
			struct table *table, struct report *report)
{
	struct duration_stats stats = durations_stats(&display->intervals);
	size_t late = durations_count_over(&display->intervals, stats.p50_ns + stats.p50_ns / 2);
	double periods = (double)(stats.count + display->missed);
	double rate_hz = periods * NS_PER_S / (double)MAX(stats.total_ns, 1);
	bool is_measured = stats.count && rate_hz <= VBLANK_MAX_HZ;
	TABLE_ADD(table, cell_text(view->label), cell_int(display->display.crtc),
		  cell_int(display->display.number), cell_int(display->vblanks),
		  cell_if(is_measured, cell_real(rate_hz)),
		  cell_if(is_measured, cell_int(display->missed)),
		  cell_if(is_measured, cell_int(late)), cell_int(stats.count), STATS_CELLS(stats));
	if (stats.count && !is_measured)
		report_warning(report,
			       "%s: the vblanks of CRTC %" PRIu64
			       " come faster than any display's, so no rate is given",
			       view->label, display->display.crtc);
	if (display->display.number == 2)
		report_note(
			report,
			"In %s CRTC %" PRIu64
			" has several counters, each with a row: those of several devices, or one that started afresh.",
			view->label, display->display.crtc);
}

static void add_view(const struct view *view, struct table *tables[TABLES], struct report *report)
{
	CLEANUP(gpu_measures_deinit)
	struct gpu_measures measures = gpu_measure(view->sched, view->window);
	size_t rings_before = tables[RINGS]->row_count;
	for (size_t i = 0; i < measures.ring_count; i++) {
		if (!measures.rings[i].jobs)
			continue;
		add_ring(view, &measures.rings[i], measures.observed_ns, tables);
		remark_on_ring(view, &measures.rings[i], report);
	}
	for (size_t i = 0; i < measures.display_count; i++) {
		if (measures.displays[i].vblanks)
			add_display(view, &measures.displays[i], tables[VBLANKS], report);
	}
	if (measures.stray_vblanks)
		report_warning(report,
			       "%s: %zu vblanks are left out, as their numbers fit no display's",
			       view->label, measures.stray_vblanks);
	if (tables[RINGS]->row_count == rings_before)
		report_note(report, "%s has no GPU jobs; it has %" PRId64 " fence signals.",
			    view->label, measures.signals);
	else if (measures.observed_ns < view->window.last_ns - view->window.first_ns)
		report_note(report, "The busy shares of %s leave out the time with missing events.",
			    view->label);
}

/* Returns whether there was anything to show. */
static bool sched_show_gpu_add(const struct views *views, struct report *report)
{
	static const char *const titles[TABLES] = { "Rings", "Jobs", "Intervals between vblanks" };
	if (!views->items->sched->gpu_event_count &&
	    !views->items[views->count - 1].sched->gpu_event_count)
		return false;
	struct table *tables[TABLES];
	for (size_t i = 0; i < TABLES; i++) {
		tables[i] = report_sided_table(report, &schemas[i], views->count);
		table_set_title(tables[i], "%s", titles[i]);
	}

	FOR_EACH_VIEW(view, views)
		add_view(view, tables, report);
	for (size_t i = 0; i < TABLES; i++)
		table_hide_if_empty(tables[i]);
	return true;
}

static struct error *run(const struct query *query, struct report *report)
{
	if (sched_show_gpu_add(&query->views, report))
		return NULL;
	return error_new("%s has no GPU or display events; record drm:drm_vblank_event, "
			 "dma_fence:dma_fence_signaled and those of the GPU's driver",
			 query_first_view(query)->label);
}

static bool applies(const struct view *view)
{
	return view->sched->gpu_event_count;
}

const struct command sched_show_gpu_command = {
	.name = "show-gpu",
	.summary = "jobs and busy share of GPU rings, and vblanks",
	.help = "queue      from its submission until a job is handed to the ring\n"
		"ring wait  from then until the ring has finished the jobs before it\n"
		"run        from then until it is done\n"
		"total      all three\n"
		"A vblank is missed if its sequence number has no event, and late if its interval\n"
		"is over 1.5 times the median.",
	.needs = PART_BIT(PART_GPU),
	.run = run,
	.shows = applies,
};

static struct error *add_section(const struct query *query, struct page *page)
{
	AUTO(report) *section = report_create();
	sched_show_gpu_add(&query->views, section);
	page_add_section(page, "GPU and displays", section);
	return NULL;
}

const struct part_console gpu_console = {
	.title = "GPU jobs",
	.to[EXPORT] = &gpu_export,
	.to[REPORT] = &(const struct contribution){ .sections = add_section },
};
