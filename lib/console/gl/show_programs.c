#include "console/gl/commands.h"

#include "base/search.h"
#include "measures/gl/programs.h"

static const struct table_column columns[] = {
	{ "program", "program", UNIT_COUNT },
	{ "calls", "calls", UNIT_COUNT },
	{ "draws", "draws", UNIT_COUNT },
	{ "gpu_total_ns", "GPU total", UNIT_NS },
	{ "gpu_share_pct", "share", UNIT_PERCENT, .twin = true },
	{ "cpu_total_ns", "CPU total", UNIT_NS },
	{ "cpu_share_pct", "share", UNIT_PERCENT, .twin = true },
	{ "pixels", "pixels", UNIT_COUNT },
	{ "gpu_per_pixel_ns", "GPU ns/pixel", UNIT_NUMBER },
	{ "cpu_per_pixel_ns", .unit = UNIT_NUMBER, .audience = FOR_PROGRAMS },
	{ "first_frame", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "last_frame", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "maybe_reused", .unit = UNIT_BOOL, .audience = FOR_PROGRAMS },
	{ "frames", "frames", .audience = FOR_PEOPLE },
	{ "label", .audience = FOR_PROGRAMS },
	{ 0 },
};
static const struct table_schema schema = { "programs", columns };

static const struct command_option option_program_sort = {
	.name = "s",
	.type = OPTION_CHOICE,
	.argument = "KEY",
	.help = "byCPUTotal, byGPUTotal or total, the default: the GPU's if measured",
	.choices = CHOICES("byCPUTotal", "byGPUTotal", "total"),
};

static struct cell total_of(const struct program_total *program, enum clock clock)
{
	return cell_if(program->samples[clock], cell_int(program->total_ns[clock]));
}

static struct cell per_pixel(const struct program_total *program, enum clock clock)
{
	if (!program->samples[clock] || !program->pixels)
		return cell_none();
	return cell_real((double)program->total_ns[clock] / (double)program->pixels);
}

static size_t frame_of_row(const struct view *view, size_t row)
{
	return SEARCH_FIRST(i, view->first_frame, view->end_frame - 1,
			    apitrace_frame_end(view->profile, i) <= row);
}

static void add_row(struct table *table, const struct view *view,
		    const struct program_total *program, const int64_t whole_ns[CLOCKS])
{
	size_t first = frame_of_row(view, program->first_row);
	size_t last = frame_of_row(view, program->last_row);
	AUTO_FREE char *frames =
		xasprintf("%zu-%zu%s", first, last, program->maybe_reused ? " *" : "");
	struct cell gpu = total_of(program, GPU), cpu = total_of(program, CPU);
	TABLE_ADD(table, cell_int(program->id), cell_int(program->calls), cell_int(program->draws),
		  gpu, cell_share_of(gpu, whole_ns[GPU]), cpu, cell_share_of(cpu, whole_ns[CPU]),
		  cell_if(view->profile->has_pixels, cell_int(program->pixels)),
		  per_pixel(program, GPU), per_pixel(program, CPU), cell_int(first), cell_int(last),
		  cell_bool(program->maybe_reused), cell_text(frames), cell_text(view->label));
}

void show_programs_add(const struct view *view, enum clock sort_by, int64_t limit,
		       struct report *report)
{
	PROGRAMS(programs, view);
	int64_t whole_ns[CLOCKS] = { 0 };
	for (size_t i = 0; i < programs.count; i++) {
		whole_ns[CPU] += programs.items[i].total_ns[CPU];
		whole_ns[GPU] += programs.items[i].total_ns[GPU];
	}

	struct table *table = report_table(report, &schema);
	table_set_title(table, "Profile: %s", view->label);
	for (size_t i = 0; i < programs.count; i++)
		add_row(table, view, &programs.items[i], whole_ns);
	table_sort(table, 0, sort_by == CPU ? "-cpu_total_ns" : "-gpu_total_ns");
	table->row_count = limit_rows(table->row_count, limit);
	bool reused = false, unbound = false;
	for (size_t row = 0; row < table->row_count; row++) {
		reused |= table_cell(table, row, "maybe_reused").integer;
		unbound |= !table_cell(table, row, "program").integer;
	}
	if (unbound)
		report_note(report, "Program 0 holds the calls made with no program bound.");
	if (reused) {
		table_column(table, "frames")->use = USE_ESSENTIAL;
		report_note(report,
			    "* A program was deleted within these frames, so this id may stand "
			    "for several in turn; range can part them.");
	}
	if (!view->profile->has_pixels)
		report_note(report, "Pixels were not counted; replay with --ppd for those.");
}

static struct error *run(const struct query *query, struct report *report)
{
	FOR_EACH_VIEW(view, &query->views) {
		int64_t choice = query_integer(query, &option_program_sort, CLOCKS);
		enum clock usual = view->profile->has_gpu ? GPU : CPU;
		show_programs_add(view, choice < CLOCKS ? choice : usual,
				  query_integer(query, &option_limit, 0), report);
	}
	report_drop_repeats(report);
	return NULL;
}

const struct command show_programs_command = {
	.name = "show-programs",
	.summary = "time, draws and pixels of each shader program",
	.help = "Each call counts for the program that was bound before it. Draws include clears\n"
		"and blits. Time for a pixel is the program's total over its pixels.",
	.options = OPTIONS(&option_limit, &option_program_sort, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.run = run,
	.question = ASKS_COSTS,
	.check = check_calls,
};
