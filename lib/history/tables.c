/* A history's tables: every point, the steps and slides, and the newest build's verdict. */
#include "base/text.h"
#include "history/trends.h"

#define TRENDS_FOR_PEOPLE 20

static const struct table_column point_columns[] = {
	{ "label", "build", .use = USE_ESSENTIAL },
	{ "workload", "workload", .use = USE_ESSENTIAL },
	{ "side", "side" },
	{ "metric", "metric", .audience = FOR_PROGRAMS },
	{ "median", "median", UNIT_NUMBER, FOR_PROGRAMS },
	{ NULL, "median", UNIT_NUMBER, FOR_PEOPLE, .use = USE_ESSENTIAL },
	{ "runs", "runs", UNIT_COUNT },
	{ "failed", "failed", UNIT_COUNT },
	{ "odd", "odd", UNIT_BOOL },
	{ "created", "created", .use = USE_LOW },
	{ "directory", .audience = FOR_PROGRAMS },
	{ 0 },
};

static const struct table_column step_columns[] = {
	{ "workload" },
	{ "side" },
	{ "metric" },
	{ "label" },
	{ "change_pct" },
	{ "low_pct" },
	{ "high_pct" },
	{ "verdict" },
	{ "median_a" },
	{ "median_b" },
	{ "last_before" },
	{ "surely_after" },
	{ "created" },
	{ "cause" },
	{ "also_changed" },
	{ "bisect" },
	{ 0 },
};

static const struct table_column verdict_columns[] = {
	{ "workload" },	   { "side" },	   { "metric" },   { "label" },	     { "baseline" },
	{ "builds" },	   { "median_a" }, { "median_b" }, { "change_pct" }, { "low_pct" },
	{ "high_pct" },	   { "verdict" },  { "primary" },  { "gate" },	     { "reason" },
	{ "reason_kind" }, { 0 },
};

static const struct table_column change_columns[] = {
	{ NULL, "workload", .use = USE_ESSENTIAL },
	{ NULL, "metric" },
	{ NULL, "build", .use = USE_ESSENTIAL },
	{ NULL, "before", UNIT_NUMBER },
	{ NULL, "after", UNIT_NUMBER },
	{ NULL, "change", UNIT_PERCENT, .plus = true, .use = USE_ESSENTIAL },
	{ NULL, "95% interval", UNIT_PERCENT, .use = USE_HIGH },
	{ NULL, "verdict", .use = USE_ESSENTIAL },
	{ 0 },
};

static const struct table_column trend_columns[] = {
	{ NULL, "workload", .audience = FOR_PEOPLE, .use = USE_ESSENTIAL },
	{ NULL, "metric", .audience = FOR_PEOPLE },
	{ "workload", .audience = FOR_PROGRAMS },
	{ "side", .audience = FOR_PROGRAMS },
	{ "metric", .audience = FOR_PROGRAMS },
	{ "builds", "builds", UNIT_COUNT },
	{ "steps", "steps", UNIT_COUNT, .use = USE_HIGH },
	{ "odd", "odd", UNIT_COUNT },
	{ "scatter_pct", "scatter", UNIT_PERCENT },
	{ "least_step_pct", "would find", UNIT_PERCENT },
	{ NULL, "last", UNIT_NUMBER, FOR_PEOPLE, .use = USE_ESSENTIAL },
	{ "label", "last build" },
	{ 0 },
};

static struct table *add_table(struct report *report, const char *name,
			       const struct table_column *columns, enum audience audience)
{
	return report_table(report, &(struct table_schema){ name, columns, audience });
}

static void add_points(const struct history *history, enum audience audience, struct report *report)
{
	struct table *table = add_table(report, "history", point_columns, audience);
	AUTO_FREE size_t *next = xcalloc(history->trend_count + 1, sizeof(*next));
	for (size_t build = 0; build < history->build_count; build++) {
		for (size_t i = 0; i < history->trend_count; i++) {
			const struct trend *trend = &history->trends[i];
			while (next[i] < trend->point_count &&
			       trend->points[next[i]]->build == build) {
				const struct trend_point *point = trend->points[next[i]++];
				struct quantity shown = quantity_text(point->metric.value,
								      metric_unit(&trend->metric));
				if (!point->runs && !point->failed)
					continue;
				TABLE_ADD(table, cell_text(point_label(history, point)),
					  cell_text(point->workload), cell_text(point->side),
					  cell_text(trend->metric.name),
					  cell_real(point->metric.value),
					  cell_if(point->runs, cell_text(shown.text)),
					  cell_int((int64_t)point->runs),
					  cell_int((int64_t)point->failed),
					  cell_bool(point->is_odd),
					  cell_text(point->result->created),
					  cell_text(history->builds[build].dir));
			}
		}
	}
}

