#include "symbols/naming.h"

#include "base/path.h"
#include "base/strbuf.h"
#include "model/stack_roots.h"
#include "symbols/demangle.h"

#include <linux/perf_event.h>
#include <string.h>

/* As many as the largest record holds, and as many again from a copy. */
#define MAX_DEPTH 16384
#define PLACE_SLOTS (1 << 14)
#define KERNEL_STAMP UINT32_MAX
#define NO_BINARY UINT32_MAX
/* A binary with less of the samples is not worth a warning. */
#define NOTABLE_SHARE 0.01

/* What an address was found to be. */
struct code_place {
	uint64_t address;
	uint32_t stamp; /* of the address space */
	uint32_t function;
	uint32_t binary; /* its number */
};

struct binary_use {
	uint32_t *functions;	/* plus one; for each symbol, and then for code without one */
	int64_t leaves, stacks; /* samples whose leaf, and of which any frame, lies in it */
	int64_t last_stack;
};

struct namer {
	struct binaries *binaries;
	struct processes *processes;
	struct stacks *stacks;
	struct unwinder *unwinder;
	struct binary_use *uses; /* by the number of the binary */
	size_t use_count;
	uint32_t *thread_nodes; /* by the number of the name; 0 until one is needed */
	size_t thread_count;
	bool has_callers;
	int64_t copies, unwound, rooted, unmapped;

	/* The stack in hand. */
	size_t depth;
	uint32_t functions[MAX_DEPTH];
	uint64_t addresses[MAX_DEPTH / 2];
	struct code_place places[PLACE_SLOTS];
};

struct namer *namer_create(struct binaries *binaries, struct processes *processes)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));
	namer->binaries = binaries;
	namer->processes = processes;
	namer->stacks = stacks_create();
	namer->unwinder = unwinder_create(binaries);
	return namer;
}

void namer_destroy(struct namer *namer)
{
	if (!namer)
		return;
	for (size_t i = 0; i < namer->use_count; i++)
		free(namer->uses[i].functions);
	free(namer->uses);
	free(namer->thread_nodes);
	unwinder_destroy(namer->unwinder);
	stacks_destroy(namer->stacks);
	free(namer);
}

/* @symbol is NULL for code without a name. */
static uint32_t function_of(struct namer *namer, const struct binary *binary,
			    const struct symbol *symbol)
{
	while (namer->use_count <= binary->number)
		(void)ARRAY_PUSH(namer->uses, namer->use_count);
	struct binary_use *use = &namer->uses[binary->number];
	const struct symbol_table *symbols = &binary->symbols;
	if (!use->functions)
		use->functions = xcalloc(symbols->count + 1, sizeof(*use->functions));
	uint32_t *known =
		&use->functions[symbol ? (size_t)(symbol - symbols->items) : symbols->count];
	if (*known)
		return *known - 1;
	const char *name = symbol ? symbol->name : "";
	/* What a JIT compiler writes is meant to be read, and may hold an @. */
	AUTO_FREE char *plain = binary->kind == BINARY_GENERATED && *name != '_'
					? xstrdup(name)
					: symbol_demangle(name);
	struct frame_name frame = { plain, strlen(plain), binary->path, strlen(binary->path) };
	*known = stacks_function(namer->stacks, frame) + 1;
	return *known - 1;
}

static void look_up(struct namer *namer, const struct address_space *space,
		    struct code_place *place)
{
	struct binary *binary = namer->binaries->kernel;
	uint64_t address = place->address;
	bool has_address = true;
	if (space) {
		const struct code_map *map = address_space_find(space, address);
		if (!map) {
			place->binary = NO_BINARY;
			return;
		}
		binary = map->binary;
		has_address = code_map_translate(namer->binaries, map, address, &address);
	}
	binary_load(namer->binaries, binary);
	place->binary = binary->number;
	place->function = function_of(
		namer, binary, has_address ? symbol_table_find(&binary->symbols, address) : NULL);
}

static void push_unknown(struct namer *namer)
{
	namer->functions[namer->depth++] = stacks_function(namer->stacks, (struct frame_name){ 0 });
}

