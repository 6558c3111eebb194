#include "measures/stacks/sampled_runs.h"

#include "base/text.h"

#define LEAVES_THAT_SHOW_A_PERIOD 4

void sampled_runs_deinit(struct sampled_runs *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		free(runs->runs[i].selves);
	free(runs->runs);
	stacks_destroy(runs->sum);
}

bool stack_weights_match(const struct stack_facts *a, const struct stack_facts *b)
{
	return a->in_ns == b->in_ns && (a->in_ns || !strcmp(a->event, b->event));
}

char *stack_weights_name(const struct stack_facts *facts)
{
	if (facts->in_ns)
		return xstrdup("CPU time");
	return *facts->event ? xasprintf("counts of %s", facts->event) : xstrdup("plain weights");
}

/* A sum that lacks one run's figure is not known. */
static void add_known(int64_t *sum, int64_t more)
{
	*sum = *sum && more ? MIN(*sum + MIN(more, STACKS_MAX_SUM), STACKS_MAX_SUM) : 0;
}

static void add_count(int64_t *sum, int64_t more)
{
	*sum = MIN(*sum + MIN(more, STACKS_MAX_SUM), STACKS_MAX_SUM);
}

static void add_facts(struct stack_facts *sum, const struct stack_facts *more)
{
	sum->kernel_hidden |= more->kernel_hidden;
	sum->copied |= more->copied;
	sum->cut_off |= more->cut_off;
	sum->fixed_duration |= more->fixed_duration;
	add_count(&sum->lost, more->lost);
	add_count(&sum->examined, more->examined);
	add_count(&sum->rooted, more->rooted);
	if ((sum->user_ns || sum->system_ns) && (more->user_ns || more->system_ns)) {
		add_count(&sum->user_ns, more->user_ns);
		add_count(&sum->system_ns, more->system_ns);
	} else {
		sum->user_ns = sum->system_ns = 0;
	}
	add_known(&sum->elapsed_ns, more->elapsed_ns);
	add_known(&sum->frames, more->frames);
}

static uint32_t copy_function(struct stacks *sum, const struct stack_function *function)
{
	if (function->kind == CODE_THREAD) {
		uint32_t thread = stacks_thread(sum, function->name, strlen(function->name));
		return sum->nodes[thread].function;
	}
	return stacks_function(sum, frame_name_of(function));
}

static int64_t common_divisor(int64_t a, int64_t b)
{
	while (b) {
		int64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

static void add_tree(struct stacks *sum, const struct stacks *stacks, struct run_of_stacks *run)
{
	AUTO_FREE struct self_weight *selves = xcalloc(stacks->function_count + 1, sizeof(*selves));
	for (size_t i = 0; i < stacks->function_count; i++)
		selves[i].function = copy_function(sum, &stacks->functions[i]);
	AUTO_FREE uint32_t *copies = xcalloc(stacks->node_count, sizeof(*copies));
	int64_t divisor = 0, leaves = 0;
	for (size_t i = STACKS_TOP + 1; i < stacks->node_count; i++) {
		const struct stack_node *node = &stacks->nodes[i];
		struct self_weight *self = &selves[node->function];
		copies[i] = stacks_child(sum, copies[node->parent], self->function);
		stacks_add(sum, copies[i], node->samples, node->weight);
		self->samples += node->samples;
		self->weight += node->weight;
		divisor = common_divisor(node->weight, divisor);
		leaves += node->weight != 0;
	}
	for (size_t i = 0; i < stacks->function_count; i++) {
		if (selves[i].weight)
			*ARRAY_PUSH(run->selves, run->self_count) = selves[i];
	}
	/* Folded stacks do not say how many samples made a weight, but many show their period. */
	if (stacks->samples)
		run->period = (double)stacks->weight / (double)stacks->samples;
	else
		run->period = leaves >= LEAVES_THAT_SHOW_A_PERIOD ? (double)divisor : 1;
}

struct error *sampled_runs_add(struct sampled_runs *runs, const struct stacks *stacks)
{
	if (!runs->sum)
		runs->sum = stacks_create();
	struct stacks *sum = runs->sum;
	if (runs->count && !stack_weights_match(&sum->facts, &stacks->facts)) {
		AUTO_FREE char *own = stack_weights_name(&stacks->facts);
		AUTO_FREE char *others = stack_weights_name(&sum->facts);
		return error_new("its stacks have %s, and those of the other runs %s", own, others);
	}
	if (stacks->weight > STACKS_MAX_SUM - sum->weight ||
	    stacks->samples > STACKS_MAX_SUM - sum->samples ||
	    stacks->node_count > STACKS_MAX_NODES - sum->node_count ||
	    stacks->function_count > STACKS_MAX_FUNCTIONS - sum->function_count)
		return error_new("its stacks are too many to add to those of the other runs");
	if (runs->count)
		add_facts(&sum->facts, &stacks->facts);
	else
		sum->facts = stacks->facts;
	struct run_of_stacks *run = ARRAY_PUSH(runs->runs, runs->count);
	*run = (struct run_of_stacks){ stacks->facts, stacks->samples, stacks->weight };
	add_tree(sum, stacks, run);
	return NULL;
}
