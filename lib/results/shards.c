#include "results/shards.h"

#include "base/path.h"
#include "base/text.h"

#include <inttypes.h>

/* A CI job's artifacts arrive as JOB/RESULTS/shard-K-of-N. */
#define MAX_DEPTH 3
#define MAX_NAMED_SHARDS 10

static bool holds_manifest(const char *dir)
{
	AUTO_FREE char *path = path_join(dir, MANIFEST_NAME);
	return path_exists(path);
}

static void find_below(const char *dir, int depth, struct strlist *dirs)
{
	STRLIST(names);
	/* A shard that cannot be listed shows as missing. */
	error_destroy(path_list(dir, &names));
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);
		if (*names.items[i] == '.' || !path_is_dir(path))
			continue;
		if (holds_manifest(path))
			strlist_add(dirs, path);
		else if (depth > 1)
			find_below(path, depth - 1, dirs);
	}
}

void shards_find(const char *dir, struct strlist *dirs)
{
	if (holds_manifest(dir))
		strlist_add(dirs, dir);
	else
		find_below(dir, MAX_DEPTH, dirs);
}

void shards_deinit(struct shards *shards)
{
	for (size_t i = 0; i < shards->count; i++) {
		free(shards->items[i].dir);
		manifest_destroy(shards->items[i].manifest);
	}
	free(shards->items);
	free(shards->gap);
	strlist_deinit(&shards->warnings);
}

/* The index of the side @name, or the number of sides. */
static size_t manifest_side_index(const struct manifest *manifest, const char *name)
{
	size_t index = 0;
	while (index < manifest->side_count && strcmp(manifest->sides[index].name, name))
		index++;
	return index;
}

static struct error *check_manifest(const struct manifest *manifest)
{
	if (manifest_side_index(manifest, manifest->baseline) == manifest->side_count)
		return error_new("the baseline \"%s\" is none of the sides", manifest->baseline);
	if (manifest->shards && (manifest->shard < 1 || manifest->shard > manifest->shards))
		return error_new("there is no shard %" PRId64 " of %" PRId64, manifest->shard,
				 manifest->shards);
	if (manifest->rounds < 1 || manifest->same_within_pct < 0)
		return error_new("rounds must be positive, and same_within_pct not negative");
	for (size_t i = 0; i < manifest->side_count; i++) {
		if (manifest_side_index(manifest, manifest->sides[i].name) != i)
			return error_new("two sides are named \"%s\"", manifest->sides[i].name);
	}
	for (size_t i = 0; i < manifest->run_count; i++) {
		const struct run_record *run = &manifest->runs[i];
		if (manifest_side_index(manifest, run->side) == manifest->side_count)
			return error_new("runs[%zu]: \"%s\" is none of the sides", i, run->side);
		if ((run->round < 1 && !run_record_workload_failed(run)) ||
		    run->round > manifest->rounds)
			return error_new("runs[%zu]: there is no round %" PRId64, i, run->round);
	}
	return NULL;
}

static bool have_same_sides(const struct manifest *a, const struct manifest *b)
{
	for (size_t i = 0; i < a->side_count; i++) {
		if (manifest_side_index(b, a->sides[i].name) == b->side_count)
			return false;
	}
	return a->side_count == b->side_count;
}

static const char *find_mismatch(const struct manifest *a, const struct manifest *b)
{
	if (a->shards != b->shards)
		return "the number of shards";
	if (!have_same_sides(a, b))
		return "their sides";
	if (strcmp(a->baseline, b->baseline))
		return "the baseline";
	if (a->rounds != b->rounds || a->looks.count != b->looks.count)
		return "the number of rounds";
	if (strcmp(text_or(a->metric, ""), text_or(b->metric, "")))
		return "the primary metric";
	return a->same_within_pct != b->same_within_pct ? "the margin for \"same\"" : NULL;
}

