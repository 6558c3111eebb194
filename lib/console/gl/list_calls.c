#include "console/gl/commands.h"

static const struct table_column columns[] = {
	{ "name", "call name", .width = 30 },
	{ "rank", "call #", UNIT_COUNT, .before = " ", .width = 6 },
	{ "call", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "frame", "frame", UNIT_COUNT, .before = " ", .width = 5 },
	{ "gpu_ns", "GPU time", UNIT_CHROMEOS_NS, .before = " ", .width = 9 },
	{ "cpu_ns", "CPU time", UNIT_CHROMEOS_NS, .before = " ", .width = 9 },
	{ 0 },
};
static const struct table_schema schema = {
	"call_list",
	columns,
	.layout = LAYOUT_FIXED,
	.rule = 63,
	.heading = "                     call name call # frame  GPU time  CPU time",
};

struct call_listing {
	struct view view;
	bool *chosen;
	struct floors floors;
	size_t first_rank;
	size_t row, frame, rank; /* of the next call to look at */
};

static void listing_deinit(void *context)
{
	struct call_listing *listing = context;
	free(listing->chosen);
}

static void fill_row(void *context, size_t index, struct cell *cells)
{
	struct call_listing *listing = context;
	const struct apitrace_profile *profile = listing->view.profile;
	size_t row = index ? listing->row : listing->view.first_row;
	size_t frame = index ? listing->frame : listing->view.first_frame;
	size_t rank = index ? listing->rank : listing->first_rank;
	for (;; row++) {
		bool chosen = listing->chosen[apitrace_name_id(profile, row)];
		if (chosen && row_reaches(profile, row, listing->floors))
			break;
		rank += chosen;
	}
	while (apitrace_frame_end(profile, frame) <= row)
		frame++;
	*cells++ = cell_text(apitrace_name(profile, row));
	*cells++ = cell_int(rank);
	*cells++ = cell_int(apitrace_number(profile, row));
	*cells++ = cell_int(frame);
	*cells++ = cell_row_ns(profile, row, GPU);
	*cells = cell_row_ns(profile, row, CPU);
	listing->row = row + 1;
	listing->frame = frame;
	listing->rank = rank + 1;
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	AUTO_FREE bool *chosen = NULL;
	TRY(query_names(query, view, &chosen));
	const struct apitrace_profile *profile = view->profile;
	struct floors floors = query_floors(query, view);
	size_t first_rank = 0, count = 0;
	for (size_t row = 0; row < view->first_row; row++)
		first_rank += chosen[apitrace_name_id(profile, row)];
	for (size_t row = view->first_row; row < view->end_row; row++)
		count +=
			chosen[apitrace_name_id(profile, row)] && row_reaches(profile, row, floors);

	struct call_listing *listing = xcalloc(1, sizeof(*listing));
	*listing = (struct call_listing){ *view, TAKE(chosen), floors, first_rank };
	table_set_source(
		report_table(report, &schema),
		(struct row_source){ limit_rows(count, query_integer(query, &option_limit, 0)),
				     fill_row, listing, listing_deinit });
	if (!count)
		floors_add_hint(floors, report);
	return NULL;
}

const struct command list_calls_command = {
	.name = "list-calls",
	.summary = "single calls, in the order in which they ran",
	.help = "A call must reach both gt and ct, and only draws have GPU times: gt=0 shows the\n"
		"others too. The default is 0 for a clock that was not measured. \"call #\" counts\n"
		"the calls that match f, from frame 0 on; it is not the number in the trace.",
	.options = OPTIONS(&option_frames, &option_call_filter, &option_limit, &option_gpu_floor,
			   &option_cpu_floor, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.sides = ONE_SIDE,
	.run = run,
	.question = ASKS_EVENTS,
	.check = check_calls,
};
