#include "console/stacks/commands.h"

#include "console/history_commands.h"
#include "console/spans/commands.h"
#include "measures/stacks/functions.h"
#include "measures/stacks/hints.h"
#include "verdict/runs.h"

#define ROWS_FOR_PEOPLE 25
#define MAX_NAMESAKES 5

enum function_order {
	ORDER_SELF,
	ORDER_TOTAL,
	ORDER_NAME,
};

static const struct command_option option_order = {
	.name = "s",
	.type = OPTION_CHOICE,
	.help = "the order (default: self)",
	.choices = CHOICES("self", "total", "name"),
};
static const struct command_option option_library = {
	.name = "library",
	.type = OPTION_PATTERN,
	.argument = "REGEX",
	.help = "only functions of libraries with a match in their name",
};
static const struct command_option option_function = {
	.name = "function",
	.type = OPTION_NAME,
	.argument = "NAME",
	.help = "only this one, with its callers and callees",
};

/* The stacks of one capture, or the sum of a side's runs. */
struct stack_source {
	const char *label;
	const struct stacks *stacks;
	size_t runs;
	bool *threads;
	struct function_totals totals;
};

/* One function, in each source that has it. */
struct listed {
	const struct stack_function *function;
	uint32_t source, item;
	size_t id; /* of its name and library */
	double key;
};

struct listing {
	const char *workload; /* NULL for captures */
	struct stack_source *sources;
	size_t source_count;
	struct listed *items;
	size_t count, distinct;
};

static void listing_deinit(struct listing *listing)
{
	for (size_t i = 0; i < listing->source_count; i++) {
		free(listing->sources[i].threads);
		function_totals_deinit(&listing->sources[i].totals);
	}
	free(listing->sources);
	free(listing->items);
}

static void add_source(const struct query *query, struct listing *listing,
		       struct stack_source source)
{
	const struct stacks *stacks = source.stacks;
	source.threads = xcalloc(stacks->function_count + 1, sizeof(*source.threads));
	for (size_t i = 0; i < stacks->function_count; i++)
		source.threads[i] = stacks->functions[i].kind == CODE_THREAD &&
				    query_matches(query, &option_thread, stacks->functions[i].name);
	source.totals = function_totals_of(stacks, source.threads);
	*ARRAY_PUSH(listing->sources, listing->source_count) = source;
}

static bool is_wanted(const struct query *query, const struct function_total *total)
{
	const struct stack_function *function = total->function;
	return (total->total.weight || total->total.samples) &&
	       !strcmp(query_text(query, &option_function, function->name), function->name) &&
	       query_wants(query, function->name) &&
	       query_matches(query, &option_library, function->library);
}

static int by_key(const void *a, const void *b)
{
	const struct listed *left = a, *right = b;
	if (left->key != right->key)
		return left->key < right->key ? 1 : -1;
	return strcmp(left->function->name, right->function->name)
		       ?: strcmp(left->function->library, right->function->library)
		       ?: (int)left->source - (int)right->source;
}

static void list_functions(const struct query *query, struct listing *listing)
{
	enum function_order order = query_integer(query, &option_order, ORDER_SELF);
	CLEANUP(names_deinit) struct names keys = { 0 };
	AUTO_FREE double *largest = NULL;
	for (uint32_t at = 0; at < listing->source_count; at++) {
		const struct stack_source *source = &listing->sources[at];
		for (uint32_t i = 0; i < source->totals.count; i++) {
			const struct function_total *total = &source->totals.items[i];
			if (!is_wanted(query, total))
				continue;
			uint32_t id = names_intern_pair(&keys, total->function->name,
							total->function->library);
			if (id == listing->distinct)
				(void)ARRAY_PUSH(largest, listing->distinct);
			int64_t weight =
				order == ORDER_SELF ? total->self.weight : total->total.weight;
			if (order != ORDER_NAME && largest)
				largest[id] =
					fmax(largest[id], (double)weight / (double)source->runs);
			*ARRAY_PUSH(listing->items, listing->count) =
				(struct listed){ total->function, at, i, id };
		}
	}
	for (size_t i = 0; largest && i < listing->count; i++)
		listing->items[i].key = largest[listing->items[i].id];
	if (listing->count)
		qsort(listing->items, listing->count, sizeof(*listing->items), by_key);
}

