/*
 * Finds the callers in a copy of the top of a stack, for x86 and Arm of 32 and 64 bits. libdw says
 * for each address where the caller's registers were saved, from .eh_frame or .debug_frame. Where
 * neither tells, as in generated code, the frame pointer is tried.
 */
#pragma once

#include "symbols/processes.h"

/* A thread's state in user space, as the kernel has sampled it. */
struct stack_copy {
	bool is_64_bit;
	uint64_t register_mask; /* by the kernel's numbers */
	const char *registers;	/* 8 bytes for each bit of the mask; NULL if there are none */
	const char *bytes;	/* from the stack pointer up; NULL if only registers are sampled */
	size_t size;
};

struct unwinder *unwinder_create(struct binaries *binaries);
void unwinder_destroy(struct unwinder *unwinder);

/*
 * Gives an address within each function, from the leaf on, and returns how many: 0 if it cannot
 * tell the processor. *@rooted is whether the last of them says that it has no caller.
 */
size_t unwind(struct unwinder *unwinder, const struct address_space *space,
	      const struct stack_copy *copy, uint64_t *addresses, size_t room, bool *rooted);

/*
 * On arm64 a function that calls no other keeps its return address in a register, so a walk by
 * frame pointers misses its caller. If that is so at @pc, gives an address within the caller.
 */
bool unwind_leaf(struct unwinder *unwinder, const struct address_space *space,
		 const struct stack_copy *copy, uint64_t pc, uint64_t *caller);
