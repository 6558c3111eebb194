#include "run/pictures.h"

#include "base/path.h"
#include "base/text.h"
#include "run/pass.h"
#include "run/setup.h"

#include <ctype.h>
#include <inttypes.h>

#define DIRECTORY "pictures"

static struct error *start(struct run *run)
{
	strlist_addf(&run->env, PICTURES_VARIABLE "=%s/" DIRECTORY,
		     run->side->testbed->lease->work_dir);
	return run_make_directory(run, DIRECTORY);
}

static struct error *stop(struct run *run)
{
	STRLIST(names);
	TRY(run_list_directory(run, DIRECTORY, &names));
	for (size_t i = 0; i < names.count; i++) {
		const char *mark = strrchr(names.items[i], '.') ?: names.items[i];
		while (mark > names.items[i] && isdigit((unsigned char)mark[-1]))
			mark--;
		AUTO_FREE char *name = path_join(DIRECTORY, names.items[i]);
		AUTO_FREE char *key = xasprintf("%llu", strtoull(mark, NULL, 10));
		TRY(run_expect_file(run, name, key, ARTIFACT_SCRATCH));
	}
	return NULL;
}

struct error *run_take_pictures(struct run *run, const struct frame_marks *marks,
				struct screenshot **pictures)
{
	static const struct collector collector = { "pictures", .start = start, .stop = stop };
	STRBUF(list);
	for (size_t i = 0; i < marks->count; i++)
		strbuf_addf(&list, "%s%" PRIu64, i ? "," : "", marks->items[i]);
	const struct pass_kind *kinds[RUNNER_MAX_PASSES];
	runner_list_passes(run->runner, run->side, kinds);
	CLEANUP(pass_deinit)
	struct pass pass = { run, kinds[0], "picture", { &collector }, 1, .pictures = list.data };
	struct error *err = pass_perform(&pass);
	progress_end(run->side->testbed->lease->progress);
	TRY(error_first(err, setup_clean_up(run->side)));
	if (pass.refusal)
		return error_new("%s", pass.refusal);
	for (size_t i = 0; i < marks->count; i++) {
		AUTO_FREE char *key = xasprintf("%" PRIu64, marks->items[i]);
		if (run_file_path(run, key))
			TRY(screenshot_read(run_file_path(run, key), &pictures[i]));
	}
	return NULL;
}
