#include "base/flags.h"

#include "base/flags_complete.h"
#include "base/log.h"
#include "base/programs.h"
#include "base/startup.h"
#include "base/text.h"
#include "base/width.h"
#include "base/wrap.h"

#include <errno.h>
#include <stdio.h>

#define EXAMPLE "Example: "

const struct flag built_in_flags[] = {
	{ "help", NULL, "print this help" },
	{ "version", NULL, "print the version" },
	{ 0 },
};

const struct flag *program_flag(const struct program *program, const char *name)
{
	for (const struct flag *flag = program->flags; flag->name; flag++)
		if (!strcmp(flag->name, name))
			return flag;
	return NULL;
}

const char *subcommand_name(const struct program *subcommand)
{
	return strrchr(subcommand->name, ' ') + 1;
}

static void add_entry(struct strbuf *help, const char *name, const char *text, size_t columns)
{
	AUTO_FREE char *label = xasprintf("  %-23s  ", name);
	wrap_add_labelled(help, label, text, columns);
	strbuf_addc(help, '\n');
}

static void add_flags(struct strbuf *help, const struct flag *flag, size_t columns)
{
	for (; flag->name; flag++) {
		AUTO_FREE char *left = xasprintf("-%s %s", flag->name, text_or(flag->argument, ""));
		add_entry(help, left, flag->help, columns);
	}
}

/* An example is spelt so that it can be pasted. */
static void add_details(struct strbuf *help, const struct program *program, size_t columns)
{
	STRBUF(details);
	const char *rest = program->details;
	for (const char *example; (example = strstr(rest, EXAMPLE)); rest = example) {
		example += strlen(EXAMPLE);
		strbuf_addf(&details, "%.*s%s", (int)(example - rest), rest,
			    programs_prefix(example));
	}
	strbuf_adds(&details, rest);
	strbuf_addc(help, '\n');
	wrap_add_paragraphs(help, strbuf_text(&details), columns);
}

static void print_help(const struct program *program)
{
	size_t columns = terminal_columns(STDOUT_FILENO);
	STRBUF(help);
	AUTO_FREE char *title = xasprintf("%s: %s\n\n", program->name, program->summary);
	wrap_add(&help, title, columns);
	STRLIST(forms);
	strlist_split(&forms, program->usage, "\n");
	for (size_t i = 0; i < forms.count; i++) {
		AUTO_FREE char *label =
			xasprintf("%-6s %s%s ", i ? "" : "Usage:", programs_prefix(program->name),
				  program->name);
		wrap_add_labelled(&help, label, forms.items[i], columns);
		strbuf_addc(&help, '\n');
	}
	strbuf_adds(&help, "\nFlags:\n");
	add_flags(&help, program->flags, columns);
	add_flags(&help, built_in_flags, columns);
	if (program->subcommands)
		wrap_add(&help, "\nSubcommands, each of which has its own -help:\n", columns);
	for (const struct program *const *sub = program->subcommands; sub && *sub; sub++)
		add_entry(&help, subcommand_name(*sub), (*sub)->summary, columns);
	if (program->details)
		add_details(&help, program, columns);
	fputs(help.data, stdout);
}

static bool parse_boolean(const char *text, bool *value)
{
	static const char *const words[][2] = { { "0", "1" }, { "f", "t" }, { "false", "true" } };
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		for (int truth = 0; truth < 2; truth++) {
			if (!strcasecmp(text, words[i][truth])) {
				*value = truth;
				return true;
			}
		}
	}
	return false;
}

static void add_to_list(const struct flag *flag, const char *value)
{
	strlist_add(flag->list, value);
	if (flag->first && !*flag->first)
		*flag->first = value;
}

static struct error *set_value(const struct flag *flag, const char *value)
{
	const char *expected = NULL;
	if (flag->text)
		*flag->text = value;
	else if (flag->list)
		add_to_list(flag, value);
	else if (flag->boolean && !parse_boolean(value, flag->boolean))
		expected = "true or false";
	else if (flag->integer && !text_to_int(value, flag->integer))
		expected = "a whole number";
	else if (flag->number && !text_to_double(value, flag->number))
		expected = "a number";
	if (!expected)
		return NULL;
	return error_of(ERROR_USAGE, "-%s: expected %s, found \"%s\"", flag->name, expected, value);
}

/* Takes the flag @name, and its value from @value or else from the word after *@word. */
static struct error *take_flag(const struct program *program, const char *name, const char *value,
			       char ***word)
{
	const struct flag *flag = program_flag(program, name);
	if (flag) {
		if (!value)
			value = flag->boolean ? "true" : *++*word;
		if (!value)
			return error_of(ERROR_USAGE, "-%s needs a value", name);
		return set_value(flag, value);
	}
	struct suggestion near = { .word = name };
	for (flag = program->flags; flag->name; flag++)
		suggestion_offer(&near, flag->name);
	if (near.best)
		return error_of(ERROR_USAGE, "unknown flag -%s; did you mean -%s?", name,
				near.best);
	return error_of(ERROR_USAGE, "unknown flag -%s", name);
}

bool flags_parse(const struct program *program, int argc, char **argv, struct operands *operands,
		 int *status)
{
	startup_prepare();
	*operands = (struct operands){ 0 };
	char **word = argv + 1, **end = argv + argc;
	if (argc > 2 && !strcmp(*word, "-complete")) {
		flags_complete(program, word + 1, argc - 2);
		*status = program_finish(program, NULL);
		return false;
	}
	for (; word < end && strcmp(*word, "--"); word++) {
		if (**word != '-' || !(*word)[1]) {
			if (program->subcommands)
				break;
			strlist_add(&operands->words, *word);
			continue;
		}
		const char *start = *word + ((*word)[1] == '-' ? 2 : 1);
		const char *equals = strchr(start, '=');
		AUTO_FREE char *name = xstrndup(start, strcspn(start, "="));
		struct error *err = NULL;
		if (!strcmp(name, "help") || !strcmp(name, "h"))
			print_help(program);
		else if (!strcmp(name, "version"))
			printf("%s (boardprof) %s\n", program->name, BOARDPROF_VERSION);
		else if (!(err = take_flag(program, name, equals ? equals + 1 : NULL, &word)))
			continue;
		*status = program_finish(program, err);
		return false;
	}
	operands->before_dashes = operands->words.count;
	if (word < end && !strcmp(*word, "--"))
		word++;
	for (; word < end; word++)
		strlist_add(&operands->words, *word);
	return true;
}

int program_finish(const struct program *program, struct error *err)
{
	if (fflush(stdout) && errno != EPIPE)
		err = error_first(err, error_errno("cannot write to standard output"));
	else if (ferror(stdout) && !pipe_is_closed(stdout))
		err = error_first(err, error_new("cannot write to standard output"));
	bool usage = err && err->kind == ERROR_USAGE;
	if (!log_error(err))
		return STATUS_OK;
	if (usage)
		log_note("Try '%s%s -help'.", programs_prefix(program->name), program->name);
	return usage ? STATUS_USAGE : STATUS_FAILURE;
}