#define SOURCE_COLUMNS { "workload", .audience = FOR_NOBODY }, LABEL_COLUMN
enum {
	COLUMN_WORKLOAD,
	COLUMN_LABEL,
};

static const struct table_column columns[] = {
	SOURCE_COLUMNS,
	{ "name", "function" },
	{ "library", "library", .use = USE_LOW },
	{ "self_samples", "samples", UNIT_COUNT, .use = USE_LOW },
	{ "self_ns", "self", UNIT_NS, .use = USE_HIGH },
	{ "self_weight", "self", UNIT_COUNT, .use = USE_HIGH },
	{ "self_pct", "share", UNIT_PERCENT, .twin = true },
	{ "total_samples", .unit = UNIT_COUNT, FOR_PROGRAMS },
	{ "total_ns", "total", UNIT_NS },
	{ "total_weight", "total", UNIT_COUNT },
	{ "total_pct", "share", UNIT_PERCENT, .twin = true },
	{ "named", .unit = UNIT_BOOL, FOR_PROGRAMS },
	{ "inlined", .unit = UNIT_BOOL, FOR_PROGRAMS },
	{ 0 },
};

static const struct table_column neighbour_columns[] = {
	SOURCE_COLUMNS,
	{ "function", .audience = FOR_PROGRAMS },
	{ "name", "function" },
	{ "library", "library", .use = USE_LOW },
	{ "samples", "samples", UNIT_COUNT, .use = USE_LOW },
	{ "time_ns", "time", UNIT_NS },
	{ "weight", "weight", UNIT_COUNT },
	{ "share_pct", "share", UNIT_PERCENT },
	{ 0 },
};

/* People see times where every source has them, and else the weights. */
static struct table *add_table(const struct listing *listing, struct table_schema schema,
			       struct report *report)
{
	bool in_ns = true, has_samples = false;
	for (size_t i = 0; i < listing->source_count; i++) {
		in_ns &= listing->sources[i].stacks->facts.in_ns;
		has_samples |= listing->sources[i].stacks->samples != 0;
	}
	struct table *table = report_table(report, &schema);
	for (size_t i = 0; i < table->column_count; i++) {
		struct table_column *column = &table->columns[i];
		if (text_ends_with(column->key, in_ns ? "weight" : "_ns") ||
		    (!has_samples && text_ends_with(column->key, "samples")))
			column->audience = FOR_PROGRAMS;
	}
	if (listing->source_count < 2)
		table->columns[COLUMN_LABEL].audience = FOR_PROGRAMS;
	if (listing->workload) {
		table->columns[COLUMN_WORKLOAD].audience = FOR_PROGRAMS;
		table->columns[COLUMN_LABEL].heading = "side";
	}
	return table;
}

static struct cell mean_cell(const struct stack_source *source, int64_t sum)
{
	int64_t runs = (int64_t)source->runs;
	return sum % runs ? cell_real((double)sum / (double)runs) : cell_int(sum / runs);
}

#define TOTAL_CELLS(source, sum, whole)                                                            \
	cell_if((source)->stacks->samples, mean_cell(source, (sum).samples)),                      \
		cell_if((source)->stacks->facts.in_ns,                                             \
			cell_int((sum).weight / (int64_t)(source)->runs)),                         \
		mean_cell(source, (sum).weight), cell_share((sum).weight, whole)

