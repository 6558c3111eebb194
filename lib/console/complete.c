#include "console/complete.h"

#include "base/path.h"
#include "base/text.h"
#include "console/catalogue.h"
#include "console/part.h"
#include "console/words.h"

/* The word is @kept bytes that stay as they are, then a part that candidates must start with. */
struct candidates {
	const char *word;
	size_t kept;
	struct strlist *found;
};

static void offer(const struct candidates *candidates, const char *text)
{
	const char *typed = candidates->word + candidates->kept;
	STRBUF(printable);
	strbuf_add_printable(&printable, text);
	bool harmless = !strcmp(strbuf_text(&printable), text) && !strpbrk(text, "\t\n");
	if (harmless && !strncasecmp(text, typed, strlen(typed)))
		strlist_add(candidates->found, text);
}

static void offer_commands(const struct candidates *candidates, const struct workspace *workspace)
{
	CATALOGUE(catalogue, workspace);
	for (size_t i = 0; i < catalogue.count; i++)
		offer(candidates, catalogue.entries[i].command->name);
}

static void offer_files(struct candidates *candidates)
{
	const char *path = candidates->word + candidates->kept, *base = path_base(path);
	AUTO_FREE char *typed_dir = xstrndup(path, base - path);
	AUTO_FREE char *dir = path_expand_home(text_or(typed_dir, "."));
	candidates->kept += base - path;
	STRLIST(names);
	error_destroy(path_list(dir, &names));
	for (size_t i = 0; i < names.count; i++) {
		if (!text_after(names.items[i], base) || (*names.items[i] == '.' && *base != '.'))
			continue;
		AUTO_FREE char *whole = path_join(dir, names.items[i]);
		AUTO_FREE char *name =
			xasprintf("%s%s", names.items[i], path_is_dir(whole) ? "/" : "");
		offer(candidates, name);
	}
}

void capture_list_names(const struct capture *capture, enum part_kind kind, struct strlist *names)
{
	enum part_kind host = part_host(capture_parts(capture), kind);
	struct view view = view_of(&capture->parts, host, capture->label);
	if (capture->loaded && part_consoles[host]->list_names)
		part_consoles[host]->list_names(&view, names);
}

static void offer_names(struct candidates *candidates, const struct workspace *workspace,
			enum part_kind part)
{
	for (size_t i = candidates->kept; candidates->word[i]; i++) {
		if (strchr("^(|", candidates->word[i]))
			candidates->kept = i + 1;
	}
	STRLIST(names);
	for (size_t side = 0; side < workspace->count; side++) {
		const struct capture *capture = operand_find(&workspace->operands[side], part);
		if (capture)
			capture_list_names(capture, part, &names);
	}
	strlist_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		if (!i || strcmp(names.items[i], names.items[i - 1]))
			offer(candidates, names.items[i]);
	}
}

static void offer_values(struct candidates *candidates, const struct workspace *workspace,
			 enum part_kind part, const struct command_option *option)
{
	for (const char *const *choice = option->choices; choice && *choice; choice++)
		offer(candidates, *choice);
	if (option->type == OPTION_FRAMES || option->type == OPTION_TIMES)
		offer(candidates, "all");
	else if (option->type == OPTION_COMMAND)
		offer_commands(candidates, workspace);
	else if (option->type == OPTION_FILE)
		offer_files(candidates);
	else if (option->type == OPTION_PATTERN || option->type == OPTION_NAME)
		offer_names(candidates, workspace, part);
}

static void offer_arguments(struct candidates *candidates, const struct workspace *workspace,
			    const char *command_name)
{
	struct usage entry;
	AUTO(error) *unknown = catalogue_find(workspace, command_name, NULL, &entry);
	if (unknown)
		return;
	const struct command_option *const *options = entry.options;
	const struct command_option *named = option_find(options, candidates->word);
	if (named && strchr(candidates->word, '=')) {
		candidates->kept = strcspn(candidates->word, "=") + 1;
		offer_values(candidates, workspace, entry.part, named);
		return;
	}
	for (; *options && !candidates->kept; options++) {
		const struct command_option *option = *options;
		AUTO_FREE char *name = xasprintf("%s=", option->name);
		if (option_is_keyed(option) && (option != &option_p2 || workspace->count > 1))
			offer(candidates, option->type == OPTION_FLAG ? option->name : name);
		/* Names are many, and would hide the options. */
		if (option->positional && (*candidates->word || !option_is_keyed(option)))
			offer_values(candidates, workspace, entry.part, option);
	}
}

/* What all of @choices start with, in whole characters. */
static char *common_start(const struct strlist *choices)
{
	const char *first = choices->items[0];
	size_t length = strlen(first);
	for (size_t i = 1; i < choices->count; i++) {
		while (strncmp(first, choices->items[i], length))
			length--;
	}
	while (length && (first[length] & 0xc0) == 0x80)
		length--;
	return xstrndup(first, length);
}

struct completion complete_line(const struct workspace *workspace, const char *line)
{
	STRLIST(words);
	struct line_end end = words_split(line, &words);
	if (!line[end.word_start])
		strlist_add(&words, "");
	struct completion completion = { .start = end.word_start };
	struct candidates candidates = { words.items[words.count - 1], 0, &completion.choices };
	if (words.count == 1)
		offer_commands(&candidates, workspace);
	else
		offer_arguments(&candidates, workspace, words.items[0]);
	if (!completion.choices.count)
		return completion;

	const char *typed = candidates.word + candidates.kept;
	AUTO_FREE char *common = common_start(&completion.choices);
	AUTO_FREE char *word = xasprintf("%.*s%s", (int)candidates.kept, candidates.word,
					 strlen(common) < strlen(typed) ? typed : common);
	const char quote[] = { end.open_quote, 0 };
	STRBUF(replacement);
	strbuf_adds(&replacement, quote);
	words_escape(&replacement, word, end.open_quote);
	if (completion.choices.count == 1 && !text_ends_with(word, "=") &&
	    !text_ends_with(word, "/"))
		strbuf_addf(&replacement, "%s ", quote);
	completion.replacement = strbuf_take(&replacement);
	return completion;
}

void completion_deinit(struct completion *completion)
{
	free(completion->replacement);
	strlist_deinit(&completion->choices);
}
