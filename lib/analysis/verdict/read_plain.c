/* Runs without a manifest. Each run of a capture is a sample, and nothing pairs them. */
#include "analysis/verdict/runs.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <sys/stat.h>

#define TWO_DIGITS "[0-9][0-9]"
#define SIX_DIGITS TWO_DIGITS TWO_DIGITS TWO_DIGITS

/* profile names its results TRACE.YYYYMMDD-HHMMSS and a suffix. Empty for other names. */
static char *trace_in_name(const char *file)
{
	for (const char *dot = file; (dot = strchr(dot, '.')); dot++) {
		if (!fnmatch("." TWO_DIGITS SIX_DIGITS "-" SIX_DIGITS "*", dot, 0))
			return xstrndup(file, dot - file);
	}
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

static void add_runs(struct runs *runs, struct group *group, const struct capture *capture,
		     const struct summary *summary)
{
	size_t failed_before = group->failed;
	for (size_t i = 0; i < MAX(summary->run_count, 1); i++) {
		if (!summary->run_count || !summary->runs[i].complete) {
			group_add_failure(runs, group, summary_fault(runs, summary, capture->path));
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

struct error *runs_read_capture(struct runs *runs, struct capture *capture, size_t side)
{
	AUTO(summary) *summary = NULL;
	TRY(capture_summarise(capture, &summary));
	AUTO_FREE char *name = workload_of(path_base(capture->path), summary);
	struct workload *workload =
		runs->workload_count == 1 ? runs->workloads : runs_workload(runs, name);
	struct group *group = &workload->groups[side];
	group_note_trait(runs, group, (struct trait){ "trace name", text_or(name, NULL) }, false);
	add_runs(runs, group, capture, summary);
	return NULL;
}

/* Returns whether it is a capture. A replay that fails may leave an error text as its profile. */
static bool read_file(struct runs *runs, const char *path, size_t side)
{
	AUTO(capture) *capture = NULL;
	AUTO(summary) *summary = NULL;
	AUTO(error) *err = capture_open(path, &capture);
	if (err && !strstr(path_base(path), ".prof") && !access(path, R_OK))
		return false;
	if (!err)
		err = capture_summarise(capture, &summary);
	AUTO_FREE char *name = workload_of(path_base(path), summary);
	struct group *group = &runs_workload(runs, name)->groups[side];
	if (err)
		group_add_failure(runs, group, err->message);
	else
		add_runs(runs, group, capture, summary);
	return true;
}

struct error *runs_read_directory(struct runs *runs, const char *dir, size_t side)
{
	STRLIST(names);
	STRLIST(others);
	TRY(path_list(dir, &names));
	size_t captures = 0;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = path_join(dir, names.items[i]);
		struct stat status;
		if (*names.items[i] == '.')
			continue;
		if ((stat(path, &status) || S_ISREG(status.st_mode)) && read_file(runs, path, side))
			captures++;
		else
			strlist_add(&others, names.items[i]);
		TRY(interrupt_check());
	}
	if (!captures)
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
