#include "measures/sched/lateness.h"

#include "stats/order.h"

void lateness_deinit(struct lateness *lateness)
{
	cycles_deinit(&lateness->cycles);
	free(lateness->chosen);
}

static void choose(struct lateness *lateness, bool only_late, size_t limit)
{
	const struct cycles *cycles = &lateness->cycles;
	AUTO_FREE int64_t *keys = xcalloc(cycles->count + 1, sizeof(*keys));
	AUTO_FREE const struct cycle **found = xcalloc(cycles->count + 1, sizeof(*found));
	size_t count = 0;
	for (const struct cycle *cycle = cycles->items; cycle < cycles->items + cycles->count;
	     cycle++) {
		/* A start or an exit is of interest only where nothing else is. */
		if (!cycle_is_ordinary(cycle) &&
		    (only_late ? lateness->late_count : lateness->ordinary_count))
			continue;
		if (only_late ? cycle_is_late(lateness, cycle) : cycle->took_ns > 0) {
			keys[count] = cycle->took_ns;
			found[count++] = cycle;
		}
	}
	AUTO_FREE size_t *order = order_falling(keys, count);
	lateness->chosen_count = limit ? MIN(limit, count) : count;
	lateness->chosen = xcalloc(lateness->chosen_count + 1, sizeof(*lateness->chosen));
	for (size_t i = 0; i < lateness->chosen_count; i++)
		lateness->chosen[i] = found[order[i]];
}

struct lateness lateness_find(const struct sched_trace *trace, const struct sched_task *task,
			      struct window window, struct lateness_options options)
{
	struct cycle_options pace = { options.period_ns, .strict = options.period_ns };
	struct lateness lateness = { trace, task, cycles_find(trace, task, window, pace) };
	const struct cycles *cycles = &lateness.cycles;
	lateness.deadline_ns = options.deadline_ns ? options.deadline_ns : cycles->period_ns;
	bool any_late = false;
	for (const struct cycle *cycle = cycles->items; cycle < cycles->items + cycles->count;
	     cycle++) {
		any_late |= cycle_is_late(&lateness, cycle);
		if (!cycle_is_ordinary(cycle))
			continue;
		lateness.ordinary_count++;
		lateness.pause_count += cycle->after_pause;
		lateness.late_count += cycle_is_late(&lateness, cycle);
		lateness.longest_ns = MAX(lateness.longest_ns, cycle->took_ns);
	}
	bool asked = options.period_ns || options.deadline_ns;
	choose(&lateness, asked || any_late, asked ? 0 : options.longest);
	return lateness;
}

void cycle_visit(const struct lateness *lateness, const struct cycle *cycle,
		 struct root_visitor visitor)
{
	const struct sched_trace *trace = lateness->trace;
	if (cycle->due_ns < cycle->woken_ns)
		roots_visit_overdue(trace, lateness->task, cycle->rest, cycle->due_ns, visitor);
	if (cycle_is_ordinary(cycle)) {
		roots_visit(trace, lateness->task, cycle->woken_ns, cycle->end_ns, visitor);
		return;
	}
	struct sched_walk walk = sched_walk(trace, lateness->task, cycle->woken_ns, cycle->end_ns);
	for (struct sched_piece piece; sched_walk_next(&walk, &piece);) {
		if (sched_is_waiting(piece.state))
			roots_visit(trace, lateness->task, piece.start_ns, piece.end_ns, visitor);
	}
}

/* A thread that catches up without a rest does the work of each period that has passed. Where the
 * usual work alone is too much, it is the cause. */
int64_t cycle_usual_work(const struct lateness *lateness, const struct cycle *cycle)
{
	const struct cycles *cycles = &lateness->cycles;
	if (!cycle_is_late(lateness, cycle) || cycles->usual_ran_ns >= lateness->deadline_ns)
		return 0;
	bool catches_up = cycles->period_ns > cycles->usual_ran_ns;
	int64_t periods = catches_up ? MAX(cycle->took_ns / cycles->period_ns, 1) : 1;
	return MIN(periods * cycles->usual_ran_ns, cycle->ran_ns);
}

void late_causes_deinit(struct late_causes *causes)
{
	late_causes_clear(causes);
	names_deinit(&causes->names);
	free(causes->name_ids);
}

void late_causes_clear(struct late_causes *causes)
{
	free(TAKE(causes->items));
	causes->count = 0;
	causes->total_ns = 0;
	names_deinit(&causes->keys);
}

static uint32_t name_id(struct late_causes *causes, uint32_t task)
{
	if (!causes->name_ids)
		causes->name_ids = xcalloc(causes->trace->task_count, sizeof(*causes->name_ids));
	const char *name = causes->trace->tasks[task].name;
	if (!causes->name_ids[task])
		causes->name_ids[task] = names_intern(&causes->names, name, strlen(name)) + 1;
	return causes->name_ids[task];
}

static struct late_cause *find_cause(struct late_causes *causes, const struct root *root)
{
	uint32_t key[CHAIN_MAX_THREADS + 1];
	key[0] =
		root->kind + (root_is_holder(root) ? name_id(causes, root->other) * ROOT_KINDS : 0);
	for (size_t i = 1; i < root->chain.length; i++)
		key[i] = name_id(causes, root->chain.threads[i]);
	uint32_t index =
		names_intern(&causes->keys, (const char *)key, root->chain.length * sizeof(*key));
	if (index == causes->count)
		ARRAY_PUSH(causes->items, causes->count)->longest = *root;
	return &causes->items[index];
}

void late_causes_add(struct late_causes *causes, const struct root *root)
{
	int64_t ns = root->end_ns - root->start_ns;
	if (root->kind == ROOT_RAN && root->chain.length == 1) {
		int64_t usual_ns = MIN(ns, causes->usual_ns);
		causes->usual_ns -= usual_ns;
		ns -= usual_ns;
	}
	if (!ns)
		return;
	struct late_cause *cause = find_cause(causes, root);
	cause->pooled |= root_task(root) != root_task(&cause->longest);
	if (ns > cause->longest.end_ns - cause->longest.start_ns)
		cause->longest = *root;
	cause->ns += ns;
	cause->cycles += cause->last_round != causes->round;
	cause->last_round = causes->round;
	causes->total_ns += ns;
}

static void add_root(void *causes, const struct root *root)
{
	late_causes_add(causes, root);
}

void late_causes_add_cycle(struct late_causes *causes, const struct lateness *lateness,
			   const struct cycle *cycle)
{
	causes->round++;
	causes->usual_ns = cycle_usual_work(lateness, cycle);
	cycle_visit(lateness, cycle, (struct root_visitor){ add_root, causes, &causes->hints });
	causes->usual_ns = 0;
}

static int by_falling_time(const void *a, const void *b)
{
	const struct late_cause *left = a, *right = b;
	if (left->ns != right->ns)
		return left->ns < right->ns ? 1 : -1;
	return left->longest.start_ns < right->longest.start_ns ? -1 : 1;
}

void late_causes_sort(struct late_causes *causes)
{
	if (causes->count)
		qsort(causes->items, causes->count, sizeof(*causes->items), by_falling_time);
}
