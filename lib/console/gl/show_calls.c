#include "console/gl/commands.h"

#include <string.h>

enum {
	FIRST_PAIR = 2
};
static const struct table_column columns[] = {
	{ "name", "call", .width = 30 },
	{ "count", "count", UNIT_COUNT, .before = " ", .width = 7 },
	CLOCK_COLUMNS("mean_ns", "avg", UNIT_CHROMEOS_NS),
	CLOCK_COLUMNS("max_ns", "max", UNIT_CHROMEOS_NS),
	CLOCK_COLUMNS("total_ns", "total", UNIT_CHROMEOS_NS),
	{ "gpu_share_pct", "GPU share", UNIT_PERCENT, .before = " ", .width = 9 },
	{ "cpu_share_pct", "CPU share", UNIT_PERCENT, .before = " |", .width = 8 },
	{ 0 },
};
static const struct table_column median_columns[] = { CLOCK_COLUMNS("median_ns", "median",
								    UNIT_CHROMEOS_NS) };

#define HEADING(middle)                                                                            \
	"                          call   count     GPU|CPU " middle                               \
	"         GPU|CPU max        GPU|CPU total         GPU|CPU % total"
static const struct table_schema schema = { "calls", columns, .layout = LAYOUT_FIXED,
					    .heading = HEADING("avg   "), .rule = 121 };

static void add_row(struct table *table, const char *name, const struct call_total *call,
		    const struct call_total *all, enum statistic middle)
{
	const struct clock_total *gpu = &call->clocks[GPU], *cpu = &call->clocks[CPU];
	struct cell gpu_total = cell_statistic(gpu, TOTAL), cpu_total = cell_statistic(cpu, TOTAL);
	TABLE_ADD(table, cell_text(name), cell_int(call->count), cell_statistic(gpu, middle),
		  cell_statistic(cpu, middle), cell_statistic(gpu, MAXIMUM),
		  cell_statistic(cpu, MAXIMUM), gpu_total, cpu_total,
		  cell_share_of(gpu_total, all->clocks[GPU].total_ns),
		  cell_share_of(cpu_total, all->clocks[CPU].total_ns));
}

void show_calls_add(const struct view *view, const bool *chosen, struct call_order key,
		    int64_t limit, struct report *report)
{
	CALL_TOTALS(totals, view);
	struct table *table = report_table(report, &schema);
	table_set_title(table, "Profile: %s", view->label);
	if (key.statistic == MEDIAN) {
		call_totals_find_medians(&totals, view);
		table->schema.heading = HEADING("median");
		memcpy(&table->columns[FIRST_PAIR], median_columns, sizeof(median_columns));
	}
	for (uint32_t id = 0; id < totals.count; id++) {
		if (totals.calls[id].count && (!chosen || chosen[id]))
			add_row(table, names_text(totals.names, id), &totals.calls[id], &totals.all,
				key.statistic == MEDIAN ? MEDIAN : AVERAGE);
	}
	AUTO_FREE char *by_time =
		xasprintf("-%s_%s_ns name", clock_keys[key.clock], statistic_keys[key.statistic]);
	table_sort(table, 0,
		   key.order == BY_STATISTIC ? by_time
		   : key.order == BY_COUNT   ? "-count name"
					     : "name");
	table->row_count = limit_rows(table->row_count, limit);
}

static struct error *run(const struct query *query, struct report *report)
{
	const struct view *view = query_first_view(query);
	AUTO_FREE bool *chosen = NULL;
	TRY(query_names(query, view, &chosen));
	show_calls_add(view, chosen, query_sort(query, view, AVERAGE),
		       query_integer(query, &option_limit, 0), report);
	return NULL;
}

const struct command show_calls_command = {
	.name = "show-calls",
	.summary = "count and time of each call name",
	.help = "Sorted by mean time unless told otherwise; s=total shows where the time went.\n"
		"Only draws have GPU times. n/a means not measured.",
	.options = OPTIONS(&option_limit, &option_sort, &option_call_filter, &option_implausible),
	.needs = PART_BIT(PART_CALLS),
	.sides = ONE_SIDE,
	.run = run,
	.question = ASKS_COSTS,
	.check = check_calls,
};
