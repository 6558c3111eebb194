/* Samples show only time on a CPU. This sets that against the length of a run, and a kernel trace.
 */
#include "measures/stacks/function_causes.h"

/* Of a run's length to its CPU time. Beyond the second, it mostly waits for something else. */
#define LEAST_STRETCH 1.25
#define MOST_STRETCH 12

void cause_question_offer(struct cause_question *question, int side,
			  const struct breakdown *breakdown)
{
	if (!breakdown->runs || strcmp(breakdown->kind, WAIT_KIND) != 0)
		return;
	if (!strcmp(breakdown->clock, BLOCKED_CLOCK))
		question->blocked[side] = breakdown;
	else
		question->runnable[side] = breakdown;
}

/* NaN if the trace has no such thread. */
static double time_in_a_run(const struct breakdown *breakdown, const char *name)
{
	for (size_t i = 0; name && i < breakdown->count; i++) {
		if (!strcmp(breakdown->names[i].name, name))
			return (double)breakdown->names[i].total_ns / (double)breakdown->runs;
	}
	return NAN;
}

/* The busiest thread of @side that the other's trace lacks, or NULL. Two builds of a program may
 * have different names, and so their threads have. */
static const char *own_thread(const struct function_causes *causes, int side)
{
	const struct stacks *stacks = causes->matching.sides[side]->sum;
	AUTO_FREE struct stack_total *totals = stacks_totals(stacks);
	const char *found = NULL;
	int64_t busiest = -1;
	for (uint32_t node = STACKS_TOP + 1; node < stacks->node_count; node++) {
		const char *name = stacks_function_at(stacks, node)->name;
		if (stacks->nodes[node].parent == STACKS_TOP && totals[node].weight > busiest &&
		    isnan(time_in_a_run(causes->question.blocked[!side], name))) {
			found = name;
			busiest = totals[node].weight;
		}
	}
	return found;
}

/* A thread without work sleeps longer in any longer run, so the busiest that fits is taken. One
 * that A lacks has nothing to be compared with. */
static struct longer_wait find_wait(const struct function_causes *causes, double least_ns)
{
	const struct cause_question *question = &causes->question;
	const struct stacks *stacks = causes->matching.sides[1]->sum;
	AUTO_FREE struct stack_total *totals = stacks_totals(stacks);
	const char *own[] = { own_thread(causes, 0), own_thread(causes, 1) };
	struct longer_wait found = { 0 };
	int64_t busiest = -1;
	for (uint32_t node = STACKS_TOP + 1; node < stacks->node_count; node++) {
		if (stacks->nodes[node].parent != STACKS_TOP || totals[node].weight <= busiest)
			continue;
		const char *name = stacks_function_at(stacks, node)->name;
		const char *on_a = name == own[1] ? own[0] : name;
		double runnable = time_in_a_run(question->runnable[1], name) -
				  time_in_a_run(question->runnable[0], on_a);
		double blocked = time_in_a_run(question->blocked[1], name) -
				 time_in_a_run(question->blocked[0], on_a);
		if (!(fmax(runnable, blocked) > least_ns))
			continue;
		bool for_cpu = runnable > least_ns && runnable > blocked / 2;
		found = (struct longer_wait){ name, for_cpu ? runnable : blocked, for_cpu };
		busiest = totals[node].weight;
	}
	return found;
}

/* A function may be certain where the sum of all is too noisy to be. */
static struct shift certain_cpu_change(const struct function_causes *causes)
{
	int direction = causes->question.direction;
	struct shift whole = directed(causes->whole, direction);
	if (whole.low > 0 || !causes->count || !causes->items->significant)
		return whole;
	struct shift largest = directed(causes->items->shift, direction);
	return largest.low > 0 && largest.estimate <= whole.high ? largest : whole;
}

/* Where a thread gets a quarter of a CPU, each millisecond of its work makes the run four longer.
 */
static bool is_in_step(const struct function_causes *causes, struct shift cpu, struct shift added)
{
	double stretch = causes->question.run_ns / causes->total[0];
	return stretch >= LEAST_STRETCH && stretch <= MOST_STRETCH && cpu.low > 0 &&
	       cpu.high * stretch >= added.low && cpu.estimate * stretch >= added.estimate / 2 &&
	       (!causes->wait.thread || causes->wait.for_cpu);
}

static void account_for(struct function_causes *causes, struct shift added)
{
	struct shift whole = directed(causes->whole, causes->question.direction);
	struct shift cpu = certain_cpu_change(causes);
	causes->difference = fmax(whole.estimate, cpu.estimate);
	if (cpu.low > 0 && cpu.high >= added.low)
		return;
	bool is_short = causes->question.direction > 0 && whole.estimate < added.estimate / 2 &&
			whole.high < added.estimate;
	if (is_short && causes->has_trace)
		causes->wait = find_wait(causes, (added.estimate - fmax(whole.estimate, 0)) / 2);
	if (is_in_step(causes, cpu, added)) {
		causes->account = ACCOUNT_IN_STEP;
		return;
	}
	causes->difference = fmax(causes->difference, added.estimate);
	causes->account = is_short ? ACCOUNT_SHORT : ACCOUNT_ENOUGH;
}

void function_causes_account(struct function_causes *causes)
{
	struct cause_question *question = &causes->question;
	bool in_ns = function_causes_in_ns(causes);
	if (causes->matching.work == WORK_UNKNOWN || !in_ns)
		question->added = (struct shift){ 0 };
	if (causes->matching.work == WORK_UNKNOWN)
		return;
	if (in_ns && !question->added.estimate && causes->elapsed.p <= FUNCTION_ALPHA &&
	    fabs(causes->elapsed.estimate) > question->run_ns / 50)
		question->added = causes->elapsed;
	causes->has_trace = in_ns && question->blocked[0] && question->blocked[1] &&
			    question->runnable[0] && question->runnable[1] &&
			    causes->matching.work == WORK_SAME;
	struct shift added = directed(question->added, question->direction);
	if (added.estimate > 0) {
		account_for(causes, added);
		return;
	}
	causes->difference = fmax(question->direction * causes->whole.estimate, 0);
	/* Where the length of the runs is not known, a trace may still show more than the samples.
	 */
	if (causes->has_trace && isnan(causes->elapsed.estimate))
		causes->wait = find_wait(
			causes, fmax(2 * fabs(causes->whole.estimate), causes->total[0] / 10));
}
