#include "symbols/finding.h"

#include "base/path.h"
#include "base/text.h"

#include <sys/stat.h>

#define DEBUG_ROOT "/usr/lib/debug"
/* Linkers put the build-id right behind the headers. */
#define HEAD_BYTES (16 << 10)

struct binary_hunt {
	struct binaries *binaries;
	struct binary *binary;
	const struct strlist *dirs;
	struct build_id id; /* the recording's, or else that of the file which is taken for it */
	char *cache;
};

static void binary_hunt_deinit(struct binary_hunt *hunt)
{
	free(hunt->cache);
}

/* 32-bit Arm unwinds by a section that stripping removes, even where it leaves the symbols. */
static bool has_debug_parts(const struct elf_file *file)
{
	return file && file->has_symtab && (file->machine != EM_ARM || file->has_debug_frame);
}

static bool lacks_debug(const struct binary *binary)
{
	return !has_debug_parts(binary->image) && !has_debug_parts(binary->debug);
}

static bool is_complete(const struct binary *binary)
{
	return binary->image && !lacks_debug(binary);
}

static bool is_of_the_build(const struct binary_hunt *hunt, const struct elf_file *file)
{
	if (hunt->id.length)
		return build_id_equal(&file->id, &hunt->id);
	uint32_t crc;
	return hunt->binary->image && elf_file_debuglink(hunt->binary->image, &crc) &&
	       crc == elf_file_crc(file);
}

enum offer {
	OFFER_NONE,
	OFFER_OTHER_BUILD,
	OFFER_SPARE,
	OFFER_TAKEN
};

static enum offer offer(struct binary_hunt *hunt, const char *path)
{
	struct binary *binary = hunt->binary;
	AUTO(elf_file) *file = is_complete(binary) ? NULL : elf_file_open(path);
	if (!file)
		return OFFER_NONE;
	if (!is_of_the_build(hunt, file))
		return OFFER_OTHER_BUILD;
	if (!binary->image && file->has_code) {
		binary->image = TAKE(file);
	} else if (file->has_symtab && (!binary->debug || has_debug_parts(file))) {
		elf_file_destroy(binary->debug);
		binary->debug = TAKE(file);
	}
	return file ? OFFER_SPARE : OFFER_TAKEN;
}

static void note_other_build(struct binary *binary, const char *where)
{
	if (!binary->other_build)
		binary->other_build = xstrdup(where);
}

/* Takes a file for which no build-id speaks. */
static bool adopt(struct binary_hunt *hunt, const char *path)
{
	AUTO(elf_file) *file = hunt->binary->image ? NULL : elf_file_open(path);
	if (!file || !file->has_code)
		return false;
	hunt->id = file->id;
	hunt->binary->image = TAKE(file);
	return true;
}

static char *path_in_tree(const char *root, const struct build_id *id, const char *end)
{
	struct build_id_text hex = build_id_text(id);
	return xasprintf("%s/.build-id/%.2s/%s%s", root, hex.text, hex.text + 2, end);
}

/* As GDB lays such a tree out, or as perf does. */
static void search_tree(struct binary_hunt *hunt, const char *root)
{
	static const char *const ends[] = { "", ".debug", "/elf", "/debug", "/vdso" };
	for (size_t i = 0; hunt->id.length && i < ARRAY_SIZE(ends); i++) {
		AUTO_FREE char *path = path_in_tree(root, &hunt->id, ends[i]);
		offer(hunt, path);
	}
}

/* Where a debug file may lie on the board. */
static void list_debug_paths(const struct binary_hunt *hunt, struct strlist *paths)
{
	const struct binary *binary = hunt->binary;
	if (hunt->id.length) {
		AUTO_FREE char *path = path_in_tree(DEBUG_ROOT, &hunt->id, ".debug");
		strlist_add(paths, path);
	}
	uint32_t crc;
	const char *link = binary->image ? elf_file_debuglink(binary->image, &crc) : NULL;
	if (!link || strchr(link, '/') || *binary->path != '/')
		return;
	AUTO_FREE char *dir = path_dir(binary->path);
	if (strcmp(link, path_base(binary->path)))
		strlist_addf(paths, "%s/%s", dir, link);
	strlist_addf(paths, "%s/.debug/%s", dir, link);
	strlist_addf(paths, DEBUG_ROOT "%s/%s", dir, link);
}

/* @root is "" for this machine's own. */
static void search_root(struct binary_hunt *hunt, const char *root)
{
	struct binary *binary = hunt->binary;
	AUTO_FREE char *own = xasprintf("%s%s", root, binary->path);
	if (*binary->path == '/' && hunt->id.length && offer(hunt, own) == OFFER_OTHER_BUILD)
		note_other_build(binary, own);
	STRLIST(paths);
	list_debug_paths(hunt, &paths);
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_FREE char *path = xasprintf("%s%s", root, paths.items[i]);
		offer(hunt, path);
	}
}