static const char *step_verdict(const struct trend *trend, const struct trend_step *step)
{
	bool is_worse = trend_is_worse_by(trend, step->level.size.estimate);
	return outcome_names[is_worse ? OUTCOME_WORSE : OUTCOME_BETTER];
}

static void add_step_row(const struct history *history, const struct trend *trend,
			 const struct trend_step *step, struct table *table)
{
	const struct level_change *level = &step->level;
	const struct trend_point *point =
		trend->valued[level->is_slide ? level->earliest : level->at];
	AUTO_FREE char *cause = contrast_cause(&step->contrast);
	TABLE_ADD(table, cell_text(point->workload), cell_text(point->side),
		  cell_text(trend->metric.name), cell_text(point_label(history, point)),
		  cell_real(log_to_pct(level->size.estimate)),
		  cell_real(log_to_pct(level->size.low)), cell_real(log_to_pct(level->size.high)),
		  cell_text(step_verdict(trend, step)), cell_real(step->before),
		  cell_real(step->after),
		  cell_text(point_label(history, trend->valued[level->earliest - 1])),
		  cell_text(point_label(history, trend->valued[level->latest])),
		  cell_text(point->result->created), cell_text(cause),
		  cell_text(step->contrast.changes), cell_text(step->contrast.bisect));
}

static void add_change_row(struct table *table, const struct trend *trend, const char *label,
			   const struct judgement *judgement, const char *verdict)
{
	enum unit unit = metric_unit(&trend->metric);
	struct quantity before = quantity_text(judgement->median_a, unit);
	struct quantity after = quantity_text(judgement->median_b, unit);
	STRBUF(interval);
	if (!isnan(judgement->low_pct))
		interval_add(&interval, judgement->low_pct, judgement->high_pct);
	TABLE_ADD(table, cell_text(trend->name), cell_text(trend->metric_label), cell_text(label),
		  cell_text(before.text), cell_text(after.text), cell_real(judgement->change_pct),
		  cell_text(interval.data), cell_text(verdict));
}

static void show_step(const struct history *history, const struct trend *trend,
		      const struct trend_step *step, struct table *table)
{
	const struct level_change *level = &step->level;
	const struct judgement figures = {
		.median_a = step->before,
		.median_b = step->after,
		.change_pct = log_to_pct(level->size.estimate),
		.low_pct = log_to_pct(level->size.low),
		.high_pct = log_to_pct(level->size.high),
	};
	AUTO_FREE char *label = xasprintf("%s%s", level->is_slide ? "slowly, up to " : "",
					  point_label(history, trend->valued[level->at]));
	add_change_row(table, trend, label, &figures, step_verdict(trend, step));
}

/* The rows of the ordinary table of causes, each with the build that it is about. */
static void add_causes(const struct history *history, const struct trend_point *point,
		       const struct point_contrast *contrast, struct report *report)
{
	for (size_t i = 0; contrast->causes && i < contrast->causes->count; i++) {
		const struct table *from = contrast->causes->items[i].table;
		if (!from || from->schema.audience != FOR_PROGRAMS)
			continue;
		struct table_column columns[TABLE_MAX_COLUMNS + 1] = { { "label" } };
		memcpy(columns + 1, from->columns, from->own_count * sizeof(*columns));
		struct table *table = add_table(report, from->schema.name, columns, FOR_PROGRAMS);
		const struct table_column *side = table_find_column(from, "side");
		for (size_t row = 0; row < from->row_count; row++) {
			struct cell cells[TABLE_MAX_COLUMNS + 1] = { cell_text(
				point_label(history, point)) };
			table_get_row(from, row, cells + 1);
			if (side)
				cells[1 + side - from->columns] = cell_text(point->side);
			table_add_row(table, cells, from->own_count + 1);
		}
	}
}

static void add_steps(const struct history *history, struct report *report)
{
	struct table *steps = add_table(report, "steps", step_columns, FOR_PROGRAMS);
	struct table *slides = add_table(report, "slides", step_columns, FOR_PROGRAMS);
	struct table *shown = add_table(report, "steps", change_columns, FOR_PEOPLE);
	table_set_title(shown, "Steps");
	for (size_t build = 0; build < history->build_count; build++) {
		FOR_EACH_TREND(trend, history)
		{
			for (size_t i = 0; i < trend->step_count; i++) {
				const struct trend_step *step = &trend->steps[i];
				const struct trend_point *point = trend->valued[step->level.at];
				if (point->build != build)
					continue;
				add_step_row(history, trend, step,
					     step->level.is_slide ? slides : steps);
				show_step(history, trend, step, shown);
				add_causes(history, point, &step->contrast, report);
			}
		}
	}
	if (shown->row_count < 2)
		shown->schema.audience = FOR_NOBODY;
}

