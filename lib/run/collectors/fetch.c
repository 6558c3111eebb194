/*
 * -fetch, as a collector that needs no naming: the files that match a glob and were written during
 * the run. Older ones are the user's, or another side's, and none is ever removed.
 */
#include "run/collector.h"

#include "base/shell.h"
#include "base/text.h"

#define MAX_FETCHED_FILES 100
#define LONGEST_SUFFIX 60

static const char fetch_script[] = {
#include "run/collectors/fetch.sh.inc"
};

static struct error *call(const struct run *run, const char *function, const char *glob,
			  struct strlist *lines)
{
	struct lease *lease = run->side->testbed->lease;
	STRBUF(script);
	lease_begin_script(lease, &script);
	shell_assign_path(&script, "glob", glob);
	strbuf_addf(&script, "%s%s\n", fetch_script, function);
	STRBUF(answer);
	TRY(lease_run(lease, script.data, &answer));
	if (lines)
		strlist_split(lines, strbuf_text(&answer), "\n");
	return NULL;
}

static struct error *fetch_start(struct run *run)
{
	const struct strlist *globs = &run->side->testbed->profiler->fetch;
	for (size_t i = 0; i < globs->count; i++)
		TRY(call(run, "mark_start", globs->items[i], NULL));
	return NULL;
}

/* ".file.NAME", with the end of a long name, and a number if two folders have the same. */
static char *suffix_for(const struct run *run, const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	while (strlen(name) > LONGEST_SUFFIX || (*name & 0xc0) == 0x80)
		name++;
	char *suffix = xasprintf(".file.%s", name);
	for (int number = 2; run_file_path(run, suffix); number++) {
		free(suffix);
		suffix = xasprintf(".file%d.%s", number, name);
	}
	return suffix;
}

static struct error *fetch_stop(struct run *run)
{
	const struct strlist *globs = &run->side->testbed->profiler->fetch;
	STRLIST(taken);
	for (size_t i = 0; i < globs->count; i++) {
		STRLIST(paths);
		TRY(call(run, "list_written", globs->items[i], &paths));
		if (!paths.count)
			strlist_addf(&run->record.flags, "fetch: it wrote no file that matches %s",
				     globs->items[i]);
		for (size_t j = 0; j < paths.count; j++) {
			if (*paths.items[j] != '/' || strlist_has(&taken, paths.items[j]))
				continue;
			if (taken.count == MAX_FETCHED_FILES) {
				strlist_addf(&run->record.flags,
					     "fetch: only the first %d files are kept",
					     MAX_FETCHED_FILES);
				return NULL;
			}
			strlist_add(&taken, paths.items[j]);
			AUTO_FREE char *suffix = suffix_for(run, paths.items[j]);
			TRY(run_expect_file(run, paths.items[j], suffix, ARTIFACT_ATTACHMENT));
		}
	}
	return NULL;
}

const struct collector fetch_collector = {
	.name = "fetch",
	.start = fetch_start,
	.stop = fetch_stop,
};
