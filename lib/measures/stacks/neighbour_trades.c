/*
 * What the call tree says of a function whose self time changed: who called it, and whether the
 * time only came from a neighbour. A compiler that stops inlining moves time from a caller to a
 * callee, and so does a new name for old code. Either leaves a call that only one side makes.
 */
#include "measures/stacks/function_causes.h"

enum {
	CALL_ON_A = 1 << 0,
	CALL_ON_B = 1 << 1,
	SHARES_A_CALLER = 1 << 2,
};

static uint32_t row_at(const struct matching *matching, int side, uint32_t node)
{
	const struct stacks *stacks = matching->sides[side]->sum;
	return stacks_function_at(stacks, node)->kind == CODE_THREAD
		       ? NO_ROW
		       : matching->row_of[side][stacks->nodes[node].function];
}

/* For each row, how it lies to @own. The caller frees it. */
static uint8_t *find_relations(const struct matching *matching, uint32_t own)
{
	uint8_t *relations = xcalloc(matching->count, 1);
	/* The last stands for a thread, which calls all that has no call graph. */
	AUTO_FREE bool *calls_own = xcalloc(matching->count + 1, sizeof(*calls_own));
	for (int pass = 0; pass < 4; pass++) {
		int side = pass % 2;
		const struct stacks *stacks = matching->sides[side]->sum;
		for (uint32_t node = STACKS_TOP + 1; node < stacks->node_count; node++) {
			uint32_t callee = row_at(matching, side, node);
			if (callee == NO_ROW)
				continue;
			uint32_t caller = row_at(matching, side, stacks->nodes[node].parent);
			bool *is_caller = &calls_own[caller == NO_ROW ? matching->count : caller];
			*is_caller |= callee == own;
			if (caller != NO_ROW && (caller == own || callee == own))
				relations[caller == own ? callee : caller] |= CALL_ON_A << side;
			if (pass >= 2 && *is_caller)
				relations[callee] |= SHARES_A_CALLER;
		}
	}
	return relations;
}

static bool is_one_sided(const struct function_row *row)
{
	return row->seen[0] != row->seen[1];
}

/* Without frame pointers a callee may seem to be its caller's sibling, which is the looser sign. */
static bool may_trade(const struct function_cause *cause, const struct function_cause *other,
		      uint8_t relation, bool loosely)
{
	const struct function_row *own = cause->row, *row = other->row;
	if (!other->significant && !is_one_sided(row))
		return false;
	uint8_t calls = relation & (CALL_ON_A | CALL_ON_B);
	if (calls == CALL_ON_A || calls == CALL_ON_B)
		return true;
	if (!strcmp(own->name, row->name) ||
	    (own->stripped != row->stripped && !strcmp(own->library, row->library)))
		return is_one_sided(own) || is_one_sided(row);
	if (!loosely || !other->significant ||
	    fabs(other->shift.estimate) < fabs(cause->shift.estimate) / 2)
		return false;
	return (is_one_sided(own) && is_one_sided(row)) ||
	       (relation & SHARES_A_CALLER && (is_one_sided(own) || is_one_sided(row)));
}

static void find_trade(struct function_causes *causes, struct function_cause *cause, bool loosely,
		       bool *taken)
{
	const struct matching *matching = &causes->matching;
	AUTO_FREE uint8_t *relations = find_relations(matching, cause->row - matching->rows);
	RUN_SERIES(together, matching);
	run_series_add_row(&together, cause->row, 1);
	double left = fabs(cause->shift.estimate), most = 0;
	for (size_t i = 0; i < causes->count && left > 0; i++) {
		struct function_cause *other = &causes->items[i];
		if (taken[i] || other->shift.estimate * cause->shift.estimate >= 0 ||
		    !may_trade(cause, other, relations[other->row - matching->rows], loosely))
			continue;
		double size = fabs(other->shift.estimate);
		/* One that lost far more may have given to several. */
		taken[i] = size < 2 * left;
		left -= size;
		run_series_add_row(&together, other->row, 1);
		if (other->significant)
			other->standing = STANDING_MOVED;
		if (size > most)
			cause->partner = other->row;
		most = fmax(most, size);
	}
	if (!cause->partner)
		return;
	cause->net = run_series_shift(&together);
	if (cause->net.p > FUNCTION_ALPHA || cause->net.estimate * cause->shift.estimate <= 0)
		cause->standing = STANDING_MOVED;
}

void function_causes_find_trades(struct function_causes *causes)
{
	/* In equal time, every function loses what another gains. */
	if (causes->matching.work == WORK_UNKNOWN)
		return;
	AUTO_FREE bool *taken = xcalloc(causes->count + 1, sizeof(*taken));
	for (int loosely = 0; loosely < 2; loosely++) {
		for (size_t i = 0; i < causes->count; i++) {
			struct function_cause *cause = &causes->items[i];
			if (cause->standing == STANDING_CAUSE && !cause->partner)
				find_trade(causes, cause, loosely, taken);
		}
	}
}

/* The nearest function above @node that tells the reader where to look, or NO_ROW. */
static uint32_t caller_from(const struct matching *matching, int side, uint32_t own, uint32_t node,
			    uint32_t inherited)
{
	uint32_t id = row_at(matching, side, node);
	if (id == NO_ROW)
		return inherited;
	const struct function_row *row = &matching->rows[id];
	if (id == own || row->kind == CODE_KERNEL)
		return inherited;
	/* An address in no file is where a chain of frame pointers went astray. */
	return strcmp(row->library, UNKNOWN_LIBRARY) || !row->is_library ? id : NO_ROW;
}

void function_cause_find_caller(const struct function_causes *causes, struct function_cause *cause)
{
	const struct matching *matching = &causes->matching;
	uint32_t own = cause->row - matching->rows;
	AUTO_FREE double *changes = xcalloc(matching->count, sizeof(*changes));
	for (int side = 0; side < 2; side++) {
		const struct stacks *stacks = matching->sides[side]->sum;
		AUTO_FREE uint32_t *callers = xcalloc(stacks->node_count, sizeof(*callers));
		callers[STACKS_TOP] = NO_ROW;
		double sum = 0;
		for (uint32_t node = STACKS_TOP + 1; node < stacks->node_count; node++) {
			callers[node] = caller_from(matching, side, own, node,
						    callers[stacks->nodes[node].parent]);
			sum += row_at(matching, side, node) == own
				       ? (double)stacks->nodes[node].weight
				       : 0;
		}
		double scale = sum > 0 ? cause->row->mean[side] / sum * (side ? 1 : -1) : 0;
		for (uint32_t node = STACKS_TOP + 1; node < stacks->node_count; node++) {
			if (row_at(matching, side, node) == own && callers[node] != NO_ROW)
				changes[callers[node]] +=
					scale * (double)stacks->nodes[node].weight;
		}
	}
	double most = 0.5;
	for (size_t i = 0; i < matching->count; i++) {
		if (changes[i] / cause->shift.estimate > most) {
			most = changes[i] / cause->shift.estimate;
			cause->caller = &matching->rows[i];
		}
	}
}
