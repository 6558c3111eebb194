/* Result directories: which workloads and sides their manifests hold, and which runs failed. */
#include "verdict/runs.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "results/bisection_record.h"
#include "results/shards.h"

#include <inttypes.h>

/* How the records of one manifest are read. */
struct manifest_reading {
	struct runs *runs;
	struct record_place place;
	/* Where it is one of two operands: the manifest's side that is read, and as which of ours.
	 */
	const char *only_side;
	size_t as_side;

	struct names sources;
	const char **workload_names; /* by the id of the source */
};

static void manifest_reading_deinit(struct manifest_reading *reading)
{
	names_deinit(&reading->sources);
	free((void *)reading->workload_names);
}

bool results_lie_in(const char *dir)
{
	STRLIST(dirs);
	shards_find(dir, &dirs);
	return dirs.count;
}

bool results_have_sides(const char *dir)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	AUTO(error) *err = results_lie_in(dir) ? shards_read(dir, &shards) : NULL;
	return !err && shards.count && shards.items->manifest->side_count > 1;
}

/* A source has the name that its first run gives it; without a run, its own. */
static uint32_t add_source(struct manifest_reading *reading, const char *source, const char *name)
{
	size_t count = reading->sources.count;
	uint32_t id = names_intern(&reading->sources, source, strlen(source));
	if (id == count)
		*ARRAY_PUSH(reading->workload_names, count) = name;
	return id;
}

/* Separate experiments may have had a trace in different places, so they meet by name. */
static struct compared_workload *find_workload(struct manifest_reading *reading, const char *source)
{
	uint32_t id = add_source(reading, source, source);
	const char *name = reading->workload_names[id];
	struct compared_workload *workload =
		runs_workload(reading->runs, reading->only_side ? name : source);
	if (workload->name == workload->key)
		workload->name = arena_strdup(&reading->runs->arena, name);
	return workload;
}

/* Which of our sides the manifest's side @name is; none, if it is not read. */
static bool find_side(const struct manifest_reading *reading, const char *name, size_t *side)
{
	*side = reading->only_side ? reading->as_side : runs_side_index(reading->runs, name);
	return reading->only_side ? !strcmp(name, reading->only_side)
				  : *side < reading->runs->sides.count;
}

static const char *keep(struct runs *runs, const char *text)
{
	return text ? arena_strdup(&runs->arena, text) : NULL;
}

static void read_side(struct manifest_reading *reading, const struct side_record *record)
{
	struct runs *runs = reading->runs;
	size_t side;
	if (!find_side(reading, record->name, &side))
		return;
	struct side_origin *origin = &runs->origins[side];
	if (!origin->experiment) {
		AUTO_FREE char *real = realpath(reading->place.dir, NULL);
		origin->experiment = keep(runs, real);
		origin->device = keep(runs, record->device);
		origin->board = keep(runs, record->board);
		origin->swept = keep(runs, record->swept);
	}
	runs_read_hardware(runs, side, reading->place.dir, record->hardware);
	const struct manifest *manifest = reading->place.manifest;
	for (size_t i = 0; i < manifest->sources.count; i++) {
		const char *source = manifest->sources.items[i];
		if (!runs->scope.source || !strcmp(source, runs->scope.source))
			find_workload(reading, source)->groups[side].planned +=
				(size_t)(runs->scope.source
						 ? runs->scope.rounds -
							   MAX(runs->scope.first_round - 1, 0)
						 : manifest->rounds);
	}
}

/* Under planned looks, a side that has begun a round owes all up to the next look. */
static void plan_by_looks(struct manifest_reading *reading, const char *side_name)
{
	const struct manifest *manifest = reading->place.manifest;
	const char *only_source = reading->runs->scope.source;
	size_t side;
	for (size_t i = 0; i < manifest->sources.count && find_side(reading, side_name, &side);
	     i++) {
		const char *source = manifest->sources.items[i];
		if (only_source && strcmp(source, only_source) != 0)
			continue;
		struct run_group *group = &find_workload(reading, source)->groups[side];
		const struct planned_look *look =
			looks_judging(&manifest->looks, group->last_round);
		group->planned = (size_t)look->round;
		group->look_level = look->level;
	}
	reading->runs->all_workloads =
		MAX(reading->runs->all_workloads,
		    MAX((size_t)MAX(manifest->all_workloads, 0), manifest->sources.count));
}

static struct error *index_runs(struct manifest_reading *reading)
{
	for (size_t i = 0; i < reading->place.manifest->run_count; i++) {
		const struct run_record *record = &reading->place.manifest->runs[i];
		add_source(reading, record->source, record->workload);
		if (manifest_find_run(reading->place.manifest, record->source, record->side,
				      record->round) != record)
			return error_new("%s/" MANIFEST_NAME ": runs[%zu] repeats an earlier run",
					 reading->place.dir, i);
	}
	return NULL;
}

