#include "base/path.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

/* The ending of @path that has one more folder than @ending, or else all of it. */
static const char *longer_ending(const char *path, const char *ending)
{
	while (ending > path && ending[-1] == '/')
		ending--;
	while (ending > path && ending[-1] != '/')
		ending--;
	return ending;
}

void path_tell_apart(const char *first, const char *second, char *names[2])
{
	const char *a = longer_ending(first, first + strlen(first));
	const char *b = longer_ending(second, second + strlen(second));
	bool same = !strcmp(first, second);
	while (!same && !strcmp(a, b)) {
		a = longer_ending(first, a);
		b = longer_ending(second, b);
	}
	names[0] = xstrdup(a);
	names[1] = xasprintf("%s%s", b, same ? " (again)" : "");
}

char *path_dir(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? xstrndup(path, MAX(slash - path, 1)) : xstrdup(".");
}

char *path_join(const char *dir, const char *name)
{
	if (text_is_empty(dir) || *name == '/')
		return xstrdup(name);
	return xasprintf("%s%s%s", dir, text_ends_with(dir, "/") ? "" : "/", name);
}

bool path_exists(const char *path)
{
	return !access(path, F_OK);
}

bool path_is_dir(const char *path)
{
	struct stat status;
	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

struct error *path_make_dirs(const char *path)
{
	if (!*path || path_is_dir(path))
		return NULL;
	AUTO_FREE char *parent = path_dir(path);
	if (strcmp(parent, path))
		TRY(path_make_dirs(parent));
	if (mkdir(path, 0777) && !(errno == EEXIST && path_is_dir(path)))
		return error_errno("cannot create the directory %s", path);
	return NULL;
}

struct error *path_list(const char *dir, struct strlist *names)
{
	DIR *stream = opendir(dir);
	if (!stream)
		return error_errno("%s", dir);
	for (const struct dirent *entry; (entry = readdir(stream));)
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			strlist_add(names, entry->d_name);
	closedir(stream);
	strlist_sort(names);
	return NULL;
}

char *path_find_program(const char *name)
{
	STRLIST(dirs);
	strlist_split(&dirs, text_or(getenv("PATH"), "/usr/bin:/bin"), ":");
	for (size_t i = 0; i < dirs.count; i++) {
		AUTO_FREE char *path = path_join(dirs.items[i], name);
		if (!access(path, X_OK) && !path_is_dir(path))
			return TAKE(path);
	}
	return NULL;
}

bool path_is_same_file(const char *first, const char *second)
{
	struct stat a, b;
	return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
