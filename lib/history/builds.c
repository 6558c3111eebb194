/* From directories to builds: which count, which are shards of one, their order and labels. */
#include "base/path.h"
#include "base/text.h"
#include "history/trends.h"

#include <inttypes.h>

#define MAX_NAMED_FAULTS 10

static int by_time(const void *a, const void *b)
{
	const struct stored_result *left = *(struct stored_result *const *)a,
				   *right = *(struct stored_result *const *)b;
	if (left->time_s != right->time_s)
		return left->time_s < right->time_s ? -1 : 1;
	if (left->uptime_s != right->uptime_s)
		return left->uptime_s < right->uptime_s ? -1 : 1;
	return strverscmp(left->dir, right->dir);
}

/* Of copies, the one that got furthest counts; and a date or a number says more than "latest". */
static bool is_better_copy(const struct stored_result *result, const struct stored_result *than)
{
	if (result->run_count != than->run_count)
		return result->run_count > than->run_count;
	return strcasestr(than->dir, "latest") && !strcasestr(result->dir, "latest");
}

/* Puts those that count into @usable, by time, and returns how many they are. */
static size_t choose_results(struct history *history, struct stored_result **usable)
{
	CLEANUP(names_deinit) struct names identities = { 0 };
	size_t count = 0, bisections = 0, copies = 0, undated = 0;
	for (size_t i = 0; i < history->result_count; i++) {
		struct stored_result *result = &history->results[i];
		bisections += result->is_bisection;
		if (result->fault || result->is_bisection)
			continue;
		undated += result->is_undated;
		const char *identity = text_or(result->identity, result->dir);
		uint32_t id = names_intern(&identities, identity, strlen(identity));
		copies += id < count;
		if (id == count)
			usable[count++] = result;
		else if (is_better_copy(result, usable[id]))
			usable[id] = result;
	}
	qsort(usable, count, sizeof(struct stored_result *), by_time);
	if (bisections)
		strlist_addf(&history->notes, "Left out as bisections: %zu of the directories.",
			     bisections);
	if (copies)
		strlist_addf(&history->notes, "Left out as copies: %zu of the directories.",
			     copies);
	if (undated)
		strlist_addf(&history->warnings,
			     "%zu of the manifests do not say when they were created, so the times "
			     "of their files put them in order",
			     undated);
	return count;
}

/* The length of the deepest folder that holds both, with its slash. */
static size_t shared_folder(const char *a, const char *b)
{
	size_t length = 0;
	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		length = a[i] == '/' ? i + 1 : length;
	return length;
}

/* How well @shard fits into @build; 0 if it does not. A CI job's shards may lie far apart. */
static size_t fit_of(const struct history_build *build, const struct stored_result *shard)
{
	const struct stored_result *first = build->results[0];
	if (!shard->shards || first->shards != shard->shards ||
	    strcmp(text_or(first->label, ""), text_or(shard->label, "")) != 0)
		return 0;
	for (size_t i = 0; i < build->result_count; i++) {
		if (build->results[i]->shard == shard->shard)
			return 0;
	}
	size_t shared = shared_folder(first->dir, shard->dir);
	bool are_siblings = !strchr(first->dir + shared, '/') && !strchr(shard->dir + shared, '/');
	return are_siblings || shard->time_s - first->time_s < HISTORY_NIGHT_S ? shared + 1 : 0;
}

/* One that has a sibling belongs with that, whatever else would take it. */
static size_t least_fit(struct stored_result *const *all, size_t count,
			const struct stored_result *shard)
{
	size_t least = 1;
	for (size_t i = 0; i < count && shard->shards; i++) {
		if (all[i] != shard && all[i]->shards == shard->shards)
			least = MAX(least, shared_folder(all[i]->dir, shard->dir) + 1);
	}
	return least;
}

static void add_to_build(struct history *history, struct stored_result *result, size_t least)
{
	struct history_build *best = NULL;
	for (size_t i = 0; i < history->build_count && result->shards; i++) {
		size_t fit = fit_of(&history->builds[i], result);
		if (fit >= least) {
			least = fit;
			best = &history->builds[i];
		}
	}
	if (!best)
		best = ARRAY_PUSH(history->builds, history->build_count);
	*ARRAY_PUSH(best->results, best->result_count) = result;
}

