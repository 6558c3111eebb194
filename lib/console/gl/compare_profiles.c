#include "console/gl/commands.h"

#include <string.h>

static const struct table_column columns[] = {
	{ "name", "call", .width = 30 },
	{ "statistic", .audience = FOR_PROGRAMS },
	{ "count_p1", .unit = UNIT_COUNT, .audience = FOR_PROGRAMS },
	{ "count_p2", "count", UNIT_COUNT, .before = " ", .width = 7, .use = USE_LOW },
	CLOCK_COLUMNS("p1_ns", "p1", UNIT_CHROMEOS_NS),
	CLOCK_COLUMNS("p2_ns", "p2", UNIT_CHROMEOS_NS),
	CLOCK_COLUMNS("ratio", "p1/p2", UNIT_RATIO),
	CLOCK_COLUMNS("diff_ns", "p1-p2", UNIT_CHROMEOS_NS),
	{ 0 },
};
static const struct table_schema schema = {
	"comparison",
	columns,
	.layout = LAYOUT_FIXED,
	.rule = 124,
	.heading = "                                                Prof 1               Prof 2   "
		   "          Ratio p1/p2           Diff p1-p2\n"
		   "                          call   count        GPU|CPU              GPU|CPU    "
		   "          GPU|CPU              GPU|CPU",
};

struct pair {
	const char *name;
	int64_t counts[2];
	struct cell values[2][CLOCKS];
};

struct pairs {
	struct names names; /* numbered like the items */
	struct pair *items;
	size_t count;
};

static void pairs_deinit(struct pairs *pairs)
{
	names_deinit(&pairs->names);
	free(pairs->items);
}

static void add_side(const struct query *query, const struct view *view, enum statistic statistic,
		     struct pairs *pairs)
{
	int side = view->side;
	CALL_TOTALS(totals, view);
	if (statistic == MEDIAN)
		call_totals_find_medians(&totals, view);
	for (uint32_t id = 0; id < totals.count; id++) {
		const char *name = names_text(totals.names, id);
		if (!totals.calls[id].count || !query_matches(query, &option_call_filter, name))
			continue;
		uint32_t index = names_intern(&pairs->names, name, strlen(name));
		if (index == pairs->count)
			ARRAY_PUSH(pairs->items, pairs->count)->name = name;
		struct pair *pair = &pairs->items[index];
		pair->counts[side] = totals.calls[id].count;
		for (enum clock clock = CPU; clock < CLOCKS; clock++)
			pair->values[side][clock] =
				cell_statistic(&totals.calls[id].clocks[clock], statistic);
	}
}

static double value_of(const struct pair *pair, int side, enum clock clock)
{
	struct cell cell = pair->values[side][clock];
	return cell_is_number(cell) ? cell_number(cell) : NAN;
}

static struct cell ratio(const struct pair *pair, enum clock clock)
{
	return cell_real(value_of(pair, 0, clock) / value_of(pair, 1, clock));
}

static struct cell difference(const struct pair *pair, enum clock clock)
{
	return cell_real(value_of(pair, 0, clock) - value_of(pair, 1, clock));
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *views = query->views.items;
	struct call_order key = query_sort(query, &views[0], AVERAGE);
	CLEANUP(pairs_deinit) struct pairs pairs = { 0 };
	for (int side = 0; side < 2; side++)
		add_side(query, &views[side], key.statistic, &pairs);
	if (query_argument(query, &option_call_filter) && !pairs.count)
		return error_new("no call matches; show-calls lists the names");

	struct table *table = report_table(report, &schema);
	table_set_title(table, "Compare statistics: %s / %s", views[0].label, views[1].label);
	for (size_t i = 0; i < pairs.count; i++) {
		const struct pair *pair = &pairs.items[i];
		TABLE_ADD(table, cell_text(pair->name), cell_text(statistic_keys[key.statistic]),
			  cell_int(pair->counts[0]), cell_int(pair->counts[1]),
			  pair->values[0][GPU], pair->values[0][CPU], pair->values[1][GPU],
			  pair->values[1][CPU], ratio(pair, GPU), ratio(pair, CPU),
			  difference(pair, GPU), difference(pair, CPU));
	}
	const char *clock = clock_keys[key.clock];
	AUTO_FREE char *by_time = xasprintf("-%s_p1_ns -%s_p2_ns name", clock, clock);
	table_sort(table, 0,
		   key.order == BY_STATISTIC ? by_time
		   : key.order == BY_COUNT   ? "-count_p1 -count_p2 name"
					     : "name");
	table_column(table, key.clock == CPU ? "cpu_p1_ns" : "gpu_p1_ns")->use = USE_ESSENTIAL;
	table_column(table, key.clock == CPU ? "cpu_p2_ns" : "gpu_p2_ns")->use = USE_ESSENTIAL;
	table->row_count = limit_rows(table->row_count, query_integer(query, &option_limit, 0));
	return NULL;
}

const struct command compare_profiles_command = {
	.name = "compare-profiles",
	.summary = "each call name in both profiles, side by side",
	.help = "Rows are sorted on p1, by mean time unless told otherwise. The key also picks what\n"
		"is shown: averages, maxima, totals or medians. The count is p2's.",
	.options = OPTIONS(&option_limit, &option_sort, &option_call_filter, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.sides = BOTH_SIDES,
	.run = run,
	.question = ASKS_DIFFERENCE,
	.check = check_calls,
};
