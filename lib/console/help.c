/* The help command, which reads the same rows as the parser. */
#include "console/catalogue.h"
#include "console/part.h"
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
static bool has_data(struct workspace *workspace, const struct usage *usage)
{
	const struct command *command = usage->command;
	if (command->applies && !command->applies(&(struct query){ workspace }))
		return false;
	bool (*shows)(const struct view *) =
		command->common ? part_consoles[usage->part]->to[command->common]->shows
				: command->shows;
	for (size_t side = 0; side < workspace->count && usage->parts; side++) {
		const struct capture *capture =
			operand_find(&workspace->operands[side], usage->part);
		if (!capture)
			continue;
		struct view view = view_of(&capture->parts, usage->part, capture->label);
		AUTO(error) *err = command->check ? command->check(&view) : NULL;
		if (!err && (!shows || shows(&view)))
			return true;
	}
	return !usage->parts;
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
		const struct usage *entry = &catalogue.entries[i];
		const struct command *command = entry->command;
		if (command->sides == BOTH_SIDES && workspace->count < 2)
			strlist_add(&for_two, command->name);
		else if (has_data(workspace, entry))
			TABLE_ADD(table, cell_text(command->name), cell_text(command->summary));
		else if (entry->parts || command->compares)
			strlist_add(entry->parts ? &empty : &for_two, command->name);
	}
	report_line(report, "%s", "");
	note_names(workspace_directory(workspace) ? "With two directories, also"
						  : "With two captures, also",
		   &for_two, report);
	note_names("Nothing was recorded for", &empty, report);
	unsigned stored = operand_parts(workspace->operands), others = stored & (stored - 1);
	if (others)
		report_note(report,
			    "Where parts share a command, %s leads; %s:COMMAND picks the other.",
			    part_types[__builtin_ctz(stored)].name,
			    part_types[__builtin_ctz(others)].name);
	report_note(report, "\"help COMMAND\" gives the options. Tab completes.");
}

static void describe_command(const struct usage *entry, struct report *report)
{
	const struct command *command = entry->command;
	STRBUF(usage);
	for (const struct command_option *const *option = entry->options; *option; option++) {
		AUTO_FREE char *form = option_form(*option);
		strbuf_addf(&usage, (*option)->required ? " %s" : " [%s]", form);
	}
	report_finding(report, "%s%s", command->name, strbuf_text(&usage));
	report_line(report, "%c%s.", toupper(*command->summary), command->summary + 1);
	AUTO_FREE char *paragraphs = usage_help(entry);
	AUTO_FREE char *apart = xasprintf("\n%s", paragraphs);
	if (*paragraphs)
		report_paragraphs(report, apart);
	if (command->alias)
		report_line(report, "\nAlso called %s.", command->alias);
	if (!*entry->options)
		return;
	report_line(report, "%s", "");
	struct table *table = report_table(report, &option_schema);
	for (const struct command_option *const *option = entry->options; *option; option++) {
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
	struct usage entry;
	TRY(catalogue_find(query->workspace, name, NULL, &entry));
	describe_command(&entry, report);
	return NULL;
}

const struct command help_command = {
	.name = "help",
	.alias = "?",
	.summary = "list the commands, or describe one",
	.options = OPTIONS(&option_command),
	.run = run_help,
};
