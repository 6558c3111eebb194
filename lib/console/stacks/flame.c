#include "console/stacks/flame.h"

#include "base/text.h"
#include "console/destination.h"
#include "console/history_commands.h"
#include "console/verdict_commands.h"
#include "io/output.h"
#include "measures/stacks/flames.h"
#include "measures/stacks/hints.h"
#include "report/picture.h"
#include "verdict/flames.h"

static const struct command_option option_file = {
	.name = "file",
	.type = OPTION_FILE,
	.argument = "FILE.svg|FILE.html",
	.help = "a picture, or a page with search and zoom",
	.positional = true,
	.required = true,
	.alias = "out",
};
static const struct command_option option_side = {
	.name = "side",
	.type = OPTION_TEXT,
	.argument = "SIDE",
	.help = "draw this side alone; with baseline, against that",
};
static const struct command_option option_workload = {
	.name = "workload",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only the workloads that match",
};

struct flame_output {
	const char *path;
	bool is_page;
	struct report *flames;	/* nothing else */
	struct report *remarks; /* for the console and the page */
};

static void drawing_deinit(struct flame_output *drawing)
{
	report_destroy(drawing->flames);
	report_destroy(drawing->remarks);
}

#define DRAWING(name)                                                                              \
	CLEANUP(drawing_deinit)                                                                    \
	struct flame_output name = { .flames = report_create(), .remarks = report_create() }

static struct error *choose_file(const struct query *query, struct flame_output *drawing)
{
	TRY(query_destination(query, &option_file, NULL, &drawing->path));
	const char *ending = text_or(strrchr(drawing->path, '.'), "");
	drawing->is_page = !strcasecmp(ending, ".html");
	if (drawing->is_page || !strcasecmp(ending, ".svg"))
		return NULL;
	return error_new("%s: the name of a flame graph must end in .svg or .html", drawing->path);
}

static struct error *save(const struct query *query, struct flame_output *drawing,
			  struct report *report)
{
	TRY(query_check(query));
	struct report *page = drawing->flames;
	const struct flame *first = page->items[0].flame;
	if (drawing->is_page) {
		report_set_title(
			page, flame_has_sides(first) ? "Differential flame graph" : "Flame graph",
			NULL);
		for (size_t i = 0; i < drawing->remarks->count; i++)
			report_say(page, drawing->remarks->items[i].kind, "%s",
				   drawing->remarks->items[i].text);
		TRY(report_save(page, REPORT_HTML, drawing->path));
	} else {
		STRBUF(svg);
		flame_add_svg(&svg, first);
		TRY(output_save(drawing->path, svg.data, svg.length));
	}
	report_note(report, "Wrote %s.", drawing->path);
	report_take(report, drawing->remarks, ITEMS_ALL);
	if (query->workspace->interactive && !drawing->is_page)
		picture_show(drawing->path);
	return NULL;
}

static struct error *add_flame(const struct query *query, struct report *report)
{
	const struct view *a = query_first_view(query), *b = query_last_view(query);
	if (!query_covers_both(query)) {
		if (!a->stacks->weight)
			return error_new("%s has no samples", a->label);
		report_flame(report, flame_of_stacks(a->stacks, 1, a->label));
		return NULL;
	}
	CLEANUP(sampled_runs_deinit) struct sampled_runs of_a = { 0 };
	CLEANUP(sampled_runs_deinit) struct sampled_runs of_b = { 0 };
	TRY(sampled_runs_add(&of_a, a->stacks));
	TRY(sampled_runs_add(&of_b, b->stacks));
	struct cause_question question = { .matching.labels = { a->label, b->label } };
	AUTO(function_causes) *causes = NULL;
	TRY(function_causes_find(&of_a, &of_b, &question, &causes));
	AUTO_FREE char *title = xasprintf("%s against %s", b->label, a->label);
	report_flame(report, flame_of_causes(causes, title));
	return NULL;
}

void page_add_stacks_flame(struct page *page, const struct query *query)
{
	AUTO(report) *section = report_create();
	AUTO(error) *err = add_flame(query, section);
	if (err)
		report_note(page->absent, "There is no flame graph: %s.", err->message);
	page_add_section(page, "Flame graph", section);
}