static void add_rows(const struct listing *listing, size_t limit, struct table *table)
{
	for (size_t i = 0, shown = 0; i < listing->count; i++) {
		const struct listed *listed = &listing->items[i];
		shown += !i || listed->id != listed[-1].id;
		if (shown > limit)
			break;
		const struct stack_source *source = &listing->sources[listed->source];
		const struct function_total *total = &source->totals.items[listed->item];
		int64_t whole = source->totals.all.weight;
		TABLE_ADD(table, cell_text(listing->workload), cell_text(source->label),
			  cell_text(listed->function->name),
			  cell_text(text_or(listed->function->library, NULL)),
			  TOTAL_CELLS(source, total->self, whole),
			  TOTAL_CELLS(source, total->total, whole),
			  cell_bool(listed->function->named), cell_bool(total->inlined));
	}
	table_tidy(table);
}

static void add_neighbour_table(const struct listing *listing, const struct listed *listed,
				const struct stack_total *sums, bool callers, struct report *report)
{
	const struct stack_source *source = &listing->sources[listed->source];
	struct table *table = add_table(
		listing,
		(struct table_schema){ callers ? "callers" : "callees", neighbour_columns },
		report);
	const struct stack_function *own = listed->function;
	table_set_title(table, "%s of %s%s%s", callers ? "Callers" : "Callees", own->name,
			*own->library && own->named ? " in " : "", own->named ? own->library : "");
	for (size_t i = 0; i < source->totals.count; i++) {
		const struct stack_function *function = source->totals.items[i].function;
		bool is_own = i == listed->item;
		if (sums[i].weight || sums[i].samples)
			TABLE_ADD(table, cell_text(listing->workload), cell_text(source->label),
				  cell_text(own->name),
				  cell_text(!is_own   ? function->name
					    : callers ? "(none)"
						      : "(self)"),
				  is_own || !*function->library ? cell_omitted()
								: cell_text(function->library),
				  TOTAL_CELLS(source, sums[i],
					      source->totals.items[listed->item].total.weight));
	}
	table_sort(table, 0, "-weight name");
	table_tidy(table);
}

static void add_neighbours(const struct listing *listing, struct report *report)
{
	for (size_t i = 0; i < MIN(listing->count, MAX_NAMESAKES * listing->source_count); i++) {
		const struct listed *listed = &listing->items[i];
		const struct stack_source *source = &listing->sources[listed->source];
		CLEANUP(neighbours_deinit)
		struct neighbours found = function_neighbours(source->stacks, source->threads,
							      &source->totals, listed->item);
		add_neighbour_table(listing, listed, found.callers, true, report);
		add_neighbour_table(listing, listed, found.callees, false, report);
	}
}

static struct error *check_choice(const struct query *query, const struct listing *listing)
{
	const char *name = query_text(query, &option_function, NULL);
	struct suggestion near = { .word = name };
	STRLIST(threads);
	bool any_thread = false;
	for (size_t at = 0; at < listing->source_count; at++) {
		const struct stack_source *source = &listing->sources[at];
		for (size_t i = 0; i < source->stacks->function_count; i++) {
			const struct stack_function *function = &source->stacks->functions[i];
			any_thread |= source->threads[i];
			if (function->kind == CODE_THREAD && threads.count < 12 &&
			    !strlist_has(&threads, function->name))
				strlist_add(&threads, function->name);
			if (name && function->kind != CODE_THREAD && !strcmp(name, function->name))
				name = NULL;
			else if (name && function->kind != CODE_THREAD)
				suggestion_offer(&near, function->name);
		}
	}
	AUTO_FREE char *known = strlist_join(&threads, ", ");
	if (!any_thread && query_argument(query, &option_thread))
		return error_new("no thread matches \"%s\"; there are %s",
				 query_text(query, &option_thread, ""), text_or(known, "no names"));
	if (name && near.best)
		return error_new("no function is named \"%s\"; did you mean %s?", name, near.best);
	return name ? error_new("no function is named \"%s\"; f=REGEX finds parts of names", name)
		    : NULL;
}