/* @space is NULL for the kernel. False if there is no code at @address. */
static inline bool push(struct namer *namer, const struct address_space *space, uint64_t address)
{
	uint32_t stamp = space ? space->stamp : KERNEL_STAMP;
	uint64_t hash = (address + stamp) * UINT64_C(0x9e3779b97f4a7c15);
	struct code_place *place = &namer->places[(hash >> 40) % PLACE_SLOTS];
	if (place->address != address || place->stamp != stamp || !stamp) {
		*place = (struct code_place){ address, stamp };
		look_up(namer, space, place);
	}
	if (place->binary == NO_BINARY)
		return false;
	struct binary_use *use = &namer->uses[place->binary];
	int64_t stack = namer->stacks->samples + 1;
	use->leaves += !namer->depth;
	use->stacks += use->last_stack != stack;
	use->last_stack = stack;
	namer->functions[namer->depth++] = place->function;
	return true;
}

static void push_unmapped_leaf(struct namer *namer)
{
	if (namer->depth)
		return;
	namer->unmapped++;
	push_unknown(namer);
}

/*
 * A return address may be the first of the next function, so the byte before it is named. Where
 * code has no frame pointer, the kernel has followed some other number, and the chain ends there.
 */
static void push_chain(struct namer *namer, const struct address_space *space,
		       const struct raw_sample *sample, bool kernel_only)
{
	bool in_kernel = sample->in_kernel, is_exact = true;
	for (size_t i = 0; i < sample->chain_length; i++) {
		uint64_t address;
		memcpy(&address, sample->chain + i * sizeof(address), sizeof(address));
		if (address < PERF_CONTEXT_MAX) {
			if (!push(namer, in_kernel ? NULL : space, address - !is_exact))
				return;
			if (is_exact && !in_kernel && sample->copy.registers &&
			    unwind_leaf(namer->unwinder, space, &sample->copy, address, &address))
				push(namer, space, address);
			is_exact = false;
			continue;
		}
		in_kernel = address == PERF_CONTEXT_KERNEL;
		is_exact = true;
		if (!in_kernel && (address != PERF_CONTEXT_USER || kernel_only))
			return;
	}
}

static void push_copy(struct namer *namer, const struct address_space *space,
		      const struct raw_sample *sample)
{
	bool rooted;
	size_t count = unwind(namer->unwinder, space, &sample->copy, namer->addresses,
			      ARRAY_SIZE(namer->addresses), &rooted);
	namer->copies++;
	namer->unwound += count > 0;
	namer->rooted += rooted;
	for (size_t i = 0; i < count; i++)
		push(namer, space, namer->addresses[i]);
}

static uint32_t thread_node(struct namer *namer, const struct raw_sample *sample)
{
	uint32_t name = processes_thread_name(namer->processes, sample->pid, sample->tid);
	while (namer->thread_count <= name)
		(void)ARRAY_PUSH(namer->thread_nodes, namer->thread_count);
	const struct name *text = &namer->processes->thread_names.items[name];
	if (!namer->thread_nodes[name])
		namer->thread_nodes[name] = stacks_thread(namer->stacks, text->text, text->length);
	return namer->thread_nodes[name];
}

static bool has_user_part(const struct raw_sample *sample)
{
	for (size_t i = 0; i + 1 < sample->chain_length; i++) {
		uint64_t address;
		memcpy(&address, sample->chain + i * sizeof(address), sizeof(address));
		if (address == PERF_CONTEXT_USER)
			return true;
	}
	return false;
}

static void push_frames(struct namer *namer, const struct raw_sample *sample)
{
	const struct address_space *space = processes_space(namer->processes, sample->pid);
	bool by_copy = sample->copy.registers && sample->copy.bytes &&
		       (sample->copy.size || !has_user_part(sample));
	namer->has_callers |= sample->chain || by_copy;
	if (sample->chain)
		push_chain(namer, space, sample, by_copy);
	if (!namer->depth && sample->in_kernel)
		push(namer, NULL, sample->address);
	if (by_copy)
		push_copy(namer, space, sample);
	if (!namer->depth && !push(namer, space, sample->address))
		push_unmapped_leaf(namer);
}

