/* What a recording of stacks holds: show-prof, the greeting, and its sections of a page. */
#include "console/stacks/commands.h"

#include "console/stacks/flame.h"
#include "measures/stacks/functions.h"
#include "measures/stacks/hints.h"

static const struct table_column columns[] = {
	{ "label", .audience = FOR_PROGRAMS },
	{ "format", .audience = FOR_PROGRAMS },
	{ "event", "Event" },
	{ "complete", "Complete", UNIT_BOOL },
	{ "samples", "Samples", UNIT_COUNT },
	{ "lost_samples", "Lost samples", UNIT_COUNT },
	{ "sampled_ns", "Sampled time", UNIT_NS },
	{ "weight", "Weight", UNIT_COUNT },
	{ "cpu_ns", "CPU time", UNIT_NS },
	{ "elapsed_ns", "Elapsed time", UNIT_NS },
	{ "frames", "Frames", UNIT_COUNT },
	{ "threads", "Thread names", UNIT_COUNT },
	{ "functions", "Functions", UNIT_COUNT },
	{ "stacks", "Distinct stacks", UNIT_COUNT },
	{ "named_pct", "With a name", UNIT_PERCENT },
	{ "rooted_pct", "Reach their root", UNIT_PERCENT },
	{ "kernel_hidden", "Kernel hidden", UNIT_BOOL },
	{ "stack_copies", "Stack copies", UNIT_BOOL },
	{ 0 },
};
static const struct table_schema schema = { "profiles", columns, .layout = LAYOUT_RECORD };
enum {
	COLUMN_WEIGHT = 7
};

struct stack_census {
	int64_t threads, functions, stacks, named_weight;
	const struct stack_function *busiest; /* NULL if there is no sample */
	int64_t busiest_weight;
};

static struct stack_census take_census(const struct stacks *stacks)
{
	struct stack_census census = { 0 };
	for (size_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		census.threads += stacks->nodes[i].parent == STACKS_TOP;
		census.stacks += stacks->nodes[i].weight || stacks->nodes[i].samples;
	}
	CLEANUP(function_totals_deinit)
	struct function_totals totals = function_totals_of(stacks, NULL);
	for (size_t i = 0; i < totals.count; i++) {
		const struct function_total *total = &totals.items[i];
		census.functions += total->total.weight != 0;
		census.named_weight += total->function->named ? total->self.weight : 0;
		if (total->self.weight > census.busiest_weight) {
			census.busiest = total->function;
			census.busiest_weight = total->self.weight;
		}
	}
	return census;
}

static struct error *add_rows(const struct query *query, const struct view *view,
			      struct report *report)
{
	const struct stacks *stacks = view->stacks;
	const struct stack_facts *facts = &stacks->facts;
	struct stack_census census = take_census(stacks);
	struct table *table = report_table(report, &schema);
	table_set_title(table, "%s", view->label);
	if (facts->in_ns)
		table->columns[COLUMN_WEIGHT].audience = FOR_PROGRAMS;
	int64_t cpu_ns = facts->user_ns + facts->system_ns;
	TABLE_ADD(table, cell_text(view->label), cell_text(part_types[PART_STACKS].name),
		  cell_text(text_or(facts->event, NULL)), cell_bool(!facts->cut_off),
		  cell_if(stacks->samples || !stacks->weight, cell_int(stacks->samples)),
		  cell_if(stacks->samples, cell_int(facts->lost)),
		  cell_if(facts->in_ns, cell_int(stacks->weight)), cell_int(stacks->weight),
		  cell_if(cpu_ns, cell_int(cpu_ns)),
		  cell_if(facts->elapsed_ns, cell_int(facts->elapsed_ns)),
		  cell_if(facts->frames, cell_int(facts->frames)), cell_int(census.threads),
		  cell_int(census.functions), cell_int(census.stacks),
		  cell_share(census.named_weight, stacks->weight),
		  cell_share(facts->rooted, facts->examined),
		  cell_if(stacks->samples, cell_bool(facts->kernel_hidden)),
		  cell_if(facts->examined, cell_bool(facts->copied)));
	table_tidy(table);
	if (!query->on_page)
		stacks_add_hints(stacks, view->label, report);
	return NULL;
}

/* NULL if there is no sample. */
static char *describe_hottest(const struct stacks *stacks, const struct stack_census *census)
{
	if (!census->busiest)
		return NULL;
	STRBUF(name);
	strbuf_adds(&name, census->busiest->name);
	readable_shorten(&name, 100);
	return xasprintf(
		"%s has the most self time: %s of all", strbuf_text(&name),
		PERCENT_TEXT(100.0 * (double)census->busiest_weight / (double)stacks->weight));
}

static void greet(const struct query *query, const struct view *view, struct report *report,
		  struct strlist *next)
{
	struct stack_census census = take_census(view->stacks);
	report_line(report, "  %s, %" PRId64 " functions",
		    part_facts(&query->captures[view->side]->parts, PART_STACKS).extent,
		    census.functions);
	AUTO_FREE char *hottest = describe_hottest(view->stacks, &census);
	if (hottest)
		report_line(report, "  %s", hottest);
	strlist_add(next, show_functions_command.name);
	strlist_add(next, "flame FILE.html");
}

static void list_names(const struct view *view, struct strlist *names)
{
	for (size_t i = 0; i < view->stacks->function_count; i++)
		strlist_add(names, view->stacks->functions[i].name);
}

/* A page opens with the difference by the first part that can split it. */
static struct error *add_difference(const struct query *query, struct page *page)
{
	if (!query_covers_both(query) ||
	    !(query->parts & parts_contributing(EXPLAIN) & (PART_BIT(PART_STACKS) - 1)))
		return NULL;
	AUTO(report) *section = report_create();
	AUTO(error) *err = stacks_add_causes(query, section);
	if (err)
		report_warning(page->lead, "The difference cannot be split by function: %s.",
			       err->message);
	report_take(page->lead, section, ITEM_BIT(ITEM_FINDING));
	page_add_section(page, "Difference by function", section);
	return NULL;
}

static struct error *add_sections(const struct query *query, struct page *page)
{
	const struct view *view = query_first_view(query);
	if (!query_covers_both(query)) {
		struct stack_census census = take_census(view->stacks);
		AUTO_FREE char *hottest = describe_hottest(view->stacks, &census);
		if (hottest)
			report_finding(page->lead, "In %s, %s.", view->label, hottest);
	}
	TRY(add_difference(query, page));
	page_add_stacks_flame(page, query);
	return page_add_command(page, "Functions", &show_functions_command, query);
}

/* Samples keep no times, so no range narrows them. */
static struct error *keep_whole(const struct query *query, struct view *view)
{
	const struct workspace *workspace = query->workspace;
	if (query->on_page ||
	    (range_is_all(workspace->range) && range_is_all(workspace->times.range)))
		return NULL;
	return error_new("the stacks of %s are of the whole run, so they need \"range all\"",
			 view->label);
}

const struct part_console stacks_console = {
	.title = "CPU stacks",
	.to[SHOW_PROF] = &(const struct contribution){ .rows = add_rows },
	.to[EXPLAIN] = &stacks_explain,
	.to[EXPORT] = &stacks_export,
	.to[REPORT] = &(const struct contribution){ .sections = add_sections },
	.greet = greet,
	.list_names = list_names,
	.narrow = keep_whole,
};
