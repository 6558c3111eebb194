#include "model/stacks.h"

#include "base/text.h"

#include <ctype.h>

struct stacks *stacks_create(void)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));
	(void)ARRAY_PUSH(stacks->nodes, stacks->node_count);
	return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
	if (!stacks)
		return;
	names_deinit(&stacks->keys);
	names_deinit(&stacks->libraries);
	free(stacks->functions);
	free(stacks->nodes);
	free(stacks->slots);
	free(stacks);
}

struct name_piece {
	const char *text;
	size_t length;
};

static struct name_piece piece_of(const char *text)
{
	return (struct name_piece){ text, strlen(text) };
}

static bool begins(struct name_piece piece, const char *start)
{
	return piece.length >= strlen(start) && !memcmp(piece.text, start, strlen(start));
}

static bool equals(struct name_piece piece, const char *text)
{
	return piece.length == strlen(text) && begins(piece, text);
}

static bool ends(struct name_piece piece, const char *end)
{
	size_t length = strlen(end);
	return piece.length >= length && !memcmp(piece.text + piece.length - length, end, length);
}

static bool cut_end(struct name_piece *piece, const char *end)
{
	bool found = ends(*piece, end);
	piece->length -= found ? strlen(end) : 0;
	return found;
}

/* What compilers add to their copies of a function: ".isra.0", ".cold", " [clone .part.1]". */
static bool cut_copy_suffix(struct name_piece *name)
{
	static const char *const suffixes[] = { ".isra", ".constprop", ".part",
						".cold", ".llvm",      ".lto_priv" };
	struct name_piece rest = *name;
	bool bracketed = cut_end(&rest, "]");
	size_t length = rest.length;
	while (rest.length && isdigit((unsigned char)rest.text[rest.length - 1]))
		rest.length--;
	bool numbered = rest.length < length;
	if (numbered ? !cut_end(&rest, ".") : !ends(rest, ".cold"))
		return false;
	size_t i = 0;
	while (i < ARRAY_SIZE(suffixes) && !cut_end(&rest, suffixes[i]))
		i++;
	if (i == ARRAY_SIZE(suffixes) || (bracketed && !cut_end(&rest, " [clone ")) || !rest.length)
		return false;
	*name = rest;
	return true;
}

static struct name_piece file_name(struct name_piece path)
{
	const char *slash = path.length ? memrchr(path.text, '/', path.length) : NULL;
	return slash ? (struct name_piece){ slash + 1, path.text + path.length - slash - 1 } : path;
}

/* What mkstemp() and O_TMPFILE leave: "orcexec.zWbWg1", "ffiA3kx9Z", "#5117". */
static bool is_temporary(struct name_piece file)
{
	size_t tail = 0, digits = 0;
	for (; tail < file.length && isalnum((unsigned char)file.text[file.length - 1 - tail]);
	     tail++)
		digits += !!isdigit((unsigned char)file.text[file.length - 1 - tail]);
	if (begins(file, "#"))
		return digits && digits + 1 == file.length;
	if (tail == file.length)
		return begins(file, "ffi") && tail == strlen("ffiXXXXXX");
	return tail == strlen("XXXXXX") && file.text[file.length - 1 - tail] == '.';
}

bool mapping_is_generated(const char *name, size_t length)
{
	static const char *const anonymous[] = { "//anon", "/memfd:",	     "/dev/zero", "/SYSV",
						 "[anon",  "/anon_hugepage", "[heap]",	  "[stack",
						 "[JIT]",  GENERATED_LIBRARY };
	struct name_piece path = { name, length };
	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++) {
		if (begins(path, anonymous[i]))
			return true;
	}
	bool deleted = cut_end(&path, DELETED_MARK);
	return (deleted || begins(file_name(path), "orcexec.")) && is_temporary(file_name(path));
}

static enum code_kind kind_of_library(struct name_piece path)
{
	struct name_piece file = file_name(path);
	if (begins(path, "[kernel") || begins(file, "vmlinux") || ends(file, ".ko") ||
	    ends(file, ".ko.xz") || ends(file, ".ko.zst") || ends(file, ".ko.gz"))
		return CODE_KERNEL;
	bool by_pid = (begins(file, "perf-") && ends(file, ".map")) ||
		      (begins(file, "jitted-") && ends(file, ".so"));
	return by_pid ? CODE_GENERATED : CODE_USER;
}

/* What does not change from run to run: no directory, process id or version of the kernel. */
static struct name_piece library_name(struct name_piece path, enum code_kind kind, bool named)
{
	struct name_piece file = file_name(path);
	if (kind == CODE_GENERATED)
		return piece_of(GENERATED_LIBRARY);
	if (kind == CODE_KERNEL && (!file.length || begins(file, "[kernel") ||
				    begins(file, "vmlinux") || equals(file, UNKNOWN_LIBRARY)))
		return piece_of(KERNEL_LIBRARY);
	return file.length || named ? file : piece_of(UNKNOWN_LIBRARY);
}

static uint32_t intern(struct stacks *stacks, struct name_piece name, struct name_piece library,
		       struct stack_function function)
{
	uint32_t library_id = names_intern(&stacks->libraries, library.text, library.length);
	uint32_t traits = function.kind << 2 | function.named << 1 | function.inlined;
	bool bracket = !function.named && !begins(library, "[");
	/* The key begins with the name and a NUL, and so serves as the name. */
	char room[256];
	size_t size = name.length + 3 + 2 * sizeof(uint32_t);
	AUTO_FREE char *large = size > sizeof(room) ? xcalloc(size, 1) : NULL;
	char *key = large ?: room, *end = key;
	end = mempcpy(end, "[", bracket);
	end = mempcpy(end, name.text, name.length);
	end = mempcpy(end, "]", bracket);
	*end++ = '\0';
	end = mempcpy(end, &library_id, sizeof(library_id));
	end = mempcpy(end, &traits, sizeof(traits));

