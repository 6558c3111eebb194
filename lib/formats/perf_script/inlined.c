#include "formats/perf_script/inlined.h"

#include <string.h>

#define NONE UINT32_MAX

static uint32_t function_in(struct stacks *stacks, struct stack_function function,
			    struct stack_function host)
{
	function.library = host.library;
	function.kind = host.kind;
	return stacks_function(stacks, frame_name_of(&function));
}

void inlined_place_frames(struct stacks *stacks, uint32_t *functions, const uint64_t *places,
			  size_t depth)
{
	for (size_t i = depth - 1; i--;) {
		struct stack_function inner = stacks->functions[functions[i]];
		if (inner.inlined && places[i] == places[i + 1])
			functions[i] =
				function_in(stacks, inner, stacks->functions[functions[i + 1]]);
	}
}

/* For each function, the one whose library it takes. */
static uint32_t *find_hosts(const struct stacks *stacks)
{
	CLEANUP(names_deinit) struct names names = { 0 };
	AUTO_FREE uint32_t *placed = xcalloc(stacks->function_count + 1, sizeof(*placed));
	uint32_t *hosts = xcalloc(stacks->function_count + 1, sizeof(*hosts));
	for (uint32_t i = 0; i < stacks->function_count; i++) {
		const struct stack_function *function = &stacks->functions[i];
		if (!function->inlined || !*function->library)
			continue;
		size_t known = names.count;
		uint32_t id = names_intern(&names, function->name, strlen(function->name));
		placed[id] = id == known ? i : NONE;
	}
	for (uint32_t i = 0, id; i < stacks->function_count; i++) {
		const struct stack_function *function = &stacks->functions[i];
		bool found = function->inlined && !*function->library &&
			     names_find(&names, function->name, strlen(function->name), &id) &&
			     placed[id] != NONE;
		hosts[i] = found ? placed[id] : i;
	}
	return hosts;
}

struct stacks *inlined_place_rest(const struct stacks *stacks)
{
	AUTO_FREE uint32_t *hosts = find_hosts(stacks);
	AUTO_FREE uint32_t *nodes = xcalloc(stacks->node_count, sizeof(*nodes));
	struct stacks *copy = stacks_create();
	copy->facts = stacks->facts;
	for (uint32_t i = 1; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		struct stack_function function = stacks->functions[node->function];
		if (node->parent == STACKS_TOP)
			nodes[i] = stacks_thread(copy, function.name, strlen(function.name));
		else
			nodes[i] =
				stacks_child(copy, nodes[node->parent],
					     function_in(copy, function,
							 stacks->functions[hosts[node->function]]));
		stacks_add(copy, nodes[i], node->samples, node->weight);
	}
	return copy;
}