static void add_newest(const struct history *history, bool is_shown, struct report *report)
{
	struct table *table = add_table(report, "verdict", verdict_columns, FOR_PROGRAMS);
	struct table *shown =
		add_table(report, "verdict", change_columns, is_shown ? FOR_PEOPLE : FOR_NOBODY);
	table_set_title(shown, "The newest build, against those since the last step");
	bool gated = history->options.verdict.gated;
	FOR_EACH_TREND(trend, history)
	{
		const struct newest_verdict *newest = &trend->newest;
		const struct judgement *judgement = &newest->judgement;
		if (!newest->point)
			continue;
		const char *label = point_label(history, newest->point);
		const char *since =
			newest->count ? point_label(history, trend->valued[newest->first]) : NULL;
		bool is_open = judgement->outcome == OUTCOME_INCONCLUSIVE ||
			       (gated && newest->gate == GATE_UNDECIDED);
		TABLE_ADD(table, cell_text(newest->point->workload), cell_text(newest->point->side),
			  cell_text(trend->metric.name), cell_text(label), cell_text(since),
			  cell_int((int64_t)newest->count), cell_real(judgement->median_a),
			  cell_real(judgement->median_b), cell_real(judgement->change_pct),
			  cell_real(judgement->low_pct), cell_real(judgement->high_pct),
			  cell_text(outcome_names[judgement->outcome]), cell_bool(true),
			  cell_if(gated, cell_text(gate_names[newest->gate])),
			  cell_if(is_open, cell_text(newest_reason(newest))),
			  cell_if(is_open,
				  cell_text(reason_words[newest->obstacle ?: REASON_NOISE].key)));
		AUTO_FREE char *verdict =
			xasprintf("%s%s%s", outcome_names[judgement->outcome],
				  gated ? "; gate: " : "", gated ? gate_names[newest->gate] : "");
		add_change_row(shown, trend, label, judgement, verdict);
		add_causes(history, newest->point, &newest->contrast, report);
	}
}

static void add_trend(const struct history *history, const struct trend *trend, struct table *table)
{
	size_t count = trend->value_count;
	int64_t odd = 0;
	for (size_t at = 0; at < count; at++)
		odd += trend->valued[at]->is_odd;
	const struct trend_point *last =
		count ? trend->valued[count - 1] : trend->points[trend->point_count - 1];
	struct quantity shown = quantity_text(last->metric.value, metric_unit(&trend->metric));
	TABLE_ADD(table, cell_text(trend->name), cell_text(trend->metric_label),
		  cell_text(last->workload), cell_text(last->side), cell_text(trend->metric.name),
		  cell_int((int64_t)count), cell_int((int64_t)trend->step_count), cell_int(odd),
		  cell_real(log_to_pct(trend->noise)), cell_real(log_to_pct(trend->least_step)),
		  cell_text(shown.text), cell_text(point_label(history, last)));
}

static void add_trends(const struct history *history, size_t most, struct report *report)
{
	struct table *table =
		add_table(report, "trends", trend_columns, most ? FOR_ALL : FOR_PROGRAMS);
	table_set_title(table, "Trends");
	for (size_t i = 0; i < history->trend_count; i++) {
		if (i && i == most)
			table = add_table(report, "trends", trend_columns, FOR_PROGRAMS);
		add_trend(history, &history->trends[i], table);
	}
	if (most && history->trend_count > most)
		report_line(report, "\"history all\" shows the other %zu, and every build.",
			    history->trend_count - most);
}

void history_add_tables(const struct history *history, unsigned details, struct report *report)
{
	bool is_judged = history->options.verdict.gated || details & HISTORY_NEWEST;
	add_points(history, details & HISTORY_ALL_ROWS ? FOR_ALL : FOR_PROGRAMS, report);
	add_steps(history, report);
	add_newest(history, is_judged && history->trend_count > 1, report);
	size_t most = details ? SIZE_MAX : TRENDS_FOR_PEOPLE;
	add_trends(history, details == HISTORY_NEWEST ? 0 : most, report);
}
