/* Which points follow which, and where their level changes. */
#include "history/trends.h"

#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/text.h"
#include "stats/robust.h"

/* Texts that stand for others. */
struct text_map {
	struct names keys;
	const char **values;
};

static void text_map_deinit(struct text_map *map)
{
	names_deinit(&map->keys);
	free((void *)map->values);
}

/* Where the value of @key lies, until the next key is added. It starts as NULL. */
static const char **text_map_at(struct text_map *map, const char *key)
{
	size_t count = map->keys.count;
	uint32_t id = names_intern(&map->keys, key, strlen(key));
	return id == count ? ARRAY_PUSH(map->values, count) : &map->values[id];
}

struct point_list {
	struct trend_point **items; /* by build */
	size_t count;
};

static void point_list_deinit(struct point_list *list)
{
	free(list->items);
}

static struct point_list list_points(const struct history *history)
{
	struct point_list list = { 0 };
	for (size_t build = 0; build < history->build_count; build++) {
		for (size_t i = 0; i < history->builds[build].result_count; i++) {
			struct stored_result *result = history->builds[build].results[i];
			for (size_t at = 0; at < result->point_count; at++) {
				result->points[at].build = build;
				*ARRAY_PUSH(list.items, list.count) = &result->points[at];
			}
		}
	}
	return list;
}

static bool are_of_one_night(const struct trend_point *a, const struct trend_point *b)
{
	return a->build == b->build || (a->result->label && b->result->label &&
					!strcmp(a->result->label, b->result->label) &&
					b->result->time_s - a->result->time_s < HISTORY_NIGHT_S);
}

/* A workload goes by its name, as a trace may move and a command change. One that was not run has
 * the name that it last had. Sources that take turns under one name go by themselves. */
static void settle_names(struct point_list points)
{
	CLEANUP(text_map_deinit) struct text_map name_of = { 0 };
	CLEANUP(text_map_deinit) struct text_map shared = { 0 };
	CLEANUP(names_deinit) struct names names = { 0 };
	AUTO_FREE size_t *last_with = xcalloc(points.count + 1, sizeof(*last_with));
	for (size_t i = 0; i < points.count; i++) {
		struct trend_point *point = points.items[i];
		const char **name = text_map_at(&name_of, point->source);
		bool returns = *name;
		if (point->was_run || !*name)
			*name = point->workload;
		point->workload = *name;
		size_t known = names.count, id = names_intern(&names, *name, strlen(*name));
		const struct trend_point *last = id < known ? points.items[last_with[id]] : point;
		if (strcmp(last->source, point->source) != 0 &&
		    (returns || are_of_one_night(last, point)))
			*text_map_at(&shared, point->workload) = "";
		last_with[id] = i;
	}
	for (size_t i = 0; i < points.count && shared.keys.count; i++) {
		if (*text_map_at(&shared, points.items[i]->workload))
			points.items[i]->workload = points.items[i]->source;
	}
}

/* Boards that measure one workload in one night, under one side's name, go by their own. */
static void settle_sides(struct point_list points)
{
	CLEANUP(text_map_deinit) struct text_map shared = { 0 };
	CLEANUP(names_deinit) struct names keys = { 0 };
	AUTO_FREE size_t *last_with = xcalloc(points.count + 1, sizeof(*last_with));
	for (size_t i = 0; i < points.count; i++) {
		const struct trend_point *point = points.items[i];
		AUTO_FREE char *key = xasprintf("%s\n%s", point->side, point->workload);
		size_t known = keys.count, id = names_intern(&keys, key, strlen(key));
		const struct trend_point *last = id < known ? points.items[last_with[id]] : point;
		if (last->board && point->board && strcmp(last->board, point->board) != 0 &&
		    are_of_one_night(last, point))
			*text_map_at(&shared, point->side) = "";
		last_with[id] = i;
	}
	for (size_t i = 0; i < points.count && shared.keys.count; i++) {
		struct trend_point *point = points.items[i];
		if (point->board && *text_map_at(&shared, point->side))
			point->side = arena_printf(&point->result->arena, "%s (%s)", point->side,
						   point->board);
	}
}

/* A lone side is named after its board. Where one board takes over from another for good, the
 * trends go on, so that a step there is seen and put down to the board. */
static void find_heirs(struct point_list points, struct text_map *line_of)
{
	for (size_t i = 0; i < points.count; i++) {
		const struct trend_point *point = points.items[i];
		if (*text_map_at(line_of, point->side))
			continue;
		const struct trend_point *last = i ? points.items[i - 1] : NULL;
		bool inherits = last && last->side_is_board && point->side_is_board;
		for (size_t later = i; later < points.count && inherits; later++)
			inherits = strcmp(points.items[later]->side, last->side) != 0;
		const char *line = inherits ? *text_map_at(line_of, last->side) : point->side;
		*text_map_at(line_of, point->side) = line;
	}
}

