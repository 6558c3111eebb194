/* The help command, which reads the same rows as the parser. */
#include "console/arguments.h"
#include "console/catalogue.h"
#include "report/report.h"

#include <ctype.h>

static const struct command_option option_command = {
	.name = "command",
	.type = OPTION_COMMAND,
	.argument = "COMMAND",
	.help = "the command to describe",
	.positional = true,
};

static const struct table_column command_columns[] = {
	{ "name", .before = "  ", .width = -20 },
	{ "summary", .before = " " },
	{ 0 },
};
static const struct table_schema command_schema = { "commands", command_columns,
						    .layout = LAYOUT_FIXED };

static const struct table_column option_columns[] = {
	{ "option", .before = "  ", .width = -20 },
	{ "help", .before = " " },
	{ 0 },
};
static const struct table_schema option_schema = { "options", option_columns,
						   .layout = LAYOUT_FIXED };

/* Whether it has anything to show of any operand. */
static bool has_data(struct workspace *workspace, struct catalogue_entry entry)
{
	for (size_t side = 0; side < workspace->count && entry.command->applies; side++) {
		struct query query = { workspace,
				       { operand_find(&workspace->operands[side], entry.format) } };
		if (entry.command->applies(&query))
			return true;
	}
	return !entry.command->applies;
}

static void note_names(const char *lead, const struct strlist *names, struct report *report)
{
	AUTO_FREE char *text = strlist_join(names, ", ");
	if (names->count)
		report_note(report, "%s: %s.", lead, text);
}

static void list_commands(struct workspace *workspace, struct report *report)
{
	CATALOGUE(catalogue, workspace);
	STRLIST(for_two);
	STRLIST(empty);
	report_heading(report, "Commands");
	struct table *table = report_table(report, &command_schema);
	for (size_t i = 0; i < catalogue.count; i++) {
		struct catalogue_entry entry = catalogue.entries[i];
		const struct command *command = entry.command;
		if ((size_t)command->captures > workspace->count)
			strlist_add(&for_two, command->name);
		else if (!has_data(workspace, entry))
			strlist_add(entry.format ? &empty : &for_two, command->name);
		else
			TABLE_ADD(table, cell_text(command->name), cell_text(command->summary));
	}
	report_line(report, "%s", "");
	note_names(workspace_directory(workspace) ? "With two directories, also"
						  : "With two captures, also",
		   &for_two, report);
	note_names("Nothing was recorded for", &empty, report);
	const struct operand *first = workspace->operands;
	if (first->count > 1)
		report_note(report,
			    "Where formats share a command, %s has it; %s:COMMAND picks the other.",
			    first->captures[0]->format->name, first->captures[1]->format->name);
	report_note(report, "\"help COMMAND\" gives the options. Tab completes.");
}

static void describe_command(const struct command *command, struct report *report)
{
	STRBUF(usage);
	for (const struct command_option *const *option = command->options; option && *option;
	     option++) {
		AUTO_FREE char *form = option_form(*option);
		strbuf_addf(&usage, (*option)->required ? " %s" : " [%s]", form);
	}
	report_finding(report, "%s%s", command->name, strbuf_text(&usage));
	report_line(report, "%c%s.", toupper(*command->summary), command->summary + 1);
	if (command->help)
		report_line(report, "\n%s", command->help);
	if (command->alias)
		report_line(report, "\nAlso called %s.", command->alias);
	if (!command->options)
		return;
	report_line(report, "%s", "");
	struct table *table = report_table(report, &option_schema);
	for (const struct command_option *const *option = command->options; *option; option++) {
		AUTO_FREE char *form = option_form(*option);
		table->columns[0].width = MIN(table->columns[0].width, -(int)strlen(form) - 1);
		STRBUF(help);
		strbuf_adds(&help, (*option)->help);
		if ((*option)->alias)
			strbuf_addf(&help, "; also %s=", (*option)->alias);
		TABLE_ADD(table, cell_text(form), cell_text(strbuf_text(&help)));
	}
}

static struct error *run_help(const struct query *query, struct report *report)
{
	const char *name = query_text(query, &option_command, NULL);
	if (!name) {
		list_commands(query->workspace, report);
		return NULL;
	}
	struct catalogue_entry entry;
	TRY(catalogue_find(query->workspace, name, &entry));
	describe_command(entry.command, report);
	return NULL;
}

const struct command help_command = {
	.name = "help",
	.summary = "list the commands, or describe one",
	.options = OPTIONS(&option_command),
	.run = run_help,
};
