#include "console/catalogue.h"

#include "console/culprit_commands.h"
#include "console/directory.h"
#include "console/gl/commands.h"
#include "console/history_commands.h"
#include "console/pipeline/commands.h"
#include "console/range.h"
#include "console/sched/commands.h"
#include "console/spans/commands.h"
#include "console/stacks/commands.h"
#include "console/stacks/flame.h"
#include "console/verdict_commands.h"

#include <assert.h>

static struct error *run_quit(const struct query *query, struct report *report)
{
	(void)report;
	query->workspace->finished = true;
	return NULL;
}

static const struct command quit_command = {
	.name = "quit",
	.alias = "exit",
	.summary = "leave; so does Ctrl-D",
	.run = run_quit,
};

static const char *operand_label(const struct operand *operand)
{
	return operand->directory ? operand->directory
				  : text_or(operand->run_directory, operand->captures[0]->label);
}

static struct error *run_swap(const struct query *query, struct report *report)
{
	if (query->workspace->count < 2)
		return NULL;
	struct operand *operands = query->workspace->operands, first = operands[0];
	operands[0] = operands[1];
	operands[1] = first;
	report_note(report, "Done: profile1 = %s, profile2 = %s", operand_label(&operands[0]),
		    operand_label(&operands[1]));
	return NULL;
}

static bool has_two_operands(const struct query *query)
{
	return query->workspace->count > 1;
}

static const struct command swap_command = {
	.name = "swap-prof",
	.summary = "exchange p1 and p2",
	.applies = has_two_operands,
	.compares = true,
	.run = run_swap,
};

/* These need no part. */
static const struct command *const session_commands[] = {
	&help_command, &quit_command, &swap_command, &verdict_command, NULL,
};

/* These stand in for the common ones where an operand is a directory of runs. */
static const struct command *const directory_commands[] = {
	&directory_prof_command,  &directory_functions_command,
	&directory_flame_command, &culprit_command,
	&history_command,	  &verdict_explain_command,
	&verdict_report_command,  NULL,
};

/* Of those that answer one question for a part, the first is the one to suggest. */
static const struct command *const part_commands[] = {
	&show_prof_command,
	&explain_command,
	&plot_command,
	&export_command,
	&report_command,
	&time_range_command,
	/* frames and GL calls */
	&frame_range_command,
	&frame_stats_command,
	&show_calls_command,
	&call_stats_command,
	&list_calls_command,
	&show_frames_command,
	&show_frame_details_command,
	&show_programs_command,
	&compare_profiles_command,
	&plot_calls_command,
	&plot_frame_time_command,
	/* pipelines */
	&pipeline_bottleneck_command,
	&pipeline_buffers_command,
	&pipeline_cpus_command,
	&pipeline_detections_command,
	&pipeline_elements_command,
	&pipeline_graph_command,
	&pipeline_latency_command,
	&pipeline_pads_command,
	&pipeline_queues_command,
	&pipeline_records_command,
	&pipeline_threads_command,
	/* spans and counters */
	&show_spans_command,
	&list_spans_command,
	&show_counters_command,
	&show_calculators_command,
	&chain_latency_command,
	&critical_path_command,
	&spans_records_command,
	&split_spans_command,
	/* the scheduler and GPU jobs */
	&sched_show_tasks_command,
	&sched_show_cpus_command,
	&sched_show_interrupts_command,
	&sched_latency_command,
	&sched_blame_command,
	&sched_why_late_command,
	&sched_list_latency_command,
	&sched_task_states_command,
	&sched_show_gpu_command,
	&sched_plot_latency_command,
	/* stacks */
	&show_functions_command,
	&flame_command,
	NULL,
};

static unsigned parts_needed(const struct command *command)
{
	return command->common ? parts_contributing(command->common) : command->needs;
}

/* One part explains or plots. The other common commands are about all. */
unsigned usage_contributors(const struct usage *usage)
{
	enum common_command common = usage->command->common;
	unsigned parts = common == EXPLAIN || common == PLOT ? PART_BIT(usage->part) : usage->parts;
	return common ? parts & parts_contributing(common) : 0;
}

char *usage_help(const struct usage *usage)
{
	STRBUF(text);
	strbuf_adds(&text, text_or(usage->command->help, ""));
	FOR_EACH_PART(kind, usage_contributors(usage)) {
		const char *help = part_consoles[kind]->to[usage->command->common]->help;
		if (help)
			strbuf_addf(&text, "%s%s", text.length ? "\n\n" : "", help);
	}
	return strbuf_take(&text);
}

