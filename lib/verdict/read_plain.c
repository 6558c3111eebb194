/* Runs without a manifest. Each run of a capture is a sample, and nothing pairs them. */
#include "verdict/runs.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"
#include "results/gather.h"

#include <sys/stat.h>

#define FAILED_MARK ".failed."

/*
 * The files of a run that failed have the mark behind the run's stamp, or its round. Returns how
 * much of @path lies before it, and so names the run; 0 for any other file.
 */
static size_t failed_run_length(const char *path)
{
	const char *file = path_base(path), *stamp = stamp_in_name(file);
	for (const char *mark = stamp ? stamp : file; (mark = strstr(mark, FAILED_MARK)); mark++) {
		const char *number = mark;
		while (number > file && number[-1] >= '0' && number[-1] <= '9')
			number--;
		if (stamp || (number < mark && number > file && number[-1] == '.'))
			return (size_t)(mark - path);
	}
	return 0;
}

/* Empty for a name that does not tell. */
static char *trace_in_name(const char *file)
{
	const char *stamp = stamp_in_name(file);
	if (stamp)
		return xstrndup(file, stamp - file);
	const char *ending = strstr(file, ".trace.");
	return xstrndup(file, ending ? ending - file + strlen(".trace") : 0);
}

static char *workload_of(const char *file, const struct summary *summary)
{
	AUTO_FREE char *name = trace_in_name(file);
	STRLIST(words);
	if (!*name && summary && summary->command)
		strlist_split(&words, summary->command, " \t'\";");
	for (size_t i = 0; i < words.count; i++) {
		if (text_ends_with(words.items[i], ".trace"))
			return xstrdup(path_base(words.items[i]));
	}
	return TAKE(name);
}

static void add_runs(struct runs *runs, struct run_group *group, const struct capture *capture,
		     const struct summary *summary)
{
	size_t failed_before = group->failed;
	for (size_t i = 0; i < MAX(summary->run_count, 1); i++) {
		if (!summary->run_count || !summary->runs[i].complete) {
			group_add_failure(runs, group, summary_fault(runs, summary, capture->path),
					  false);
			continue;
		}
		const char *label =
			summary->run_count > 1
				? arena_printf(&runs->arena, "run %zu of %s", i + 1, capture->label)
				: arena_strdup(&runs->arena, capture->label);
		group_take_summary(runs, group, group_add_run(group, label, 0), &summary->runs[i]);
	}
	if (group->failed > failed_before)
		return;
	if (summary->command)
		group_note_flags(runs, group, summary->command);
	runs_take_warnings(runs, summary);
}

static void add_marked_failure(struct runs *runs, struct run_group *group, const char *path)
{
	AUTO_FREE char *why = xasprintf("%s is from a run that failed", path_base(path));
	group_add_failure(runs, group, why, true);
}

struct error *runs_read_capture(struct runs *runs, struct capture *capture, size_t side)
{
	AUTO(summary) *summary = NULL;
	TRY(capture_summarise(capture, &summary));
	AUTO_FREE char *name = workload_of(path_base(capture->path), summary);
	struct compared_workload *workload =
		runs->workload_count == 1 ? runs->workloads : runs_workload(runs, name);
	struct run_group *group = &workload->groups[side];
	group_note_trait(runs, group, (struct trait){ "trace name", text_or(name, NULL) },
			 TRAIT_OF_NAME);
	if (failed_run_length(capture->path))
		add_marked_failure(runs, group, capture->path);
	else
		add_runs(runs, group, capture, summary);
	return NULL;
}

static struct run_group *group_of(struct runs *runs, const char *path,
				  const struct summary *summary, size_t side)
{
	AUTO_FREE char *name = workload_of(path_base(path), summary);
	return &runs_workload(runs, name)->groups[side];
}

/* The first capture decides whether the run counts, and the others add to it. */
static void read_run(struct runs *runs, const struct operand *files, size_t side)
{
	struct capture *first = files->captures[0];
	AUTO(summary) *summary = NULL;
	AUTO(error) *err = capture_summarise(first, &summary);
	struct run_group *group = group_of(runs, first->path, summary, side);
	size_t before = group->run_count;
	if (err)
		group_add_failure(runs, group, err->message, false);
	else
		add_runs(runs, group, first, summary);
	for (size_t i = 1; i < files->count && group->run_count > before; i++)
		group_take_capture(runs, group, &group->runs[before], files->captures[i]);
}

/* Whether a file that is no capture should have been one. A replay that fails may leave an error
 * text as its profile. */
static bool note_failure(struct runs *runs, const struct gathering *found, const char *path,
			 size_t side)
{
	struct stat status;
	bool exists = !stat(path, &status), is_expected = strstr(path_base(path), ".prof");
	if (exists && !S_ISREG(status.st_mode))
		return false;
	/* A crash may leave an empty file, which only its name shows to be one of the captures. */
	const char *ending = strrchr(path_base(path), '.');
	for (size_t i = 0; exists && !status.st_size && ending && i < found->count; i++)
		is_expected |= text_ends_with(found->runs[i].captures[0]->path, ending);
	AUTO(capture) *capture = NULL;
	AUTO(error) *err = capture_open(path, &capture);
	if (!err || (!is_expected && !access(path, R_OK)))
		return false;
	group_add_failure(runs, group_of(runs, path, NULL, side), err->message, false);
	return true;
}

/* Whether @path is marked as failed. Its run counts once among the @failed, whatever its files. */
static bool take_marked(struct runs *runs, const char *path, size_t side, struct names *failed)
{
	size_t length = failed_run_length(path), before = failed->count;
	if (length && names_intern(failed, path, length) == before)
		add_marked_failure(runs, group_of(runs, path, NULL, side), path);
	return length;
}

/* As near to the order of time as names can tell: run 9 comes before run 10. */
static int by_numbered_name(const void *a, const void *b)
{
	const struct operand *left = a, *right = b;
	return strverscmp(left->captures[0]->path, right->captures[0]->path);
}

struct error *runs_read_directory(struct runs *runs, const char *dir, size_t side)
{
	GATHERING(found);
	STRLIST(others);
	TRY(gather_directory(dir, &found));
	size_t captures = found.count;
	if (found.count)
		qsort(found.runs, found.count, sizeof(*found.runs), by_numbered_name);
	CLEANUP(names_deinit) struct names failed = { 0 };
	for (size_t i = 0; i < found.count; i++) {
		if (!take_marked(runs, found.runs[i].captures[0]->path, side, &failed))
			read_run(runs, &found.runs[i], side);
		TRY(interrupt_check());
	}
	for (size_t i = 0; i < found.others.count; i++) {
		const char *path = found.others.items[i];
		if (take_marked(runs, path, side, &failed) || is_attachment(path))
			continue;
		if (note_failure(runs, &found, path, side))
			captures++;
		else
			strlist_add(&others, path_base(path));
	}
	if (!captures && !failed.count)
		return error_new("%s holds no captures", dir);
	if (others.count == 1)
		strlist_addf(&runs->warnings, "%s: %s is no capture, and is left out", dir,
			     others.items[0]);
	else if (others.count)
		strlist_addf(&runs->warnings,
			     "%s: %s and %zu more are no captures, and are left out", dir,
			     others.items[0], others.count - 1);
	return NULL;
}
