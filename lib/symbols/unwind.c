#include "symbols/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#define REGISTERS 33
#define ARM64_LINK 30
#define RULE_SLOTS 8192
#define BIT(number) (UINT64_C(1) << (number))

/* Registers go by DWARF's numbers. */
struct unwind_machine {
	unsigned elf_machine;
	unsigned word_bytes;
	unsigned register_count;
	unsigned pc, sp, fp;
	bool has_frame_records; /* @fp leads to the caller's, and the return address follows it */
	uint64_t preserved;	/* what a function keeps for its caller */
	uint64_t code_mask;	/* without the Thumb bit, or the signature of a pointer */
	const uint8_t *sampled; /* the kernel's number for each; NULL if it is the same */
};

static const struct unwind_machine machines[] = {
	{ EM_X86_64, 8, 17, 16, 7, 6, true, BIT(3) | BIT(6) | 0xf000, UINT64_MAX,
	  (const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 } },
	{ EM_386, 4, 9, 8, 4, 5, true, BIT(3) | 0xe0, UINT32_MAX,
	  (const uint8_t[]){ 0, 2, 3, 1, 7, 6, 4, 5, 8 } },
	{ EM_AARCH64, 8, 33, 32, 31, 29, true, 0x3ff80000, BIT(48) - 1 },
	{ EM_ARM, 4, 16, 15, 13, 11, false, 0xff0, UINT32_MAX - 1 },
};

struct call_frame_tables {
	bool eh_tried, debug_tried;
	Dwarf_CFI *eh, *debug;
	Dwarf *dwarf;
};

struct frame_rule {
	const struct binary *binary;
	uint64_t address;
	Dwarf_Frame *frame; /* NULL if the binary does not say */
};

struct unwinder {
	struct binaries *binaries;
	const struct unwind_machine *machines[2]; /* of 32 and 64 bits */
	struct call_frame_tables *tables;	  /* by the number of the binary */
	size_t table_count;
	struct frame_rule rules[RULE_SLOTS];
};

struct frame_registers {
	uint64_t values[REGISTERS];
	uint64_t known;
};

struct stack_walk {
	const struct unwind_machine *machine;
	const struct stack_copy *copy;
	uint64_t base; /* the address of the copy */
	struct frame_registers now;
	uint64_t cfa;	     /* the stack pointer before the call */
	bool is_interrupted; /* the pc is that of an instruction, and no return address */
};

struct unwinder *unwinder_create(struct binaries *binaries)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	unwinder->binaries = binaries;
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	for (size_t i = 0; i < RULE_SLOTS; i++)
		free(unwinder->rules[i].frame);
	for (size_t i = 0; i < unwinder->table_count; i++) {
		if (unwinder->tables[i].eh)
			dwarf_cfi_end(unwinder->tables[i].eh);
		dwarf_end(unwinder->tables[i].dwarf);
	}
	free(unwinder->tables);
	free(unwinder);
}

static Dwarf_Frame *read_rule(struct unwinder *unwinder, const struct binary *binary,
			      uint64_t address)
{
	while (unwinder->table_count <= binary->number)
		(void)ARRAY_PUSH(unwinder->tables, unwinder->table_count);
	struct call_frame_tables *tables = &unwinder->tables[binary->number];
	Dwarf_Frame *frame;
	if (!tables->eh_tried)
		tables->eh = dwarf_getcfi_elf(binary->image->elf);
	tables->eh_tried = true;
	if (tables->eh && !dwarf_cfi_addrframe(tables->eh, address, &frame))
		return frame;
	/* This unpacks all of the debug information, so it comes last. */
	const struct elf_file *file =
		binary->image->has_debug_frame ? binary->image : binary->debug;
	if (!tables->debug_tried && file && file->has_debug_frame) {
		tables->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
		tables->debug = dwarf_getcfi(tables->dwarf);
	}
	tables->debug_tried = true;
	return tables->debug && !dwarf_cfi_addrframe(tables->debug, address, &frame) ? frame : NULL;
}

static Dwarf_Frame *find_rule(struct unwinder *unwinder, const struct code_map *map,
			      uint64_t address)
{
	const struct binary *binary = map->binary;
	if (!code_map_translate(unwinder->binaries, map, address, &address) || !binary->image)
		return NULL;
	uint64_t hash = (address + binary->number) * UINT64_C(0x9e3779b97f4a7c15);
	struct frame_rule *rule = &unwinder->rules[(hash >> 32) % RULE_SLOTS];
	if (rule->binary != binary || rule->address != address) {
		free(rule->frame);
		*rule = (struct frame_rule){ binary, address,
					     read_rule(unwinder, binary, address) };
	}
	return rule->frame;
}

static bool get_register(const struct frame_registers *registers, uint64_t number, uint64_t *value)
{
	if (number >= REGISTERS || !(registers->known & BIT(number)))
		return false;
	*value = registers->values[number];
	return true;
}

static void set_register(struct frame_registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= BIT(number);
}

static uint64_t to_word(const struct unwind_machine *machine, uint64_t value)
{
	return machine->word_bytes == 4 ? (uint32_t)value : value;
}

