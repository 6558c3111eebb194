#include "measures/stacks/flames.h"

#include "measures/stacks/functions.h"
#include "measures/stacks/hints.h"

#define KEPT_LEAF_FRAMES 31
#define KEPT_ROOT_FRAMES (FLAME_MAX_DEPTH - KEPT_LEAF_FRAMES - 1)
#define BROKEN_STACKS " Many stacks end before their root, so callers are missing."

/* How a function of the stacks is drawn. */
struct function_drawing {
	uint32_t function; /* of the flame graph */
	bool hidden;	   /* unless it is the leaf */
	bool merges;	   /* with a caller that is the same */
	double scale;	   /* of its own weights */
};

/* Of a node. */
struct frame_place {
	uint32_t depth;
	uint32_t shown;	 /* the nearest node, from itself upwards, that has a frame of its own */
	uint32_t frame;	 /* if it is not too deep */
	uint32_t anchor; /* the last frame above it that a stack of any depth keeps */
};

struct tree {
	const struct stacks *stacks;
	const struct function_drawing *drawings;
	struct frame_place *places;
};

static uint32_t function_at(const struct tree *tree, uint32_t node)
{
	return tree->drawings[tree->stacks->nodes[node].function].function;
}

static uint32_t add_deep_stack(struct flame *flame, const struct tree *tree,
			       const struct frame_place *leaf)
{
	uint32_t chain[KEPT_LEAF_FRAMES], node = leaf->shown;
	for (size_t i = KEPT_LEAF_FRAMES; i--;) {
		chain[i] = function_at(tree, node);
		node = tree->places[tree->stacks->nodes[node].parent].shown;
	}
	uint32_t frame =
		flame_callee(flame, leaf->anchor, flame_function(flame, "(more calls)", ""));
	for (size_t i = 0; i < KEPT_LEAF_FRAMES; i++)
		frame = flame_callee(flame, frame, chain[i]);
	return frame;
}

static void add_tree(struct flame *flame, int side, const struct stacks *stacks,
		     const struct function_drawing *drawings)
{
	AUTO_FREE struct frame_place *places = xcalloc(stacks->node_count, sizeof(*places));
	const struct tree tree = { stacks, drawings, places };
	for (uint32_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		const struct function_drawing *drawing = &drawings[node->function];
		struct frame_place *place = &places[i];
		*place = places[node->parent];
		bool merged = drawing->merges && place->depth &&
			      function_at(&tree, place->shown) == drawing->function;
		if (!drawing->hidden && !merged) {
			place->shown = i;
			if (++place->depth <= FLAME_MAX_DEPTH)
				place->frame = flame_callee(flame, place->frame, drawing->function);
			if (place->depth == KEPT_ROOT_FRAMES)
				place->anchor = place->frame;
		}
		if (!node->weight || drawing->scale <= 0)
			continue;
		uint32_t frame =
			place->depth > FLAME_MAX_DEPTH ? add_deep_stack(flame, &tree, place)
			: drawing->hidden ? flame_callee(flame, place->frame, drawing->function)
					  : place->frame;
		flame->frames[frame].self[side] += (double)node->weight * drawing->scale;
	}
}

static struct flame *create(const struct stack_facts *facts, const char *title, const char *per)
{
	struct flame *flame = flame_create();
	flame->title = arena_strdup(&flame->arena, title);
	flame->unit = facts->in_ns ? UNIT_NS : UNIT_NUMBER;
	AUTO_FREE char *weights = stack_weights_name(facts);
	flame->measure = arena_printf(&flame->arena, "%s%s", weights, per);
	return flame;
}

struct flame *flame_of_stacks(const struct stacks *stacks, size_t runs, const char *title)
{
	AUTO_FREE char *per = xasprintf(" per run, the mean of %zu", runs);
	struct flame *flame = create(&stacks->facts, title, runs > 1 ? per : "");
	AUTO_FREE struct function_drawing *drawings =
		xcalloc(stacks->function_count + 1, sizeof(*drawings));
	for (size_t i = 0; i < stacks->function_count; i++) {
		const struct stack_function *function = &stacks->functions[i];
		const struct stack_function *shown = *function->name ? function : &no_frame;
		drawings[i] = (struct function_drawing){
			flame_function(flame, shown->name, shown->library), !*function->name,
			!function->named, 1.0 / (double)runs
		};
	}
	add_tree(flame, 0, stacks, drawings);
	flame->caveats = stacks_are_broken(stacks) ? BROKEN_STACKS : NULL;
	return flame;
}

