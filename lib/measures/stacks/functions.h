/*
 * Time by function, in one tree of stacks. A function is a name in a library, whether it was
 * inlined or called. Self counts the samples whose leaf it is; total counts each sample that has it
 * once, however deep a recursion.
 */
#pragma once

#include "model/stacks.h"

struct function_total {
	const struct stack_function *function;
	bool inlined; /* wherever it was seen */
	struct stack_total self, total;
};

struct function_totals {
	struct function_total *items; /* also those that no chosen sample has */
	size_t count;
	uint32_t *item_of;	/* for each function of the stacks */
	struct stack_total all; /* of the chosen threads */
};

/* @threads says for each function of the stacks that is a thread whether it counts. NULL: all do.
 */
struct function_totals function_totals_of(const struct stacks *stacks, const bool *threads);
void function_totals_deinit(struct function_totals *totals);

/*
 * Splits the total of one item in two ways: by who made its outermost call, and by what its
 * innermost call was in. Each array has a place for each item. The item's own holds the samples in
 * which it has no caller, or no callee.
 */
struct neighbours {
	struct stack_total *callers, *callees;
};
struct neighbours function_neighbours(const struct stacks *stacks, const bool *threads,
				      const struct function_totals *totals, uint32_t item);
void neighbours_deinit(struct neighbours *neighbours);

/* What stands for a sample that has no frame at all. */
extern const struct stack_function no_frame;

static inline const struct stack_function *function_as_leaf(const struct stacks *stacks, size_t id)
{
	return stacks->functions[id].kind == CODE_THREAD ? &no_frame : &stacks->functions[id];
}
