#include "model/stack_roots.h"

#include "base/text.h"

static bool begins_threads(const struct stack_function *function)
{
	static const char *const names[] = {
		"main",
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"_dl_start",
		"_dl_start_user",
		"start_thread",
		"thread_start",
		"__clone",
		"__clone3",
		"__start_thread",
		"__libc_init",
		"runtime.goexit",
		"runtime.goexit.abi0",
		"execute_native_thread_routine",
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(function->name, names[i]))
			return true;
	}
	return false;
}

/* Those functions have no names where the library is stripped, and mostly no frame pointer. */
static bool is_stripped_runtime(const struct stack_function *function)
{
	static const char *const starts[] = { "libc.so",   "libc-2.", "libpthread",
					      "libstdc++", "libc++",  "ld-musl" };
	for (size_t i = 0; !function->named && i < ARRAY_SIZE(starts); i++) {
		if (text_after(function->library, starts[i]))
			return true;
	}
	return false;
}

enum root_trait {
	IS_FIRST = 1,
	IS_RUNTIME = 2
};
enum root_state {
	IN_KERNEL,
	IN_RUNTIME,
	UNROOTED,
	ROOTED
};

static enum root_state next_state(enum root_state above, enum code_kind kind, unsigned traits)
{
	if (above == ROOTED || kind == CODE_KERNEL || kind == CODE_THREAD)
		return above;
	if (traits & IS_FIRST)
		return ROOTED;
	if (above != UNROOTED && (traits & IS_RUNTIME))
		return IN_RUNTIME;
	return above == IN_RUNTIME ? ROOTED : UNROOTED;
}

void stacks_count_rooted(struct stacks *stacks)
{
	AUTO_FREE uint8_t *traits = xcalloc(stacks->function_count + 1, 1);
	for (size_t i = 0; i < stacks->function_count; i++)
		traits[i] = (begins_threads(&stacks->functions[i]) ? IS_FIRST : 0) |
			    (is_stripped_runtime(&stacks->functions[i]) ? IS_RUNTIME : 0);
	AUTO_FREE uint8_t *states = xcalloc(stacks->node_count, 1);
	stacks->facts.examined = stacks->facts.rooted = 0;
	for (size_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		states[i] = next_state(states[node->parent], stacks->functions[node->function].kind,
				       traits[node->function]);
		stacks->facts.examined += states[i] == IN_KERNEL ? 0 : node->samples;
		stacks->facts.rooted += states[i] == ROOTED ? node->samples : 0;
	}
}