static struct error *search_loose(struct binary_hunt *hunt)
{
	struct binary *binary = hunt->binary;
	if (!hunt->dirs->count || is_complete(binary))
		return NULL;
	uint32_t crc;
	const char *link = binary->image ? elf_file_debuglink(binary->image, &crc) : NULL;
	for (size_t i = 0; i < hunt->dirs->count; i++) {
		AUTO_FREE char *namesake = path_join(hunt->dirs->items[i], path_base(binary->path));
		if (offer(hunt, namesake) == OFFER_OTHER_BUILD && hunt->id.length)
			note_other_build(binary, namesake);
		AUTO_FREE char *linked = path_join(hunt->dirs->items[i], path_base(link ?: ""));
		offer(hunt, linked);
	}
	if (!hunt->id.length || is_complete(binary))
		return NULL;
	if (!hunt->binaries->loose)
		TRY(loose_binaries_index(hunt->dirs, &hunt->binaries->loose));
	STRLIST(paths);
	loose_binaries_find(hunt->binaries->loose, &hunt->id, &paths);
	for (size_t i = 0; i < paths.count; i++)
		offer(hunt, paths.items[i]);
	return NULL;
}

static struct error *search_workstation(struct binary_hunt *hunt)
{
	for (size_t i = 0; i < hunt->dirs->count; i++) {
		search_tree(hunt, hunt->dirs->items[i]);
		search_root(hunt, hunt->dirs->items[i]);
	}
	search_tree(hunt, hunt->cache);
	AUTO_FREE char *of_perf = path_expand_home("~/.debug");
	search_root(hunt, "");
	search_tree(hunt, of_perf);
	return search_loose(hunt);
}

/* A draft in the cache; where that cannot be written, one that will not be kept. */
static struct error *open_draft(const struct binary_hunt *hunt, struct output **draft)
{
	struct error *err = path_make_dirs(hunt->cache);
	if (!err && !(err = output_open_draft(hunt->cache, draft)))
		return NULL;
	error_destroy(err);
	return output_open_scratch(draft);
}

static struct error *fetch(const struct binary_hunt *hunt, const char *path, uint64_t limit,
			   struct output **draft)
{
	const struct symbol_sources *sources = hunt->binaries->sources;
	TRY(open_draft(hunt, draft));
	TRY(sources->fetch(sources->context, path, limit, *draft));
	return output_flush(*draft);
}

/* The file is open already, so a cache that fails only costs the next fetch. */
static void keep_in_cache(const struct binary_hunt *hunt, struct output *draft, const char *end)
{
	if (!hunt->id.length)
		return;
	AUTO_FREE char *path = path_in_tree(hunt->cache, &hunt->id, end);
	AUTO_FREE char *dir = path_dir(path);
	error_destroy(path_make_dirs(dir) ?: output_commit_as(draft, path));
}

static bool may_fetch_image(const struct binary_hunt *hunt)
{
	const struct binary *binary = hunt->binary;
	return hunt->binaries->sources->fetch && !binary->image &&
	       (binary->kind == BINARY_VDSO || *binary->path == '/');
}

/* The board's file is the one that ran, and its first bytes may show that we have it already. */
static struct error *ask_board_for_id(struct binary_hunt *hunt)
{
	AUTO(output) *draft = NULL;
	TRY(fetch(hunt, hunt->binary->path, HEAD_BYTES, &draft));
	AUTO(elf_file) *head = elf_file_open(output_draft_path(draft));
	if (head)
		hunt->id = head->id;
	return NULL;
}

static struct error *fetch_image(struct binary_hunt *hunt)
{
	struct binary *binary = hunt->binary;
	AUTO(output) *draft = NULL;
	TRY(fetch(hunt, binary->path, 0, &draft));
	const char *path = output_draft_path(draft);
	if (!hunt->id.length) {
		adopt(hunt, path);
	} else if (offer(hunt, path) == OFFER_OTHER_BUILD) {
		free(TAKE(binary->other_build));
		note_other_build(binary, "the file on the board");
	}
	if (binary->image)
		keep_in_cache(hunt, draft, "");
	return NULL;
}

static struct error *fetch_debug(struct binary_hunt *hunt)
{
	STRLIST(paths);
	list_debug_paths(hunt, &paths);
	for (size_t i = 0; i < paths.count && lacks_debug(hunt->binary); i++) {
		AUTO(output) *draft = NULL;
		TRY(fetch(hunt, paths.items[i], 0, &draft));
		if (offer(hunt, output_draft_path(draft)) == OFFER_TAKEN)
			keep_in_cache(hunt, draft, ".debug");
	}
	return NULL;
}

static struct error *search_own_vdso(struct binary_hunt *hunt)
{
	size_t size;
	const void *bytes = own_vdso(&size);
	if (!bytes || (!hunt->id.length && !runs_recorded_kernel(hunt->binaries)))
		return NULL;
	AUTO(output) *draft = NULL;
	TRY(output_open_scratch(&draft));
	TRY(output_write(draft, bytes, size));
	TRY(output_flush(draft));
	if (hunt->id.length)
		offer(hunt, output_draft_path(draft));
	else
		adopt(hunt, output_draft_path(draft));
	return NULL;
}

