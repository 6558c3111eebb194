#include "experiment/next_step.h"

#include "base/log.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/suite.h"

/* analyze reads a run's several captures as one from a directory that holds nothing else. */
static char *operand_for(const struct store *store, const struct workload *workload,
			 const struct side *side)
{
	const struct run_record *run =
		manifest_find_run(store->manifest, workload->source, side->name, 1);
	if (!run || !run->captures.count)
		return NULL;
	if (run->captures.count > 1 && store->plan->options.single_board) {
		AUTO_FREE char *dir = store_side_dir(store, side);
		STRLIST(files);
		error_destroy(path_list(dir, &files));
		if (files.count == run->captures.count + run->attachments.count)
			return TAKE(dir);
		log_note("To analyze the %zu captures of a run together, give it a new -out DIR",
			 run->captures.count);
	}
	return path_join(store->dir, run->captures.items[0]);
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

void next_step_note(const struct store *store)
{
	const struct plan *plan = store->plan;
	STRLIST(operands);
	choose_operands(store, &operands);
	if (plan->options.shards && plan->side_count > 1 && plan->result_dir) {
		STRBUF(dir);
		shell_add_word(&dir, plan->result_dir);
		log_note("Next, when all shards are done: %sanalyze -c verdict %s",
			 suite_prefix("analyze"), dir.data);
	} else if (operands.count) {
		STRBUF(words);
		shell_add_words(&words, operands.items, operands.count);
		log_note("Next: %sanalyze %s", suite_prefix("analyze"), words.data);
	} else if (plan->settings.command && !plan->sides->station->profiler->collect.count) {
		log_note("Next: add -collect ftrace, app or gstreamer to see where the time goes");
	}
	if (operands.count == 2 && plan->settings.runs == 1)
		log_note("One run each proves little: -runs 10 gives a verdict");
}
