#include "measures/causes.h"

#include "base/text.h"
#include "report/columns.h"

#define MAX_NAMED_CAUSES 3
#define NAMED_SHARE 0.1

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct name_total *const *)a)->name,
		      (*(const struct name_total *const *)b)->name);
}

/* Ends in a NULL. */
static const struct name_total **sort_names(const struct breakdown *breakdown)
{
	const struct name_total **names = xcalloc(breakdown->count + 1, sizeof(*names));
	for (size_t i = 0; i < breakdown->count; i++)
		names[i] = &breakdown->names[i];
	qsort(names, breakdown->count, sizeof(*names), by_name);
	return names;
}

static int by_size(const void *a, const void *b)
{
	const struct cause *left = a, *right = b;
	int64_t left_ns = llabs(left->delta_ns), right_ns = llabs(right->delta_ns);
	return left_ns != right_ns ? (left_ns < right_ns ? 1 : -1)
				   : strcmp(left->name, right->name);
}

static double mean_ns(const struct name_total *total)
{
	int64_t timed = total->count - total->untimed;
	return timed ? (double)total->total_ns / (double)timed : NAN;
}

static struct cause compare_name(const struct name_total *a, int64_t runs_a,
				 const struct name_total *b, int64_t runs_b)
{
	struct cause cause = {
		.name = a->name ? a->name : b->name,
		.count_a = (double)a->count / (double)runs_a,
		.count_b = (double)b->count / (double)runs_b,
		.total_a_ns = a->total_ns / runs_a,
		.total_b_ns = b->total_ns / runs_b,
		.mean_a_ns = mean_ns(a),
		.mean_b_ns = mean_ns(b),
	};
	cause.delta_ns = cause.total_b_ns - cause.total_a_ns;
	if (cause.count_a != cause.count_b)
		cause.counts_unsure = (cause.count_a < cause.count_b ? a : b)->count_is_floor;
	if (cause.counts_unsure)
		cause.count_delta_ns = 0;
	else if (!a->count || !b->count)
		cause.count_delta_ns = cause.delta_ns;
	else
		cause.count_delta_ns = llround(fmin(
			(cause.count_b - cause.count_a) * (double)cause.total_a_ns / cause.count_a,
			0x1p62));
	cause.each_delta_ns = cause.delta_ns - cause.count_delta_ns;
	return cause;
}

struct causes causes_find(const struct breakdown *a, const struct breakdown *b)
{
	struct causes causes = { .kind = a->kind, .clock = a->clock };
	AUTO_FREE const struct name_total **names_a = sort_names(a);
	AUTO_FREE const struct name_total **names_b = sort_names(b);
	const struct name_total absent_a = { .count_is_floor = a->omits_short };
	const struct name_total absent_b = { .count_is_floor = b->omits_short };
	for (const struct name_total **in_a = names_a, **in_b = names_b; *in_a || *in_b;) {
		int order = !*in_a ? 1 : !*in_b ? -1 : by_name(in_a, in_b);
		struct cause cause = compare_name(order <= 0 ? *in_a++ : &absent_a, a->runs,
						  order >= 0 ? *in_b++ : &absent_b, b->runs);
		causes.total_a_ns += cause.total_a_ns;
		causes.total_b_ns += cause.total_b_ns;
		*ARRAY_PUSH(causes.items, causes.count) = cause;
	}
	if (causes.count)
		qsort(causes.items, causes.count, sizeof(*causes.items), by_size);
	return causes;
}

void causes_deinit(struct causes *causes)
{
	free(causes->items);
}

static bool is_due_to_count(const struct cause *cause)
{
	return cause->delta_ns > 0 ? cause->count_delta_ns > cause->each_delta_ns
				   : cause->count_delta_ns < cause->each_delta_ns;
}

const char *cause_reason(const struct causes *causes, const struct cause *cause)
{
	static const char *const reasons[2][2][2] = {
		{ { "faster each time", "slower each time" },
		  { "ran less often", "ran more often" } },
		{ { "faster per call", "slower per call" },
		  { "called less often", "called more often" } },
	};
	if (!cause->delta_ns)
		return "unchanged";
	return reasons[!strcmp(causes->kind, "call")][is_due_to_count(cause)][cause->delta_ns > 0];
}

/* They may not, where the sides timed unlike shares of the calls. */
static bool means_agree(const struct cause *cause)
{
	return cause->delta_ns > 0 ? cause->mean_b_ns > cause->mean_a_ns
				   : cause->mean_b_ns < cause->mean_a_ns;
}

static void add_evidence(struct strbuf *text, const struct cause *cause)
{
	if (is_due_to_count(cause))
		strbuf_addf(text, " (%s times)",
			    from_to_text(cause->count_a, cause->count_b, UNIT_COUNT).text);
	else if (!cause->counts_unsure && means_agree(cause))
		strbuf_addf(text, " (%s)", TIMES_TEXT(cause->mean_a_ns, cause->mean_b_ns));
}