struct error *namer_add(struct namer *namer, const struct raw_sample *sample)
{
	namer->depth = 0;
	if (sample->in_guest)
		push_unknown(namer);
	else
		push_frames(namer, sample);
	stacks_add_stack(namer->stacks, thread_node(namer, sample), namer->functions, namer->depth,
			 1, sample->weight);
	return TAKE(namer->binaries->error);
}

/* What keeps @binary from being named, or NULL. Stripped code shows in the stacks themselves. */
static char *describe_lack(const struct binary *binary, bool has_board)
{
	const struct build_id *id = &binary->identity.id;
	if (binary->kind == BINARY_KERNEL && !binary->symbols.count)
		return xstrdup(has_board ? "the board hides the addresses in " BOARD_KALLSYMS
					   "; run as root, or set kernel.kptr_restrict to 0 and "
					   "kernel.perf_event_paranoid to 1"
					 : "its symbols were not found; give -symbols a directory "
					   "with a copy of " BOARD_KALLSYMS ", made by root");
	if (binary->kind != BINARY_FILE || binary->image)
		return NULL;
	if (binary->other_build)
		return xasprintf("%s is of another build; give -symbols a directory with build %s",
				 binary->other_build, build_id_text(id).text);
	if (id->length)
		return xasprintf("build %s was not found%s; give -symbols a directory that has it",
				 build_id_text(id).text,
				 binary->debug ? ", only its debug file" : "");
	if (binary->deleted || has_board)
		return xasprintf("%s %s, and the recording has no build-id to find it by",
				 binary->path, binary->deleted ? "was deleted" : "cannot be read");
	return xasprintf("the recording has no build-id for %s; give -symbols a directory with the "
			 "file that ran",
			 binary->path);
}

static void warn(const struct namer *namer, const char *file, struct strlist *warnings)
{
	double all = namer->stacks->samples;
	STRBUF(unchecked);
	for (size_t i = 0; i < namer->use_count; i++) {
		const struct binary *binary = namer->binaries->items[i];
		double share = namer->uses[i].stacks / all;
		if (share < NOTABLE_SHARE)
			continue;
		const char *name =
			binary->kind == BINARY_KERNEL ? "the kernel" : path_base(binary->path);
		AUTO_FREE char *lack = describe_lack(binary, namer->binaries->sources->fetch);
		if (lack)
			strlist_addf(warnings,
				     "%s: no names for %s, which is in %.0f%% of the stacks: %s",
				     file, name, 100 * share, lack);
		if (binary->unchecked && namer->uses[i].leaves >= NOTABLE_SHARE * all)
			strbuf_addf(&unchecked, "%s%s", unchecked.length ? ", " : "", name);
	}
	if (unchecked.length)
		strlist_addf(
			warnings,
			"%s: it has no build-id for %s, so names are wrong if that was rebuilt "
			"since; record with --buildid-mmap",
			file, unchecked.data);
	if (namer->unmapped >= NOTABLE_SHARE * all)
		strlist_addf(warnings,
			     "%s: %.0f%% of the samples lie in code of which it has no record",
			     file, 100 * namer->unmapped / all);
	if (namer->copies && !namer->unwound)
		strlist_addf(warnings,
			     "%s: it has no callers: to unwind its copies of stacks takes the "
			     "binaries, of x86 or Arm",
			     file);
}

struct stacks *namer_finish(struct namer *namer, const char *file, struct strlist *warnings)
{
	struct stack_facts *facts = &namer->stacks->facts;
	warn(namer, file, warnings);
	if (namer->has_callers)
		stacks_count_rooted(namer->stacks);
	facts->copied = namer->copies;
	/* The tables of 32-bit Arm, among others, do not mark the first function. */
	facts->rooted = MAX(facts->rooted, MIN(namer->rooted, facts->examined));
	return TAKE(namer->stacks);
}
