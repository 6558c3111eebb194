/* The causes among functions, as a table and as bars. */
#include "measures/stacks/function_causes.h"

#include "report/columns.h"

#define BARS 8

static const char *const standing_words[] = {
	[STANDING_UNTESTED] = "untested", [STANDING_NOISE] = "noise",
	[STANDING_OPPOSITE] = "opposite", [STANDING_MOVED] = "moved",
	[STANDING_ALIKE] = "alike",	  [STANDING_MINOR] = "minor",
	[STANDING_CAUSE] = "cause",
};

static const struct table_column program_columns[] = {
	{ "workload" },
	{ "side" },
	{ "kind" },
	{ "name" },
	{ "clock" },
	{ "count_a" },
	{ "count_b" },
	{ "total_a_ns" },
	{ "total_b_ns" },
	{ "delta_ns" },
	{ "reason" },
	{ "library" },
	{ "low_ns" },
	{ "high_ns" },
	{ "significant" },
	{ "share_pct" },
	{ "caller" },
	{ "moved_with" },
	{ "runs_to_settle" },
	{ "weight_a" },
	{ "weight_b" },
	{ "delta_weight" },
	{ "low_weight" },
	{ "high_weight" },
	{ 0 },
};
static const struct table_schema program_schema = { "causes", program_columns, FOR_PROGRAMS };

enum {
	COLUMN_NAME,
	COLUMN_LIBRARY,
	COLUMN_A,
	COLUMN_B,
	COLUMN_DELTA,
	COLUMN_LOW,
	COLUMN_HIGH,
};

static const struct table_column people_columns[] = {
	{ "name", "function" },
	{ "library", "library", .use = USE_LOW },
	{ "total_a_ns", "self A", UNIT_NS },
	{ "total_b_ns", "self B", UNIT_NS, .twin = true },
	{ "delta_ns", "B - A", UNIT_NS, .plus = true, .use = USE_ESSENTIAL },
	{ "low_ns", "at least", UNIT_NS, .plus = true },
	{ "high_ns", "at most", UNIT_NS, .plus = true },
	{ "reason", "taken as", .use = USE_HIGH },
	{ 0 },
};
static const struct table_schema people_schema = { "function_causes", people_columns, FOR_PEOPLE };

static struct cell whole_cell(bool known, double value)
{
	return cell_if(known && fabs(value) < 0x1p62,
		       cell_int(known && fabs(value) < 0x1p62 ? llround(value) : 0));
}

static struct shift interval_of(const struct function_causes *causes,
				const struct function_cause *cause)
{
	if (!matching_has_repeats(&causes->matching) || !cause->row->weights)
		return (struct shift){ cause->shift.estimate, NAN, NAN };
	if (cause->standing != STANDING_UNTESTED)
		return cause->shift;
	RUN_SERIES(series, &causes->matching);
	run_series_add_row(&series, cause->row, 1);
	return run_series_shift(&series);
}

static void add_program_row(const struct function_causes *causes,
			    const struct function_cause *cause, const char *workload,
			    double runs_to_settle, struct table *table)
{
	const struct function_row *row = cause->row;
	struct shift shift = interval_of(causes, cause);
	bool in_ns = function_causes_in_ns(causes), is_rest = !row->weights;
	double difference = causes->question.direction * causes->difference;
	TABLE_ADD(table, cell_text(workload), cell_text(causes->question.matching.labels[1]),
		  cell_text(row->is_library ? "library" : "function"), cell_text(row->name),
		  cell_text("cpu"), cell_real(row->samples[0]), cell_real(row->samples[1]),
		  whole_cell(in_ns, row->mean[0]), whole_cell(in_ns, row->mean[1]),
		  whole_cell(in_ns, shift.estimate),
		  cell_if(!is_rest, cell_text(standing_words[cause->standing])),
		  cell_text(text_or(row->library, NULL)), whole_cell(in_ns, shift.low),
		  whole_cell(in_ns, shift.high),
		  cell_bool(cause->significant && matching_has_repeats(&causes->matching)),
		  cell_if(difference != 0, cell_real(100 * shift.estimate / (difference ?: 1))),
		  cell_text(cause->caller ? cause->caller->name : NULL),
		  cell_text(cause->partner ? cause->partner->name : NULL),
		  cell_if(runs_to_settle > 0, cell_real(runs_to_settle)), cell_real(row->mean[0]),
		  cell_real(row->mean[1]), cell_real(shift.estimate), cell_real(shift.low),
		  cell_real(shift.high));
}

