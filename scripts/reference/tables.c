/* Prints the tables of config keys and of console commands as JSON, for generate.py. */
#include "config/keys.h"
#include "console/arguments.h"
#include "console/catalogue.h"
#include "io/jsonfile.h"

#include <stdio.h>

static const char *type_name(enum key_type type)
{
	switch (type) {
	case KEY_TEXT:
		return "text";
	case KEY_PATH:
		return "path";
	case KEY_WORD:
		return "word";
	case KEY_FREQUENCY:
		return "frequency";
	case KEY_COMMAND:
		return "command";
	case KEY_BOOL:
		return "boolean";
	case KEY_INT:
	case KEY_OPTIONAL_INT:
		return "integer";
	case KEY_RUNS:
		return "runs";
	case KEY_NUMBER:
		return "number";
	case KEY_TEXTS:
		return "texts";
	case KEY_PATHS:
		return "paths";
	case KEY_ENV:
		return "env";
	case KEY_OBJECT:
	case KEY_OPTIONAL_OBJECT:
		return "object";
	case KEY_VARIANTS:
		return "variants";
	}
	return NULL;
}

static void set_number(struct json_object *object, const char *name, int64_t value)
{
	json_object_object_add(object, name, json_object_new_int64(value));
}

static void add_keys(struct json_object *parent, const char *list, const struct key *key)
{
	for (; key && key->name; key++) {
		struct json_object *row = jsonfile_append_object(parent, list);
		jsonfile_set_text(row, "name", key->name);
		jsonfile_set_text(row, "type", type_name(key->type));
		jsonfile_set_text(row, "choices", key->choices);
		jsonfile_set_text(row, "help", key->help);
		jsonfile_set_text(row, "default", key->by_default);
		set_number(row, "min", key->min);
		set_number(row, "max", key->max);
		add_keys(row, "members", key->members);
	}
}

static void add_command(struct json_object *group, const struct usage *usage)
{
	const struct command *command = usage->command;
	AUTO_FREE char *help = usage_help(usage);
	struct json_object *row = jsonfile_append_object(group, "commands");
	jsonfile_set_text(row, "name", command->name);
	jsonfile_set_text(row, "alias", command->alias);
	jsonfile_set_text(row, "summary", command->summary);
	jsonfile_set_text(row, "help", text_or(help, NULL));
	set_number(row, "captures", command->sides == BOTH_SIDES ? 2 : 1);
	for (const struct command_option *const *option = usage->options; *option; option++) {
		struct json_object *item = jsonfile_append_object(row, "options");
		AUTO_FREE char *form = option_form(*option);
		jsonfile_set_text(item, "form", form);
		jsonfile_set_text(item, "alias", (*option)->alias);
		jsonfile_set_text(item, "help", (*option)->help);
		set_number(item, "required", (*option)->required);
	}
}

static void add_group(struct json_object *root, const char *name, const char *summary,
		      struct catalogue catalogue)
{
	struct json_object *group = jsonfile_append_object(root, "groups");
	jsonfile_set_text(group, "name", name);
	jsonfile_set_text(group, "summary", summary);
	for (size_t i = 0; i < catalogue.count; i++)
		add_command(group, &catalogue.entries[i]);
	catalogue_deinit(&catalogue);
}

int main(void)
{
	AUTO(json_object) *root = json_object_new_object();
	add_keys(root, "device_sections", device_sections);
	add_keys(root, "tool_sections", tool_sections);
	set_number(root, "max_devices", CONFIG_MAX_DEVICES);

	add_group(root, "Always", "any operand", catalogue_of(&(struct workspace){ 0 }));
	add_group(root, "Runs", "a directory of runs", catalogue_of_runs());
	FOR_EACH_PART(kind, formats_parts())
		add_group(root, part_types[kind].name, part_types[kind].description,
			  catalogue_of_parts(PART_BIT(kind)));

	AUTO_FREE char *text = jsonfile_format(root);
	return fputs(text, stdout) == EOF;
}
