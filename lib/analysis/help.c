/* The help command, which reads the same rows as the parser. */
#include "analysis/arguments.h"
#include "analysis/catalogue.h"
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

static void list_commands(const struct workspace *workspace, struct report *report)
{
	CATALOGUE(catalogue, workspace);
	STRLIST(unusable);
	report_heading(report, "Commands");
	struct table *table = report_table(report, &command_schema);
	for (size_t i = 0; i < catalogue.count; i++) {
		const struct command *command = catalogue.entries[i].command;
		if ((size_t)command->captures > workspace->count)
			strlist_add(&unusable, command->name);
		else
			TABLE_ADD(table, cell_text(command->name), cell_text(command->summary));
	}
	report_line(report, "%s", "");
	AUTO_FREE char *names = strlist_join(&unusable, ", ");
	if (unusable.count)
		report_note(report, "With two captures, also: %s.", names);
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
	if (!command->options)
		return;
	report_line(report, "%s", "");
	struct table *table = report_table(report, &option_schema);
	for (const struct command_option *const *option = command->options; *option; option++) {
		AUTO_FREE char *form = option_form(*option);
		TABLE_ADD(table, cell_text(form), cell_text((*option)->help));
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
