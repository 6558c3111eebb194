/* Runs as harvest records them. One record is one sample, however many captures it has. */
#include "verdict/runs.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "results/gather.h"
#include "results/shards.h"

#include <inttypes.h>

bool results_lie_in(const char *dir)
{
	STRLIST(dirs);
	shards_find(dir, &dirs);
	return dirs.count;
}

static void add_reading(struct runs *runs, struct measured_run *run, const struct reading *reading)
{
	AUTO_FREE char *name = xstrndup(reading->name, strcspn(reading->name, ":"));
	const char *unit = strrchr(name, '_');
	run_add_metric(
		runs, run,
		(struct metric){ reading->name, unit ? unit + 1 : "", false, reading->value });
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

static void take_record(struct runs *runs, struct run_group *group, struct measured_run *run,
			const struct run_record *record)
{
	for (size_t i = 0; i < record->metrics.count; i++)
		add_reading(runs, run, &record->metrics.items[i]);
	strlist_add_all(&run->flags, &record->flags);
	if (record->attempts > 1)
		strlist_addf(&run->flags, "took %" PRId64 " attempts", record->attempts);
	group_note_trait(runs, group, (struct trait){ "renderer", record->renderer }, true);
	if (!record->trace_sha256)
		return;
	AUTO_FREE char *hash = xasprintf("%.*s", TRAIT_HASH_DIGITS, record->trace_sha256);
	AUTO_FREE char *commands = strlist_join(&record->commands, " ");
	group_note_trait(runs, group, (struct trait){ "trace hash", hash }, false);
	group_note_flags(runs, group, commands);
}

/* A command's elapsed time goes first among the run's metrics, then those of each capture. */
static struct error *add_run(struct runs *runs, struct run_group *group, const char *dir,
			     const struct run_record *record)
{
	const struct reading *elapsed =
		record->trace_sha256 ? NULL : readings_find(&record->metrics, ELAPSED_METRIC);
	const char *label = arena_printf(&runs->arena, "round %" PRId64, record->round);
	struct measured_run *run = NULL;
	if (elapsed) {
		run = group_add_run(group, label, record->round);
		add_reading(runs, run, elapsed);
	}
	STRLIST(paths);
	for (size_t i = 0; i < record->captures.count; i++) {
		AUTO_FREE char *path = path_join(dir, record->captures.items[i]);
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
	if (!run)
		return error_new("round %" PRId64 " has neither a capture nor a time",
				 record->round);
	take_record(runs, group, run, record);
	return NULL;
}

/* Separate experiments may have had a trace in different places, so they meet @by_name. */
static struct compared_workload *find_workload(struct runs *runs, const struct manifest *manifest,
					       const char *source, bool by_name)
{
	const char *name = source;
	for (size_t i = 0; i < manifest->run_count && name == source; i++) {
		if (!strcmp(manifest->runs[i].source, source))
			name = manifest->runs[i].workload;
	}
	struct compared_workload *workload = runs_workload(runs, by_name ? name : source);
	if (workload->name == workload->key)
		workload->name = arena_strdup(&runs->arena, name);
	return workload;
}

static struct error *read_shard(struct runs *runs, const struct shard *shard,
				const size_t *only_side)
{
	const struct manifest *manifest = shard->manifest;
	for (size_t i = 0; i < manifest->side_count; i++) {
		const struct side_record *side = &manifest->sides[i];
		runs_read_hardware(runs, only_side ? *only_side : runs_side_index(runs, side->name),
				   shard->dir, side->hardware);
	}
	for (size_t i = 0; i < manifest->sources.count; i++) {
		struct compared_workload *workload =
			find_workload(runs, manifest, manifest->sources.items[i], only_side);
		for (size_t side = 0; side < runs->sides.count; side++) {
			if (!only_side || side == *only_side)
				workload->groups[side].planned = (size_t)manifest->rounds;
		}
	}
	for (size_t i = 0; i < manifest->run_count; i++) {
		const struct run_record *record = &manifest->runs[i];
		if (manifest_find_run(manifest, record->source, record->side, record->round) !=
		    record)
			return error_new("%s/" MANIFEST_NAME ": runs[%zu] repeats an earlier run",
					 shard->dir, i);
		struct compared_workload *workload =
			find_workload(runs, manifest, record->source, only_side);
		size_t side = only_side ? *only_side : runs_side_index(runs, record->side);
		struct run_group *group = &workload->groups[side];
		AUTO(error) *err =
			run_record_is_ok(record)
				? add_run(runs, group, shard->dir, record)
				: error_new("%s", text_or(record->error, record->status));
		TRY(interrupt_check());
		if (err)
			group_add_failure(runs, group, err->message);
	}
	return NULL;
}

/* Traces of one name from two folders go by their sources. */
static void tell_names_apart(struct runs *runs)
{
	for (size_t i = 0; i < runs->workload_count; i++) {
		const char *name = runs->workloads[i].name;
		for (size_t later = i + 1; later < runs->workload_count; later++) {
			if (strcmp(runs->workloads[later].name, name))
				continue;
			runs->workloads[later].name = runs->workloads[later].key;
			runs->workloads[i].name = runs->workloads[i].key;
		}
	}
}

static struct error *read_shards(struct runs *runs, const struct shards *shards,
				 const size_t *only_side)
{
	const struct manifest *first = shards->items->manifest;
	if (!text_is_empty(first->metric))
		runs->metric = arena_strdup(&runs->arena, first->metric);
	runs->same_within_pct = first->same_within_pct;
	if (shards->gap) {
		runs->gap = arena_strdup(&runs->arena, shards->gap);
		strlist_add(&runs->warnings, shards->gap);
	}
	strlist_add_all(&runs->warnings, &shards->warnings);
	for (size_t i = 0; i < shards->count; i++)
		TRY(read_shard(runs, &shards->items[i], only_side));
	tell_names_apart(runs);
	return NULL;
}

struct error *runs_read_results(struct runs *runs, const char *dir)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	TRY(shards_read(dir, &shards));
	const struct manifest *first = shards.items->manifest;
	if (first->side_count < 2)
		return error_new("%s has only the side %s; name a second result directory to "
				 "compare it with",
				 dir, first->baseline);
	for (size_t i = 0; i < first->side_count; i++)
		strlist_add(&runs->sides, first->sides[i].name);
	runs->baseline = runs_side_index(runs, first->baseline);
	runs->paired = true;
	return read_shards(runs, &shards, NULL);
}

struct error *runs_read_results_as(struct runs *runs, const char *dir, size_t side)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	TRY(shards_read(dir, &shards));
	if (shards.items->manifest->side_count > 1)
		return error_new("%s compares several sides already: name it alone, or name the "
				 "subdirectory of one side",
				 dir);
	return read_shards(runs, &shards, &side);
}
