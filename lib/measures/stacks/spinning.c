/*
 * A thread that waits by spinning takes more CPU time in any longer run, whatever made that longer.
 * Its samples look just like those of a thread that sets the pace, so neither is called the cause
 * without a doubt.
 */
#include "measures/stacks/function_causes.h"

#define LEAST_OF_ITS_THREAD (2.0 / 3)
#define LEAST_ELSEWHERE 0.15
#define LEAST_OF_A_RUN 0.05

/* Whether on A the row is most of what some threads do, while others work too. Threads of one name
 * are told apart by their first functions, where the stacks reach those. */
static bool has_threads_to_itself(const struct matching *matching, const struct function_row *row)
{
	const struct stacks *stacks = matching->sides[0]->sum;
	AUTO_FREE uint32_t *thread_of = xcalloc(stacks->node_count, sizeof(*thread_of));
	AUTO_FREE struct thread_weights {
		double own, all;
	} *threads = xcalloc(stacks->node_count, sizeof(*threads));
	for (uint32_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		bool begins =
			node->parent == STACKS_TOP ||
			!strcmp(stacks_function_at(stacks, node->parent)->name, "start_thread");
		thread_of[i] = begins ? i : thread_of[node->parent];
		threads[thread_of[i]].all += (double)node->weight;
		if (matching->row_of[0][node->function] == row - matching->rows)
			threads[thread_of[i]].own += (double)node->weight;
	}
	double own = 0, apart = 0, elsewhere = 0;
	for (uint32_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		own += threads[i].own;
		if (threads[i].own >= LEAST_OF_ITS_THREAD * threads[i].all)
			apart += threads[i].own;
		else
			elsewhere += threads[i].all;
	}
	return apart > own / 2 && elsewhere >= LEAST_ELSEWHERE * (double)stacks->weight;
}

/* It cannot be told from having grown by the same factor as the run. */
static bool keeps_pace(const struct function_causes *causes, const struct function_cause *cause)
{
	int direction = causes->question.direction;
	struct shift run =
		isnan(causes->elapsed.estimate) ? causes->question.added : causes->elapsed;
	double share = cause->row->mean[0] / causes->question.run_ns;
	return isfinite(share) && share >= LEAST_OF_A_RUN &&
	       directed(cause->shift, direction).low <= 1.1 * share * directed(run, direction).high;
}

void function_causes_find_spinning(struct function_causes *causes)
{
	if (!function_causes_in_ns(causes) || causes->matching.work == WORK_UNKNOWN)
		return;
	double firm = 0, spun = 0;
	for (size_t i = 0; i < causes->count; i++) {
		struct function_cause *cause = &causes->items[i];
		if (cause->standing != STANDING_CAUSE)
			continue;
		cause->may_spin = !cause->row->is_library && keeps_pace(causes, cause) &&
				  has_threads_to_itself(&causes->matching, cause->row);
		*(cause->may_spin ? &spun : &firm) += fabs(cause->net.estimate);
	}
	/* Where other functions explain the longer run, the doubt is settled. */
	if (!spun ||
	    firm < fmin(causes->difference, fabs(causes->question.added.estimate) ?: spun) / 2)
		return;
	causes->difference = fmax(causes->difference - spun, firm);
	for (size_t i = 0; i < causes->count; i++) {
		if (causes->items[i].may_spin)
			causes->items[i].standing = STANDING_ALIKE;
	}
}