	uint32_t id = 0;
	if (stacks->function_count == STACKS_MAX_FUNCTIONS) {
		if (!names_find(&stacks->keys, key, end - key, &id))
			stacks->excess = "more than 4,194,304 functions";
		return id;
	}
	id = names_intern(&stacks->keys, key, end - key);
	if (id == stacks->function_count) {
		function.name = names_text(&stacks->keys, id);
		function.library = names_text(&stacks->libraries, library_id);
		*ARRAY_PUSH(stacks->functions, stacks->function_count) = function;
	}
	return id;
}

/* Up to a NUL, which no name can hold. */
static struct name_piece piece_within(const char *text, size_t length)
{
	return length ? (struct name_piece){ text, strnlen(text, length) } : piece_of("");
}

uint32_t stacks_function(struct stacks *stacks, struct frame_name frame)
{
	struct name_piece name = piece_within(frame.name, frame.name_length);
	struct name_piece path = piece_within(frame.library, frame.library_length);
	if (frame.kind == CODE_USER && mapping_is_generated(path.text, path.length))
		frame.kind = CODE_GENERATED;
	while (cut_end(&path, DELETED_MARK))
		;
	struct stack_function function = {
		.kind = frame.kind == CODE_USER ? kind_of_library(path) : frame.kind,
		.named = name.length && !equals(name, "[unknown]"),
	};
	function.inlined = frame.inlined && function.named;
	struct name_piece library = library_name(path, function.kind, function.named);
	while (cut_copy_suffix(&name))
		;
	return intern(stacks, function.named ? name : library, library, function);
}

struct frame_name frame_name_of(const struct stack_function *function)
{
	return (struct frame_name){ function->name,    function->named ? strlen(function->name) : 0,
				    function->library, strlen(function->library),
				    function->kind,    function->inlined };
}

uint32_t stacks_thread(struct stacks *stacks, const char *name, size_t length)
{
	struct stack_function thread = { .kind = CODE_THREAD, .named = true };
	return stacks_child(stacks, STACKS_TOP,
			    intern(stacks, piece_within(name, length), piece_of(""), thread));
}

static uint32_t *find_slot(const struct stacks *stacks, uint32_t parent, uint32_t function)
{
	uint64_t hash = ((uint64_t)parent << 32 | function) * UINT64_C(0x9e3779b97f4a7c15);
	hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	for (size_t at = hash >> 32;; at++) {
		uint32_t *slot = &stacks->slots[at & (stacks->slot_count - 1)];
		const struct stack_node *node = &stacks->nodes[*slot];
		if (!*slot || (node->parent == parent && node->function == function))
			return slot;
	}
}

static void grow_slots(struct stacks *stacks)
{
	free(stacks->slots);
	stacks->slot_count = MAX(2 * stacks->slot_count, 256);
	stacks->slots = xcalloc(stacks->slot_count, sizeof(*stacks->slots));
	for (uint32_t i = 1; i < stacks->node_count; i++)
		*find_slot(stacks, stacks->nodes[i].parent, stacks->nodes[i].function) = i;
}

uint32_t stacks_child(struct stacks *stacks, uint32_t parent, uint32_t function)
{
	if (2 * stacks->node_count > stacks->slot_count)
		grow_slots(stacks);
	uint32_t *slot = find_slot(stacks, parent, function);
	if (*slot)
		return *slot;
	if (stacks->node_count == STACKS_MAX_NODES) {
		stacks->excess = "more than 33,554,432 distinct chains of calls";
		return 1;
	}
	*slot = stacks->node_count;
	*ARRAY_PUSH(stacks->nodes, stacks->node_count) = (struct stack_node){ parent, function };
	return *slot;
}

void stacks_add(struct stacks *stacks, uint32_t node, int64_t samples, int64_t weight)
{
	if (samples < 0 || weight < 0 || samples > STACKS_MAX_SUM - stacks->samples ||
	    weight > STACKS_MAX_SUM - stacks->weight) {
		stacks->excess = "weights that add up to more than 2^61";
		return;
	}
	stacks->nodes[node].samples += samples;
	stacks->nodes[node].weight += weight;
	stacks->samples += samples;
	stacks->weight += weight;
}

uint32_t stacks_add_stack(struct stacks *stacks, uint32_t thread, const uint32_t *leaf_first,
			  size_t depth, int64_t samples, int64_t weight)
{
	uint32_t node = thread;
	while (depth--)
		node = stacks_child(stacks, node, leaf_first[depth]);
	stacks_add(stacks, node, samples, weight);
	return node;
}

struct error *stacks_check(const struct stacks *stacks)
{
	return stacks->excess ? error_new("it has %s, which is the limit", stacks->excess) : NULL;
}

struct stack_total *stacks_totals(const struct stacks *stacks)
{
	struct stack_total *totals = xcalloc(stacks->node_count, sizeof(*totals));
	for (size_t i = stacks->node_count - 1; i > STACKS_TOP; i--) {
		const struct stack_node *node = &stacks->nodes[i];
		totals[i].samples += node->samples;
		totals[i].weight += node->weight;
		totals[node->parent].samples += totals[i].samples;
		totals[node->parent].weight += totals[i].weight;
	}
	return totals;
}
