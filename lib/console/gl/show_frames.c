#include "console/gl/commands.h"

#include "stats/order.h"

static const struct table_column columns[] = {
	{ "frame", "frame", UNIT_COUNT, .width = 11 },
	{ "calls", "calls", UNIT_COUNT, .before = " ", .width = 7 },
	{ "gpu_total_ns", "GPU total", UNIT_CHROMEOS_NS, .before = " ", .width = 20 },
	{ "cpu_total_ns", "CPU total", UNIT_CHROMEOS_NS, .before = " ", .width = 20 },
	{ "frame_ns", .unit = UNIT_NS, .audience = FOR_PROGRAMS },
	{ "partial", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ NULL, "", .audience = FOR_PEOPLE, .before = "  " },
	{ 0 },
};
static const struct table_schema schema = {
	"frames",
	columns,
	.layout = LAYOUT_FIXED,
	.rule = 69,
	.heading = "  frame num   calls           GPU total            CPU total",
};

struct frame_listing {
	const struct apitrace_profile *profile;
	struct frames frames;
	size_t *order;
};

static void listing_deinit(void *context)
{
	struct frame_listing *listing = context;
	frames_deinit(&listing->frames);
	free(listing->order);
}

static void fill_row(void *context, size_t row, struct cell *cells)
{
	const struct frame_listing *listing = context;
	const struct apitrace_profile *profile = listing->profile;
	const struct frame *frame = &listing->frames.items[listing->order[row]];
	size_t number = listing->frames.first + listing->order[row];
	size_t calls = apitrace_frame_end(profile, number) - apitrace_frame_begin(profile, number);
	bool partial = number == profile->facts.frames;
	*cells++ = cell_int(number);
	*cells++ = cell_if(profile->facts.rows, cell_int(calls));
	*cells++ = cell_measured_ns(frame->sum_ns[GPU]);
	*cells++ = cell_measured_ns(frame->sum_ns[CPU]);
	*cells++ = cell_measured_ns(frame->time_ns);
	*cells++ = cell_bool(partial);
	*cells = partial ? cell_text("partial") : cell_omitted();
}

static size_t *sort_frames(const struct frames *frames, enum clock clock)
{
	AUTO_FREE int64_t *keys = xcalloc(frames->count + 1, sizeof(*keys));
	int64_t least_ns = 0;
	for (size_t i = 0; i < frames->count; i++) {
		keys[i] = frames->items[i].sum_ns[clock];
		least_ns = MIN(least_ns, measured_or_zero(keys[i]));
	}
	/* Near the others, as the sort takes longer the wider the keys are spread. */
	for (size_t i = 0; i < frames->count; i++)
		keys[i] = keys[i] == UNMEASURED ? least_ns - 1 : keys[i];
	return order_falling(keys, frames->count);
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	struct call_order key = query_sort(query, view, TOTAL);
	if (key.order != BY_STATISTIC || (key.statistic != TOTAL && key.statistic != AVERAGE))
		return error_new("frames sort byCPUTotal or byGPUTotal");
	if (has_only_runs(view->profile))
		return error_new("%s lists no frames; try show-prof, or replay with --pcpu",
				 view->label);

	struct frame_listing *listing = xcalloc(1, sizeof(*listing));
	*listing = (struct frame_listing){ view->profile, frames_of(view) };
	listing->order = sort_frames(&listing->frames, key.clock);
	size_t count = limit_rows(listing->frames.count, query_integer(query, &option_limit, 0));
	struct table *table = report_table(report, &schema);
	table_set_title(table, "Profile: %s", view->label);
	table_set_source(table, (struct row_source){ count, fill_row, listing, listing_deinit });
	return NULL;
}

const struct command show_frames_command = {
	.name = "show-frames",
	.summary = "summed call time of each frame, the costliest first",
	.help = "Sorts byCPUTotal (the default) or byGPUTotal. The sums leave out the swap, so\n"
		"they are not frame times: see frame-stats. Calls after the last frame's end form\n"
		"a frame marked partial.",
	.options = OPTIONS(&option_limit, &option_sort, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.sides = ONE_SIDE,
	.run = run,
	.question = ASKS_COSTS,
	.shows = has_frames,
};
