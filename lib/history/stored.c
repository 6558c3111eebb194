/* Finding the result directories of a tree, and keeping a few figures of each. */
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "history/trends.h"
#include "stats/robust.h"
#include "verdict/primary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

#define MAX_DEPTH 8
#define MEDIAN_ERROR 1.2533 /* of a normal sample's median, over that of its mean */
#define HEAD_BYTES 1024

struct tree_walk {
	struct names seen; /* devices and inodes */
	struct strlist found, links;
};

static void tree_walk_deinit(struct tree_walk *walk)
{
	names_deinit(&walk->seen);
	strlist_deinit(&walk->found);
	strlist_deinit(&walk->links);
}

static bool is_new_directory(struct tree_walk *walk, const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return false;
	const uint64_t key[] = { status.st_dev, status.st_ino };
	size_t count = walk->seen.count;
	return names_intern(&walk->seen, (const char *)key, sizeof(key)) == count;
}

static void walk_below(struct tree_walk *walk, const char *dir, int depth)
{
	if (walk->found.count > HISTORY_MAX_DIRECTORIES || interrupt_count() ||
	    !is_new_directory(walk, dir))
		return;
	STRLIST(names);
	AUTO(error) *err = path_list(dir, &names);
	bool is_result = strlist_has(&names, MANIFEST_NAME);
	if (is_result || (err && strcmp(path_base(dir), "lost+found") != 0))
		strlist_add(&walk->found, dir);
	for (size_t i = 0; i < names.count && depth < MAX_DEPTH && !is_result; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);
		struct stat status;
		if (*names.items[i] == '.' || lstat(path, &status))
			continue;
		if (S_ISLNK(status.st_mode))
			strlist_add(&walk->links, path);
		else
			walk_below(walk, path, depth + 1);
	}
}

static bool leads_up(const char *link, const char *root)
{
	AUTO_FREE char *target = realpath(link, NULL), *real = realpath(root, NULL);
	const char *rest = target && real ? text_after(real, target) : NULL;
	return rest && (*rest == '/' || !strcmp(target, "/"));
}

/* Links come last, so that a directory goes by its own name and not by "latest". */
static void walk_tree(struct tree_walk *walk, const char *root)
{
	walk_below(walk, root, 0);
	for (size_t i = 0; i < walk->links.count; i++) {
		if (!leads_up(walk->links.items[i], root))
			walk_below(walk, walk->links.items[i], MAX_DEPTH / 2);
	}
}

static bool are_sibling_shards(const struct shard *a, const struct shard *b)
{
	AUTO_FREE char *of_a = path_dir(a->dir), *of_b = path_dir(b->dir);
	return a->manifest->shards && b->manifest->shards && !strcmp(of_a, of_b);
}

/* One side alone is no experiment, unless it is sharded to be compared with another. */
static bool repeats(const struct shard *a, const struct shard *b)
{
	const struct manifest *left = a->manifest, *right = b->manifest;
	bool shares = left->side_count == 1 && !left->shards && !right->shards;
	for (size_t i = 0; i < left->sources.count && !shares; i++)
		shares = strlist_has(&right->sources, left->sources.items[i]);
	return shares && !are_sibling_shards(a, b);
}

bool history_lies_in(const char *dir)
{
	CLEANUP(tree_walk_deinit) struct tree_walk walk = { 0 };
	walk_tree(&walk, dir);
	CLEANUP(shards_deinit) struct shards read = { 0 };
	for (size_t i = 0; i < walk.found.count && walk.found.count > 1; i++) {
		struct shard shard = { 0 };
		AUTO(error) *err = manifest_read(walk.found.items[i], &shard.manifest);
		if (err)
			continue;
		shard.dir = xstrdup(walk.found.items[i]);
		*ARRAY_PUSH(read.items, read.count) = shard;
		for (size_t earlier = 0; earlier + 1 < read.count; earlier++) {
			if (repeats(&read.items[earlier], &shard))
				return true;
		}
	}
	return false;
}

void stored_result_deinit(struct stored_result *result)
{
	free(result->points);
	shards_deinit(&result->opened);
	arena_deinit(&result->arena);
}

static const char *keep(struct stored_result *result, const char *text)
{
	return text_is_empty(text) ? NULL : arena_strdup(&result->arena, text);
}

