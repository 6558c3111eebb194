#include "experiment/side_flags.h"

#include "base/secrets.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/target.h"

#define BLANKS " \t"

void side_flags_deinit(struct side_flags *flags)
{
	strlist_deinit(&flags->variants);
	strlist_deinit(&flags->sweeps);
	strlist_deinit(&flags->scores);
	strlist_deinit(&flags->costs);
}

/* Takes a word's quotes off, and expands nothing. Returns its end; NULL if it takes a shell. */
static const char *read_word(const char *at, struct strbuf *word)
{
	char quote = 0;
	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (!quote && strchr("\n;&|<>()`", *at))
			return NULL;
		if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
			strbuf_addc(word, *++at);
		else if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote = quote ? 0 : *at;
		else
			strbuf_addc(word, *at);
	}
	return quote ? NULL : at;
}

/* Whether the line is nothing else. */
static bool read_assignments(const char *line, struct strlist *assignments)
{
	while (*(line += strspn(line, BLANKS))) {
		size_t length = shell_name_length(line);
		STRBUF(word);
		if (!length || line[length] != '=' || !(line = read_word(line, &word)))
			return false;
		strlist_add(assignments, word.data);
	}
	return true;
}

static struct error *take_variant(const char *text, struct config *config,
				  struct variant_config *variant)
{
	size_t length = strcspn(text, "=" BLANKS);
	if (!length || text[length] != '=') {
		AUTO_FREE char *shown = secrets_mask(text, NULL);
		return error_of(
			ERROR_USAGE,
			"-variant: expected NAME=LINE, as in old=./a or new=VAR=VALUE, found \"%s\"",
			shown);
	}
	variant->name = arena_strndup(&config->arena, text, length);
	const char *line = text + length + 1;
	STRLIST(assignments);
	if (!read_assignments(line, &assignments)) {
		variant->command = arena_strdup(&config->arena, line);
		return NULL;
	}
	for (size_t i = 0; i < assignments.count; i++)
		config_list_add(config, &variant->env, assignments.items[i]);
	return NULL;
}

static struct error *take_variants(const struct strlist *texts, struct config *config)
{
	struct variant_list *list = &config->harvest.variants;
	*list = (struct variant_list){
		arena_alloc(&config->arena, texts->count * sizeof(*list->items)), texts->count
	};
	for (size_t i = 0; i < texts->count; i++) {
		TRY(take_variant(texts->items[i], config, &list->items[i]));
		for (size_t j = 0; j < i; j++)
			if (!strcmp(list->items[i].name, list->items[j].name))
				return error_of(ERROR_USAGE, "-variant: two sides are named \"%s\"",
						list->items[i].name);
	}
	return NULL;
}

static void take_patterns(const struct side_flags *flags, struct config *config)
{
	struct harvest_config *settings = &config->harvest;
	settings->scores = settings->costs = (struct strlist){ 0 };
	for (size_t i = 0; i < flags->scores.count; i++)
		config_list_add(config, &settings->scores, flags->scores.items[i]);
	for (size_t i = 0; i < flags->costs.count; i++)
		config_list_add(config, &settings->costs, flags->costs.items[i]);
	if (!settings->metric)
		settings->metric = arena_strndup(&config->arena, flags->first_pattern,
						 strcspn(flags->first_pattern, "="));
}

struct error *side_flags_apply(const struct side_flags *flags, struct config *config)
{
	struct harvest_config *settings = &config->harvest;
	if (flags->sweeps.count > 1)
		return error_of(
			ERROR_USAGE,
			"-sweep: expected one; for a second variable, add a -variant for each of its values");
	const struct key_flag keys[] = {
		{ "-sweep", "sweep", flags->sweeps.count ? flags->sweeps.items[0] : NULL },
		{ "-metric", "metric", flags->metric },
		{ "-runs", "runs", flags->runs },
		{ "-max-runs", "maxRuns", flags->max_runs },
	};
	TRY(harvest_flags_apply(config, keys, ARRAY_SIZE(keys)));
	if (flags->variants.count)
		TRY(take_variants(&flags->variants, config));
	if (flags->first_pattern)
		take_patterns(flags, config);
	if (flags->max_runs && flags->runs && settings->runs != RUNS_AUTO)
		return error_of(ERROR_USAGE, "-max-runs is for -runs auto");
	if (flags->max_runs || (!settings->runs && (flags->variants.count || flags->sweeps.count)))
		settings->runs = RUNS_AUTO;
	return NULL;
}
