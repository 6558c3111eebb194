/* What changed between two builds: the cause, by an ordinary verdict, and all else on record. */
#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "history/trends.h"
#include "results/hardware.h"

#define BUILDS_A_SIDE 3
#define MAX_PHRASES 8
#define MAX_OPEN_BUILDS 16

/* NULL if it can no longer be read. */
static const struct manifest *open_result(struct stored_result *result)
{
	AUTO(error) *err = result->opened.count ? NULL : shards_read(result->dir, &result->opened);
	if (!err)
		return result->opened.items->manifest;
	shards_deinit(&result->opened);
	result->opened = (struct shards){ 0 };
	return NULL;
}

static void close_distant_results(struct history *history, size_t from, size_t to)
{
	for (size_t i = 0; i < history->build_count; i++) {
		bool is_near =
			(i + MAX_OPEN_BUILDS / 4 >= from && i <= from + MAX_OPEN_BUILDS / 4) ||
			(i + MAX_OPEN_BUILDS / 4 >= to && i <= to + MAX_OPEN_BUILDS / 4);
		for (size_t at = 0; at < history->builds[i].result_count && !is_near; at++) {
			struct shards *opened = &history->builds[i].results[at]->opened;
			shards_deinit(opened);
			*opened = (struct shards){ 0 };
		}
	}
}

struct point_records {
	const struct run_record *run; /* the first that succeeded; NULL if none is found */
	const struct side_record *side;
};

static struct point_records records_of(const struct trend_point *point)
{
	const struct manifest *manifest = open_result(point->result);
	struct point_records found = { 0 };
	for (size_t i = 0; manifest && i < manifest->side_count; i++) {
		if (!strcmp(manifest->sides[i].name, point->recorded_side))
			found.side = &manifest->sides[i];
	}
	for (size_t i = 0; found.side && i < manifest->run_count && !found.run; i++) {
		const struct run_record *run = &manifest->runs[i];
		if (run_record_is_ok(run) && !strcmp(run->source, point->source) &&
		    !strcmp(run->side, point->recorded_side))
			found.run = run;
	}
	return found;
}

static void add_known(struct properties *properties, const char *label, const char *value,
		      enum property_kind kind)
{
	if (!text_is_empty(value))
		properties_add(properties, label, value, kind);
}

static void list_conditions(struct point_records records, struct properties *properties)
{
	const struct run_record *run = records.run;
	AUTO_FREE char *hash = xstrndup(text_or(run->trace_sha256, ""), TRAIT_HASH_DIGITS);
	AUTO_FREE char *lines = strlist_join(&run->commands, " "),
		       *commands = recorded_as_given(lines);
	AUTO_FREE char *collectors = strlist_join(&run->collectors, "+");
	AUTO_FREE char *settings = strlist_join(&run->env, " "), *env = recorded_as_given(settings);
	add_known(properties, "trace", hash, PROPERTY_PLAIN);
	add_known(properties, "board", records.side->board, PROPERTY_PLAIN);
	add_known(properties, "renderer", run->renderer, PROPERTY_PLAIN);
	add_known(properties, "command", commands, PROPERTY_WORDS);
	add_known(properties, "variables", text_or(env, "none"), PROPERTY_WORDS);
	add_known(properties, "collectors", text_or(collectors, "none"), PROPERTY_PLAIN);
	add_known(properties, "timer", run_record_timer(run), PROPERTY_PLAIN);
}

static struct json_object *hardware_of(const struct trend_point *point,
				       const struct side_record *side)
{
	struct json_object *hardware = NULL;
	AUTO_FREE char *path =
		side->hardware ? path_join(point->result->dir, side->hardware) : NULL;
	error_destroy(path ? hardware_read(path, &hardware) : NULL);
	return hardware;
}

static const char *find_changes(struct history *history, const struct trend_point *const points[2],
				const struct point_records records[2])
{
	PROPERTIES(before);
	PROPERTIES(after);
	list_conditions(records[0], &before);
	list_conditions(records[1], &after);
	AUTO_FREE struct change *changes = NULL;
	size_t count = properties_compare(&before, &after, &changes);
	STRLIST(phrases);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *phrase = change_phrase(&changes[i]);
		if (changes[i].before && changes[i].after)
			strlist_add(&phrases, phrase);
	}
	AUTO(json_object) *old = hardware_of(points[0], records[0].side);
	AUTO(json_object) *new = hardware_of(points[1], records[1].side);
	AUTO_FREE char *of_board = old && new ? hardware_changes(old, new, MAX_PHRASES) : NULL;
	if (of_board)
		strlist_add(&phrases, of_board);
	AUTO_FREE char *text = strlist_join(&phrases, "; ");
	return *text ? arena_strdup(&history->arena, text) : NULL;
}

static struct verdict *start_verdict(const struct history *history, const char *a, const char *b,
				     const struct trend_point *point)
{
	struct verdict *verdict = xcalloc(1, sizeof(*verdict));
	verdict->options.metric = point->metric.name;
	verdict->runs.origin = history->dir;
	bool alike = !strcmp(a, b);
	runs_add_side(&verdict->runs, alike ? "before" : a);
	runs_add_side(&verdict->runs, alike ? "after" : b);
	return verdict;
}