static void add_people_row(const struct function_causes *causes, const struct function_cause *cause,
			   struct table *table)
{
	const struct function_row *row = cause->row;
	struct shift shift = interval_of(causes, cause);
	bool is_rest = !row->weights;
	AUTO_FREE char *name = row->stripped && *row->name != '[' ? xasprintf("[%s]", row->name)
								  : xstrdup(row->name);
	TABLE_ADD(table, cell_text(name), is_rest ? cell_omitted() : cell_text(row->library),
		  cell_real(row->mean[0]), cell_real(row->mean[1]), cell_real(shift.estimate),
		  is_rest ? cell_omitted() : cell_real(shift.low),
		  is_rest ? cell_omitted() : cell_real(shift.high),
		  is_rest ? cell_omitted() : cell_text(standing_words[cause->standing]));
}

/* One row for the items from @first on, so that the table sums to the whole. It has no weights. */
static struct function_row rest_from(const struct function_causes *causes, size_t first,
				     const char *name)
{
	struct function_row rest = { name, "",
				     .is_library = causes->question.matching.by == BY_LIBRARY };
	for (size_t i = first; i < causes->count; i++) {
		for (int side = 0; side < 2; side++) {
			rest.mean[side] += causes->items[i].row->mean[side];
			rest.samples[side] += causes->items[i].row->samples[side];
		}
	}
	return rest;
}

static void add_rows(const struct function_causes *causes, const char *workload, size_t limit,
		     struct table *table)
{
	limit = MIN(limit, causes->count);
	struct short_text others = others_text(causes->count - limit);
	const struct function_row rest = rest_from(causes, limit, others.text);
	const struct function_cause of_rest = { &rest,
						.shift.estimate = rest.mean[1] - rest.mean[0] };
	double runs_to_settle = causes->runs_to_settle;
	for (size_t i = 0; i < limit + (limit < causes->count); i++) {
		const struct function_cause *cause = i < limit ? &causes->items[i] : &of_rest;
		bool is_advised = cause->standing == STANDING_NOISE &&
				  cause->shift.estimate * causes->question.direction > 0;
		if (table->schema.audience == FOR_PEOPLE)
			add_people_row(causes, cause, table);
		else
			add_program_row(causes, cause, workload, is_advised ? runs_to_settle : 0,
					table);
		if (is_advised)
			runs_to_settle = 0;
	}
}

static void add_people_table(const struct function_causes *causes, bool titled, size_t limit,
			     struct report *report)
{
	const struct matching_options *options = &causes->question.matching;
	struct table *table = report_table(report, &people_schema);
	if (titled)
		table_set_title(table, "Sampled %s in a run, as a mean; A is %s, and B is %s",
				function_causes_in_ns(causes) ? "CPU time" : "weight",
				options->labels[0], options->labels[1]);
	for (size_t column = COLUMN_A; column <= COLUMN_HIGH; column++) {
		table->columns[column].unit = function_causes_unit(causes);
		if (column >= COLUMN_LOW && !matching_has_repeats(&causes->matching))
			table->columns[column].audience = FOR_NOBODY;
	}
	if (options->by == BY_LIBRARY) {
		table->columns[COLUMN_NAME].heading = "library";
		table->columns[COLUMN_LIBRARY].audience = FOR_NOBODY;
	}
	add_rows(causes, NULL, limit, table);
}

void function_causes_add_table(const struct function_causes *causes, const char *workload,
			       struct row_limits limits, struct report *report)
{
	if (limits.people)
		add_people_table(causes, workload, limits.people, report);
	if (!limits.programs)
		return;
	struct table *table = report_table(report, &program_schema);
	if (!workload)
		table->columns[0].audience = table->columns[1].audience = FOR_NOBODY;
	add_rows(causes, workload, limits.programs, table);
}

void function_causes_add_plot(const struct function_causes *causes, struct report *report)
{
	const struct matching_options *options = &causes->question.matching;
	AUTO_FREE char *title =
		xasprintf("Where %s spends more or less time, by %s", options->labels[1],
			  options->by == BY_LIBRARY ? "library" : "function");
	struct plot *plot = report_plot(
		report, title,
		(struct plot_axis){ "difference in a run", function_causes_unit(causes), true },
		(struct plot_axis){ 0 });
	struct plot_series *more = plot_add_series(plot, NULL, MARK_BAR, COLOR_RED);
	struct plot_series *less = plot_add_series(plot, NULL, MARK_BAR, COLOR_GREEN);
	struct plot_series *unsure = plot_add_series(plot, NULL, MARK_BAR, COLOR_GREY);
	for (size_t i = 0; i < MIN(causes->count, BARS); i++) {
		const struct function_cause *cause = &causes->items[i];
		double delta = cause->shift.estimate;
		plot_add_point(!cause->significant ? unsure
			       : delta > 0	   ? more
						   : less,
			       delta, plot_category(plot, cause->row->name));
	}
}