static bool read_word(const struct stack_walk *walk, uint64_t address, uint64_t *value)
{
	uint64_t at = to_word(walk->machine, address) - walk->base;
	if (at > walk->copy->size || walk->copy->size - at < walk->machine->word_bytes)
		return false;
	*value = 0;
	if (walk->machine->word_bytes == 8)
		memcpy(value, walk->copy->bytes + at, 8);
	else
		memcpy(value, walk->copy->bytes + at, 4);
	return true;
}

/* Whether @op only gives a value, and one that is known. */
static bool evaluate_operand(const struct stack_walk *walk, const Dwarf_Op *op, uint64_t *value)
{
	bool is_based = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
	if (is_based || op->atom == DW_OP_bregx) {
		if (!get_register(&walk->now,
				  is_based ? op->atom - (unsigned)DW_OP_breg0 : op->number, value))
			return false;
		*value += is_based ? op->number : op->number2;
	} else if (op->atom == DW_OP_call_frame_cfa) {
		*value = walk->cfa;
	} else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
		*value = op->atom - DW_OP_lit0;
	} else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
		*value = op->number;
	} else {
		return false;
	}
	return true;
}

static bool evaluate_binary(unsigned atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* As much of DWARF's expressions as PLT stubs, signal frames and realigned stacks use. */
static bool evaluate(const struct stack_walk *walk, const Dwarf_Op *ops, size_t count,
		     uint64_t *result)
{
	uint64_t stack[8];
	size_t depth = 0;
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (depth < ARRAY_SIZE(stack) && evaluate_operand(walk, op, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth > 1 &&
			 evaluate_binary(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (!depth || op->atom != DW_OP_deref ||
			 !read_word(walk, stack[depth - 1], &stack[depth - 1]))
			return false;
	}
	if (depth)
		*result = to_word(walk->machine, stack[depth - 1]);
	return depth;
}

enum recovery {
	REGISTER_LOST,
	REGISTER_UNDEFINED,
	REGISTER_UNCHANGED,
	REGISTER_FOUND
};

static enum recovery recover(const struct stack_walk *walk, Dwarf_Frame *frame, unsigned number,
			     uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return REGISTER_LOST;
	if (!count)
		return ops ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
	if (ops->atom == DW_OP_regx)
		return get_register(&walk->now, ops->number, value) ? REGISTER_FOUND
								    : REGISTER_LOST;
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	if (!evaluate(walk, ops, count - is_value, value))
		return REGISTER_LOST;
	/* On x86 the rule stays after the register has been popped, and lies below the copy. */
	if (!is_value && *value < walk->base)
		return REGISTER_UNCHANGED;
	return is_value || read_word(walk, *value, value) ? REGISTER_FOUND : REGISTER_LOST;
}

enum step_result {
	STEP_FAILED,
	STEP_ROOT,
	STEP_TAKEN
};

static enum step_result step_by_rule(struct stack_walk *walk, Dwarf_Frame *frame)
{
	const struct unwind_machine *machine = walk->machine;
	bool is_signal;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	size_t count;
	if (link < 0 || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return STEP_FAILED;
	uint64_t pc, cfa = 0;
	bool has_cfa = evaluate(walk, ops, count, &cfa);
	walk->cfa = cfa;
	enum recovery found = recover(walk, frame, link, &pc);
	if (found == REGISTER_UNDEFINED)
		return STEP_ROOT;
	if (!has_cfa || found == REGISTER_LOST ||
	    (found == REGISTER_UNCHANGED &&
	     ((unsigned)link == machine->pc || !get_register(&walk->now, link, &pc))))
		return STEP_FAILED;

	struct frame_registers caller;
	caller.known = 0;
	uint64_t wanted = is_signal ? BIT(machine->register_count) - 1 : machine->preserved;
	for (; wanted; wanted &= wanted - 1) {
		unsigned number = __builtin_ctzll(wanted);
		uint64_t value;
		/* libdw has some that a function does not mention as undefined, such as rbx. */
		found = recover(walk, frame, number, &value);
		if (found == REGISTER_FOUND ||
		    (found != REGISTER_LOST && get_register(&walk->now, number, &value)))
			set_register(&caller, number, value);
	}
	set_register(&caller, machine->sp, cfa);
	set_register(&caller, machine->pc, pc);
	walk->now = caller;
	walk->is_interrupted = is_signal;
	return pc ? STEP_TAKEN : STEP_ROOT;
}

static enum step_result step_by_frame_pointer(struct stack_walk *walk)
{
	const struct unwind_machine *machine = walk->machine;
	uint64_t record, fp, pc;
	if (!machine->has_frame_records || !get_register(&walk->now, machine->fp, &record) ||
	    !read_word(walk, record, &fp) || !read_word(walk, record + machine->word_bytes, &pc))
		return STEP_FAILED;
	walk->now.known = 0;
	set_register(&walk->now, machine->fp, fp);
	set_register(&walk->now, machine->pc, pc);
	/* Exact on x86. On arm64 the record lies at the foot of a frame, whose size is not known,
	 * so only a rule that starts from the frame pointer can go on. */
	if (machine->elf_machine != EM_AARCH64)
		set_register(&walk->now, machine->sp, record + 2 * machine->word_bytes);
	walk->is_interrupted = false;
	return STEP_TAKEN;
}

/* A recording need not name its processor, but any of its binaries does. */
static const struct unwind_machine *find_machine(struct unwinder *unwinder,
						 const struct address_space *space, bool is_64_bit)
{
	const struct unwind_machine **machine = &unwinder->machines[is_64_bit];
	for (size_t i = 0; !*machine && i < space->count; i++) {
		struct binary *binary = space->maps[i].binary;
		if (binary->kind == BINARY_FILE)
			binary_load(unwinder->binaries, binary);
		for (size_t m = 0; binary->image && m < ARRAY_SIZE(machines); m++) {
			if (machines[m].elf_machine == binary->image->machine &&
			    (machines[m].word_bytes == 8) == is_64_bit)
				*machine = &machines[m];
		}
		if (binary->image)
			break;
	}
	return *machine;
}

static void load_registers(struct stack_walk *walk)
{
	const struct unwind_machine *machine = walk->machine;
	uint64_t mask = walk->copy->register_mask, value;
	for (unsigned number = 0; number < machine->register_count; number++) {
		unsigned sampled = machine->sampled ? machine->sampled[number] : number;
		if (!(mask & BIT(sampled)))
			continue;
		size_t index = __builtin_popcountll(mask & (BIT(sampled) - 1));
		memcpy(&value, walk->copy->registers + index * sizeof(value), sizeof(value));
		set_register(&walk->now, number, to_word(machine, value));
	}
}

/* How much of a signed pointer is the address depends on how the kernel was built. */
static const struct code_map *find_code(const struct stack_walk *walk,
					const struct address_space *space, uint64_t *address)
{
	*address = (walk->now.values[walk->machine->pc] & walk->machine->code_mask) -
		   !walk->is_interrupted;
	const struct code_map *map = address_space_find(space, *address);
	if (!map && walk->machine->elf_machine == EM_AARCH64 && space->count &&
	    space->maps[space->count - 1].end <= BIT(39))
		map = address_space_find(space, *address &= BIT(39) - 1);
	return map;
}

static enum step_result step(struct unwinder *unwinder, struct stack_walk *walk,
			     const struct code_map *map, uint64_t address)
{
	const struct unwind_machine *machine = walk->machine;
	uint64_t before = 0, after = UINT64_MAX;
	bool has_sp = get_register(&walk->now, machine->sp, &before);
	bool was_interrupted = walk->is_interrupted;
	Dwarf_Frame *frame = find_rule(unwinder, map, address);
	enum step_result result = frame ? step_by_rule(walk, frame) : STEP_FAILED;
	if (result == STEP_FAILED && (!frame || !has_sp))
		result = step_by_frame_pointer(walk);
	get_register(&walk->now, machine->sp, &after);
	/* Only a leaf can do without stack of its own. */
	if (result == STEP_TAKEN && (after < before || (after == before && !was_interrupted)))
		return STEP_FAILED;
	return result;
}

size_t unwind(struct unwinder *unwinder, const struct address_space *space,
	      const struct stack_copy *copy, uint64_t *addresses, size_t room, bool *rooted)
{
	struct stack_walk walk = { find_machine(unwinder, space, copy->is_64_bit), copy,
				   .is_interrupted = true };
	*rooted = false;
	if (!walk.machine)
		return 0;
	load_registers(&walk);
	if (!(walk.now.known & BIT(walk.machine->pc)))
		return 0;
	walk.base = walk.now.values[walk.machine->sp];
	size_t count = 0;
	for (enum step_result result = STEP_TAKEN; result == STEP_TAKEN && count < room;) {
		uint64_t address;
		const struct code_map *map = find_code(&walk, space, &address);
		if (map || !count)
			addresses[count++] = address;
		if (!map)
			break;
		result = step(unwinder, &walk, map, address);
		*rooted = result == STEP_ROOT;
		/* A signal's handler returns to the very start of the code that ends it. */
		addresses[count - 1] += count > 1 && result == STEP_TAKEN && walk.is_interrupted;
	}
	return count;
}

bool unwind_leaf(struct unwinder *unwinder, const struct address_space *space,
		 const struct stack_copy *copy, uint64_t pc, uint64_t *caller)
{
	if (!copy->is_64_bit || !(copy->register_mask & BIT(ARM64_LINK)))
		return false;
	const struct code_map *map = address_space_find(space, pc);
	Dwarf_Frame *frame = map ? find_rule(unwinder, map, pc) : NULL;
	if (!frame || map->binary->image->machine != EM_AARCH64)
		return false;
	struct stack_walk walk = { find_machine(unwinder, space, true), copy };
	if (!walk.machine || walk.machine->elf_machine != EM_AARCH64 ||
	    recover(&walk, frame, ARM64_LINK, caller) != REGISTER_UNCHANGED)
		return false;
	load_registers(&walk);
	set_register(&walk.now, walk.machine->pc, walk.now.values[ARM64_LINK]);
	return find_code(&walk, space, caller);
}
