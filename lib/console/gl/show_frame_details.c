#include "console/gl/commands.h"

#include "base/search.h"

#include <string.h>

#define SIDE_COLUMNS(side, gap)                                                                    \
	{ "gpu_" side "_ns", "GPU " side, UNIT_CHROMEOS_NS, .before = (gap), .width = 9 },         \
		{ "cpu_" side "_ns", "CPU " side, UNIT_CHROMEOS_NS, .before = " ", .width = 9 },   \
		{ "gpu_" side "_pct", "GPU % " side, UNIT_PERCENT,                                 \
		  .before = " ",      .width = 6,    .use = USE_LOW },                             \
	{                                                                                          \
		"cpu_" side "_pct", "CPU % " side, UNIT_PERCENT, .before = " ", .width = 6,        \
								 .use = USE_LOW                    \
	}
#define SIDE_CELLS 4

static const struct table_column columns[] = {
	{ "frame", "frame", UNIT_COUNT, .width = 6 },
	{ "name", "call name", .before = " ", .width = 30 },
	{ "call", "call #", UNIT_COUNT, .before = " ", .width = 9 },
	SIDE_COLUMNS("p1", " "),
	SIDE_COLUMNS("p2", "      "),
	{ "unpaired", "", .before = "      ", .use = USE_LOW },
	{ 0 },
};
static const struct table_schema schema = {
	"frame_calls",
	columns,
	.layout = LAYOUT_FIXED,
	.rule = 124,
	.heading =
		"                                                   GPU       CPU     GPU 1  CPU 1"
		"         GPU       CPU      GPU 2   CPU 2\n"
		" frame                      call name    call #    Prof 1    Prof 1    %      %  "
		"         Prof 2    Prof 2     %       %",
};

/* One profile's calls in the frame that is being listed. */
struct frame_side {
	const struct apitrace_profile *profile; /* NULL if there is no second one */
	size_t first_row, count;
	int64_t sum_ns[CLOCKS];
	uint64_t *keys; /* sorted: a call's number, then its place in the frame */
};

struct detail_listing {
	struct view view;
	struct floors floors;
	struct frame_side sides[2];
	size_t row, frame;
	struct strbuf remark;
};

static void listing_deinit(void *context)
{
	struct detail_listing *listing = context;
	free(listing->sides[0].keys);
	free(listing->sides[1].keys);
	strbuf_deinit(&listing->remark);
}

static uint64_t key_of(const struct frame_side *side, size_t row)
{
	return (uint64_t)apitrace_number(side->profile, row) << 32 | (row - side->first_row);
}

static int by_value(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
	return (left > right) - (left < right);
}

static void enter_frame(struct frame_side *side, size_t frame, bool for_pairing)
{
	const struct apitrace_profile *profile = side->profile;
	side->first_row = apitrace_frame_begin(profile, frame);
	size_t end = apitrace_frame_end(profile, frame);
	side->count = end - side->first_row;
	side->sum_ns[CPU] = apitrace_cpu_sum(profile, side->first_row, end);
	side->sum_ns[GPU] = apitrace_gpu_sum(profile, side->first_row, end);
	if (!for_pairing)
		return;
	side->keys = xreallocarray(side->keys, side->count + 1, sizeof(*side->keys));
	bool sorted = true;
	for (size_t i = 0; i < side->count; i++) {
		side->keys[i] = key_of(side, side->first_row + i);
		sorted &= !i || side->keys[i - 1] < side->keys[i];
	}
	if (!sorted)
		qsort(side->keys, side->count, sizeof(*side->keys), by_value);
}

static size_t keys_below(const struct frame_side *side, uint64_t key)
{
	return SEARCH_FIRST(i, 0, side->count, side->keys[i] < key);
}

/* The partner has the same number, and as many calls of that number before it in the frame. */
static bool find_partner(const struct frame_side sides[2], size_t row, size_t *partner)
{
	uint64_t key = key_of(&sides[0], row), least = key >> 32 << 32;
	size_t at = keys_below(&sides[1], least) + keys_below(&sides[0], key) -
		    keys_below(&sides[0], least);
	if (at >= sides[1].count || sides[1].keys[at] >> 32 != key >> 32)
		return false;
	*partner = sides[1].first_row + (uint32_t)sides[1].keys[at];
	return true;
}