static struct error *check_pair(const struct shard *a, const struct shard *b)
{
	const char *mismatch = find_mismatch(a->manifest, b->manifest);
	if (mismatch)
		return error_new("%s and %s are not shards of one experiment: they differ in %s",
				 a->dir, b->dir, mismatch);
	if (a->manifest->shards && a->manifest->shard == b->manifest->shard)
		return error_new("%s and %s are both shard %" PRId64 ": keep one", a->dir, b->dir,
				 a->manifest->shard);
	const struct strlist *sources = &a->manifest->sources;
	for (size_t i = 0; i < sources->count; i++) {
		if (strlist_has(&b->manifest->sources, sources->items[i]))
			return error_new("%s and %s overlap: both hold %s", a->dir, b->dir,
					 sources->items[i]);
	}
	return NULL;
}

/* Each shard may have had boards of its own, so this alone is no reason to refuse it. */
static void check_settings(struct shards *shards)
{
	const struct shard *first = shards->items;
	for (size_t side = 0; side < first->manifest->side_count; side++) {
		const struct side_record *expected = &first->manifest->sides[side];
		for (size_t i = 1; i < shards->count; i++) {
			const struct manifest *other = shards->items[i].manifest;
			const struct side_record *found =
				&other->sides[manifest_side_index(other, expected->name)];
			if (!strcmp(text_or(expected->settings_sha256, ""),
				    text_or(found->settings_sha256, "")))
				continue;
			strlist_addf(&shards->warnings,
				     "the side %s has other settings in %s than in %s",
				     expected->name, shards->items[i].dir, first->dir);
			break;
		}
	}
}

static char *describe_gap(const struct shards *shards)
{
	int64_t total = shards->items->manifest->shards, missing = total - (int64_t)shards->count;
	if (missing <= 0)
		return NULL;
	STRBUF(numbers);
	int64_t named = 0;
	size_t next = 0;
	for (int64_t number = 1; named < MIN(missing, MAX_NAMED_SHARDS); number++) {
		if (next < shards->count && shards->items[next].manifest->shard == number)
			next++;
		else
			strbuf_addf(&numbers, "%s%" PRId64, named++ ? ", " : "", number);
	}
	return xasprintf("shard%s %s%s of %" PRId64 " %s missing", missing > 1 ? "s" : "",
			 strbuf_text(&numbers), missing > named ? ", ..." : "", total,
			 missing > 1 ? "are" : "is");
}

static int by_number(const void *a, const void *b)
{
	const struct shard *left = a, *right = b;
	if (left->manifest->shard != right->manifest->shard)
		return left->manifest->shard < right->manifest->shard ? -1 : 1;
	return strcmp(left->dir, right->dir);
}

static void warn_of_own_manifest(const char *dir, struct shards *shards)
{
	const struct manifest *manifest = shards->items->manifest;
	STRLIST(below);
	find_below(dir, 1, &below);
	if (below.count)
		strlist_addf(&shards->warnings, "%s has a manifest of its own, so %s is left out",
			     dir, below.items[0]);
	if (manifest->shards > 1)
		strlist_addf(&shards->warnings,
			     "this is shard %" PRId64 " of %" PRId64 " alone; for all workloads, "
			     "analyze the directory that holds the shards",
			     manifest->shard, manifest->shards);
}

struct error *shards_read(const char *dir, struct shards *shards)
{
	STRLIST(dirs);
	shards_find(dir, &dirs);
	if (!dirs.count)
		return error_new("%s holds no " MANIFEST_NAME ", so it is not a result directory; "
				 "to compare plain runs, name two directories or files",
				 dir);
	for (size_t i = 0; i < dirs.count; i++) {
		struct shard *shard = ARRAY_PUSH(shards->items, shards->count);
		shard->dir = xstrdup(dirs.items[i]);
		TRY(manifest_read(shard->dir, &shard->manifest));
		struct manifest *manifest = shard->manifest;
		TRY(error_prefix(check_manifest(manifest), "%s/" MANIFEST_NAME, shard->dir));
		for (size_t run = 0; run < manifest->run_count; run++) {
			if (!strlist_has(&manifest->sources, manifest->runs[run].source))
				strlist_add(&manifest->sources, manifest->runs[run].source);
		}
		for (size_t earlier = 0; earlier < i; earlier++)
			TRY(check_pair(&shards->items[earlier], shard));
	}
	qsort(shards->items, shards->count, sizeof(*shards->items), by_number);
	check_settings(shards);
	if (holds_manifest(dir))
		warn_of_own_manifest(dir, shards);
	else
		shards->gap = describe_gap(shards);
	return NULL;
}
