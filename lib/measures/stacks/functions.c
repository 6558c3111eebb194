#include "measures/stacks/functions.h"

#include "base/strbuf.h"

const struct stack_function no_frame = { UNKNOWN_LIBRARY, UNKNOWN_LIBRARY };

static void add_to(struct stack_total *total, int64_t samples, int64_t weight)
{
	total->samples += samples;
	total->weight += weight;
}

static void list_items(const struct stacks *stacks, struct function_totals *totals)
{
	CLEANUP(names_deinit) struct names keys = { 0 };
	totals->items = xcalloc(stacks->function_count + 1, sizeof(*totals->items));
	totals->item_of = xcalloc(stacks->function_count + 1, sizeof(*totals->item_of));
	for (size_t i = 0; i < stacks->function_count; i++) {
		const struct stack_function *function = function_as_leaf(stacks, i);
		uint32_t item = totals->item_of[i] =
			names_intern_pair(&keys, function->name, function->library);
		if (item == totals->count)
			totals->items[totals->count++] = (struct function_total){ function, true };
		totals->items[item].inlined &= function->inlined;
	}
}

/* The tree with its links pointing down. STACKS_TOP stands for none. */
struct links {
	uint32_t child, sibling;
};

static struct links *link_nodes(const struct stacks *stacks)
{
	struct links *links = xcalloc(stacks->node_count, sizeof(*links));
	for (uint32_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		links[i].sibling = links[stacks->nodes[i].parent].child;
		links[stacks->nodes[i].parent].child = i;
	}
	return links;
}

struct walk {
	const struct stacks *stacks;
	const struct links *links;
	const struct stack_total *below; /* by node */
	uint32_t *open_calls;		 /* by item, on the way down to the present node */
};

/* Depth first, and without recursion, as stacks may be of any depth. */
static void walk_thread(const struct walk *walk, uint32_t thread, struct function_totals *totals)
{
	const struct stack_node *nodes = walk->stacks->nodes;
	for (uint32_t at = walk->links[thread].child; at;) {
		uint32_t item = totals->item_of[nodes[at].function];
		add_to(&totals->items[item].self, nodes[at].samples, nodes[at].weight);
		if (!walk->open_calls[item]++)
			add_to(&totals->items[item].total, walk->below[at].samples,
			       walk->below[at].weight);
		uint32_t next = walk->links[at].child;
		for (; !next && at != thread; at = nodes[at].parent) {
			walk->open_calls[totals->item_of[nodes[at].function]]--;
			next = walk->links[at].sibling;
		}
		at = next;
	}
	struct function_total *frameless = &totals->items[totals->item_of[nodes[thread].function]];
	add_to(&frameless->self, nodes[thread].samples, nodes[thread].weight);
	add_to(&frameless->total, nodes[thread].samples, nodes[thread].weight);
	add_to(&totals->all, walk->below[thread].samples, walk->below[thread].weight);
}

struct function_totals function_totals_of(const struct stacks *stacks, const bool *threads)
{
	struct function_totals totals = { 0 };
	list_items(stacks, &totals);
	AUTO_FREE struct links *links = link_nodes(stacks);
	AUTO_FREE struct stack_total *below = stacks_totals(stacks);
	AUTO_FREE uint32_t *open_calls = xcalloc(totals.count + 1, sizeof(*open_calls));
	const struct walk walk = { stacks, links, below, open_calls };
	for (uint32_t at = links[STACKS_TOP].child; at; at = links[at].sibling) {
		if (!threads || threads[stacks->nodes[at].function])
			walk_thread(&walk, at, &totals);
	}
	return totals;
}

void function_totals_deinit(struct function_totals *totals)
{
	free(totals->items);
	free(totals->item_of);
}

struct neighbours function_neighbours(const struct stacks *stacks, const bool *threads,
				      const struct function_totals *totals, uint32_t item)
{
	struct neighbours found = { xcalloc(totals->count, sizeof(*found.callers)),
				    xcalloc(totals->count, sizeof(*found.callees)) };
	AUTO_FREE struct node_place {
		uint32_t item, caller, callee;
		bool is_thread, chosen, within;
	} *places = xcalloc(stacks->node_count, sizeof(*places));
	for (size_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		const struct node_place *above = &places[node->parent];
		struct node_place *place = &places[i];
		*place = *above;
		place->item = totals->item_of[node->function];
		place->is_thread = node->parent == STACKS_TOP;
		if (place->is_thread) {
			place->chosen = !threads || threads[node->function];
			continue;
		}
		if (place->item == item && !above->within) {
			place->within = true;
			place->caller = above->is_thread ? item : above->item;
		}
		if (place->item == item || above->item == item)
			place->callee = place->item;
		if (place->chosen && place->within) {
			add_to(&found.callers[place->caller], node->samples, node->weight);
			add_to(&found.callees[place->callee], node->samples, node->weight);
		}
	}
	return found;
}

void neighbours_deinit(struct neighbours *neighbours)
{
	free(neighbours->callers);
	free(neighbours->callees);
}
