#include "measures/stacks/hints.h"

#include "measures/stacks/sampled_runs.h"
#include "report/columns.h"

#include <inttypes.h>

#define NOTABLE_SHARE 0.05
#define NOTABLE_LOSS 0.01
#define LEAST_ROOTED 0.5
#define MOST_GAP 0.1 /* between the samples and the CPU time */
#define GAP_SLACK_SAMPLES 20

#define SHARE_TEXT(part, whole) PERCENT_TEXT(100 * (double)(part) / (double)(whole))

bool stacks_are_broken(const struct stacks *stacks)
{
	return (double)stacks->facts.rooted < LEAST_ROOTED * (double)stacks->facts.examined;
}

static void add_nameless(const struct stacks *stacks, const char *label, struct report *report)
{
	AUTO_FREE int64_t *selves = xcalloc(stacks->function_count + 1, sizeof(*selves));
	for (size_t i = STACKS_TOP + 1; i < stacks->node_count; i++)
		selves[stacks->nodes[i].function] += stacks->nodes[i].weight;
	for (size_t i = 0; i < stacks->function_count; i++) {
		const struct stack_function *function = &stacks->functions[i];
		if (function->named || !selves[i] ||
		    (double)selves[i] < NOTABLE_SHARE * (double)stacks->weight)
			continue;
		struct quantity share = quantity_text(
			100 * (double)selves[i] / (double)stacks->weight, UNIT_PERCENT);
		if (function->kind == CODE_GENERATED)
			report_note(report, "%s: %s is in generated code; " GENERATED_ADVICE ".",
				    label, share.text);
		else if (function->kind == CODE_KERNEL)
			report_note(report,
				    "%s: %s is in the kernel, whose names need a /proc/kallsyms "
				    "with addresses, as root sees it.",
				    label, share.text);
		else if (!strcmp(function->library, UNKNOWN_LIBRARY))
			report_note(report, "%s: %s is in code of no known file.", label,
				    share.text);
		else
			report_note(report,
				    "%s: %s is in code of %s that has no names; " NAMES_ADVICE ".",
				    label, share.text, function->library);
	}
}

static void add_gap(const struct stacks *stacks, const char *label, struct report *report)
{
	const struct stack_facts *facts = &stacks->facts;
	double cpu_ns =
		(double)facts->user_ns + (facts->kernel_hidden ? 0 : (double)facts->system_ns);
	if (!facts->in_ns || !stacks->samples || !cpu_ns)
		return;
	double sampled_ns = (double)stacks->weight * loss_factor(facts, stacks->samples);
	double slack_ns = GAP_SLACK_SAMPLES * (double)stacks->weight / (double)stacks->samples;
	if (fabs(sampled_ns - cpu_ns) > MOST_GAP * cpu_ns + slack_ns)
		report_warning(report, "%s: the samples add up to %s, but the %s time was %s; %s",
			       label, TIME_TEXT(sampled_ns), facts->kernel_hidden ? "user" : "CPU",
			       TIME_TEXT(cpu_ns),
			       sampled_ns < cpu_ns
				       ? "samples are missing, or threads were too short for one"
				       : "a virtual machine may have been held up");
}

void stacks_add_hints(const struct stacks *stacks, const char *label, struct report *report)
{
	const struct stack_facts *facts = &stacks->facts;
	double taken = (double)stacks->samples + (double)facts->lost;
	if ((double)facts->lost > NOTABLE_LOSS * taken)
		report_warning(report,
			       "%s: %" PRId64
			       " samples were lost, %s of all; sample at a lower rate",
			       label, facts->lost, SHARE_TEXT(facts->lost, taken));
	add_gap(stacks, label, report);
	add_nameless(stacks, label, report);
	if (stacks_are_broken(stacks))
		report_note(report,
			    "%s: only %s of the stacks reach their root, so callers and totals are "
			    "incomplete, though self times are right; %s.",
			    label, SHARE_TEXT(facts->rooted, facts->examined),
			    facts->copied ? "the copies were too short, or code lacks unwind tables"
					  : COPIES_ADVICE);
	if (!facts->kernel_hidden)
		return;
	STRBUF(amount);
	if (facts->system_ns)
		strbuf_addf(&amount, " (%s of the CPU time)",
			    SHARE_TEXT(facts->system_ns,
				       (double)facts->user_ns + (double)facts->system_ns));
	report_note(report,
		    "%s: the kernel%s was not sampled; that takes root, or "
		    "kernel.perf_event_paranoid=1.",
		    label, strbuf_text(&amount));
}
