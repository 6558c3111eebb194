#include "base/flags_complete.h"

#include "base/text.h"

#include <stdio.h>

static const struct {
	const char *argument, *kind, *choices;
} arguments[] = {
	{ "FILE", "files" },
	{ "KEY", "files" },
	{ "REF", "files" },
	{ "DIR", "directories" },
	{ "BOARD", "hosts", "local" },
};

static void offer(const char *typed, const char *start, const char *rest, const char *help)
{
	AUTO_FREE char *word = xasprintf("%s%s", start, rest);
	if (text_after(word, typed))
		printf("%s%s%s\n", word, help ? "\t" : "", text_or(help, ""));
}

static void offer_flags(const struct program *program, const char *typed)
{
	const char *dashes = text_after(typed, "--") ? "--" : "-";
	puts("nothing");
	for (const struct flag *flag = program->flags; flag->name; flag++)
		offer(typed, dashes, flag->name, flag->help);
	for (const struct flag *flag = built_in_flags; flag->name; flag++)
		offer(typed, dashes, flag->name, flag->help);
}

static void offer_values(const struct flag *flag, const char *typed)
{
	const char *argument = text_or(flag->argument, ""), *kind = "nothing";
	STRLIST(choices);
	strlist_split(&choices, flag->boolean ? "true false" : text_or(flag->choices, ""), " ");
	if (flag->list_choices)
		flag->list_choices(&choices);
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++) {
		if (strcmp(argument, arguments[i].argument))
			continue;
		kind = arguments[i].kind;
		strlist_split(&choices, text_or(arguments[i].choices, ""), " ");
	}
	puts(kind);

	const char *comma = strcmp(argument, "LIST") ? NULL : strrchr(typed, ',');
	AUTO_FREE char *earlier = xstrndup(typed, comma ? comma + 1 - typed : 0);
	STRLIST(taken);
	strlist_split(&taken, earlier, ",");
	for (size_t i = 0; i < choices.count; i++) {
		if (!strlist_has(&taken, choices.items[i]))
			offer(typed, earlier, choices.items[i], NULL);
		strlist_add(&taken, choices.items[i]);
	}
}

static const struct flag *flag_of_word(const struct program *program, const char *word)
{
	const char *start = text_after(word, "--") ?: word + 1;
	AUTO_FREE char *name = xstrndup(start, strcspn(start, "="));
	return program_flag(program, name);
}

static const struct program *find_subcommand(const struct program *program, const char *name)
{
	for (const struct program *const *sub = program->subcommands; sub && *sub; sub++)
		if (!strcmp(subcommand_name(*sub), name))
			return *sub;
	return program;
}

void flags_complete(const struct program *program, char *const *words, size_t count)
{
	const char *typed = words[count - 1];
	const struct flag *needs_value = NULL;
	for (size_t i = 0; i + 1 < count; i++) {
		if (TAKE(needs_value))
			continue;
		if (!strcmp(words[i], "--")) {
			puts("files");
			return;
		}
		const struct flag *flag = *words[i] == '-' ? flag_of_word(program, words[i]) : NULL;
		if (flag && !flag->boolean && !strchr(words[i], '='))
			needs_value = flag;
		program = find_subcommand(program, words[i]);
	}

	const char *equals = *typed == '-' ? strchr(typed, '=') : NULL;
	if (needs_value) {
		offer_values(needs_value, typed);
	} else if (equals && flag_of_word(program, typed)) {
		offer_values(flag_of_word(program, typed), equals + 1);
	} else if (*typed == '-') {
		offer_flags(program, typed);
	} else {
		puts(program->subcommands ? "nothing" : "files");
		for (const struct program *const *sub = program->subcommands; sub && *sub; sub++)
			offer(typed, "", subcommand_name(*sub), (*sub)->summary);
	}
}
