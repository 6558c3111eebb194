#include "console/gl/commands.h"

#include <string.h>

enum {
	FIRST_PAIR = 2
};
static const struct table_column columns[] = {
	{ "name", "call", .width = 30 },
	{ "count", "count", UNIT_COUNT, .before = " ", .width = 7 },
	CLOCK_COLUMNS("mean_ns", "avg", UNIT_NS),
	CLOCK_COLUMNS("max_ns", "max", UNIT_NS),
	CLOCK_COLUMNS("total_ns", "total", UNIT_NS),
	{ "gpu_share_pct", "GPU share", UNIT_PERCENT, .before = " ", .width = 9 },
	{ "cpu_share_pct", "CPU share", UNIT_PERCENT, .before = " |", .width = 8 },
	{ 0 },
};
static const struct table_column median_columns[] = { CLOCK_COLUMNS("median_ns", "median",
								    UNIT_NS) };

#define HEADING(middle)                                                                            \
	"                          call   count     GPU|CPU " middle                               \
	"         GPU|CPU max        GPU|CPU total         GPU|CPU % total"
static const struct table_schema schema = { "calls", columns, .layout = LAYOUT_FIXED,
					    .heading = HEADING("avg   "), .rule = 121 };

struct ranked_call {
	const char *name;
	const struct call_total *call;
	struct cell key;
};

static int by_key(const void *a, const void *b)
{
	const struct ranked_call *left = a, *right = b;
	int order = cell_order_falling(left->key, right->key);
	return order ? order : strcmp(left->name, right->name);
}

static void add_row(struct table *table, const struct ranked_call *row,
		    const struct call_total *all, enum statistic middle)
{
	const struct clock_total *gpu = &row->call->clocks[GPU], *cpu = &row->call->clocks[CPU];
	struct cell gpu_total = cell_statistic(gpu, TOTAL), cpu_total = cell_statistic(cpu, TOTAL);
	TABLE_ADD(table, cell_text(row->name), cell_int(row->call->count),
		  cell_statistic(gpu, middle), cell_statistic(cpu, middle),
		  cell_statistic(gpu, MAXIMUM), cell_statistic(cpu, MAXIMUM), gpu_total, cpu_total,
		  cell_share_of(gpu_total, all->clocks[GPU].total_ns),
		  cell_share_of(cpu_total, all->clocks[CPU].total_ns));
}

static struct cell key_of(const struct call_total *call, struct call_order key)
{
	if (key.order == BY_STATISTIC)
		return cell_statistic(&call->clocks[key.clock], key.statistic);
	return cell_if(key.order == BY_COUNT, cell_int(call->count));
}

void show_calls_add(const struct call_view *view, const bool *chosen, struct call_order key,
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
	AUTO_FREE struct ranked_call *rows = xcalloc(totals.count + 1, sizeof(*rows));
	size_t count = 0;
	for (uint32_t id = 0; id < totals.count; id++) {
		const struct call_total *call = &totals.calls[id];
		if (call->count && (!chosen || chosen[id]))
			rows[count++] = (struct ranked_call){ names_text(totals.names, id), call,
							      key_of(call, key) };
	}
	qsort(rows, count, sizeof(*rows), by_key);
	for (size_t i = 0; i < limit_rows(count, limit); i++)
		add_row(table, &rows[i], &totals.all, key.statistic == MEDIAN ? MEDIAN : AVERAGE);
}

static struct error *run(const struct query *query, struct report *report)
{
	struct call_view view;
	TRY(query_call_view(query, query_side(query), &view));
	AUTO_FREE bool *chosen = NULL;
	TRY(query_names(query, &view, &chosen));
	show_calls_add(&view, chosen, query_sort(query, &view, AVERAGE),
		       query_integer(query, &option_limit, 0), report);
	return NULL;
}

const struct command show_calls_command = {
	.name = "show-calls",
	.summary = "count and time of each call name",
	.help = "Sorted by mean time unless told otherwise; s=total shows where the time went.\n"
		"Only draws have GPU times. n/a means not measured.",
	.options = OPTIONS(&option_p1, &option_p2, &option_limit, &option_sort, &option_call_filter,
			   &option_implausible),
	.captures = 1,
	.run = run,
	.question = ASKS_COSTS,
	.applies = lists_calls,
};
