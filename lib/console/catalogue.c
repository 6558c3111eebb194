#include "console/catalogue.h"

#include "base/text.h"
#include "console/directory.h"
#include "console/scheduled/join.h"
#include "console/spans/format.h"
#include "console/verdict_commands.h"
#include "report/report.h"

static struct error *run_quit(const struct query *query, struct report *report)
{
	(void)report;
	query->workspace->finished = true;
	return NULL;
}

static const struct command quit_command = {
	.name = "quit",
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
	.run = run_swap,
};

/* Commands that serve every format. */
static const struct command *const session_commands[] = {
	&help_command, &quit_command, &swap_command, &verdict_command, NULL,
};

const struct command *const directory_commands[] = {
	&directory_prof_command,
	&verdict_explain_command,
	&verdict_report_command,
	NULL,
};

/* The first of a name stays. */
static void add_commands(struct catalogue *catalogue, const struct command *const *commands,
			 const struct format *format)
{
	for (; *commands; commands++) {
		bool taken = false;
		for (size_t i = 0; i < catalogue->count; i++)
			taken |= !strcmp(catalogue->entries[i].command->name, (*commands)->name);
		if (!taken)
			*ARRAY_PUSH(catalogue->entries, catalogue->count) =
				(struct catalogue_entry){ *commands, format };
	}
}

static int by_name(const void *a, const void *b)
{
	const struct catalogue_entry *left = a, *right = b;
	return strcmp(left->command->name, right->command->name);
}

struct catalogue catalogue_of(const struct workspace *workspace)
{
	struct catalogue catalogue = { 0 };
	add_commands(&catalogue, session_commands, NULL);
	bool of_runs = workspace_directory(workspace);
	if (of_runs)
		add_commands(&catalogue, directory_commands, NULL);
	for (const struct format *const *format = formats; *format && !of_runs; format++) {
		if (operand_find(&workspace->operands[0], *format))
			add_commands(&catalogue, (*format)->commands, *format);
	}
	if (!of_runs && operand_find(&workspace->operands[0], &spans_format))
		add_commands(&catalogue, joined_commands, &spans_format);
	if (catalogue.count)
		qsort(catalogue.entries, catalogue.count, sizeof(*catalogue.entries), by_name);
	return catalogue;
}

void catalogue_deinit(struct catalogue *catalogue)
{
	free(catalogue->entries);
}

static bool is_called(const struct command *command, const char *name)
{
	return !strcmp(command->name, name) || (command->alias && !strcmp(command->alias, name));
}

static const struct command *find_among(const struct command *const *commands, const char *name)
{
	while (*commands && !is_called(*commands, name))
		commands++;
	return *commands;
}

const struct command *format_find_command(const struct format *format, const char *name)
{
	const struct command *own = find_among(format->commands, name);
	return own || format != &spans_format ? own : find_among(joined_commands, name);
}

/* What answers @question for the captures of @operand, or NULL. */
static const struct command *find_counterpart(const struct operand *operand, enum question question)
{
	for (size_t i = 0; i < operand->count && question != ASKS_OTHER; i++) {
		for (const struct command *const *command = operand->captures[i]->format->commands;
		     *command; command++) {
			if ((*command)->question == question)
				return *command;
		}
	}
	return NULL;
}

/* Fails if @name is a command for other captures than those that are open. */
static struct error *check_not_foreign(const struct workspace *workspace, const char *name)
{
	const struct command *foreign = NULL;
	STRBUF(needs);
	for (const struct format *const *format = formats; *format; format++) {
		const struct command *command = format_find_command(*format, name);
		if (command)
			strbuf_addf(&needs, "%s%s", foreign ? " or " : "", (*format)->summary);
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
	const struct command *instead = find_counterpart(workspace->operands, foreign->question);
	if (!instead && foreign->question != ASKS_OTHER)
		instead = find_counterpart(workspace->operands, ASKS_CAUSE);
	return error_new("%s needs %s, but %s is %s; try %s", name, strbuf_text(&needs),
			 open->label, open->format->summary, instead ? instead->name : "help");
}

static bool find_qualified(const struct operand *operand, const char *name,
			   struct catalogue_entry *entry)
{
	for (size_t i = 0; i < operand->count; i++) {
		const struct format *format = operand->captures[i]->format;
		const char *rest = text_after(name, format->name);
		if (rest && *rest == ':') {
			*entry = (struct catalogue_entry){ format_find_command(format, rest + 1),
							   format };
			return entry->command;
		}
	}
	return false;
}

struct error *catalogue_find(const struct workspace *workspace, const char *name,
			     struct catalogue_entry *entry)
{
	if (!workspace_directory(workspace) && find_qualified(workspace->operands, name, entry))
		return NULL;
	CATALOGUE(catalogue, workspace);
	struct suggestion near = { .word = name };
	const char *partial = NULL;
	const struct catalogue_entry *aliased = NULL;
	for (size_t i = 0; i < catalogue.count; i++) {
		*entry = catalogue.entries[i];
		if (!strcmp(entry->command->name, name))
			return NULL;
		if (!aliased && is_called(entry->command, name))
			aliased = &catalogue.entries[i];
		suggestion_offer(&near, entry->command->name);
		if (!partial && strlen(name) > 2 && strcasestr(entry->command->name, name))
			partial = entry->command->name;
	}
	if (aliased) {
		*entry = *aliased;
		return NULL;
	}
	TRY(check_not_foreign(workspace, name));
	const char *meant = !strcmp(name, "exit") ? "quit" : text_or(near.best, partial);
	if (meant)
		return error_new("unknown command \"%.60s\"; did you mean %s?", name, meant);
	return error_new("unknown command \"%.60s\"; \"help\" lists them", name);
}

static void add_names(const struct command *const *commands, struct strlist *names)
{
	for (; *commands; commands++)
		strlist_add(names, (*commands)->name);
}

void catalogue_list_names(struct strlist *names)
{
	add_names(session_commands, names);
	add_names(joined_commands, names);
	for (const struct format *const *format = formats; *format; format++)
		add_names((*format)->commands, names);
}