static void add_listing(const struct query *query, struct listing *listing, struct report *report)
{
	list_functions(query, listing);
	struct selection selection = query_selection(query);
	selection.filtered |= query_argument(query, &option_library) != NULL;
	size_t limit = selection_count(selection, listing->distinct, "functions", report);
	size_t for_people =
		query_argument(query, &option_limit) ? limit : MIN(limit, ROWS_FOR_PEOPLE);
	add_rows(listing, for_people,
		 add_table(listing, (struct table_schema){ "functions", columns, FOR_PEOPLE },
			   report));
	add_rows(listing, limit,
		 add_table(listing, (struct table_schema){ "functions", columns, FOR_PROGRAMS },
			   report));
	if (for_people < limit)
		report_line(report, "%zu of %zu functions; n=0 shows all.", for_people, limit);
	if (query_argument(query, &option_function) ||
	    (selection.filtered && listing->distinct == 1))
		add_neighbours(listing, report);
	for (size_t i = 0; i < listing->source_count; i++)
		stacks_add_hints(listing->sources[i].stacks, listing->sources[i].label, report);
}

static struct error *run(const struct query *query, struct report *report)
{
	CLEANUP(listing_deinit) struct listing listing = { 0 };
	FOR_EACH_VIEW(view, &query->views)
		add_source(query, &listing, (struct stack_source){ view->label, view->stacks, 1 });
	TRY(check_choice(query, &listing));
	add_listing(query, &listing, report);
	return NULL;
}

#define FUNCTION_OPTIONS                                                                           \
	OPTIONS(&option_filter, &option_function, &option_thread, &option_library, &option_order,  \
		&option_limit)

const struct command show_functions_command = {
	.name = "show-functions",
	.summary = "self and total time by function, with callers and callees",
	.help = "Self time is that of the samples in a function itself. Its total also has those in\n"
		"what it calls, each once, however deep a recursion. Code that has no name is one\n"
		"row for each library, in brackets.\n"
		"\n"
		"Where one function is left, its total is split by caller, and again by callee.",
	.options = FUNCTION_OPTIONS,
	.needs = PART_BIT(PART_STACKS),
	.run = run,
	.question = ASKS_COSTS,
};

/* A name that one workload lacks is no error while another has it. */
static struct error *run_on_runs(const struct query *query, struct report *report)
{
	TRY(query_check_no_history(query));
	CLEANUP(runs_deinit) struct runs runs = { 0 };
	TRY(runs_read_any(&runs, query->workspace->operands, query->workspace->count));
	AUTO(error) *refusal = NULL;
	bool any = false;
	for (size_t i = 0; i < runs.workload_count; i++) {
		const struct compared_workload *workload = &runs.workloads[i];
		CLEANUP(listing_deinit) struct listing listing = { workload->name };
		for (size_t side = 0; side < runs.sides.count; side++) {
			const struct sampled_runs *sampled = &workload->groups[side].sampled;
			if (sampled->count)
				add_source(query, &listing,
					   (struct stack_source){ runs.sides.items[side],
								  sampled->sum, sampled->count });
		}
		struct error *err = listing.source_count ? check_choice(query, &listing) : NULL;
		refusal = error_first(refusal, err);
		if (err || !listing.source_count)
			continue;
		if (*workload->name)
			report_heading(report, "%s", workload->name);
		add_listing(query, &listing, report);
		any = true;
	}
	if (!any)
		return refusal ? TAKE(refusal)
			       : error_new("%s: no run has stacks; record with -collect stacks",
					   runs.origin);
	report_note(report, "Each figure is the mean of a run.");
	for (size_t i = 0; i < runs.warnings.count; i++)
		report_warning(report, "%s", runs.warnings.items[i]);
	return NULL;
}

const struct command directory_functions_command = {
	.name = "show-functions",
	.summary = "self and total time by function, as means of the runs that have stacks",
	.options = FUNCTION_OPTIONS,
	.run = run_on_runs,
	.applies = query_has_no_history,
};
