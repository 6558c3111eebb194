#include "experiment/loose_files.h"

#include "base/path.h"
#include "base/text.h"

char *stamped_name(const char *start, char separator, time_t moment)
{
	char stamp[32];
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&moment, &(struct tm){ 0 }));
	return xasprintf("%s%c%s", start, separator, stamp);
}

static char *path_of(const struct run *run, const char *name, time_t moment,
		     const struct artifact *artifact)
{
	const struct profiler_config *profiler = run->side->testbed->profiler;
	const char *suffix = text_or(profiler->name_suffix, ""), *ending = "";
	size_t length = strlen(suffix);
	if (artifact->kind != ARTIFACT_PROFILE) {
		length -= text_ends_with(suffix, ".prof") ? strlen(".prof") : 0;
		ending = artifact->suffix;
	}
	AUTO_FREE char *start = stamped_name(name, '.', moment);
	AUTO_FREE char *file = xasprintf("%s%.*s%s", start, (int)length, suffix, ending);
	return path_join(profiler->local_profile_dir, file);
}

static bool is_taken(const struct strlist *files, const char *name, time_t moment)
{
	AUTO_FREE char *start = stamped_name(name, '.', moment);
	for (size_t i = 0; i < files->count; i++)
		if (text_after(files->items[i], start))
			return true;
	return false;
}

time_t loose_files_moment(const struct run *run, const char *name)
{
	STRLIST(files);
	error_destroy(path_list(run->dir, &files));
	time_t moment = run->started;
	while (is_taken(&files, name, moment))
		moment++;
	return moment;
}

struct error *loose_file_commit(const struct run *run, const char *name, time_t moment,
				const struct artifact *artifact, char **path)
{
	for (bool taken = true; taken; moment++) {
		free(*path);
		*path = path_of(run, name, moment, artifact);
		TRY(output_commit_new(artifact->download.output, *path, &taken));
	}
	return NULL;
}