static void add_side(struct flame *flame, const struct matching *matching, int side,
		     const uint32_t *functions)
{
	const struct stacks *stacks = matching->sides[side]->sum;
	const uint32_t *row_of = matching->row_of[side];
	AUTO_FREE double *sums = xcalloc(matching->count + 1, sizeof(*sums));
	for (size_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		uint32_t row = row_of[stacks->nodes[i].function];
		if (row != NO_ROW)
			sums[row] += (double)stacks->nodes[i].weight;
	}
	AUTO_FREE struct function_drawing *drawings =
		xcalloc(stacks->function_count + 1, sizeof(*drawings));
	for (size_t i = 0; i < stacks->function_count; i++) {
		uint32_t row = row_of[i];
		drawings[i].hidden = row == NO_ROW || stacks->functions[i].kind == CODE_THREAD;
		if (row == NO_ROW)
			continue;
		drawings[i].function = functions[row];
		drawings[i].merges = matching->rows[row].is_library;
		drawings[i].scale = sums[row] > 0 ? matching->rows[row].mean[side] / sums[row] : 0;
	}
	add_tree(flame, side, stacks, drawings);
	/* Time that was measured and not sampled, as the kernel's may be, has no callers. */
	for (size_t row = 0; row < matching->count; row++) {
		if (sums[row] > 0 || matching->rows[row].mean[side] <= 0)
			continue;
		uint32_t frame = flame_callee(flame, FLAME_ROOT, functions[row]);
		flame->frames[frame].self[side] += matching->rows[row].mean[side];
	}
}

/* As the graph of one side calls it. */
static uint32_t function_of_row(struct flame *flame, const struct function_row *row)
{
	bool bracket = row->is_library && *row->name != '[';
	AUTO_FREE char *name = xasprintf(bracket ? "[%s]" : "%s", row->name);
	return flame_function(flame, name, row->library);
}

static const char *caveats_of(const struct matching *matching, struct arena *arena)
{
	STRBUF(text);
	if (stacks_are_broken(matching->sides[0]->sum) ||
	    stacks_are_broken(matching->sides[1]->sum))
		strbuf_adds(&text, BROKEN_STACKS);
	if (!matching_has_repeats(matching))
		strbuf_adds(&text, " A side has only one run, so what differs from run to run may "
				   "pass for a change.");
	for (size_t i = 0; i < matching->notes.count; i++)
		strbuf_addf(&text, " %s", matching->notes.items[i]);
	return arena_strdup(arena, strbuf_text(&text));
}

struct flame *flame_of_causes(const struct function_causes *causes, const char *title)
{
	static const char *const per[] = {
		[WORK_SAME] = " per run",
		[WORK_FRAMES] = " for as many frames as a run of A has",
		[WORK_RATE] = " for as much work as a run of A does",
		[WORK_UNKNOWN] = " in runs of equal length, whose work is not known",
	};
	const struct matching *matching = &causes->matching;
	struct flame *flame = create(&matching->sides[0]->sum->facts, title, per[matching->work]);
	flame->caveats = caveats_of(matching, &flame->arena);
	AUTO_FREE uint32_t *functions = xcalloc(matching->count + 1, sizeof(*functions));
	for (size_t row = 0; row < matching->count; row++)
		functions[row] = function_of_row(flame, &matching->rows[row]);
	for (size_t i = 0; i < causes->count; i++) {
		const struct function_cause *cause = &causes->items[i];
		if (cause->significant)
			flame->functions[functions[cause->row - matching->rows]].change =
				cause->shift.estimate > 0 ? 1 : -1;
	}
	for (int side = 0; side < 2; side++) {
		flame->sides[side] =
			arena_strdup(&flame->arena, causes->question.matching.labels[side]);
		add_side(flame, matching, side, functions);
	}
	return flame;
}
