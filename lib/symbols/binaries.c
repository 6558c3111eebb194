#include "symbols/binaries.h"

#include "base/text.h"
#include "model/stacks.h"
#include "symbols/finding.h"

#include <inttypes.h>

static struct binary *intern(struct binaries *binaries, enum binary_kind kind, const char *path,
			     const struct file_identity *identity)
{
	AUTO_FREE char *key = xasprintf("%d %s %" PRIu64 " %" PRIu64 " %s", kind,
					build_id_text(&identity->id).text, identity->inode,
					identity->generation, path);
	uint32_t number = names_intern(&binaries->keys, key, strlen(key));
	if (number < binaries->count)
		return binaries->items[number];
	bool deleted = text_ends_with(path, DELETED_MARK);
	size_t length = strlen(path) - (deleted ? strlen(DELETED_MARK) : 0);
	struct binary *binary = arena_alloc(&binaries->arena, sizeof(*binary));
	*binary = (struct binary){ number, kind, arena_strndup(&binaries->arena, path, length),
				   deleted, *identity };
	return *ARRAY_PUSH(binaries->items, binaries->count) = binary;
}

struct binaries *binaries_create(const struct symbol_sources *sources)
{
	struct binaries *binaries = xcalloc(1, sizeof(*binaries));
	binaries->sources = sources;
	binaries->kernel =
		intern(binaries, BINARY_KERNEL, "[kernel.kallsyms]", &(struct file_identity){ 0 });
	return binaries;
}

void binaries_destroy(struct binaries *binaries)
{
	if (!binaries)
		return;
	for (size_t i = 0; i < binaries->count; i++) {
		struct binary *binary = binaries->items[i];
		symbol_table_deinit(&binary->symbols);
		elf_file_destroy(binary->image);
		elf_file_destroy(binary->debug);
		free(binary->other_build);
	}
	free(binaries->items);
	error_destroy(binaries->error);
	names_deinit(&binaries->keys);
	names_deinit(&binaries->listed_paths);
	free(binaries->listed_ids);
	loose_binaries_destroy(binaries->loose);
	arena_deinit(&binaries->arena);
	free(binaries);
}

struct binary *binaries_add(struct binaries *binaries, const char *name, uint32_t pid,
			    const struct file_identity *identity)
{
	if (!identity->id.length && (!*name || mapping_is_generated(name, strlen(name)))) {
		AUTO_FREE char *map = xasprintf("/tmp/perf-%" PRIu32 ".map", pid);
		return intern(binaries, BINARY_GENERATED, map, &(struct file_identity){ 0 });
	}
	return intern(binaries, strcmp(name, BOARD_VDSO) ? BINARY_FILE : BINARY_VDSO, name,
		      identity);
}

void binaries_list_id(struct binaries *binaries, const char *path, struct build_id id)
{
	if (names_intern(&binaries->listed_paths, path, strlen(path)) == binaries->listed_count)
		*ARRAY_PUSH(binaries->listed_ids, binaries->listed_count) = id;
}

static void take_listed_id(const struct binaries *binaries, struct binary *binary)
{
	uint32_t index;
	if (!binary->identity.id.length && !binary->deleted &&
	    names_find(&binaries->listed_paths, binary->path, strlen(binary->path), &index))
		binary->identity.id = binaries->listed_ids[index];
}

void binary_load(struct binaries *binaries, struct binary *binary)
{
	if (binary->loaded || binaries->error)
		return;
	binary->loaded = true;
	take_listed_id(binaries, binaries->kernel);
	take_listed_id(binaries, binary);
	binaries->error = binary_find_files(binaries, binary);
	if (binary->image) {
		bool debug_has_them =
			!binary->image->has_symtab && binary->debug && binary->debug->has_symtab;
		symbol_table_add_elf(&binary->symbols,
				     debug_has_them ? binary->debug : binary->image);
		symbol_table_add_plt(&binary->symbols, binary->image);
	}
	symbol_table_settle(&binary->symbols);
}