/* Without a build-id or a board: the user's word, or the marks of the file on this machine. */
static void guess_image(struct binary_hunt *hunt)
{
	struct binary *binary = hunt->binary;
	size_t dirs = hunt->dirs->count;
	for (size_t i = 0; i < 2 * dirs; i++) {
		const char *dir = hunt->dirs->items[i < dirs ? i : i - dirs];
		AUTO_FREE char *path = i < dirs ? xasprintf("%s%s", dir, binary->path)
						: path_join(dir, path_base(binary->path));
		adopt(hunt, path);
	}
	if (!binary->image && is_recorded_inode(binary, &hunt->binaries->machine))
		adopt(hunt, binary->path);
	binary->unchecked = binary->image;
}

static struct error *search_elf(struct binary_hunt *hunt)
{
	struct binary *binary = hunt->binary;
	bool has_board = hunt->binaries->sources->fetch;
	if (!hunt->id.length && binary->deleted)
		return NULL;
	if (!hunt->id.length && may_fetch_image(hunt))
		TRY(ask_board_for_id(hunt));
	else if (!hunt->id.length && *binary->path == '/')
		guess_image(hunt);
	if (binary->kind == BINARY_VDSO && (hunt->id.length || !has_board))
		error_destroy(search_own_vdso(hunt));
	TRY(search_workstation(hunt));
	if (may_fetch_image(hunt))
		TRY(fetch_image(hunt));
	/* Only the binary says what its debug file is called. */
	if (binary->image && lacks_debug(binary))
		TRY(search_workstation(hunt));
	return has_board && binary->image && binary->kind == BINARY_FILE ? fetch_debug(hunt) : NULL;
}

/* A list that cannot be read names nothing. */
static struct error *read_list(const struct binary_hunt *hunt, const char *path)
{
	struct binary *binary = hunt->binary;
	const struct recorded_machine *machine = &hunt->binaries->machine;
	struct stat status;
	if (binary->symbols.count || stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	AUTO(input) *input = NULL;
	AUTO(error) *err = input_open(path, &input);
	if (!err && binary->kind == BINARY_KERNEL)
		err = symbol_table_add_kallsyms(&binary->symbols, input,
						machine->anchor_address ? machine->anchor : NULL,
						machine->anchor_address);
	else if (!err)
		err = symbol_table_add_jit_map(&binary->symbols, input);
	if (err)
		symbol_table_deinit(&binary->symbols);
	return err && err->kind == ERROR_INTERRUPTED ? TAKE(err) : NULL;
}

/* Anybody may write to /tmp, so a map counts only if it is the user's own or root's. */
static bool is_own_list(const struct binary_hunt *hunt, const char *path)
{
	const struct recorded_machine *machine = &hunt->binaries->machine;
	struct stat status;
	if (hunt->binary->kind == BINARY_KERNEL)
		return machine->anchor_address && runs_recorded_kernel(hunt->binaries);
	return is_recorded_host(machine) && !stat(path, &status) &&
	       (!status.st_uid || status.st_uid == geteuid());
}

/* These have no build-id, so the board, which has the right one, comes first. */
static struct error *search_list(struct binary_hunt *hunt, const char *path)
{
	if (hunt->binaries->sources->fetch) {
		AUTO(output) *draft = NULL;
		TRY(fetch(hunt, path, 0, &draft));
		return read_list(hunt, output_draft_path(draft));
	}
	for (size_t i = 0; i < hunt->dirs->count; i++) {
		const char *dir = hunt->dirs->items[i];
		AUTO_FREE char *of_perf = path_in_tree(dir, &hunt->id, "/kallsyms");
		AUTO_FREE char *in_root = xasprintf("%s%s", dir, path);
		AUTO_FREE char *loose = path_join(dir, path_base(path));
		if (hunt->id.length)
			TRY(read_list(hunt, of_perf));
		TRY(read_list(hunt, in_root));
		TRY(read_list(hunt, loose));
	}
	return is_own_list(hunt, path) ? read_list(hunt, path) : NULL;
}

struct error *binary_find_files(struct binaries *binaries, struct binary *binary)
{
	static const struct strlist none;
	AUTO_FREE char *caches = path_user_dir("XDG_CACHE_HOME", ".cache");
	CLEANUP(binary_hunt_deinit)
	struct binary_hunt hunt = { binaries, binary, binaries->sources->dirs ?: &none,
				    binary->identity.id, path_join(caches, "binaries") };
	if (binary->kind == BINARY_KERNEL)
		return search_list(&hunt, BOARD_KALLSYMS);
	return binary->kind == BINARY_GENERATED ? search_list(&hunt, binary->path)
						: search_elf(&hunt);
}
