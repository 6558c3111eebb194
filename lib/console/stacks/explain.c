#include "console/stacks/commands.h"

#include "measures/summarise.h"

const struct command_option option_split = {
	.name = "by",
	.type = OPTION_CHOICE,
	.help = "split the time of sampled stacks, by function (the default) or by library",
	.choices = CHOICES("function", "library"),
};

struct lone_run {
	struct sampled_runs sampled;
	struct summary *summary; /* of the kernel trace beside it, or NULL */
};

static void lone_run_deinit(struct lone_run *run)
{
	sampled_runs_deinit(&run->sampled);
	summary_destroy(run->summary);
}

static struct error *take_run(const struct query *query, int side, struct lone_run *run,
			      struct cause_question *question)
{
	const struct view *view = &query->views.items[side];
	question->matching.labels[side] = view->label;
	TRY(sampled_runs_add(&run->sampled, view->stacks));
	const struct capture *trace = operand_find(&query->workspace->operands[side], PART_SCHED);
	if (!trace)
		return NULL;
	run->summary = summary_create();
	const struct run_summary *summary = summary_add_run(run->summary);
	struct view of_trace = view_of(&trace->parts, PART_SCHED, trace->label);
	sched_summarise(&of_trace, run->summary);
	for (size_t i = 0; i < summary->breakdown_count; i++)
		cause_question_offer(question, side, &summary->breakdowns[i]);
	return NULL;
}

struct error *stacks_add_causes(const struct query *query, struct report *report)
{
	struct cause_question question = { .matching.by = query_integer(query, &option_split,
									BY_FUNCTION) };
	CLEANUP(lone_run_deinit) struct lone_run a = { 0 };
	CLEANUP(lone_run_deinit) struct lone_run b = { 0 };
	TRY(take_run(query, 0, &a, &question));
	TRY(take_run(query, 1, &b, &question));
	AUTO(function_causes) *causes = NULL;
	TRY(function_causes_find(&a.sampled, &b.sampled, &question, &causes));
	function_causes_add_findings(causes, SAY_ALL, report);
	if (query->on_page)
		function_causes_add_plot(causes, report);
	function_causes_add_table(causes, NULL, query_row_limits(query), report);
	return NULL;
}

const struct contribution stacks_explain = {
	.causes = stacks_add_causes,
	.options = OPTIONS(&option_split),
	.help = "The self time of sampled stacks is split by function or by library, for equal work.",
};
