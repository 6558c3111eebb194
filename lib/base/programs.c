#include "base/programs.h"

#include "base/path.h"
#include "base/text.h"

#include <errno.h>

#define PREFIX "boardprof-"

char *programs_path(const char *name)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *dir = path_dir(text_or(program, "."));
	return path_join(dir, name);
}

static bool leads_to(const char *typed, const char *name)
{
	AUTO_FREE char *found = path_find_program(typed);
	AUTO_FREE char *ours = programs_path(name);
	return found && path_is_same_file(found, ours);
}

const char *programs_prefix(const char *command)
{
	if (text_after(program_invocation_short_name, PREFIX))
		return PREFIX;
	AUTO_FREE char *name = xstrndup(command, strcspn(command, " "));
	AUTO_FREE char *long_name = xasprintf(PREFIX "%s", name);
	return !leads_to(name, name) && leads_to(long_name, name) ? PREFIX : "";
}