static struct error *run(const struct query *query, struct report *report)
{
	DRAWING(drawing);
	TRY(choose_file(query, &drawing));
	TRY(add_flame(query, drawing.flames));
	FOR_EACH_VIEW(view, &query->views)
		stacks_add_hints(view->stacks, view->label, drawing.remarks);
	return save(query, &drawing, report);
}

#define FLAME_HELP                                                                                 \
	"Each frame is as wide as the time in it and in what it calls. Of two sides the\n"         \
	"graph is differential, by time for equal work: the change in a function's own\n"          \
	"code is red or blue, and pale unless explain finds it significant."

const struct command flame_command = {
	.name = "flame",
	.summary = "draw a flame graph; of two sides, a differential one",
	.help = FLAME_HELP,
	.options = OPTIONS(&option_file),
	.needs = PART_BIT(PART_STACKS),
	.run = run,
	.question = ASKS_PLOT,
};

static bool wants_workload(const void *query, const char *name)
{
	return query_matches(query, &option_workload, name);
}

static struct error *conclude(const struct runs *runs, const struct flame_choice *choice,
			      size_t count, struct flame_output *drawing)
{
	if (choice->side && runs_side_index(runs, choice->side) == runs->sides.count) {
		AUTO_FREE char *sides = strlist_join(&runs->sides, ", ");
		return error_new("no side is named \"%s\"; there are %s", choice->side, sides);
	}
	if (count > choice->limit)
		report_warning(drawing->remarks,
			       "%zu more flame graphs are left out; workload=, side= and baseline= "
			       "choose among them",
			       count - choice->limit);
	for (size_t i = 0; i < runs->warnings.count; i++)
		report_warning(drawing->remarks, "%s", runs->warnings.items[i]);
	for (size_t i = 0; i < runs->workload_count; i++) {
		for (size_t side = 0; side < runs->sides.count; side++) {
			const struct sampled_runs *sampled =
				&runs->workloads[i].groups[side].sampled;
			if (sampled->count && count == 1 && runs->workload_count == 1 &&
			    (!choice->side || !strcmp(choice->side, runs->sides.items[side])))
				stacks_add_hints(sampled->sum, runs->sides.items[side],
						 drawing->remarks);
		}
	}
	return NULL;
}

static struct error *run_on_runs(const struct query *query, struct report *report)
{
	TRY(query_check_no_history(query));
	DRAWING(drawing);
	TRY(choose_file(query, &drawing));
	const struct workspace *workspace = query->workspace;
	struct flame_choice choice = { query_text(query, &option_side, NULL), wants_workload, query,
				       drawing.is_page ? MAX_FLAMES : 1 };
	struct verdict_options options = { .baseline = query_text(query, &option_baseline, NULL) };
	bool has_sides = workspace->count > 1 || results_have_sides(workspace_directory(workspace));
	bool compares = options.baseline || (has_sides && !choice.side);
	if (options.baseline && choice.side && !strcmp(options.baseline, choice.side))
		return error_new("side and baseline are the same; side=%s alone draws that one",
				 choice.side);
	if (compares) {
		AUTO(verdict) *verdict = NULL;
		TRY(verdict_reach_operands(workspace->operands, workspace->count, &options,
					   &verdict));
		size_t count = verdict_add_flames(verdict, &choice, drawing.flames);
		TRY(conclude(&verdict->runs, &choice, count, &drawing));
	} else {
		CLEANUP(runs_deinit) struct runs runs = { 0 };
		TRY(runs_read_any(&runs, workspace->operands, workspace->count));
		TRY(conclude(&runs, &choice, runs_add_flames(&runs, &choice, drawing.flames),
			     &drawing));
	}
	if (drawing.flames->count)
		return save(query, &drawing, report);
	return error_new("no workload%s has %s; record with -collect stacks",
			 query_argument(query, &option_workload) ? " that matches" : "",
			 compares ? "stacks of one event on two sides" : "stacks");
}

const struct command directory_flame_command = {
	.name = "flame",
	.summary = "draw a flame graph of all runs; of two sides, a differential one",
	.help = FLAME_HELP,
	.options = OPTIONS(&option_file, &option_side, &option_baseline, &option_workload),
	.run = run_on_runs,
	.applies = query_has_no_history,
};