/* What a failed run left, it left for people to look at. */
static void read_record(struct manifest_reading *reading, const struct run_record *record)
{
	size_t side;
	struct verdict_scope scope = reading->runs->scope;
	if (!find_side(reading, record->side, &side) ||
	    (scope.source &&
	     (strcmp(record->source, scope.source) != 0 || record->round > scope.rounds ||
	      (scope.first_round && record->round < scope.first_round))))
		return;
	struct run_group *group = &find_workload(reading, record->source)->groups[side];
	group->last_round = MAX(group->last_round, record->round);
	if (!run_record_is_ok(record)) {
		group_add_failure(reading->runs, group, text_or(record->error, record->status),
				  run_record_workload_failed(record));
		return;
	}
	AUTO(error) *err = group_add_record(reading->runs, group, &reading->place, record);
	if (err)
		group_add_failure(reading->runs, group, err->message, false);
}

static void read_picture(struct manifest_reading *reading, const struct picture_record *record)
{
	struct runs *runs = reading->runs;
	size_t side;
	if (!find_side(reading, record->side, &side) || side == runs->sides.count ||
	    (runs->scope.source && strcmp(record->source, runs->scope.source) != 0))
		return;
	double tolerance_pct = reading->place.manifest->picture_tolerance_pct;
	if (!runs->has_pictures || tolerance_pct < runs->picture_tolerance_pct)
		runs->picture_tolerance_pct = tolerance_pct;
	runs->has_pictures = true;
	AUTO_FREE char *path = record->file ? path_join(reading->place.dir, record->file) : NULL;
	struct run_group *group = &find_workload(reading, record->source)->groups[side];
	*ARRAY_PUSH(group->pictures, group->picture_count) =
		(struct side_picture){ record->frame, keep(runs, path),
				       keep(runs, record->checksum), keep(runs, record->unchecked),
				       record->varies_pct };
}

static struct error *read_shard(struct manifest_reading how, const struct shard *shard)
{
	CLEANUP(manifest_reading_deinit) struct manifest_reading reading = how;
	const struct manifest *manifest = reading.place.manifest = shard->manifest;
	reading.place.dir = shard->dir;
	struct runs *runs = reading.runs;
	runs->no_check = manifest->no_check && (runs->no_check || !runs->manifests);
	runs->manifests++;
	TRY(index_runs(&reading));
	for (size_t i = 0; i < manifest->side_count; i++)
		read_side(&reading, &manifest->sides[i]);
	for (size_t i = 0; i < manifest->picture_count; i++)
		read_picture(&reading, &manifest->pictures[i]);
	for (size_t i = 0; i < manifest->run_count; i++) {
		read_record(&reading, &manifest->runs[i]);
		TRY(interrupt_check());
	}
	for (size_t i = 0; i < manifest->side_count && manifest->looks.count; i++)
		plan_by_looks(&reading, manifest->sides[i].name);
	return NULL;
}

/* Traces of one name from two folders go by their sources. */
static void tell_names_apart(struct runs *runs)
{
	CLEANUP(names_deinit) struct names names = { 0 };
	AUTO_FREE size_t *first_with = xcalloc(runs->workload_count + 1, sizeof(*first_with));
	for (size_t i = 0; i < runs->workload_count; i++) {
		struct compared_workload *workload = &runs->workloads[i];
		size_t count = names.count;
		uint32_t id = names_intern(&names, workload->name, strlen(workload->name));
		if (id == count) {
			first_with[id] = i;
			continue;
		}
		workload->name = workload->key;
		runs->workloads[first_with[id]].name = runs->workloads[first_with[id]].key;
	}
}

static struct error *read_shards(struct manifest_reading how, const struct shards *shards)
{
	struct runs *runs = how.runs;
	const struct manifest *first = shards->items->manifest;
	if (!text_is_empty(first->metric))
		runs->metric = arena_strdup(&runs->arena, first->metric);
	if (first->same_within_pct > 0)
		runs->same_within_pct = first->same_within_pct;
	if (shards->gap) {
		runs->gap = arena_strdup(&runs->arena, shards->gap);
		strlist_add(&runs->warnings, shards->gap);
	}
	strlist_add_all(&runs->warnings, &shards->warnings);
	for (size_t i = 0; i < shards->count; i++)
		TRY(read_shard(how, &shards->items[i]));
	tell_names_apart(runs);
	return NULL;
}