/* The first of a name stays. */
static void add_options(struct usage *usage, const struct command_option *const *options,
			bool only_required)
{
	for (; options && *options; options++) {
		size_t at = 0;
		while (usage->options[at] && strcmp(usage->options[at]->name, (*options)->name))
			at++;
		assert(at < USAGE_MAX_OPTIONS);
		if (!usage->options[at] && (!only_required || (*options)->required))
			usage->options[at] = *options;
	}
}

static struct usage usage_of(const struct command *command, enum part_kind kind, unsigned stored)
{
	struct usage usage = { command, kind, parts_with_guests(stored) };
	add_options(&usage, command->options, true);
	FOR_EACH_PART(part, usage_contributors(&usage))
		add_options(&usage, part_consoles[part]->to[command->common]->options, false);
	add_options(&usage, command->options, false);
	if (stored && command->sides <= ONE_SIDE)
		add_options(&usage, OPTIONS(&option_p1, &option_p2), false);
	usage.tolerated = stored ? part_consoles[part_host(stored, kind)]->tolerated : NULL;
	return usage;
}

static void add_commands(struct catalogue *all, const struct command *const *commands)
{
	for (; *commands; commands++)
		*ARRAY_PUSH(all->entries, all->count) = usage_of(*commands, 0, 0);
}

/* A command comes once for each part that it serves, in the order of the parts. */
static void add_part_commands(struct catalogue *all, unsigned stored)
{
	FOR_EACH_PART(kind, parts_with_guests(stored)) {
		for (const struct command *const *command = part_commands; *command; command++) {
			if (parts_needed(*command) & PART_BIT(kind))
				*ARRAY_PUSH(all->entries, all->count) =
					usage_of(*command, kind, stored);
		}
	}
}

static unsigned workspace_parts(const struct workspace *workspace)
{
	if (workspace_directory(workspace))
		return 0;
	return operand_parts(&workspace->operands[0]) | operand_parts(&workspace->operands[1]);
}

/* The set of parts that are an extra wherever they are. */
static unsigned extra_parts(const struct workspace *workspace)
{
	unsigned stored = workspace_parts(workspace), extras = stored;
	FOR_EACH_PART(kind, stored) {
		for (size_t side = 0; side < workspace->count; side++) {
			const struct capture *capture =
				operand_find(&workspace->operands[side], kind);
			if (capture && !part_facts(&capture->parts, kind).is_extra)
				extras &= ~PART_BIT(kind);
		}
	}
	return extras;
}

static struct catalogue all_usages(const struct workspace *workspace)
{
	struct catalogue all = { 0 };
	add_commands(&all, session_commands);
	if (workspace_directory(workspace))
		add_commands(&all, directory_commands);
	unsigned stored = workspace_parts(workspace), extras = extra_parts(workspace);
	add_part_commands(&all, stored & ~extras);
	FOR_EACH_PART(kind, parts_with_guests(extras)) {
		for (const struct command *const *command = part_commands; *command; command++) {
			if (!(*command)->common && (*command)->needs & PART_BIT(kind))
				*ARRAY_PUSH(all.entries, all.count) =
					usage_of(*command, kind, stored);
		}
	}
	return all;
}

static int by_name(const void *a, const void *b)
{
	const struct usage *left = a, *right = b;
	int order = strcmp(left->command->name, right->command->name);
	return order ? order : (int)left->part - (int)right->part;
}

/* The first of a name stays. */
static struct catalogue without_repeats(struct catalogue all)
{
	if (!all.count)
		return all;
	qsort(all.entries, all.count, sizeof(*all.entries), by_name);
	struct usage *last = all.entries;
	for (const struct usage *each = last + 1; each < all.entries + all.count; each++) {
		if (strcmp(each->command->name, last->command->name))
			*++last = *each;
	}
	return (struct catalogue){ all.entries, last + 1 - all.entries };
}

struct catalogue catalogue_of(const struct workspace *workspace)
{
	return without_repeats(all_usages(workspace));
}

struct catalogue catalogue_of_runs(void)
{
	struct catalogue all = { 0 };
	add_commands(&all, directory_commands);
	return all;
}

struct catalogue catalogue_of_parts(unsigned stored)
{
	struct catalogue all = { 0 };
	add_part_commands(&all, stored);
	return without_repeats(all);
}

void catalogue_deinit(struct catalogue *catalogue)
{
	free(catalogue->entries);
}

