#include "experiment/next_step.h"

#include "base/log.h"
#include "base/path.h"
#include "base/programs.h"
#include "base/shell.h"
#include "base/text.h"

/* analyze opens a run's several captures by the start of their names, up to a dot. */
static char *operand_for(const struct store *store, const struct workload *workload,
			 const struct side *side)
{
	const struct run_record *run =
		manifest_find_run(store->manifest, workload->source, side->name, 1);
	if (!run || !run->captures.count)
		return NULL;
	AUTO_FREE char *start = xstrdup(run->captures.items[0]);
	for (size_t i = 1; i < run->captures.count; i++) {
		const char *rest;
		while (!((rest = text_after(run->captures.items[i], start)) && *rest == '.') &&
		       strchr(start, '.'))
			*strrchr(start, '.') = '\0';
	}
	return path_join(store->dir, start);
}

/* The captures of the first workload that has any: the baseline's, then another side's. */
static void choose_operands(const struct store *store, struct strlist *operands)
{
	const struct plan *plan = store->plan;
	for (size_t i = 0; i < plan->workload_count && !operands->count; i++) {
		for (size_t j = 0; j < plan->side_count && operands->count < 2; j++) {
			const struct side *side =
				&plan->sides[(plan->baseline + j) % plan->side_count];
			AUTO_FREE char *path = operand_for(store, &plan->workloads[i], side);
			if (path)
				strlist_addf(operands, "%s%s", *path == '-' ? "./" : "", path);
		}
	}
}

/* Where there is no verdict, whose report would have one. */
static void note_flame_graph(const struct store *store, const struct strlist *operands)
{
	STRBUF(words);
	if (store->dir)
		shell_add_operand(&words, store->dir);
	else
		shell_add_words(&words, operands->items, operands->count);
	log_note("For a flame graph: %sanalyze -c 'flame flame.html' %s",
		 programs_prefix("analyze"), words.data);
}

/* One round alone may say the opposite of them all. */
static void note_all_rounds(const struct store *store, bool has_causes)
{
	STRBUF(dir);
	shell_add_operand(&dir, store->dir);
	AUTO_FREE char *above = path_dir(store->dir);
	STRBUF(parent);
	shell_add_operand(&parent, above);
	if (store->plan->side_count > 1)
		log_note("Next: %sanalyze -c %s %s", programs_prefix("analyze"),
			 has_causes ? "explain" : "'verdict all'", dir.data);
	else if (store->manifest->label)
		log_note("Next, to see it among the builds beside it: %sanalyze -c history %s",
			 programs_prefix("analyze"), parent.data);
	else
		log_note(
			"Next, after a change and a second harvest: %sanalyze -c verdict %s SECOND_DIR",
			programs_prefix("analyze"), dir.data);
}

void next_step_note(const struct store *store, bool has_causes)
{
	const struct plan *plan = store->plan;
	STRLIST(operands);
	choose_operands(store, &operands);
	if (plan->options.shards && plan->side_count > 1 && plan->result_dir) {
		STRBUF(dir);
		shell_add_word(&dir, plan->result_dir);
		log_note("Next, when all shards are done: %sanalyze -c verdict %s",
			 programs_prefix("analyze"), dir.data);
	} else if (plan->settings.runs > 1 && plan->workload_count) {
		note_all_rounds(store, has_causes);
	} else if (operands.count) {
		STRBUF(words);
		shell_add_words(&words, operands.items, operands.count);
		log_note("Next: %sanalyze %s", programs_prefix("analyze"), words.data);
	}
	if (!operands.count && plan->workload_count &&
	    !plan->sides->testbed->profiler->collect.count)
		log_note("%s add -collect ftrace, app or gstreamer to see where the time goes",
			 plan->settings.runs > 1 ? "Or" : "Next:");
	if (operands.count && !has_causes && !plan->options.shards &&
	    strlist_has(&plan->sides->testbed->profiler->collect, "stacks"))
		note_flame_graph(store, &operands);
	if (operands.count == 2 && plan->settings.runs == 1)
		log_note("One run each proves little: -runs 10 gives a verdict");
}