static void place_build(struct history *history, struct history_build *build)
{
	const struct stored_result *first = build->results[0];
	size_t length = strlen(first->dir);
	for (size_t i = 0; i < build->result_count; i++) {
		const char *other = build->results[i]->dir;
		if (i || text_after(path_base(other), "shard-"))
			length = MIN(length, MAX(shared_folder(first->dir, other), 1) - 1);
	}
	build->dir = length ? arena_strndup(&history->arena, first->dir, length) : ".";
	if ((int64_t)build->result_count < first->shards)
		build->gap =
			arena_printf(&history->arena, "%s has only %zu of its %" PRId64 " shards",
				     build->dir, build->result_count, first->shards);
}

/* A directory's name serves; where names repeat, as in DATE/results, its path within the tree. */
static void label_builds(struct history *history)
{
	CLEANUP(names_deinit) struct names names = { 0 };
	size_t unlabelled = 0;
	for (size_t i = 0; i < history->build_count; i++) {
		const char *name = path_base(history->builds[i].dir);
		if (!history->builds[i].results[0]->label && ++unlabelled)
			names_intern(&names, name, strlen(name));
	}
	for (size_t i = 0; i < history->build_count; i++) {
		struct history_build *build = &history->builds[i];
		const char *within = text_or(text_after(build->dir, history->dir), "");
		const char *name = names.count < unlabelled ? within + strspn(within, "/") : NULL;
		build->label =
			text_or(build->results[0]->label, text_or(name, path_base(build->dir)));
	}
}

static struct error *cut_at_label(struct history *history, const char *label)
{
	size_t count = history->build_count;
	while (count && strcmp(history->builds[count - 1].label, label) != 0)
		count--;
	if (!count)
		return error_new("%s holds no build with the label \"%s\" that can be read; the "
				 "newest is %s",
				 history->dir, label,
				 history->builds[history->build_count - 1].label);
	while (history->build_count > count)
		free(history->builds[--history->build_count].results);
	return NULL;
}

/* Copying gives files new times. Names then tell, where the others' are in the order of time. */
static bool is_surely_old(const struct history *history, const struct stored_result *damaged)
{
	const struct history_build *newest = &history->builds[history->build_count - 1];
	if (damaged->time_s < newest->results[0]->time_s - HISTORY_NIGHT_S)
		return true;
	if (history->build_count < 2)
		return false;
	if (!damaged->is_undated)
		return damaged->time_s < newest[-1].results[0]->time_s;
	for (const struct history_build *build = history->builds; build < newest; build++) {
		if (strverscmp(build->dir, build[1].dir) > 0)
			return false;
	}
	size_t of_night = shared_folder(newest->dir, newest[-1].dir);
	bool shares_night = shared_folder(newest->dir, damaged->dir) > of_night;
	return strverscmp(damaged->dir, newest->dir) < 0 && !shares_night &&
	       strverscmp(damaged->dir, history->builds->dir) > 0;
}

static void warn_of_faults(struct history *history, bool was_cut)
{
	size_t count = 0;
	for (size_t i = 0; i < history->result_count; i++) {
		const struct stored_result *result = &history->results[i];
		if (result->fault && count++ < MAX_NAMED_FAULTS)
			strlist_addf(&history->warnings, "left out: %s", result->fault);
		if (result->fault && !was_cut && !is_surely_old(history, result))
			history->gap = arena_printf(
				&history->arena,
				"%s cannot be read, and may be the newest build; mend or remove it",
				result->dir);
	}
	if (count > MAX_NAMED_FAULTS)
		strlist_addf(&history->warnings, "%zu more directories cannot be read",
			     count - MAX_NAMED_FAULTS);
}

static struct error *no_builds(const struct history *history)
{
	for (size_t i = 0; i < history->result_count; i++) {
		if (history->results[i].fault)
			return error_new("%s", history->results[i].fault);
	}
	if (history->result_count)
		return error_new("%s holds only a bisection; try culprit", history->dir);
	return error_new("%s holds no result directories; harvest -result-dir %s/NAME makes one",
			 history->dir, history->dir);
}

struct error *history_list_builds(struct history *history)
{
	AUTO_FREE struct stored_result **usable =
		xcalloc(history->result_count + 1, sizeof(struct stored_result *));
	size_t count = choose_results(history, usable);
	if (!count)
		return no_builds(history);
	for (size_t i = 0; i < count; i++)
		add_to_build(history, usable[i], least_fit(usable, count, usable[i]));
	for (size_t i = 0; i < history->build_count; i++)
		place_build(history, &history->builds[i]);
	label_builds(history);
	size_t all = history->build_count;
	if (history->options.until)
		TRY(cut_at_label(history, history->options.until));
	warn_of_faults(history, history->build_count < all);
	return NULL;
}
