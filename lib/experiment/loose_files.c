#include "experiment/loose_files.h"

#include "base/path.h"
#include "base/text.h"

static char *path_of(const struct run *run, const char *name, time_t moment,
		     const struct artifact *artifact)
{
	const struct profiler_config *profiler = run->side->station->profiler;
	const char *suffix = artifact->kind == ARTIFACT_PROFILE ? text_or(profiler->name_suffix, "")
								: artifact->suffix;
	char stamp[32];
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&moment, &(struct tm){ 0 }));
	AUTO_FREE char *file = xasprintf("%s.%s%s", name, stamp, suffix);
	return path_join(profiler->local_profile_dir, file);
}

static bool any_is_taken(const struct run *run, const char *name, time_t moment)
{
	for (size_t i = 0; i < run->artifact_count; i++) {
		AUTO_FREE char *path = path_of(run, name, moment, &run->artifacts[i]);
		if (path_exists(path))
			return true;
	}
	return false;
}

time_t loose_files_moment(const struct run *run, const char *name)
{
	time_t moment = run->started;
	while (any_is_taken(run, name, moment))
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