static void add_to_verdict(struct verdict *verdict, const struct trend_point *point, size_t side)
{
	const struct manifest *manifest = open_result(point->result);
	if (!manifest)
		return;
	verdict->runs.scope = (struct verdict_scope){ point->source, manifest->rounds };
	error_destroy(runs_read_shards_as(&verdict->runs, &point->result->opened,
					  point->recorded_side, side));
}

static const struct metric_comparison *conclude(struct verdict *verdict)
{
	AUTO(error) *err = verdict_conclude(verdict);
	return !err && verdict->runs.workload_count == 1 ? verdict->comparisons : NULL;
}

const char *points_other_pictures(struct history *history, const struct trend_point *before,
				  const struct trend_point *after)
{
	if (!*before->pictures || !*after->pictures || !strcmp(before->pictures, after->pictures))
		return NULL;
	AUTO(verdict) *verdict = start_verdict(history, point_label(history, before),
					       point_label(history, after), after);
	verdict->runs.spares_captures = true;
	add_to_verdict(verdict, before, 0);
	add_to_verdict(verdict, after, 1);
	verdict->options.metric = NULL;
	const struct metric_comparison *primary = conclude(verdict);
	return primary && primary->other_pictures
		       ? arena_strdup(&history->arena, primary->other_pictures)
		       : NULL;
}

/* Adds the builds from value @from on, away from the change and up to the next; but no odd ones. */
static bool add_flank(struct verdict *verdict, const struct trend *trend, size_t from, size_t side)
{
	size_t begin = 0, end = trend->value_count, added = 0;
	for (size_t i = 0; i < trend->step_count; i++) {
		const struct level_change *level = &trend->steps[i].level;
		begin = level->latest <= from ? level->latest : begin;
		end = level->earliest > from ? MIN(end, level->earliest) : end;
	}
	for (size_t at = from; at >= begin && at < end && added < BUILDS_A_SIDE;
	     at = side ? at + 1 : at - 1) {
		const struct trend_point *point = trend->valued[at];
		if (point->has_captures && (!point->is_odd || at + 1 == trend->value_count) &&
		    !strcmp(point->work, trend->valued[from]->work) && ++added)
			add_to_verdict(verdict, point, side);
	}
	return added;
}

static void find_causes(struct history *history, const struct trend *trend, size_t before,
			size_t after, struct point_contrast *contrast)
{
	AUTO(verdict) *verdict = start_verdict(history, "before", "after", trend->valued[after]);
	const struct metric_comparison *primary =
		add_flank(verdict, trend, before, 0) && add_flank(verdict, trend, after, 1)
			? conclude(verdict)
			: NULL;
	AUTO(report) *causes = report_create();
	if (!primary ||
	    !(comparison_add_cause_findings(verdict, primary, causes) || primary->functions))
		return;
	comparison_add_function_findings(primary, !comparison_shows_functions(primary), causes);
	comparison_add_cause_details(verdict, primary, CAUSES_FOR_PROGRAMS, causes);
	comparison_add_function_details(verdict, primary, CAUSES_FOR_PROGRAMS, causes);
	contrast->causes = TAKE(causes);
	AUTO_FREE char *name = primary->unlike ? NULL : comparison_main_cause(verdict, primary);
	contrast->main_cause = name ? arena_strdup(&history->arena, name) : NULL;
}

void trend_contrast(struct history *history, const struct trend *trend, size_t before, size_t after,
		    struct point_contrast *contrast)
{
	const struct trend_point *const points[] = { trend->valued[before], trend->valued[after] };
	close_distant_results(history, points[0]->build, points[1]->build);
	const struct point_records records[] = { records_of(points[0]), records_of(points[1]) };
	if (!records[0].run || !records[1].run)
		return;
	contrast->changes = find_changes(history, points, records);
	contrast->other_pictures = points_other_pictures(history, points[0], points[1]);
	contrast->bisect =
		history_bisect_line(history, points[0], points[1], records[1].run, records[1].side);
	find_causes(history, trend, before, after, contrast);
}

/* In the order of the builds, so that steps of one night share the reading of its manifests. */
struct error *history_explain(struct history *history)
{
	for (size_t build = 0; build < history->build_count; build++) {
		FOR_EACH_TREND(trend, history)
		{
			for (size_t i = 0; i < trend->step_count; i++) {
				struct trend_step *step = &trend->steps[i];
				if (trend->valued[step->level.at]->build != build)
					continue;
				trend_contrast(history, trend, step->level.earliest - 1,
					       step->level.latest, &step->contrast);
				if (step->level.is_slide) /* no one commit made it */
					step->contrast.bisect = NULL;
			}
			TRY(interrupt_check());
		}
	}
	FOR_EACH_TREND(trend, history)
	{
		struct newest_verdict *newest = &trend->newest;
		size_t after = trend->value_count - 1, before = after - 1;
		if (!newest_stands_out(history, trend) || trend->value_count < 2 ||
		    trend->valued[after] != newest->point)
			continue;
		/* The night before may have had the change already. */
		while (before > newest->first && newest->count &&
		       fabs(trend->values[before] - trend->values[after]) <
			       fabs(trend->values[before] - log(newest->judgement.median_a)))
			before--;
		trend_contrast(history, trend, before, after, &newest->contrast);
		TRY(interrupt_check());
	}
	return NULL;
}
