#include "symbols/finding.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/text.h"

#include <dirent.h>

#define MAX_FILES 1000000
#define MAX_DEPTH 32

struct loose_binaries {
	struct strlist paths;
	struct build_id *ids; /* one for each path */
	size_t count, files_seen;
};

void loose_binaries_destroy(struct loose_binaries *loose)
{
	if (!loose)
		return;
	strlist_deinit(&loose->paths);
	free(loose->ids);
	free(loose);
}
DEFINE_AUTO(loose_binaries)

/* Most of a build tree or a board's root, which is not worth opening. */
static bool is_other_file(const char *name)
{
	static const char *const ends[] = { ".c",  ".cc",  ".cpp", ".h",   ".hpp", ".o",
					    ".d",  ".a",   ".py",  ".pyc", ".gz",  ".png",
					    ".mo", ".txt", ".js",  ".html" };
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		if (text_ends_with(name, ends[i]))
			return true;
	}
	return false;
}

static void add_file(struct loose_binaries *loose, const char *path)
{
	AUTO(elf_file) *file = elf_file_open(path);
	if (file && file->id.length) {
		strlist_add(&loose->paths, path);
		*ARRAY_PUSH(loose->ids, loose->count) = file->id;
	}
}

static void close_dir(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

/* Links to files are followed, and links to directories are not. */
static struct error *add_tree(struct loose_binaries *loose, const char *top, int depth)
{
	CLEANUP(close_dir) DIR *dir = opendir(top);
	if (!dir)
		add_file(loose, top);
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *name = entry->d_name;
		if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, ".git"))
			continue;
		TRY(interrupt_check());
		if (++loose->files_seen > MAX_FILES)
			return error_new("-symbols: more than %d files to search, as in %s; give a "
					 "smaller directory",
					 MAX_FILES, top);
		AUTO_FREE char *path = path_join(top, name);
		if ((entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && depth < MAX_DEPTH)
			TRY(add_tree(loose, path, depth + 1));
		else if (!is_other_file(name))
			add_file(loose, path);
	}
	return NULL;
}

struct error *loose_binaries_index(const struct strlist *dirs, struct loose_binaries **out)
{
	AUTO(loose_binaries) *loose = xcalloc(1, sizeof(*loose));
	for (size_t i = 0; i < dirs->count; i++)
		TRY(add_tree(loose, dirs->items[i], 0));
	*out = TAKE(loose);
	return NULL;
}

void loose_binaries_find(const struct loose_binaries *loose, const struct build_id *id,
			 struct strlist *paths)
{
	for (size_t i = 0; i < loose->count; i++) {
		if (build_id_equal(&loose->ids[i], id))
			strlist_add(paths, loose->paths.items[i]);
	}
}