static bool is_called(const struct command *command, const char *name)
{
	return !strcmp(command->name, name) || (command->alias && !strcmp(command->alias, name));
}

static bool fits(const struct workspace *workspace, struct usage usage, char *const *words)
{
	CLEANUP(arguments_deinit) struct query query = { (struct workspace *)workspace };
	usage.tolerated = NULL;
	AUTO(error) *err = words ? arguments_parse(&usage, words, &query) : NULL;
	return !err;
}

/* A true name goes before an alias, and one that fits the words before both. */
static bool choose(const struct workspace *workspace, const struct catalogue *all, const char *name,
		   char *const *words, struct usage *chosen)
{
	int best = 0;
	for (const struct usage *each = all->entries; each < all->entries + all->count; each++) {
		if (!is_called(each->command, name))
			continue;
		int merit =
			1 + !strcmp(each->command->name, name) + 2 * fits(workspace, *each, words);
		if (merit > best)
			*chosen = *each;
		best = MAX(best, merit);
	}
	return best;
}

static const struct command *find_for_parts(unsigned stored, const char *name,
					    enum question question)
{
	FOR_EACH_PART(kind, parts_with_guests(stored)) {
		for (const struct command *const *command = part_commands; *command; command++) {
			if (parts_needed(*command) & PART_BIT(kind) &&
			    (name ? is_called(*command, name) : (*command)->question == question))
				return *command;
		}
	}
	return NULL;
}

bool catalogue_needs_parts(const char *name)
{
	return strchr(name, ':') || find_for_parts(formats_parts(), name, ASKS_OTHER);
}

/* Fails if @name is a command for other captures than those that are open. */
static struct error *check_not_foreign(const struct workspace *workspace, const char *name)
{
	const struct command *foreign = NULL;
	STRBUF(needs);
	FOR_EACH_PART(kind, formats_parts()) {
		const struct command *command = find_for_parts(PART_BIT(kind), name, ASKS_OTHER);
		if (command)
			strbuf_addf(&needs, "%s%s", foreign ? " or " : "",
				    part_types[kind].description);
		if (command && (!foreign || foreign->question == ASKS_OTHER))
			foreign = command;
	}
	if (!foreign)
		return NULL;
	if (workspace_directory(workspace))
		return error_new("%s needs a single capture, and %s is a directory of runs: start "
				 "analyze with one or two of the files that show-prof lists",
				 name, workspace_directory(workspace));
	const struct capture *open = workspace->operands->captures[0];
	const struct command *instead = NULL;
	for (int i = 0; i < 2 && !instead && foreign->question != ASKS_OTHER; i++)
		instead = find_for_parts(workspace_parts(workspace), NULL,
					 i ? ASKS_CAUSE : foreign->question);
	return error_new("%s needs %s, but %s is %s; try %s", name, strbuf_text(&needs),
			 open->label, part_types[open->format->part].description,
			 instead ? instead->name : "help");
}

struct error *catalogue_find(const struct workspace *workspace, const char *name,
			     char *const *words, struct usage *usage)
{
	FOR_EACH_PART(kind, workspace_parts(workspace)) {
		const char *rest = text_after(name, part_types[kind].name);
		CLEANUP(catalogue_deinit) struct catalogue own = { 0 };
		if (!rest || *rest != ':')
			continue;
		add_part_commands(&own, PART_BIT(kind));
		if (choose(workspace, &own, rest + 1, words, usage))
			return NULL;
	}
	CLEANUP(catalogue_deinit) struct catalogue all = all_usages(workspace);
	if (choose(workspace, &all, name, words, usage))
		return NULL;
	TRY(check_not_foreign(workspace, name));

	all = without_repeats(all);
	struct suggestion near = { .word = name };
	const char *partial = NULL;
	for (size_t i = 0; i < all.count; i++) {
		const char *known = all.entries[i].command->name;
		suggestion_offer(&near, known);
		if (!partial && strlen(name) > 2 && strcasestr(known, name))
			partial = known;
	}
	const char *meant = text_or(near.best, partial);
	if (meant)
		return error_new("unknown command \"%.60s\"; did you mean %s?", name, meant);
	return error_new("unknown command \"%.60s\"; \"help\" lists them", name);
}

void catalogue_list_names(struct strlist *names)
{
	for (const struct command *const *command = session_commands; *command; command++)
		strlist_add(names, (*command)->name);
	strlist_add(names, culprit_command.name);
	strlist_add(names, history_command.name);
	for (const struct command *const *command = part_commands; *command; command++)
		strlist_add(names, (*command)->name);
}