/* A point without a metric stays in the trend that its workload last had on that side. */
static void sort_into_trends(struct history *history, struct point_list points)
{
	CLEANUP(text_map_deinit) struct text_map line_of = { 0 };
	CLEANUP(text_map_deinit) struct text_map metric_of = { 0 };
	CLEANUP(names_deinit) struct names keys = { 0 };
	find_heirs(points, &line_of);
	STRBUF(key);
	for (size_t i = 0; i < points.count; i++) {
		struct trend_point *point = points.items[i];
		const char *line = *text_map_at(&line_of, point->side);
		strbuf_truncate(&key, 0);
		strbuf_addf(&key, "%zu %s%zu %s", strlen(line), line, strlen(point->workload),
			    point->workload);
		const char **metric = text_map_at(&metric_of, key.data);
		*metric = text_or(point->metric.name, *metric);
		strbuf_adds(&key, text_or(*metric, ""));
		uint32_t id = names_intern(&keys, key.data, key.length);
		if (id == history->trend_count)
			ARRAY_PUSH(history->trends, history->trend_count)->metric = point->metric;
		struct trend *trend = &history->trends[id];
		*ARRAY_PUSH(trend->points, trend->point_count) = point;
		if (point->runs)
			trend->metric = point->metric;
	}
}

static void name_trends(struct history *history)
{
	bool has_sides = false;
	const char *first = NULL;
	FOR_EACH_TREND(trend, history)
	{
		const char *side = trend->points[trend->point_count - 1]->side;
		first = text_or(first, side);
		has_sides |= strcmp(side, text_or(first, "")) != 0;
	}
	FOR_EACH_TREND(trend, history)
	{
		const struct trend_point *last = trend->points[trend->point_count - 1];
		trend->name = has_sides ? arena_printf(&history->arena, "%s on %s", last->workload,
						       last->side)
					: last->workload;
		AUTO_FREE char *label = metric_label(&trend->metric);
		trend->metric_label = arena_strdup(&history->arena, label);
	}
}

static void take_values(struct history *history, struct trend *trend)
{
	trend->valued = xcalloc(trend->point_count, sizeof(struct trend_point *));
	trend->values = xcalloc(trend->point_count, sizeof(*trend->values));
	AUTO_FREE double *steps = xcalloc(trend->point_count, sizeof(*steps));
	size_t unfit = 0, first = trend->point_count - MIN(trend->point_count, HISTORY_MAX_POINTS);
	const char *why = NULL;
	for (size_t i = first; i < trend->point_count; i++) {
		struct trend_point *point = trend->points[i];
		if (point->metric.value > 0 && !point->untimed) {
			steps[trend->value_count] = point->metric.step / point->metric.value;
			trend->values[trend->value_count] = log(point->metric.value);
			trend->valued[trend->value_count++] = point;
		} else if (point->runs && ++unfit) {
			why = text_or(point->untimed, "it is not above zero");
		}
	}
	if (trend->value_count)
		trend->least_noise = median_sorting(steps, trend->value_count) / 2;
	if (unfit)
		strlist_addf(&history->warnings, "%s: %s cannot be used in %zu of the builds: %s",
			     trend->name, trend->metric_label, unfit, why);
	if (first)
		strlist_addf(&history->warnings, "%s: steps are sought only in the last %d builds",
			     trend->name, HISTORY_MAX_POINTS);
}

static double level_of(const struct trend *trend, size_t begin, size_t end)
{
	return exp(median_of((struct observations){ trend->values + begin, end - begin }));
}

static void find_steps(void *context, size_t index)
{
	const struct history *history = context;
	struct trend *trend = &history->trends[index];
	CLEANUP(level_changes_deinit)
	struct level_changes found =
		trend_changes(history, trend, interrupt_count() ? 0 : trend->value_count);
	trend->noise = found.noise;
	trend->least_step = found.least_step;
	for (size_t i = 0; i < trend->value_count && !interrupt_count(); i++)
		trend->valued[i]->is_odd = found.is_odd[i];
	for (const struct level_change *level = found.items; found.count > trend->step_count;
	     level++) {
		bool is_last = trend->step_count + 1 == found.count;
		size_t end = level->is_slide ? level->earliest : level->at;
		size_t begin = trend->step_count ? MIN(level[-1].at, end - 1) : 0;
		size_t next = is_last ? trend->value_count : MAX(level[1].earliest, level->at + 1);
		*ARRAY_PUSH(trend->steps, trend->step_count) =
			(struct trend_step){ *level, level_of(trend, begin, end),
					     level_of(trend, level->at, next) };
	}
}

struct level_changes trend_changes(const struct history *history, const struct trend *trend,
				   size_t count)
{
	return steps_find((struct observations){ trend->values, count }, trend->least_noise,
			  JUDGE_ALPHA / (double)MAX(history->tested_count, 1));
}

struct error *history_find_trends(struct history *history)
{
	CLEANUP(point_list_deinit) struct point_list points = list_points(history);
	settle_names(points);
	settle_sides(points);
	sort_into_trends(history, points);
	name_trends(history);
	bool has_metric = false;
	FOR_EACH_TREND(trend, history)
	{
		take_values(history, trend);
		history->tested_count += trend->value_count >= (size_t)2 * STEPS_LEAST_VALUES;
		for (size_t i = 0; i < trend->point_count; i++)
			has_metric |= trend->points[i]->runs > 0;
	}
	if (history->options.verdict.metric && !has_metric)
		return error_new("no run in %s has the metric \"%s\"", history->dir,
				 history->options.verdict.metric);
	parallel_for(history->trend_count, find_steps, history);
	return interrupt_check();
}