static void add_cause(const struct causes *causes, const struct cause *cause, struct report *report)
{
	int64_t whole_ns = causes->total_b_ns - causes->total_a_ns;
	double share = whole_ns ? (double)cause->delta_ns / (double)whole_ns : 0;
	STRBUF(text);
	strbuf_addf(&text, "%s %s %s", cause->name, cause->delta_ns > 0 ? "adds" : "saves",
		    TIME_TEXT(llabs(cause->delta_ns)));
	if (share > 0 && share <= 1)
		strbuf_addf(&text, ", %s of the difference", PERCENT_TEXT(100 * share));
	strbuf_addf(&text, ": %s", cause_reason(causes, cause));
	add_evidence(&text, cause);
	report_finding(report, "%s.", strbuf_text(&text));
}

const char *causes_clock_name(const struct causes *causes)
{
	if (!strcmp(causes->clock, "gpu"))
		return "GPU";
	return !strcmp(causes->clock, "cpu") ? "CPU" : causes->clock;
}

void causes_add_finding(const struct causes *causes, const char *label_a, const char *label_b,
			struct report *report)
{
	const char *clock = causes_clock_name(causes);
	int64_t a_ns = causes->total_a_ns, b_ns = causes->total_b_ns;
	STRBUF(change);
	if (a_ns > 0 && b_ns / 2 >= a_ns)
		strbuf_addf(&change, ", %.1f times as much", (double)b_ns / (double)a_ns);
	else if (a_ns > 0)
		strbuf_addf(&change, ", %+.1f%%", 100.0 * (double)(b_ns - a_ns) / (double)a_ns);
	if (a_ns == b_ns)
		report_finding(report, "%s and %s spend the same %s time in %ss: %s.", label_a,
			       label_b, clock, causes->kind, TIME_TEXT(a_ns));
	else
		report_finding(report, "%s spends %s %s %s time in %ss than %s (%s%s).", label_b,
			       TIME_TEXT(llabs(b_ns - a_ns)), b_ns > a_ns ? "more" : "less", clock,
			       causes->kind, label_a, TIMES_TEXT(a_ns, b_ns), strbuf_text(&change));
	for (size_t i = 0; i < MIN(causes->count, MAX_NAMED_CAUSES); i++) {
		const struct cause *cause = &causes->items[i];
		if (fabs((double)cause->delta_ns) >
		    NAMED_SHARE * fabs((double)causes->items->delta_ns))
			add_cause(causes, cause, report);
	}
}

static const struct table_column columns[] = {
	{ "kind", .audience = FOR_PROGRAMS },
	{ "name", "name" },
	{ "clock", .audience = FOR_PROGRAMS },
	{ "count_a", "count A", UNIT_COUNT, .use = USE_LOW },
	{ "count_b", "count B", UNIT_COUNT, .use = USE_LOW, .twin = true },
	{ "total_a_ns", "time A", UNIT_NS },
	{ "total_b_ns", "time B", UNIT_NS, .twin = true },
	{ "delta_ns", "B - A", UNIT_NS, .plus = true },
	{ "share_pct", "share", UNIT_PERCENT },
	{ "count_delta_ns", "from count", UNIT_NS, FOR_PROGRAMS },
	{ "each_delta_ns", "from cost", UNIT_NS, FOR_PROGRAMS },
	{ "reason", "mostly", .use = USE_HIGH },
	{ 0 },
};
static const struct table_schema schema = { "causes", columns };

static void add_row(struct table *table, const struct causes *causes, const struct cause *cause,
		    struct cell reason)
{
	TABLE_ADD(table, cell_text(causes->kind), cell_text(cause->name), cell_text(causes->clock),
		  cell_real(cause->count_a), cell_real(cause->count_b), cell_int(cause->total_a_ns),
		  cell_int(cause->total_b_ns), cell_int(cause->delta_ns),
		  cell_share(cause->delta_ns, causes->total_b_ns - causes->total_a_ns),
		  cell_int(cause->count_delta_ns), cell_int(cause->each_delta_ns), reason);
}

static void add_rows(struct table *table, const struct causes *causes, size_t limit)
{
	if (limit >= causes->count)
		limit = causes->count;
	struct short_text others = others_text(causes->count - limit);
	struct cause rest = { .name = others.text };
	for (size_t i = 0; i < causes->count; i++) {
		const struct cause *cause = &causes->items[i];
		if (i < limit) {
			add_row(table, causes, cause, cell_text(cause_reason(causes, cause)));
			continue;
		}
		rest.count_a += cause->count_a;
		rest.count_b += cause->count_b;
		rest.total_a_ns += cause->total_a_ns;
		rest.total_b_ns += cause->total_b_ns;
		rest.delta_ns += cause->delta_ns;
		rest.count_delta_ns += cause->count_delta_ns;
		rest.each_delta_ns += cause->each_delta_ns;
	}
	if (limit < causes->count)
		add_row(table, causes, &rest, cell_omitted());
}

void causes_add_table(const struct causes *causes, struct row_limits limits, struct report *report)
{
	for (enum audience reader = FOR_PEOPLE; reader <= FOR_PROGRAMS; reader++) {
		struct table *table = report_table(report, &schema);
		table->schema.audience = reader;
		table->columns[1].heading = arena_strdup(&table->arena, causes->kind);
		add_rows(table, causes, reader == FOR_PEOPLE ? limits.people : limits.programs);
	}
}