/* Of all the commits that are sides, two met in rounds that were planned for a verdict. */
static struct error *read_trial(struct runs *runs, const struct shards *shards)
{
	const struct manifest *manifest = shards->items->manifest;
	const struct bisection_record *bisection = manifest->bisection;
	const struct trial_record *trial = runs->scope.trial;
	if (!trial && !bisection->verdict_trial)
		return error_new("%s is a bisection that has compared no commits; try \"culprit\"",
				 shards->items->dir);
	trial = trial ?: &bisection->trials[bisection->verdict_trial - 1];
	int64_t rounds = manifest_trial_rounds(manifest, trial);
	runs->scope =
		(struct verdict_scope){ keep(runs, trial->source), trial->first_round + rounds - 1,
					.first_round = trial->first_round };
	runs_add_side(runs, commit_name(trial->before).text);
	runs_add_side(runs, commit_name(trial->after).text);
	runs->paired = true;
	TRY(read_shards((struct manifest_reading){ runs }, shards));
	runs->same_within_pct = fmax(trial->same_within_pct, 0);
	runs->all_workloads = manifest->sources.count;
	const struct looks *looks = &bisection->looks;
	for (size_t side = 0; side < 2 && runs->workload_count && looks->count > 1; side++)
		runs->workloads->groups[side].look_level = looks_judging(looks, rounds)->level;
	return NULL;
}

struct error *runs_read_results(struct runs *runs, const char *dir)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	TRY(shards_read(dir, &shards));
	const struct manifest *first = shards.items->manifest;
	if (first->bisection)
		return read_trial(runs, &shards);
	if (first->side_count < 2)
		return error_new("%s has only the side %s; name a second result directory to "
				 "compare it with",
				 dir, first->baseline);
	return runs_read_shards(runs, &shards);
}

struct error *runs_read_shards(struct runs *runs, const struct shards *shards)
{
	const struct manifest *first = shards->items->manifest;
	for (size_t i = 0; i < first->side_count; i++)
		runs_add_side(runs, first->sides[i].name);
	runs->baseline = runs_side_index(runs, first->baseline);
	runs->paired = true;
	return read_shards((struct manifest_reading){ runs }, shards);
}

struct error *runs_read_shards_as(struct runs *runs, const struct shards *shards, const char *name,
				  size_t side)
{
	return read_shards((struct manifest_reading){ runs, .only_side = name, .as_side = side },
			   shards);
}

struct error *runs_read_results_as(struct runs *runs, const char *dir, size_t side)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	TRY(shards_read(dir, &shards));
	const struct manifest *first = shards.items->manifest;
	if (first->side_count > 1)
		return error_new("%s compares several sides already: name it alone, or name the "
				 "subdirectory of one side",
				 dir);
	return runs_read_shards_as(runs, &shards, first->baseline, side);
}

static bool any_lies_in(const struct strlist *paths, const char *folder)
{
	for (size_t i = 0; i < paths->count; i++) {
		const char *rest = text_after(paths->items[i], folder);
		if (rest && *rest == '/')
			return true;
	}
	return false;
}

/* Reads the manifest above @dir, and returns the name of the side that owns @dir, or NULL. */
static const char *find_owner(const char *dir, struct shards *shards)
{
	AUTO_FREE char *real = realpath(dir, NULL);
	if (!real)
		return NULL;
	AUTO_FREE char *parent = path_dir(real), *path = path_join(parent, MANIFEST_NAME);
	if (!path_exists(path))
		return NULL;
	AUTO(error) *err = shards_read(parent, shards);
	if (err)
		return NULL;
	const struct manifest *manifest = shards->items->manifest;
	const char *folder = path_base(real);
	for (size_t i = 0; i < manifest->run_count; i++) {
		const struct run_record *run = &manifest->runs[i];
		if (any_lies_in(&run->captures, folder) || any_lies_in(&run->attachments, folder))
			return run->side;
	}
	for (size_t i = 0; i < manifest->side_count; i++) {
		if (!strcmp(manifest->sides[i].name, folder))
			return manifest->sides[i].name;
	}
	return NULL;
}

bool results_have_side_in(const char *dir)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	return find_owner(dir, &shards);
}

/* Its files alone would not tell of runs that failed, or that a timer stopped. */
struct error *runs_read_side_folder(struct runs *runs, const char *dir, size_t side)
{
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	const char *owner = find_owner(dir, &shards);
	if (!owner)
		return error_new("%s is not the folder of a side", dir);
	return read_shard((struct manifest_reading){ runs, .only_side = owner, .as_side = side,
						     .place.captures_lead = true },
			  shards.items);
}