static void fill_side(const struct frame_side *side, size_t row, struct cell *cells)
{
	cells[0] = cell_row_ns(side->profile, row, GPU);
	cells[1] = cell_row_ns(side->profile, row, CPU);
	cells[2] = cell_share_of(cells[0], side->sum_ns[GPU]);
	cells[3] = cell_share_of(cells[1], side->sum_ns[CPU]);
}

/* Returns why the call has no partner, or NULL. */
static const char *fill_partner(struct detail_listing *listing, size_t row, struct cell *cells)
{
	const struct apitrace_profile *second = listing->sides[1].profile;
	size_t partner;
	if (listing->frame >= apitrace_frames_with_tail(second))
		return "Frame not available in prof 2";
	if (!find_partner(listing->sides, row, &partner))
		return "Call not available in prof 2";
	if (strcmp(apitrace_name(second, partner), apitrace_name(listing->view.profile, row))) {
		strbuf_truncate(&listing->remark, 0);
		strbuf_addf(&listing->remark, "Call name mismatch: %s",
			    apitrace_name(second, partner));
		return strbuf_text(&listing->remark);
	}
	fill_side(&listing->sides[1], partner, cells);
	return NULL;
}

static void fill_row(void *context, size_t index, struct cell *cells)
{
	struct detail_listing *listing = context;
	const struct apitrace_profile *profile = listing->view.profile;
	bool paired = listing->sides[1].profile;
	size_t row = index ? listing->row + 1 : listing->view.first_row;
	size_t frame = index ? listing->frame : listing->view.first_frame;
	while (!row_reaches(profile, row, listing->floors))
		row++;
	while (apitrace_frame_end(profile, frame) <= row)
		frame++;
	for (int side = 0; side <= paired && (!index || frame != listing->frame); side++)
		enter_frame(&listing->sides[side], frame, paired);
	listing->row = row;
	listing->frame = frame;

	*cells++ = cell_int(frame);
	*cells++ = cell_text(apitrace_name(profile, row));
	*cells++ = cell_int(apitrace_number(profile, row));
	fill_side(&listing->sides[0], row, cells);
	cells += SIDE_CELLS;
	for (int i = 0; i < SIDE_CELLS; i++)
		cells[i] = cell_omitted();
	const char *unpaired = paired ? fill_partner(listing, row, cells) : NULL;
	cells[SIDE_CELLS] = unpaired ? cell_text(unpaired) : cell_omitted();
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	struct floors floors = query_floors(query, view);
	size_t count = 0, shown = 0, frames = view->end_frame - view->first_frame;
	for (size_t frame = view->first_frame, row = view->first_row; frame < view->end_frame;
	     frame++) {
		size_t before = count;
		for (size_t end = apitrace_frame_end(view->profile, frame); row < end; row++)
			count += row_reaches(view->profile, row, floors);
		shown += count > before;
	}

	const struct apitrace_profile *second =
		query->captures[1] ? query->captures[1]->parts.profile : NULL;
	if (second)
		TRY(query_apply_implausible(query, query->captures[1]));
	struct detail_listing *listing = xcalloc(1, sizeof(*listing));
	*listing = (struct detail_listing){ *view, floors, { { view->profile }, { second } } };
	struct table *table = report_table(report, &schema);
	table_set_title(table, "Frame details for frames #%zu to %zu", view->first_frame,
			view->end_frame - 1);
	table_set_source(table, (struct row_source){ count, fill_row, listing, listing_deinit });
	report_line(report, "%zu frames out of %zu shown, or %.1f%%", shown, frames,
		    100.0 * (double)shown / (double)frames);
	if (!count)
		floors_add_hint(floors, report);
	return NULL;
}

const struct command show_frame_details_command = {
	.name = "show-frame-details",
	.summary = "the calls of some frames, with p2's beside p1's",
	.help = "A call of p1 must reach both gt and ct, and only draws have GPU times: gt=0\n"
		"shows the others too. Calls are paired by their number in the trace. Percentages\n"
		"are of the frame's summed call time.",
	.options =
		OPTIONS(&option_frames, &option_gpu_floor, &option_cpu_floor, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.sides = FIRST_SIDE,
	.run = run,
	.question = ASKS_EVENTS,
	.check = check_calls,
};
