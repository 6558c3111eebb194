/*
 * The stacks of all runs of one side. Their trees are added up, and of each run only the self time
 * of each function stays, which is what an interval over runs needs.
 */
#pragma once

#include "model/stacks.h"

struct run_of_stacks {
	struct stack_facts facts;
	int64_t samples, weight;
	double period; /* the weight of one sample */
	struct self_weight {
		uint32_t function; /* of the sum */
		int64_t samples, weight;
	} * selves;
	size_t self_count;
};

/* A zeroed struct has no runs. */
struct sampled_runs {
	struct stacks *sum; /* its facts are sums too, or hold for some run */
	struct run_of_stacks *runs;
	size_t count;
};

void sampled_runs_deinit(struct sampled_runs *runs);

/* Fails, and adds no run, if its weights do not add to those of the others. */
MUST_CHECK struct error *sampled_runs_add(struct sampled_runs *runs, const struct stacks *stacks);

/* Whether the weights of the two mean the same. */
bool stack_weights_match(const struct stack_facts *a, const struct stack_facts *b);
/* What they are, for a sentence: "CPU time", "counts of cycles". The caller frees it. */
char *stack_weights_name(const struct stack_facts *facts);

/* What makes up for the samples that were lost, if they were like the others. */
static inline double loss_factor(const struct stack_facts *facts, int64_t samples)
{
	return samples ? 1 + (double)facts->lost / (double)samples : 1;
}
