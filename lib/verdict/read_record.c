/* A run as harvest records it. One record is one sample, however many captures it has. */
#include "verdict/runs.h"

#include "base/path.h"
#include "base/text.h"
#include "results/gather.h"
#include "verdict/metrics.h"

#include <inttypes.h>
#include <math.h>

static void add_reading(struct runs *runs, struct measured_run *run,
			const struct run_record *record, const struct named_value *reading)
{
	AUTO_FREE char *name = xstrndup(reading->name, strcspn(reading->name, ":"));
	const char *unit = strrchr(name, '_');
	const struct named_value *step = readings_find(&record->steps, reading->name);
	run_add_metric(runs, run,
		       (struct metric){ .name = reading->name,
					.unit = unit ? unit + 1 : "",
					.higher_is_better = strlist_has(&record->higher_is_better,
									reading->name),
					.value = reading->value,
					.step = step ? fmax(step->value, 0) : 0 });
}

static struct error *summarise_whole(struct runs *runs, struct capture *capture,
				     struct summary **out)
{
	TRY(capture_summarise(capture, out));
	bool whole = (*out)->run_count;
	for (size_t i = 0; i < (*out)->run_count; i++)
		whole &= (*out)->runs[i].complete;
	return whole ? NULL : error_new("%s", summary_fault(runs, *out, capture->path));
}

/* Summarises the first of @paths, and takes all files of that capture out of them. */
static struct error *summarise_next(struct runs *runs, struct strlist *paths, struct summary **out)
{
	AUTO_FREE char *path = paths->items[0];
	memmove(paths->items, paths->items + 1, paths->count-- * sizeof(*paths->items));
	AUTO(capture) *capture = NULL;
	TRY(capture_open(path, &capture));
	gather_files(capture, paths);
	return summarise_whole(runs, capture, out);
}

/* A command may replay its trace several times. Those are not independent, so they count once. */
static void average_into_first(struct summary *summary)
{
	for (size_t i = 0; i < summary->runs->metric_count; i++) {
		struct metric *metric = &summary->runs->metrics[i];
		size_t count = 1;
		for (size_t later = 1; later < summary->run_count; later++) {
			const struct run_summary *run = &summary->runs[later];
			const struct measured_run view = { .metrics = run->metrics,
							   .metric_count = run->metric_count };
			const struct metric *same = run_find_metric(&view, metric->name);
			if (same && same->perturbed == metric->perturbed)
				metric->value += (same->value - metric->value) / (double)++count;
		}
	}
}

static void take_capture(struct runs *runs, struct run_group *group, struct measured_run *run,
			 struct summary *summary)
{
	average_into_first(summary);
	for (size_t i = 0; i < summary->run_count; i++)
		group_take_summary(runs, group, run, &summary->runs[i]);
	runs_take_warnings(runs, summary);
}

static void flag_left_out(struct measured_run *run, const struct error *err)
{
	strlist_addf(&run->flags, "a capture is left out: %s", err->message);
}

void group_take_capture(struct runs *runs, struct run_group *group, struct measured_run *run,
			struct capture *capture)
{
	AUTO(summary) *summary = NULL;
	AUTO(error) *err = summarise_whole(runs, capture, &summary);
	if (err)
		flag_left_out(run, err);
	else
		take_capture(runs, group, run, summary);
}

/* Version 1 does not say, but a fine timer all but never gives a whole number of coarse steps. */
static int64_t timer_step_of(const struct run_record *record)
{
	const struct named_value *elapsed = readings_find(&record->metrics, ELAPSED_METRIC);
	if (record->timer_step_ns > 0 || !elapsed)
		return MAX(record->timer_step_ns, 0);
	return fmod(elapsed->value, UPTIME_STEP_NS) == 0 ? UPTIME_STEP_NS : 0;
}

/* Version 1 does not name them either, but each ran around the judged pass, and left a capture. */
static void infer_collectors(const struct run_record *record, const struct measured_run *run,
			     struct strlist *collectors)
{
	const char *tracer = run_find_metric(run, PIPELINE_RATE_METRIC) ? "gstreamer" : "app";
	for (size_t i = 0; i < record->captures.count; i++) {
		const char *path = record->captures.items[i];
		const char *name = text_ends_with(path, ".dat")	  ? "ftrace"
				   : text_ends_with(path, ".log") ? "gstreamer"
				   : text_ends_with(path, ".bpt") ? tracer
								  : NULL;
		if (name && !strlist_has(collectors, name))
			strlist_add(collectors, name);
	}
}