static void set_time(struct stored_result *result, const char *created)
{
	struct tm moment = { 0 };
	const char *zone = created ? strptime(created, "%Y-%m-%dT%H:%M:%S", &moment) : NULL;
	result->is_undated = !zone;
	if (zone) {
		strptime(zone + strspn(zone, ".0123456789"), "%z", &moment);
		int64_t offset_s = moment.tm_gmtoff;
		result->time_s = timegm(&moment) - offset_s;
		return;
	}
	AUTO_FREE char *path = path_join(result->dir, MANIFEST_NAME);
	struct stat status;
	result->time_s =
		stat(path, &status) && stat(result->dir, &status) ? INT64_MAX : status.st_mtime;
}

/* A file that was cut short still says when it was begun. */
static void date_damaged(struct stored_result *result)
{
	AUTO_FREE char *path = path_join(result->dir, MANIFEST_NAME);
	char head[HEAD_BYTES] = "";
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *key = fd >= 0 && read(fd, head, sizeof(head) - 1) > 0
				  ? strstr(head, "\"created\":")
				  : NULL;
	const char *value = key ? key + strlen("\"created\":") : NULL;
	set_time(result, value ? value + strspn(value, " \"") : NULL);
}

/* Two harvests may share their second and their seed, but not the figures of their first run. */
static void identify(struct stored_result *result, const struct manifest *manifest)
{
	if (result->is_undated)
		return;
	STRBUF(text);
	strbuf_addf(&text, "%s %" PRId64 " %" PRId64 " %s", manifest->created, manifest->seed,
		    manifest->shard, text_or(manifest->label, ""));
	const struct run_record *run = manifest->run_count ? manifest->runs : NULL;
	if (run)
		strbuf_addf(&text, "\n%s\n%s\n%a", run->source, run->side, run->fps);
	for (size_t i = 0; run && i < run->metrics.count; i++)
		strbuf_addf(&text, " %a", run->metrics.items[i].value);
	result->identity = keep(result, text.data);
	const struct named_value *uptime = run ? readings_find(&run->state_before, "time_s") : NULL;
	result->uptime_s = uptime ? uptime->value : 0;
}

static const char *describe_work(struct stored_result *result, const struct run_group *group)
{
	STRLIST(traits);
	for (size_t i = 0; i < group->trait_count; i++) {
		const struct trait_values *trait = &group->traits[i];
		AUTO_FREE char *values = strlist_join(&trait->values, " or ");
		bool is_result = group->untimed && !strcmp(trait->name, FRAME_COUNT_TRAIT);
		if ((trait->kind == TRAIT_OF_WORK || trait->kind == TRAIT_OF_PROFILING) &&
		    !is_result)
			strlist_addf(&traits, "%s %s", trait->name, values);
	}
	strlist_sort(&traits);
	AUTO_FREE char *text = strlist_join(&traits, "\n");
	return arena_strdup(&result->arena, text);
}

static const char *describe_pictures(struct stored_result *result, const struct run_group *group)
{
	STRBUF(text);
	for (size_t i = 0; i < group->picture_count; i++)
		strbuf_adds(&text, text_or(group->pictures[i].checksum, ""));
	return arena_strdup(&result->arena, strbuf_text(&text));
}

static void take_figures(struct trend_point *point, const struct run_group *group)
{
	AUTO_FREE double *values = xcalloc(group->run_count + 1, sizeof(*values));
	const struct metric_comparison reader = { .metric = point->metric };
	for (size_t i = 0; i < group->run_count; i++) {
		const struct metric *value = comparison_value(&reader, &group->runs[i]);
		if (!value)
			continue;
		values[point->runs++] = value->value;
		point->metric.step = metric_step(value, group->runs[i].timer_step_ns);
	}
	double median = point->metric.value = median_sorting(values, point->runs);
	if (median > 0)
		point->error = MEDIAN_ERROR *
			       robust_deviation((struct observations){ values, point->runs }) /
			       median / sqrt((double)point->runs);
}

