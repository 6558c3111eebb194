/* Apart from path.c, since a static program cannot use the user database, and must not link it. */
#include "base/path.h"

#include "base/text.h"

#include <pwd.h>

char *path_expand_home(const char *path)
{
	if (*path != '~')
		return xstrdup(path);
	size_t length = strcspn(path, "/");
	AUTO_FREE char *user = xstrndup(path + 1, length - 1);
	const char *home = *user ? NULL : getenv("HOME");
	char room[4096];
	struct passwd entry, *found = NULL;
	if (*user)
		getpwnam_r(user, &entry, room, sizeof(room), &found);
	else if (text_is_empty(home))
		getpwuid_r(getuid(), &entry, room, sizeof(room), &found);
	if (found)
		home = found->pw_dir;
	return text_is_empty(home) ? xstrdup(path) : xasprintf("%s%s", home, path + length);
}

char *path_user_dir(const char *variable, const char *fallback)
{
	const char *dir = getenv(variable);
	if (dir && *dir == '/')
		return path_join(dir, "boardprof");
	AUTO_FREE char *in_home = xasprintf("~/%s/boardprof", fallback);
	return path_expand_home(in_home);
}