static void note_collectors(struct runs *runs, struct run_group *group,
			    const struct record_place *place, const struct measured_run *run,
			    const struct run_record *record)
{
	STRLIST(collectors);
	strlist_add_all(&collectors, &record->collectors);
	/* A directory that was resumed keeps its older runs. */
	bool is_version_1 =
		record->trace_sha256 ? place->manifest->version == 1 : !record->timer_step_ns;
	if (!collectors.count && is_version_1)
		infer_collectors(record, run, &collectors);
	strlist_sort(&collectors);
	AUTO_FREE char *text = strlist_join(&collectors, "+");
	group_note_trait(runs, group, (struct trait){ "collectors", text_or(text, "none") },
			 TRAIT_OF_WORK);
}

/* A suite passes over a scene that a driver cannot draw, and scores the rest. Options may differ.
 */
static void note_scenes(struct runs *runs, struct run_group *group, const struct run_record *record)
{
	STRLIST(scenes);
	for (size_t i = 0; i < record->metrics.count; i++) {
		const char *scene = text_after(record->metrics.items[i].name, SCENE_METRIC ":");
		if (scene)
			strlist_addf(&scenes, "%.*s", (int)strcspn(scene, ":#"), scene);
	}
	AUTO_FREE char *text = strlist_join(&scenes, "+");
	if (readings_find(&record->metrics, SUITE_SCORE_METRIC))
		group_note_trait(runs, group, (struct trait){ "scenes", text_or(text, NULL) },
				 TRAIT_OF_WORK);
}

static void take_record(struct runs *runs, struct run_group *group,
			const struct record_place *place, struct measured_run *run,
			const struct run_record *record)
{
	for (size_t i = 0; i < record->metrics.count; i++)
		add_reading(runs, run, record, &record->metrics.items[i]);
	run->timer_step_ns = timer_step_of(record);
	if (record->untimed && !group->untimed)
		group->untimed = arena_strdup(&runs->arena, record->untimed);
	strlist_add_all(&run->flags, &record->flags);
	if (record->attempts > 1)
		strlist_addf(&run->flags, "took %" PRId64 " attempts", record->attempts);
	group_note_trait(runs, group, (struct trait){ "renderer", record->renderer },
			 TRAIT_OF_SIDE);
	group_note_trait(runs, group, (struct trait){ "timer", run_record_timer(record) },
			 TRAIT_OF_WORK);
	note_collectors(runs, group, place, run, record);
	note_scenes(runs, group, record);
	if (!record->trace_sha256)
		return;
	AUTO_FREE char *hash = xasprintf("%.*s", TRAIT_HASH_DIGITS, record->trace_sha256);
	group_note_trait(runs, group, (struct trait){ TRACE_HASH_TRAIT, hash }, TRAIT_OF_WORK);
	AUTO_FREE char *commands = strlist_join(&record->commands, "\n");
	if (!strcmp(commands, text_or(group->replay_lines, "")) ||
	    !run_find_metric(run, FPS_METRIC))
		return;
	group->replay_lines = arena_strdup(&runs->arena, commands);
	group_note_flags(runs, group, commands);
}

/* A command's elapsed time goes first among the run's metrics, then those of each capture. */
struct error *group_add_record(struct runs *runs, struct run_group *group,
			       const struct record_place *place, const struct run_record *record)
{
	const struct named_value *elapsed =
		record->trace_sha256 ? NULL : readings_find(&record->metrics, ELAPSED_METRIC);
	const char *label = arena_printf(&runs->arena, "round %" PRId64, record->round);
	struct measured_run *run = elapsed ? group_add_run(group, label, record->round) : NULL;
	if (elapsed && !place->captures_lead)
		add_reading(runs, run, record, elapsed);
	if (runs->spares_captures && record->fps > 0) {
		run = run ?: group_add_run(group, label, record->round);
		run_add_metric(runs, run, (struct metric){ FPS_METRIC, "fps", true, record->fps });
	}
	group->has_captures |= record->captures.count > 0;
	STRLIST(paths);
	for (size_t i = 0; i < record->captures.count && !(runs->spares_captures && run); i++) {
		AUTO_FREE char *path = path_join(place->dir, record->captures.items[i]);
		strlist_add(&paths, path);
	}
	while (paths.count) {
		AUTO(summary) *summary = NULL;
		AUTO(error) *err = summarise_next(runs, &paths, &summary);
		if (err && !run)
			return TAKE(err);
		if (!run)
			run = group_add_run(group, label, record->round);
		if (err)
			flag_left_out(run, err);
		else
			take_capture(runs, group, run, summary);
	}
	if (!run && record->metrics.count && !record->fps) /* by a runner that makes no capture */
		run = group_add_run(group, label, record->round);
	if (!run)
		return error_new("round %" PRId64 " has neither a capture nor a time",
				 record->round);
	if (elapsed)
		add_reading(runs, run, record, elapsed);
	take_record(runs, group, place, run, record);
	return NULL;
}