static void add_point(struct stored_result *result, struct runs *runs,
		      const struct compared_workload *workload, size_t side, struct metric metric)
{
	const struct run_group *group = &workload->groups[side];
	const char *side_name = runs->sides.items[side];
	struct trend_point *point = ARRAY_PUSH(result->points, result->point_count);
	*point = (struct trend_point){
		.result = result,
		.workload = arena_strdup(&result->arena, workload->name),
		.source = arena_strdup(&result->arena, workload->key),
		.side = arena_strdup(&result->arena, side_name),
		.board = keep(result, runs->origins[side].board),
		.was_run = group->run_count || group->failed,
		.side_is_board = runs->sides.count == 1 && runs->origins->board &&
				 !strcmp(side_name, text_or(runs->origins->device, "")),
		.metric = { keep(result, metric.name), arena_strdup(&result->arena, metric.unit),
			    metric.higher_is_better, .perturbed = true },
		.failed = group->failed,
		.work = describe_work(result, group),
		.pictures = describe_pictures(result, group),
		.has_captures = group->has_captures,
	};
	point->recorded_side = point->side;
	take_figures(point, group);
	if (metric_is(&metric, ELAPSED_METRIC) || metric_is_sum_of_times(&metric))
		point->untimed = keep(result, group->untimed);
	STRBUF(lack);
	group_add_lack(&lack, side_name, &(struct metric_comparison){ .metric = point->metric },
		       group);
	point->lack = keep(result, lack.data);
}

/* Returns whether captures were passed over that may hold a figure which is wanted. */
static bool add_points(struct stored_result *result, struct runs *runs, const char *chosen)
{
	bool wants_captures = false;
	for (size_t i = 0; i < runs->workload_count; i++) {
		const struct compared_workload *workload = &runs->workloads[i];
		CLEANUP(metric_list_deinit) struct metric_list list = { 0 };
		struct metric metric = primary_of(&list, runs, workload, chosen ?: runs->metric);
		for (size_t side = 0; side < runs->sides.count; side++) {
			add_point(result, runs, workload, side, metric);
			const struct trend_point *point = &result->points[result->point_count - 1];
			wants_captures |= point->has_captures && (!point->runs || point->untimed);
		}
	}
	return wants_captures;
}

static struct error *read_result(struct stored_result *result, const char *chosen)
{
	static pthread_mutex_t one_summary = PTHREAD_MUTEX_INITIALIZER;
	CLEANUP(shards_deinit) struct shards shards = { 0 };
	TRY(shards_read(result->dir, &shards));
	const struct manifest *manifest = shards.items->manifest;
	set_time(result, manifest->created);
	result->created = keep(result, manifest->created);
	result->label = keep(result, manifest->label);
	result->run_count = manifest->run_count;
	result->shard = manifest->shard;
	result->shards = manifest->shards;
	result->same_within_pct = manifest->same_within_pct;
	result->no_check = manifest->no_check;
	result->is_bisection = manifest->bisection;
	identify(result, manifest);
	if (result->is_bisection)
		return NULL;

	CLEANUP(runs_deinit) struct runs quick = { .spares_captures = true };
	TRY(runs_read_shards(&quick, &shards));
	if (!add_points(result, &quick, chosen))
		return NULL;
	result->point_count = 0;
	CLEANUP(runs_deinit) struct runs whole = { 0 };
	pthread_mutex_lock(&one_summary);
	struct error *err = runs_read_shards(&whole, &shards);
	pthread_mutex_unlock(&one_summary);
	if (!err)
		add_points(result, &whole, chosen);
	return err;
}

static void read_task(void *context, size_t index)
{
	const struct history *history = context;
	struct stored_result *result = &history->results[index];
	AUTO(error) *err =
		interrupt_count() ? NULL : read_result(result, history->options.verdict.metric);
	if (!err)
		return;
	result->fault = keep(result, err->message);
	date_damaged(result);
}

struct error *history_read_results(struct history *history)
{
	CLEANUP(tree_walk_deinit) struct tree_walk walk = { 0 };
	walk_tree(&walk, history->dir);
	if (walk.found.count > HISTORY_MAX_DIRECTORIES)
		return error_new("%s holds more than the limit of %d result directories",
				 history->dir, HISTORY_MAX_DIRECTORIES);
	history->result_count = walk.found.count;
	history->results = xcalloc(walk.found.count + 1, sizeof(*history->results));
	for (size_t i = 0; i < walk.found.count; i++)
		history->results[i].dir = arena_strdup(&history->arena, walk.found.items[i]);
	parallel_for(history->result_count, read_task, history);
	return interrupt_check();
}
